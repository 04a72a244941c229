"""Tells when an instanced agent is made of just what its prefab is, so that a crowd of them is put together once."""

from collections.abc import Hashable

from migrator.checks.agents.sensors import SENSOR_COMPONENTS
from migrator.mlagents import components
from migrator.unity.hierarchy import Object, Scope
from migrator.unity.instances import Instance

_LAYOUTS = (*SENSOR_COMPONENTS, components.MATCH3_SENSOR, components.MATCH3_ACTUATOR, components.INPUT_ACTUATOR)
_OF_BEHAVIOR = ("m_BrainParameters", "m_UseChildSensors", "m_UseChildActuators", "m_ObservableAttributeHandling")
_SHAPING_FIELDS = {
    *(name for layout in _LAYOUTS for name in layout.by_any_name),
    *(name for field in _OF_BEHAVIOR for name in components.BEHAVIOR[field].names),
    *("Rows", "Columns", "NumCellTypes", "NumSpecialTypes"),
    *("m_ArticulationJointType", "m_SwingY", "m_SwingZ", "m_Twist"),
} - set(components.CAMERA["m_Camera"].names)


def likeness(behavior: Object) -> tuple[Hashable, set[str]]:
    """A key that is equal for agents with the same parts, and the outer files that the key does not name."""
    scopes = list(behavior.scope.chain())
    passed_over, switches = set(), []
    while len(scopes) > 1 and (instance := scopes[-2].instance) and not _may_reshape(scopes[-1], instance):
        passed_over.add(scopes.pop().asset.path)
        switches.append(_switches(instance))
    way_in = tuple(scope.instance.file_id for scope in scopes[:-1] if scope.instance)
    return (scopes[-1].asset.path, way_in, behavior.document.file_id, tuple(switches)), passed_over


def _may_reshape(holder: Scope, instance: Instance) -> bool:
    links = holder.links
    stand_ins = links.aliases.get(instance.file_id, {}).values()
    adds = any(one in links.components or one in links.transforms or one in links.instances_under for one in stand_ins)
    return adds or bool(instance.removed or instance.targets_of(_SHAPING_FIELDS))


def _switches(instance: Instance) -> Hashable:
    """Which objects it renames, since a sensor may be named after one, and which it switches on or off."""
    return tuple(
        (target, override.path, override.path == "m_IsActive" and override.value)
        for target in instance.targets_of({"m_Name", "m_IsActive"})
        for override in instance.overrides_of(target)
        if override.path in ("m_Name", "m_IsActive")
    )
