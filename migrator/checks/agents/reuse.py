"""Tells when an instanced agent is made of just what its prefab is, so that a crowd of them is put together once."""

from collections.abc import Hashable

from migrator.checks.agents.sensors import SENSOR_COMPONENTS
from migrator.mlagents import components
from migrator.unity.hierarchy import Object, Scope

_LAYOUTS = (*SENSOR_COMPONENTS, components.MATCH3_SENSOR, components.MATCH3_ACTUATOR, components.INPUT_ACTUATOR)
_OF_BEHAVIOR = ("m_BrainParameters", "m_UseChildSensors", "m_UseChildActuators", "m_ObservableAttributeHandling")
_SHAPING_FIELDS = {
    *(name for layout in _LAYOUTS for name in layout.by_any_name),
    *(name for field in _OF_BEHAVIOR for name in components.BEHAVIOR[field].names),
    *("m_IsActive", "Rows", "Columns", "NumCellTypes", "NumSpecialTypes"),
    *("m_ArticulationJointType", "m_SwingY", "m_SwingZ", "m_Twist"),
}


def likeness(behavior: Object) -> tuple[Hashable, set[str]]:
    """A key that is equal for agents with the same parts, and the files that may rename but not reshape this one."""
    scopes = list(behavior.scope.chain())
    passed_over, renamed = set(), []
    while len(scopes) > 1 and (targets := _only_renamed(scopes[-2])) is not None:
        passed_over.add(scopes.pop().asset.path)
        renamed.append(targets)
    way_in = tuple(scope.instance.file_id for scope in scopes[:-1] if scope.instance)
    return (scopes[-1].asset.path, way_in, behavior.document.file_id, tuple(filter(None, renamed))), passed_over


def _only_renamed(scope: Scope) -> frozenset[int] | None:
    """The objects that the scope's instance renames; None if it could change an agent's sensors or actuators."""
    instance, outer = scope.instance, scope.parent
    if instance is None or outer is None or instance.removed:
        return None
    links = outer.links
    stand_ins = links.aliases.get(instance.file_id, {}).values()
    if any(one in links.components or one in links.transforms or one in links.instances_under for one in stand_ins):
        return None
    return None if instance.targets_of(_SHAPING_FIELDS) else frozenset(instance.targets_of({"m_Name"}))
