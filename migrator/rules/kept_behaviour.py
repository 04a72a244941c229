"""New fields whose default would change what an existing component does."""

from migrator.findings import warning
from migrator.mlagents.components import BEHAVIOR, CAMERA, REPLICATOR
from migrator.mlagents.identity import Identity
from migrator.mlagents.layouts import Field
from migrator.mlagents.values import ComponentValues
from migrator.rules.component import Component
from migrator.unity.hierarchy import Object


def value_that_keeps_behaviour(component: Component, new: Field) -> str | None:
    """None where the default does."""
    if new is CAMERA["m_RuntimeCameraEnable"]:
        value = camera_state(component.rewrite.scope.object(component.document))
    elif new is BEHAVIOR["m_UseChildSensors"]:
        owner = component.rewrite.scope.object(component.document).game_object
        value = "0" if owner and _has_child_sensor(owner, component.context.identity) else "1"
    elif new is REPLICATOR["buildOnly"]:
        value = "0"
    else:
        return None
    target = component.context.target
    if value == new.default or target.origin is None or not target.origin.since(new.since):
        return value
    if not target.origin_is_stated:
        message = (
            f"{new.name} is written as {new.default}, which is how the installed {target.origin} already runs this "
            f"component. Before {new.since} it behaved as with {value}."
        )
        remedy = "If the package was only just bumped, set the earlier value; `--from VERSION` does that for you."
        component.rewrite.findings.append(warning("changed-default", component.at(), message, remedy))
    return None


def camera_state(sensor: Object) -> str:
    """Whether a camera sensor's Camera is enabled. From 2.3.0-exp.3 the sensor sets that at start."""
    camera = ComponentValues(sensor, CAMERA).follow("m_Camera")
    if camera is None:
        return "0"
    return "1" if camera.is_opaque or camera.fields.get("m_Enabled") != "0" else "0"


def _has_child_sensor(owner: Object, identity: Identity) -> bool:
    below = (one for child in owner.descendants() if child is not owner for one in child.components)
    return any("Sensor" in (identity.package_class(one.document.script) or "") for one in below)
