"""Finds the prefabs within an asset that still hold something old, without opening the others."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from migrator.mlagents.components import BEHAVIOR, CAMERA
from migrator.rules.rewrite import Rewrite
from migrator.unity.hierarchy import Scope
from migrator.unity.project import Project

OLD_AGENT, OLD_ACADEMY, OLD_GRID, OLD_DEFAULT = "agent", "academy", "grid", "default"

_SOURCE = re.compile(rb"Prefab: \{fileID: \d+,\s+guid: (\w{32})")
_MARKS = {
    OLD_AGENT: re.compile(rb"\n  brain: \{|agentCameras|onDemandDecision|numberOfActionsBetween|propertyPath: brain\s"),
    OLD_ACADEMY: re.compile(rb"\n  broadcastHub:"),
    OLD_GRID: re.compile(rb"\n  GridNumSideX:"),
}


def scopes_with(project: Project, rewrite: Rewrite, marks: Collection[str]) -> Iterator[Scope]:
    """The scopes within the asset that have one of the marks, or hold a prefab that has."""

    @cache
    def leads_to_mark(guid: str) -> bool:
        seen, pending = {guid}, [guid]
        while pending:
            words = _summary_of(project, pending.pop())
            if not words.isdisjoint(marks):
                return True
            pending += words - seen
            seen |= words
        return False

    if any(map(leads_to_mark, _sources_in(rewrite.asset.content))):
        walk = rewrite.scope.walk(lambda instance: leads_to_mark(instance.source.guid))
        yield from (scope for scope in walk if scope.parent)


def _summary_of(project: Project, guid: str) -> set[str]:
    path = project.path_of(guid)
    if path is None or path not in project.files or not path.lower().endswith(".prefab"):
        return set()
    return set(project.fact(path, "structure", _summary).split())


def _summary(content: bytes) -> str:
    """A prefab's marks and the GUIDs of its own sources."""
    marks = [name for name, pattern in _MARKS.items() if pattern.search(content)]
    if _lacks(content, CAMERA.guid, b"m_RuntimeCameraEnable:") or _lacks(content, BEHAVIOR.guid, b"seChildSensors:"):
        marks.append(OLD_DEFAULT)
    return " ".join([*marks, *sorted(_sources_in(content))])


def _lacks(content: bytes, script: str, key: bytes) -> bool:
    return content.count(script.encode()) > content.count(key)


def _sources_in(content: bytes) -> set[str]:
    return {guid.decode().lower() for guid in set(_SOURCE.findall(content))}
