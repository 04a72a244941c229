"""Finds the prefabs within an asset that still hold something old, without opening the others."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from migrator.rules.rewrite import Rewrite
from migrator.unity.hierarchy import Scope
from migrator.unity.project import Project

Mark = Callable[[bytes], bool]
"""A byte search for something old. It may take a file for old that is not, never the reverse."""

_SOURCE = re.compile(rb"Prefab: \{fileID: \d+,\s+guid: (\w{32})")


def scopes_with(project: Project, rewrite: Rewrite, mark: Mark) -> Iterator[Scope]:
    """The scopes within the asset that have the mark, or hold a prefab that has."""

    @cache
    def leads_to_mark(guid: str) -> bool:
        seen, pending = {guid}, [guid]
        while pending:
            is_marked, sources = _summary_of(project, pending.pop(), mark)
            if is_marked:
                return True
            pending += set(sources) - seen
            seen.update(sources)
        return False

    if any(map(leads_to_mark, sources_of(rewrite))):
        walk = rewrite.scope.walk(lambda instance: leads_to_mark(instance.source.guid))
        yield from (scope for scope in walk if scope.parent)


def sources_of(rewrite: Rewrite) -> list[str]:
    """The GUIDs of the prefabs that the asset holds instances of."""
    derived = rewrite.asset.derived
    if "sources" not in derived:
        derived["sources"] = _sources_in(rewrite.asset.content)
    return list(derived["sources"])


def _summary_of(project: Project, guid: str, mark: Mark) -> tuple[bool, list[str]]:
    path = project.path_of(guid)
    if path is None or path not in project.files or not path.lower().endswith(".prefab"):
        return False, []
    return project.fact(path, mark.__name__, lambda content: (mark(content), _sources_in(content)))


def _sources_in(content: bytes) -> list[str]:
    return sorted(guid.decode().lower() for guid in set(_SOURCE.findall(content)))
