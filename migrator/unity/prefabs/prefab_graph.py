"""Tracks which prefabs are nested in which, so that only the instances that matter have to be opened."""

from collections import Counter
from collections.abc import Callable, Iterator

from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.prefabs.hierarchy import MAX_INSTANCES, MAX_PREFAB_DEPTH, LoadedPrefab, too_nested
from migrator.unity.prefabs.instances import PrefabInstance
from migrator.unity.suffixes import has_suffix
from migrator.unity.text.search import Search

PrefabTest = Callable[[str], bool]
"""Tells, from a prefab's path, whether that file itself has something. A wrong yes is allowed, a wrong no is not."""

_SOURCE = Search(b"Prefab: ", rb"(?:(?<=m_SourcePrefab: )|(?<=m_ParentPrefab: ))\{fileID: -?\d+,\s+guid: (\w{32})")


class PrefabGraph:
    def __init__(self, files: PlannedFiles) -> None:
        self._files = files
        self._sources: dict[str, dict[str, int]] = {}
        self._reached: dict[str, frozenset[str]] = {}
        self._passing: dict[tuple[PrefabTest, str], bool] = {}
        self._tests: dict[Callable[[bytes], bool], PrefabTest] = {}
        self._instance_counts: dict[str, int] = {}
        self._paths: dict[str, str | None] = {}

    def content_test(self, search: Callable[[bytes], bool]) -> PrefabTest:
        """Turns a function of a file's content into a `PrefabTest`, whose answers are kept between runs."""
        return self._tests.setdefault(search, lambda path: self._files.fact(path, search))

    def holds(self, instance: PrefabInstance, test: PrefabTest) -> bool:
        """Tells whether the instance's source, or a prefab nested in it at any depth, passes the test."""
        source = self._prefab_with(instance.source.guid)
        return source is not None and self._any_within_passes(source, test)

    def prefabs_within(self, file: LoadedPrefab, test: PrefabTest) -> Iterator[LoadedPrefab]:
        """Yields the prefabs nested in a file that pass the test, or that hold a prefab which does."""
        return (prefab for prefab in file.walk(lambda instance: self.holds(instance, test)) if prefab.parent)

    def contains(self, instance: PrefabInstance, path: str) -> bool:
        """Tells whether that prefab is the instance's source, or is nested in it."""
        source = self._prefab_with(instance.source.guid)
        return source is not None and path in self._reached_from(source)

    def require_within_limits(self, path: str, instances: list[PrefabInstance]) -> None:
        """Raises `AssetError` if the instances nest too deeply or add up to too many.

        They are only counted, since loading them up to the limit would take minutes.
        """
        sources = filter(None, (self._prefab_with(instance.source.guid) for instance in instances))
        if sum(self._instance_count(source, 1, path) for source in sources) > MAX_INSTANCES:
            raise too_nested(path)

    def _instance_count(self, prefab: str, depth: int, outermost: str) -> int:
        """Returns how many instances one instance of the prefab adds up to, itself included."""
        if prefab not in self._instance_counts:
            if depth > MAX_PREFAB_DEPTH:
                raise too_nested(outermost)
            # A prefab that contains itself meets this value, which ends the recursion.
            self._instance_counts[prefab] = 1
            sources = self._sources_of(prefab).items()
            self._instance_counts[prefab] += sum(
                count * self._instance_count(source, depth + 1, outermost) for source, count in sources
            )
        return self._instance_counts[prefab]

    def _any_within_passes(self, prefab: str, test: PrefabTest) -> bool:
        if (test, prefab) not in self._passing:
            self._passing[test, prefab] = any(map(test, self._reached_from(prefab)))
        return self._passing[test, prefab]

    def _reached_from(self, prefab: str) -> frozenset[str]:
        """Returns the prefab and those nested in it, down to the deepest nesting that is ever loaded."""
        if prefab not in self._reached:
            reached, level = {prefab}, {prefab}
            for _ in range(MAX_PREFAB_DEPTH + 1):
                level = {source for path in level for source in self._sources_of(path)} - reached
                if not level:
                    break
                reached |= level
            self._reached[prefab] = frozenset(reached)
        return self._reached[prefab]

    def _sources_of(self, path: str) -> dict[str, int]:
        """Returns how many instances the file has of each prefab."""
        if path not in self._sources:
            counts = source_counts(self._files, path).items()
            self._sources[path] = {source: count for guid, count in counts if (source := self._prefab_with(guid))}
        return self._sources[path]

    def _prefab_with(self, guid: str) -> str | None:
        if guid not in self._paths:
            path = self._files.path_of(guid)
            self._paths[guid] = path if path and has_suffix(path, ".prefab") and self._files.exists(path) else None
        return self._paths[guid]


def source_counts(files: PlannedFiles, path: str) -> dict[str, int]:
    """Returns how many prefab instances the asset has of each source, by the source's GUID."""
    return files.fact(path, _count_sources)


def _count_sources(content: bytes) -> dict[str, int]:
    return dict(Counter(found[1].decode().lower() for found in _SOURCE.finditer(content)))
