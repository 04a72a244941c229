"""Finds the sources that must stay as they are, because an override of theirs could not move with them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from migrator.findings import Finding, Location, error
from migrator.unity.asset import AssetError
from migrator.unity.planned_files import PlannedFiles
from migrator.unity.project import Project

DeadPaths = Mapping[str, set[str]]
"""For each source: the property paths, or their beginnings, whose overrides stop working once it is written."""


def sources_to_hold(files: PlannedFiles, dead_paths: DeadPaths, unwritable: Iterable[str]) -> dict[str, Finding]:
    project, held = files.project, dict[str, Finding]()
    every_path = set[str]().union(*dead_paths.values())
    overridden_in = cache(lambda holder: _overridden_in(project, holder, every_path))

    def hold(sources: Iterable[str], overridden: set[str], cause: str, remedy: str) -> None:
        for source in sources:
            if not overridden.isdisjoint(dead_paths.get(source, ())):
                held.setdefault(source, held_back(source, cause, remedy))

    for path in unwritable:
        instancing = project.dependents([path], project.assets) if _hides(files, path) else ()
        if overridden := overridden_in(path).union(*map(overridden_in, instancing)):
            # A binary file or an LFS pointer shows no GUIDs, and may use any.
            sources = project.used_by(path) - {path} if project.guids_in(path) else dead_paths
            cause = f"{path} cannot be rewritten, and overrides in it or in its instances would stop working."
            hold(sources, overridden, cause, "Repair that file, or stop excluding it")
    if unlinked := list(_without_guid(project)):
        overridden = set[str]().union(*map(overridden_in, project.assets))
        for path in unlinked:
            cause = f"{path}.meta holds no GUID that can be read, so the instances of that prefab cannot be found."
            hold(project.used_by(path) | {path}, overridden, cause, "Repair that file")
    return held


def held_back(path: str, cause: str, remedy: str) -> Finding:
    return error("held-back", Location(path), f"This file was held back: {cause}", f"{remedy}, then run again.")


def _hides(files: PlannedFiles, path: str) -> bool:
    """Tells whether it is a prefab that cannot be looked into, so that its instances cannot reach their sources."""
    if not path.lower().endswith(".prefab"):
        return False
    try:
        files.asset(path)
    except AssetError:
        return True
    return False


def _without_guid(project: Project) -> Iterator[str]:
    prefabs = (path for path in project.assets if path.lower().endswith(".prefab"))
    return (path for path in prefabs if f"{path}.meta" in project.files and not project.guid_of(path))


def _overridden_in(project: Project, holder: str, paths: set[str]) -> set[str]:
    """Searches the bytes for those overrides in any spelling, since the file may be one that cannot be parsed."""
    try:
        content = project.read(holder)
    except AssetError:
        return set()
    prefix = b"" if content.startswith(b"\0") else b"propertyPath: '?"
    return {path for path in paths if re.search(prefix + b"(?i:%s)" % re.escape(path.encode()), content)}
