"""Scripts that change an agent's sizes as it starts, after which the values in its file prove nothing."""

import re
from collections.abc import Iterator

from migrator.context import Context
from migrator.mlagents.components import BY_GUID

ACTIONS, NEW_SENSOR, NEW_ACTUATOR = "actions", "new-sensor", "new-actuator"

_ASSIGNED = rb"\.(?:%s)\s*[-+*]?=(?![=>])"
_ADDED = rb"\bAddComponent\s*(?:<|\(\s*typeof\s*\()[\w.]{0,200}%s"
# By the kind of sensor that is resized, or by one of the names above.
_CHANGES = {
    "vector": re.compile(_ASSIGNED % rb"[vV]ectorObservationSize|[nN]umStackedVectorObservations"),
    "ray": re.compile(_ASSIGNED % rb"[rR]aysPerDirection|[dD]etectableTags"),
    "grid": re.compile(_ASSIGNED % rb"GridSize|DetectableTags"),
    "buffer": re.compile(_ASSIGNED % rb"MaxNumObservables|ObservableSize"),
    "render-texture": re.compile(_ASSIGNED % rb"RenderTexture"),
    ACTIONS: re.compile(_ASSIGNED % rb"ActionSpec|[vV]ectorActionSize"),
    NEW_SENSOR: re.compile(_ADDED % rb"SensorComponent"),
    NEW_ACTUATOR: re.compile(_ADDED % rb"ActuatorComponent"),
}
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def changes_by(context: Context, guid: str) -> Iterator[str]:
    """What the script and its base classes in the project assign or add, by byte search."""
    identity, project = context.identity, context.view.project
    if guid in BY_GUID or (path := identity.scripts.path_of(guid)) is None:
        return
    is_alone = identity.scripts.is_plain(guid) and not identity.package_class(guid)
    for source in [path] if is_alone else [one.path for one in identity.own_classes(guid)]:
        yield from project.fact(source, "resizes", _changes_in).split()


def _changes_in(source: bytes) -> str:
    code = _COMMENT.sub(b" ", source)
    return " ".join(change for change, pattern in _CHANGES.items() if pattern.search(code))
