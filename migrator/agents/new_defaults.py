"""Reads what decides whether a new field's default would change an agent: its camera, and its children's sensors."""

from collections.abc import Callable

from migrator.project.context import Context
from migrator.unity.prefabs.as_seen_from import AsSeenFrom, Referent
from migrator.unity.prefabs.component_search import ComponentSearch
from migrator.unity.prefabs.unity_object import UnityObject


def camera_state(seen_from: AsSeenFrom, camera: Referent) -> str:
    """Returns "1" if a sensor's Camera is enabled, and else "0". From 2.3.0-exp.3 the sensor sets that at start."""
    if not isinstance(camera, UnityObject):
        return "0"
    return "1" if camera.is_opaque or seen_from.fields(camera).get("m_Enabled") != "0" else "0"


def has_child_sensor(
    context: Context,
    seen_from: AsSeenFrom,
    owner: UnityObject,
    gets_one: Callable[[AsSeenFrom, UnityObject], bool] = lambda *_: False,
) -> bool:
    """Tells whether a GameObject below `owner` has a sensor component, or is about to get one.

    Inactive children count, as a script may switch them on before the agent starts. `gets_one` tells whether an
    ML-Agents component is about to get a sensor; it may not be asked about other components.
    """
    types = context.script_types
    candidates = ComponentSearch(types.offsets_of_package_components).within(owner, active_only=False)
    return any(
        "Sensor" in (types.package_class(component.document.script) or "") or gets_one(seen_from, component)
        for child in candidates
        if child is not owner and seen_from.sees(child)
        for component in seen_from.components(child)
    )
