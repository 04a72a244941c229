"""Finds the sources that must stay as they are, because an override of theirs could not move with them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache

from migrator.findings import Finding, Location, error
from migrator.unity import binary
from migrator.unity.asset import AssetError
from migrator.unity.intact import is_reformatted
from migrator.unity.listing import INSTANCE_HOLDERS
from migrator.unity.mentions import is_readable, mentioned_guids
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.prefab_graph import source_counts

DeadPaths = Mapping[str, set[str]]
"""For each source: the property paths, or their beginnings, whose overrides stop working once it is written."""


class Holds:
    """It collects the sources to hold back, each with the error that says why."""

    def __init__(self, files: PlannedFiles, dead_paths: DeadPaths, is_left_out: Callable[[str], bool]) -> None:
        self._files, self._project, self._dead_paths, self._is_left_out = files, files.project, dead_paths, is_left_out
        self._every_path = set[str]().union(*dead_paths.values())
        self._overridden_in = cache(self._search_overrides)
        self.held: dict[str, Finding] = {}

    def for_unwritable(self, paths: Iterable[str], problem: str, remedy: str, cut_off: Collection[str] = ()) -> None:
        """Holds the sources of these assets. `problem` follows an asset's path in a sentence."""
        project = self._project
        for path in (path for path in paths if path.lower().endswith(INSTANCE_HOLDERS)):
            guids = None if path in cut_off else mentioned_guids(self._files, path)
            if guids is None and not self._is_left_out(path):
                self._for_unknown(path)
                continue
            # The instances of a prefab that cannot be looked into cannot reach that prefab's own sources.
            instancing = () if is_readable(self._files, path) else project.dependents([path], project.assets)
            if overridden := self._overridden_in(path).union(*map(self._overridden_in, instancing)):
                sources = self._dead_paths if guids is None else project.reached_from(guids) - {path}
                cause = f"{path} {problem}, and overrides in it or in its instances would stop working."
                self._hold(sources, overridden, cause, remedy)

    def for_unlisted_folders(self) -> None:
        for finding in self._project.listing.findings:
            if finding.code == "unreadable-file" and not self._is_left_out(finding.path):
                self._for_unknown(finding.path)

    def for_prefabs_without_guid(self) -> None:
        project = self._project
        if unlinked := [path for path in project.with_suffix(".prefab") if not project.guid_of(path)]:
            overridden = set[str]().union(*map(self._overridden_in, self._with_lost_sources()))
            for path in unlinked:
                cause = f"{path}.meta is missing or holds no GUID, so the instances of that prefab cannot be found."
                sources = project.reached_from(project.guids_in(path)) | {path}
                self._hold(sources, overridden, cause, "Restore that file")

    def _with_lost_sources(self) -> Iterator[str]:
        """Yields the assets with an instance of a prefab that cannot be found, and those that build on them."""
        project = self._project
        for path in project.with_suffix(*INSTANCE_HOLDERS):
            if not all(map(project.path_of, source_counts(self._files, path))):
                yield from (path, *project.dependents([path], project.assets))

    def _for_unknown(self, path: str) -> None:
        cause = f"what {path} holds is not known, and overrides in it could stop working."
        remedy = "Make that readable, or list it under `exclude` in migrate.toml if it has no agents"
        self._hold(self._dead_paths.keys() - {path}, self._every_path, cause, remedy)

    def _hold(self, sources: Iterable[str], overridden: set[str], cause: str, remedy: str) -> None:
        for source in sources:
            if not overridden.isdisjoint(self._dead_paths.get(source, ())):
                self.held.setdefault(source, held_back(source, cause, remedy))

    def _search_overrides(self, holder: str) -> set[str]:
        """Searches the bytes for the overrides in any spelling, since the file may be one that cannot be parsed."""
        try:
            content = self._project.read(holder)
        except AssetError:
            return set()
        if binary.is_binary(content):
            return self._every_path
        prefix = b"" if is_reformatted(content) else rb"propertyPath:\s*['\"]?"
        return {path for path in self._every_path if re.search(prefix + b"(?i:%s)" % re.escape(path.encode()), content)}


def held_back(path: str, cause: str, remedy: str) -> Finding:
    return error("held-back", Location(path), f"This file was held back: {cause}", f"{remedy}, then run again.")
