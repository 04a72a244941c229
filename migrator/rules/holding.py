"""Finds the sources that must stay as they are, because an override of theirs could not move with them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from migrator.findings import Finding, Location, error
from migrator.unity.asset import AssetError
from migrator.unity.project import Project
from migrator.unity.view import View

Retired = Mapping[str, set[str]]
"""For each source: the property paths, or their beginnings, whose overrides stop working once it is written."""


def sources_to_hold(view: View, retired: Retired, unwritable: Iterable[str]) -> dict[str, Finding]:
    project, held = view.project, dict[str, Finding]()
    for path in unwritable:
        holders = [path, *sorted(project.dependents([path], project.assets))] if _hides(view, path) else [path]
        message = f"{path} cannot be rewritten, and overrides in it or in its instances would stop working."
        for source in _overridden(project, retired, _possible_sources(project, path, retired) - {path}, holders):
            held.setdefault(source, held_back(source, message, "Repair that file, or stop excluding it"))
    for path in _without_guid(project):
        message = f"{path}.meta holds no GUID that can be read, so the instances of that prefab cannot be found."
        for source in _overridden(project, retired, project.used_by(path) | {path}, project.assets):
            held.setdefault(source, held_back(source, message, "Repair that file"))
    return held


def held_back(path: str, cause: str, remedy: str) -> Finding:
    return error("held-back", Location(path), f"This file was held back: {cause}", f"{remedy}, then run again.")


def _hides(view: View, path: str) -> bool:
    """Whether it is a prefab that cannot be looked into, so that its instances cannot reach their sources."""
    if not path.lower().endswith(".prefab"):
        return False
    try:
        view.asset(path)
    except AssetError:
        return True
    return False


def _without_guid(project: Project) -> Iterator[str]:
    prefabs = (path for path in project.assets if path.lower().endswith(".prefab"))
    return (path for path in prefabs if f"{path}.meta" in project.files and not project.guid_of(path))


def _possible_sources(project: Project, path: str, retired: Retired) -> set[str]:
    """A binary file or an LFS pointer shows no GUIDs, and may use any."""
    return project.used_by(path) if project.guids_in(path) else set(retired)


def _overridden(project: Project, retired: Retired, sources: set[str], holders: list[str]) -> list[str]:
    """Those sources with a retired path that one of the holders overrides."""
    paths = {path for source in sources for path in retired.get(source, ())}
    found = {path for holder in holders if paths for path in filter(_overrides_in(project, holder), paths)}
    return [source for source in sources if found.intersection(retired.get(source, ()))]


def _overrides_in(project: Project, holder: str) -> Callable[[str], object]:
    try:
        content = project.read(holder)
    except AssetError:
        content = b""
    prefix = b"" if content.startswith(b"\0") else b"propertyPath: '?"
    return lambda path: re.search(prefix + b"(?i:%s)" % re.escape(path.encode()), content)
