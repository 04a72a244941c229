"""Finds the prefabs that cannot be upgraded safely, because a file that cannot be rewritten overrides their fields."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from migrator.findings import Finding, Location, error
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import is_readable, mentioned_guids
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.prefabs.prefab_graph import source_counts
from migrator.unity.suffixes import has_suffix
from migrator.unity.text import binary
from migrator.unity.text.asset import AssetError
from migrator.unity.text.intact import is_reformatted

DeadPaths = Mapping[str, set[str]]
"""For each prefab, the property paths or path prefixes whose overrides stop working once it is written."""


class Blocker(NamedTuple):
    """A file or folder that keeps prefabs from being upgraded."""

    path: str
    cause: str
    help: str
    prefabs: list[str]


def held_back(path: str, cause: str, help: str) -> Finding:
    """Returns the error for a file that is left unchanged because of a problem in another file."""
    return error("held-back", Location(path), f"This file was held back: {cause}", f"{help}, then run again.")


class BlockedPrefabs:
    """Finds the files and folders in which overrides would stop working if the prefabs in `dead_paths` were written."""

    def __init__(self, files: PlannedFiles, dead_paths: DeadPaths, is_left_out: Callable[[str], bool]) -> None:
        self._files, self._project, self._dead_paths, self._is_left_out = files, files.project, dead_paths, is_left_out
        self._all_dead_paths = set[str]().union(*dead_paths.values())
        self._overridden_in = cache(self._search_overrides)

    def blockers(self, unwritable: Iterable[str], cut_off: Collection[str]) -> list[Blocker]:
        """Returns each file or folder that blocks a prefab. `cut_off` are the unwritable assets that are truncated."""
        holders = (path for path in unwritable if has_suffix(path, *INSTANCE_HOLDERS))
        folders = (found.path for found in self._project.listing.unreadable_folders)
        candidates = [
            *(self._unwritable_blocker(path, path in cut_off) for path in holders),
            *(self._unknown_content_blocker(path) for path in folders if not self._is_left_out(path)),
            *self._prefabs_without_guid(),
        ]
        return [blocker for blocker in candidates if blocker.prefabs]

    def _unwritable_blocker(self, path: str, is_cut_off: bool) -> Blocker:
        project = self._project
        guids = None if is_cut_off else mentioned_guids(self._files, path)
        if guids is None and not self._is_left_out(path):
            return self._unknown_content_blocker(path)
        # If a prefab cannot be read, its instances' overrides cannot be traced to the prefabs nested in it.
        instancing = () if is_readable(self._files, path) else project.dependents([path], project.assets)
        overridden = self._overridden_in(path).union(*map(self._overridden_in, instancing))
        sources = self._dead_paths if guids is None else project.reached_from(guids) - {path}
        cause = f"{path} cannot be rewritten, and overrides in it or in its instances would stop working."
        if self._is_left_out(path):
            help = "Stop excluding that file"
        else:
            help = "Replace the link with a copy" if path in project.listing.linked else "Repair that file"
        return Blocker(path, cause, help, self._losing_overrides(sources, overridden))

    def _unknown_content_blocker(self, path: str) -> Blocker:
        cause = f"what {path} holds is not known, and overrides in it could stop working."
        help = "Make that readable, or list it under `exclude` in migrate.toml if it has no agents"
        return Blocker(
            path, cause, help, self._losing_overrides(self._dead_paths.keys() - {path}, self._all_dead_paths)
        )

    def _prefabs_without_guid(self) -> Iterator[Blocker]:
        project = self._project
        unlinked = [path for path in project.with_suffix(".prefab") if not project.guid_of(path)]
        if not unlinked:
            return
        overridden = set[str]().union(*map(self._overridden_in, self._assets_with_missing_prefabs()))
        for path in unlinked:
            cause = f"{path}.meta is missing or holds no GUID, so the instances of that prefab cannot be found."
            help = "Restore that file, with the same upper and lower case as the prefab's name"
            sources = project.reached_from(project.guids_in(path)) | {path}
            yield Blocker(path, cause, help, self._losing_overrides(sources, overridden))

    def _assets_with_missing_prefabs(self) -> Iterator[str]:
        """Yields the assets with an instance of a prefab that cannot be found, and the assets that depend on them."""
        project = self._project
        for path in project.with_suffix(*INSTANCE_HOLDERS):
            if any(project.path_of(guid) not in project.files for guid in source_counts(self._files, path)):
                yield from (path, *project.dependents([path], project.assets))

    def _losing_overrides(self, prefabs: Iterable[str], overridden: set[str]) -> list[str]:
        """Returns those of the prefabs in which one of these property paths stops working."""
        return sorted(path for path in prefabs if not overridden.isdisjoint(self._dead_paths.get(path, ())))

    def _search_overrides(self, holder: str) -> set[str]:
        """Returns the dead paths that a file may override. It searches the bytes, as the file may not parse."""
        try:
            content = self._project.read(holder)
        except AssetError:
            return set()
        if binary.is_binary(content):
            return self._all_dead_paths
        prefix = b"" if is_reformatted(content) else rb"propertyPath:\s*['\"]?"
        return {
            path for path in self._all_dead_paths if re.search(prefix + b"(?i:%s)" % re.escape(path.encode()), content)
        }
