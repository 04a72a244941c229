"""Which prefabs are made of which, so that only instances with agents in them are unfolded."""

from collections import Counter
from dataclasses import dataclass, field

from migrator.mlagents.components import BEHAVIOR
from migrator.project.context import Context
from migrator.unity.asset import Asset, AssetError, Document
from migrator.unity.asset_index import index_of
from migrator.unity.hierarchy import MAX_INSTANCES, MAX_PREFAB_DEPTH, LoadedPrefab, too_nested
from migrator.unity.instances import PrefabInstance


@dataclass(frozen=True)
class _Contents:
    has_agents: bool = False
    sources: Counter[str] = field(default_factory=Counter)


class Prefabs:
    def __init__(self, context: Context) -> None:
        self._files, self._script_types = context.files, context.script_types
        self._contents: dict[str, _Contents] = {}
        self._reached: dict[str, frozenset[str]] = {}
        self._holding: dict[str, bool] = {}
        self._sizes: dict[str, int] = {}

    def behaviors(self, asset: Asset) -> list[Document]:
        """The BehaviorParameters that the file itself writes."""
        if "behaviors" not in asset.derived:
            layout_of = self._script_types.layout_of_script
            documents = (asset.document_at(offset) for guid, offset in asset.scripted if layout_of(guid) is BEHAVIOR)
            asset.derived["behaviors"] = [document for document in documents if not document.is_stripped]
        behaviors: list[Document] = asset.derived["behaviors"]
        return behaviors

    def holds_agents(self, instance: PrefabInstance) -> bool:
        source = self._source(instance)
        if source is None or instance.file_id in index_of(instance.asset).written_out:
            return False
        if source not in self._holding:
            self._holding[source] = any(self._contents_of(path).has_agents for path in self._reached_from(source))
        return self._holding[source]

    def contains(self, instance: PrefabInstance, path: str) -> bool:
        source = self._source(instance)
        return source is not None and path in self._reached_from(source)

    def require_within_limits(self, file: LoadedPrefab) -> None:
        """Counts first, since unfolding up to the limit would take minutes."""
        sources = (self._source(instance) for instance in file.instances if self.holds_agents(instance))
        if sum(self._size(source, 1, file.asset.path) for source in sources if source) > MAX_INSTANCES:
            raise too_nested(file.asset.path)

    def _size(self, prefab: str, depth: int, outermost: str) -> int:
        if prefab not in self._sizes:
            if depth > MAX_PREFAB_DEPTH:
                raise too_nested(outermost)
            self._sizes[prefab] = 1  # what a cycle counts
            sources = self._contents_of(prefab).sources.items()
            self._sizes[prefab] += sum(count * self._size(source, depth + 1, outermost) for source, count in sources)
        return self._sizes[prefab]

    def _source(self, instance: PrefabInstance) -> str | None:
        path = self._files.path_of(instance.source.guid)
        return path if path and path.lower().endswith(".prefab") and self._files.exists(path) else None

    def _reached_from(self, prefab: str) -> frozenset[str]:
        """The prefab and its sources, no deeper than any is ever unfolded."""
        if prefab not in self._reached:
            reached, level = {prefab}, {prefab}
            for _ in range(MAX_PREFAB_DEPTH + 1):
                level = {source for path in level for source in self._contents_of(path).sources} - reached
                reached |= level
            self._reached[prefab] = frozenset(reached)
        return self._reached[prefab]

    def _contents_of(self, prefab: str) -> _Contents:
        """An unreadable prefab holds nothing; `LoadedPrefab.problem` says why."""
        if prefab not in self._contents:
            try:
                asset = self._files.asset(prefab)
                sources = map(self._source, index_of(asset).instances.values())
                self._contents[prefab] = _Contents(bool(self.behaviors(asset)), Counter(filter(None, sources)))
            except AssetError:
                self._contents[prefab] = _Contents()
        return self._contents[prefab]
