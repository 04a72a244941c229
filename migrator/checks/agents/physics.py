"""The sizes of the two physics sensors, which follow from the bodies in the hierarchy."""

from migrator.checks.agents.reading import Reading
from migrator.checks.agents.wording import counted
from migrator.unity.hierarchy import Object
from migrator.unity.values import as_reference

_VALUES_PER_POSE = {
    "UseModelSpaceTranslations": 3,
    "UseModelSpaceRotations": 4,
    "UseLocalSpaceTranslations": 3,
    "UseLocalSpaceRotations": 4,
    "UseModelSpaceLinearVelocity": 3,
    "UseLocalSpaceLinearVelocity": 3,
}
_JOINTS = ("HingeJoint", "FixedJoint", "SpringJoint", "CharacterJoint", "ConfigurableJoint")
_PRISMATIC, _REVOLUTE, _SPHERICAL = "1", "2", "3"
_NO_ROOT = 0, "0 (RootBody is not the first body)"


def rigid_body_size(sensor: Reading, root: Object | None) -> tuple[int, str]:
    owner = sensor.component.game_object
    objects = list(owner.descendants()) if owner else []
    bodies = _of_type(objects, "Rigidbody")
    order_is_known = not any(one.is_opaque for one in objects)
    if root not in (bodies[:1] if order_is_known else bodies):
        return _NO_ROOT
    if not as_reference(sensor.get("VirtualRoot")):
        bodies = [body for body in bodies if body is not root]
    jointed = sum(bool(body.game_object and _of_type([body.game_object], *_JOINTS)) for body in bodies)
    return _with_joints(sensor, len(bodies), 6 * jointed * sensor.is_on("Settings.UseJointForces"))


def articulation_size(sensor: Reading, root: Object | None) -> tuple[int, str]:
    owner = root.game_object if root else None
    if owner is None or _of_type(list(owner.ancestors()), "ArticulationBody"):
        return _NO_ROOT
    bodies, joint_values = _of_type(list(owner.descendants()), "ArticulationBody"), 0
    for body in (body for body in bodies if body is not root):
        kind = body.fields.get("m_ArticulationJointType")
        free_axes = sum(body.fields.get(axis) != "0" for axis in ("m_SwingY", "m_SwingZ", "m_Twist"))
        freedom = free_axes if kind == _SPHERICAL else int(kind in (_PRISMATIC, _REVOLUTE))
        # An angle is observed as its sine and its cosine.
        per_axis = (1 if kind == _PRISMATIC else 2) * sensor.is_on("Settings.UseJointPositionsAndAngles")
        joint_values += freedom * (per_axis + sensor.is_on("Settings.UseJointForces"))
    return _with_joints(sensor, len(bodies), joint_values)


def _with_joints(sensor: Reading, poses: int, joint_values: int) -> tuple[int, str]:
    per_pose = sum(size for setting, size in _VALUES_PER_POSE.items() if sensor.is_on(f"Settings.{setting}"))
    arithmetic = f"{counted(poses, 'pose')} x {per_pose}"
    return poses * per_pose + joint_values, f"({arithmetic} + {joint_values} of joints)" if joint_values else arithmetic


def _of_type(objects: list[Object], *type_names: str) -> list[Object]:
    return [part for one in objects for part in one.components if part.document.type_name in type_names]
