"""Tells from prefab overrides which agents must have equal sensors and actuators, so that these are read only once."""

from collections.abc import Hashable

from migrator.agents.sensors import SENSOR_COMPONENTS, components_of_type
from migrator.mlagents import components
from migrator.unity.prefabs.hierarchy import LoadedPrefab
from migrator.unity.prefabs.instances import Override, PrefabInstance
from migrator.unity.prefabs.unity_object import UnityObject

_LAYOUTS = (*SENSOR_COMPONENTS, components.MATCH3_SENSOR, components.MATCH3_ACTUATOR, components.INPUT_ACTUATOR)
_BEHAVIOR_FIELDS = ("m_BrainParameters", "m_UseChildSensors", "m_UseChildActuators", "m_ObservableAttributeHandling")
_SHAPING_FIELDS = {
    *(name for layout in _LAYOUTS for name in layout.by_any_name),
    *(name for field in _BEHAVIOR_FIELDS for name in components.BEHAVIOR[field].names),
    *("Rows", "Columns", "NumCellTypes", "NumSpecialTypes"),
    "m_Script",
    *("m_ArticulationJointType", "m_SwingY", "m_SwingZ", "m_Twist"),
} - set(components.CAMERA["m_Camera"].names)
_TOGGLES = {"m_Name", "m_IsActive", *components.CAMERA["m_Camera"].names}


class SensorCacheKey:
    def __init__(self) -> None:
        self._toggle_numbers: dict[Hashable, int] = {(): 0}
        self._roots: dict[str, set[int]] = {}
        self._numbers_by_instance: dict[tuple[str, int], int | None] = {}

    def of_parts(self, behavior: UnityObject) -> tuple[Hashable, set[str]]:
        """Returns a key that is equal for agents with the same parts, and the outer files that the key omits."""
        prefabs = list(behavior.prefab.chain())
        skipped_paths, toggles = set(), []
        while len(prefabs) > 1 and (instance := prefabs[-2].instance):
            if (number := self._toggles_number(prefabs[-1], instance)) is None:
                break
            skipped_paths.add(prefabs.pop().asset.path)
            if number:
                toggles.append((len(prefabs), number))
        instance_ids = tuple(prefab.instance.file_id for prefab in prefabs[:-1] if prefab.instance)
        return (prefabs[-1].asset.path, instance_ids, behavior.document.file_id, tuple(toggles)), skipped_paths

    def _toggles_number(self, holder: LoadedPrefab, instance: PrefabInstance) -> int | None:
        """Returns a number that instances with the same `_toggles` share, or None for one that may reshape an agent."""
        key = holder.asset.path, instance.file_id
        if key not in self._numbers_by_instance:
            numbers, number = self._toggle_numbers, None
            if not _may_reshape(holder, instance):
                number = numbers.setdefault(_toggles(instance, self._plain_roots(holder, instance)), len(numbers))
            self._numbers_by_instance[key] = number
        return self._numbers_by_instance[key]

    def _plain_roots(self, holder: LoadedPrefab, instance: PrefabInstance) -> set[int]:
        """Returns the ID of the source's root, unless that is a body or a 3D model, which may name a sensor."""
        guid = instance.source.guid
        if guid not in self._roots:
            source = holder.inner(instance)
            # The source is opened on its own, since what this instance removes from it does not hold for the others.
            roots = LoadedPrefab(source.files, source.asset).roots() if source else []
            self._roots[guid] = {root.outer_id for root in roots if not (root.is_opaque or _is_body(root))}
        return self._roots[guid]


def _is_body(game_object: UnityObject) -> bool:
    return bool(components_of_type([game_object], "Rigidbody", "ArticulationBody"))


def _may_reshape(holder: LoadedPrefab, instance: PrefabInstance) -> bool:
    has_other_objects = holder.index.adds_to(instance) or bool(instance.removed)
    return has_other_objects or any(override.key in _SHAPING_FIELDS for override in instance.beyond_placement)


def _toggles(instance: PrefabInstance, roots: set[int]) -> Hashable:
    """Returns which objects the instance renames, since a sensor may be named after one, and what it turns on or off.

    The roots are left out: every instance names its root, and no sensor depends on whether that is active.
    """
    return tuple(
        (target, override.path, override.path == "m_IsActive" and override.value, _assigns_camera(override))
        for target in instance.targets_of(_TOGGLES)
        if target not in roots
        for override in instance.overrides_of(target)
        if override.path in _TOGGLES
    )


def _assigns_camera(override: Override) -> bool:
    return override.path in components.CAMERA["m_Camera"].names and bool(override.reference)
