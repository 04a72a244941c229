"""Finds the prefabs within an asset that still hold something old, without opening the others."""

import re
from collections.abc import Callable, Iterator

from migrator.rules.rewrite import Rewrite
from migrator.unity.hierarchy import Scope
from migrator.unity.project import Project

Mark = Callable[[bytes], bool]
"""A byte search for something old. It may take a file for old that is not, never the reverse."""

_SOURCE = re.compile(rb"Prefab: \{fileID: \d+,\s+guid: (\w{32})")


def scopes_with(project: Project, rewrite: Rewrite, mark: Mark) -> Iterator[Scope]:
    """The scopes within the asset that have the mark, or hold a prefab that has."""
    answers: dict[str, bool] = {}

    def leads_to_mark(guid: str) -> bool:
        if guid not in answers:
            answers[guid] = any(project.fact(path, mark.__name__, mark) for path in _prefabs_from(project, guid))
        return answers[guid]

    if any(map(leads_to_mark, sources_of(project, rewrite.asset.path))):
        walk = rewrite.scope.walk(lambda instance: leads_to_mark(instance.source.guid))
        yield from (scope for scope in walk if scope.parent)


def sources_of(project: Project, path: str) -> list[str]:
    """The GUIDs of the prefabs that an asset holds instances of."""
    return project.fact(path, "sources", _sources_in)


def _prefabs_from(project: Project, guid: str) -> Iterator[str]:
    """A prefab, and those within it at any depth."""
    seen, pending = {guid}, [guid]
    while pending:
        path = project.path_of(pending.pop())
        if path is not None and path in project.files and path.lower().endswith(".prefab"):
            yield path
            pending += (new := [source for source in sources_of(project, path) if source not in seen])
            seen.update(new)


def _sources_in(content: bytes) -> list[str]:
    return sorted(guid.decode().lower() for guid in set(_SOURCE.findall(content)))
