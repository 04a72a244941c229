"""Finds the prefabs within an asset that still hold something old, without opening the others."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from migrator.planning.asset_edit import AssetEdit
from migrator.unity.hierarchy import LoadedPrefab
from migrator.unity.project import Project

Mark = Callable[[bytes], bool]
"""A byte search for something old. It may take a file for old that is not, never the reverse."""

_SOURCE = re.compile(rb"Prefab: \{fileID: \d+,\s+guid: (\w{32})")
_MARKED = WeakKeyDictionary[Project, dict[Mark, set[str]]]()


def prefabs_with(project: Project, edit: AssetEdit, mark: Mark) -> Iterator[LoadedPrefab]:
    """The scopes within the asset that have the mark, or hold a prefab that has."""
    by_mark = _MARKED.setdefault(project, {})
    if mark not in by_mark:
        by_mark[mark] = _prefabs_with(project, mark)
    guids = by_mark[mark]
    if guids and not guids.isdisjoint(_sources_in(edit.asset.content)):
        yield from (prefab for prefab in edit.prefab.walk(lambda one: one.source.guid in guids) if prefab.parent)


def _prefabs_with(project: Project, mark: Mark) -> set[str]:
    """The GUIDs of the prefabs that have the mark, or hold such a prefab at any depth."""
    prefabs = [path for path in project.assets if path.lower().endswith(".prefab")]
    pending = [path for path in prefabs if project.fact(path, mark.__name__, mark)]
    holders = defaultdict(list)
    for path in prefabs if pending else ():
        for source in project.fact(path, "sources", _sources_in):
            holders[source].append(path)
    guids = set[str]()
    while pending:
        if (guid := project.guid_of(pending.pop())) not in guids:
            guids.add(guid)
            pending += holders[guid]
    return guids


def _sources_in(content: bytes) -> list[str]:
    return sorted(guid.decode().lower() for guid in set(_SOURCE.findall(content)))
