"""Works out the names and shapes of the sensors that the package's own components create."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from migrator.findings import Finding, warning
from migrator.mlagents import components
from migrator.mlagents.agent_shape import Actions, Actuator, Dial, Sensor
from migrator.mlagents.layouts import Layout
from migrator.mlagents.releases import Release
from migrator.project.components import ComponentValues
from migrator.unity.prefabs.unity_object import UnityObject
from migrator.unity.text.asset import Document
from migrator.unity.text.values import as_int, as_ints, as_list, as_reference
from migrator.wording import counted

SPACE_SIZE = "Space Size"
CALLBACK = "CollectObservations"
"""The method of an agent that must add as many values as its Space Size says."""
_STACKS = "m_ObservationStacks"
_CHANNELS_OF_A_PNG = 3


def stacked(sensor: Sensor, count: int) -> Sensor:
    """Returns the sensor with `count` stacked observations. That also renames it, which moves it in the order."""
    name = f"StackingSensor_size{count}_{sensor.name}"
    if sensor.shape is None:
        return replace(sensor, name=name)
    shape = (*sensor.shape[:-1], sensor.shape[-1] * count)
    dials = tuple(replace(dial, step=dial.step * count) for dial in sensor.dials)
    return replace(
        sensor,
        name=name,
        shape=shape,
        arithmetic=f"{sensor.arithmetic} x {count} stacked",
        dials=dials,
        is_stacked=True,
    )


def own_vector(behavior: ComponentValues) -> list[Sensor]:
    """Returns the sensor that `CollectObservations` fills, or no sensor if the Space Size is 0."""
    size_path, count_path = "m_BrainParameters.VectorObservationSize", "m_BrainParameters.NumStackedVectorObservations"
    size, count = behavior.number(size_path), behavior.number(count_path)
    set_at = behavior.places(size_path, count_path) if count > 1 else behavior.places(size_path)
    sensor = Sensor(
        f"VectorSensor_size{size}", "vector", (size,), f"Space Size {size}", set_at, is_vector_observation=True
    )
    if count > 1:
        sensor = replace(stacked(sensor, count), arithmetic=f"Space Size {size} x Stacked Vectors {count}")
    dials = Dial("Stacked Vectors", max(count, 1), size), Dial(SPACE_SIZE, size, max(count, 1))
    return [replace(sensor, dials=dials)] if size > 0 else []


def sensors_of(component: ComponentValues) -> list[Sensor]:
    sensors = SENSOR_COMPONENTS[component.layout](component)
    count = component.number(_STACKS) if component.release_has(_STACKS) else 1
    if count == 1:
        return [_with_stacks_dial(sensor, count, component) for sensor in sensors]
    placed = (replace(sensor, set_at=(*sensor.set_at, *component.places(_STACKS))) for sensor in sensors)
    return [_with_stacks_dial(stacked(sensor, count), count, component) for sensor in placed]


def _with_stacks_dial(sensor: Sensor, count: int, component: ComponentValues) -> Sensor:
    if not (sensor.dials and sensor.shape and count > 0 and component.release_has(_STACKS)):
        return sensor
    label = "Stacked Raycasts" if sensor.kind == "ray" else "Observation Stacks"
    return replace(sensor, dials=(*sensor.dials, Dial(f"{label} of {sensor.name}", count, sensor.shape[0] // count)))


def misordered_images(component: ComponentValues, sensors: list[Sensor]) -> Iterator[Finding]:
    """Warns of an uncompressed image in the releases that send it to the trainer in another order than to the model."""
    release = component.release
    setting = next((name for name in ("m_Compression", "m_CompressionType") if component.release_has(name)), None)
    if not setting or component.is_on(setting) or not _scrambles_uncompressed_images(release):
        return
    for sensor in sensors:
        if sensor.shape and len(sensor.shape) == 3 and sensor.shape[2] > 1:
            message = (
                f"{sensor.name} is not compressed, so ML-Agents {release} gives the trainer its pixels in another "
                "order than it gives the model. A policy trained here plays on scrambled images."
            )
            cure = "Upgrade" if _overfills_stacked_png(component) else "Set its Compression to PNG or upgrade"
            help = f"{cure} with `--to 4.1.0`, then train again any model that was trained so."
            yield warning("image-order", component.component.document.location(setting), message, help)


def unsendable_stacks(component: ComponentValues) -> Iterator[Finding]:
    """Warns of a stacked PNG grid with more channels than one PNG holds.

    The stack starts out filled with one empty PNG for each step, so the trainer gets too few channels.
    """
    if _overfills_stacked_png(component) and component.is_on("m_CompressionType"):
        tags, release = len(as_list(component.get("m_DetectableTags"))), component.release
        message = (
            f"{component.text('m_SensorName')} stacks PNG observations of {tags} Detectable Tags. With more than "
            f"{_CHANNELS_OF_A_PNG}, training stops at the first step."
        )
        if release.since("4.1"):
            message += " That is known up to ML-Agents 4.0, and no release notes name a fix."
        help = "Set its Compression Type to None, which gives a model the same values."
        if _scrambles_uncompressed_images(release):
            help = "Set its Observation Stacks to 1, or upgrade to 4.1.0 and set its Compression Type to None."
        yield warning("grid-stack-compressed", component.set_at(_STACKS), message, help)


def _overfills_stacked_png(component: ComponentValues) -> bool:
    is_stacked_grid = component.layout is components.GRID and component.number(_STACKS) > 1
    return is_stacked_grid and len(as_list(component.get("m_DetectableTags"))) > _CHANNELS_OF_A_PNG


def _scrambles_uncompressed_images(release: Release) -> bool:
    return release.since("3.0") and not release.since("4.0.1")


def _vector(component: ComponentValues) -> list[Sensor]:
    size = component.number("m_ObservationSize")
    goal = "_GoalSignal" if component.is_on("m_ObservationType") else ""
    name = component.text("m_SensorName") or f"VectorSensor_size{size}{goal}"
    dials = (Dial(f"Observation Size of {name}", size, 1),)
    return [Sensor(name, "vector", (size,), str(size), component.places("m_ObservationSize"), dials=dials)]


def _rays(component: ComponentValues) -> list[Sensor]:
    rays, tags = 2 * component.number("m_RaysPerDirection") + 1, len(as_list(component.get("m_DetectableTags")))
    arithmetic = f"{counted(rays, 'ray')} x ({counted(tags, 'tag')} + 2)"
    set_at = component.places("m_DetectableTags", "m_RaysPerDirection")
    name = component.text("m_SensorName")
    dials = (
        Dial(f"Rays Per Direction of {name}", rays // 2, 2 * (tags + 2)),
        Dial(f"the number of Detectable Tags of {name}", tags, rays),
    )
    return [Sensor(name, "ray", (rays * (tags + 2),), arithmetic, set_at, dials=dials)]


def _camera(component: ComponentValues) -> list[Sensor]:
    return [
        _image(component, "camera", component.number("m_Height"), component.number("m_Width"), "m_Width", "m_Height")
    ]


def render_texture_of(component: ComponentValues) -> Document | None:
    """Returns the texture of a Render Texture Sensor, or None if it has none or that cannot be read."""
    prefab, reference = component.component.prefab, as_reference(component.get("m_RenderTexture"))
    asset = prefab.files.readable_asset(reference.guid) if reference.guid else prefab.asset
    texture = asset.get(reference.file_id) if asset and reference else None
    return texture if texture and texture.type_name.endswith("RenderTexture") else None


def _render_texture(component: ComponentValues) -> list[Sensor]:
    if not as_reference(component.get("m_RenderTexture")):
        return [_image(component, "render-texture", 0, 0, "m_RenderTexture")]
    if (texture := render_texture_of(component)) is None:
        name, set_at = component.text("m_SensorName"), component.places("m_RenderTexture")
        return [Sensor(name, "render-texture", None, "its render texture is missing or unreadable", set_at)]
    height, width = as_int(texture.fields.get("m_Height")), as_int(texture.fields.get("m_Width"))
    sensor = _image(component, "render-texture", height, width, "m_RenderTexture")
    return [replace(sensor, set_at=(*sensor.set_at, texture.location("m_Width")))]


def _image(component: ComponentValues, kind: str, height: int, width: int, *sized_by: str) -> Sensor:
    channels = 1 if component.is_on("m_Grayscale") else 3
    arithmetic = f"{height} high x {width} wide x {counted(channels, 'channel')}"
    set_at = component.places(*sized_by, "m_Grayscale")
    return Sensor(component.text("m_SensorName"), kind, (height, width, channels), arithmetic, set_at)


def _buffer(component: ComponentValues) -> list[Sensor]:
    rows, size = component.number("m_MaxNumObservables"), component.number("m_ObservableSize")
    name = component.text("m_SensorName") if component.release_has("m_SensorName") else "BufferSensor"
    arithmetic = f"{counted(rows, 'observable')} x {counted(size, 'value')}"
    set_at = component.places("m_ObservableSize", "m_MaxNumObservables")
    return [Sensor(name, "buffer", (rows, size), arithmetic, set_at)]


def _grid(component: ComponentValues) -> list[Sensor]:
    height, width = component.number("m_GridSize.x"), component.number("m_GridSize.z")
    tags = len(as_list(component.get("m_DetectableTags")))
    name, arithmetic = f"{component.text('m_SensorName')}-OneHot", f"{height} x {width} cells x {counted(tags, 'tag')}"
    return [Sensor(name, "grid", (height, width, tags), arithmetic, component.places("m_GridSize", "m_DetectableTags"))]


def _extensions_grid(component: ComponentValues) -> list[Sensor]:
    height, width = component.number("GridNumSideX"), component.number("GridNumSideZ")
    depths = as_ints(component.get("ChannelDepth"))
    is_one_hot = component.layout is components.EXTENSIONS_GRID and component.is_on("gridDepthType")
    channels = sum(depths) if is_one_hot else len(depths)
    arithmetic = f"{height} x {width} cells x {counted(channels, 'channel')}"
    set_at = component.places("GridNumSideX", "GridNumSideZ", "ChannelDepth")
    return [Sensor(component.text("Name"), "grid", (height, width, channels), arithmetic, set_at)]


def _physics(component: ComponentValues) -> list[Sensor]:
    is_rigid = component.layout is components.RIGID_BODY
    root = component.follow("RootBody")
    owner = root.game_object if root else None
    default = f"{'Physics' if is_rigid else 'Articulation'}BodySensor:{owner.name if owner else ''}"
    size, arithmetic = (rigid_body_size if is_rigid else articulation_size)(component, root)
    name, set_at = component.text("sensorName"), component.places("RootBody", "Settings")
    if owner and not name and owner.overrides_of("m_Name"):
        set_at += (owner.set_at("m_Name"),)
    name_is_known = bool(name) or not (owner and owner.is_opaque and not owner.name)
    return [Sensor(name or default, "physics", (size,), arithmetic, set_at, name_is_known)]


SENSOR_COMPONENTS: dict[Layout, Callable[[ComponentValues], list[Sensor]]] = {
    components.VECTOR: _vector,
    components.RAY_2D: _rays,
    components.RAY_3D: _rays,
    components.CAMERA: _camera,
    components.RENDER_TEXTURE: _render_texture,
    components.BUFFER: _buffer,
    components.GRID: _grid,
    components.EXTENSIONS_GRID: _extensions_grid,
    components.COUNTING_GRID: _extensions_grid,
    components.RIGID_BODY: _physics,
    components.ARTICULATION_BODY: _physics,
}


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


def rigid_body_size(sensor: ComponentValues, root: UnityObject | None) -> tuple[int, str]:
    """Returns how many values a Rigid Body Sensor observes, and the arithmetic behind that."""
    owner = sensor.component.game_object
    objects = list(owner.descendants()) if owner else []
    bodies = components_of_type(objects, "Rigidbody")
    order_is_known = not any(game_object.is_opaque for game_object in objects)
    if root not in (bodies[:1] if order_is_known else bodies):
        return _NO_ROOT
    if not as_reference(sensor.get("VirtualRoot")):
        bodies = [body for body in bodies if body is not root]
    jointed = sum(bool(body.game_object and components_of_type([body.game_object], *_JOINTS)) for body in bodies)
    joint_values = 6 * jointed if sensor.is_on("Settings.UseJointForces") else 0
    return _with_joints(sensor, len(bodies), joint_values)


def articulation_size(sensor: ComponentValues, root: UnityObject | None) -> tuple[int, str]:
    """Returns how many values an Articulation Body Sensor observes, and the arithmetic behind that."""
    owner = root.game_object if root else None
    if owner is None or components_of_type(list(owner.ancestors()), "ArticulationBody"):
        return _NO_ROOT
    bodies, joint_values = components_of_type(list(owner.descendants()), "ArticulationBody"), 0
    for body in (body for body in bodies if body is not root):
        kind = body.fields.get("m_ArticulationJointType")
        free_axes = sum(body.fields.get(axis) != "0" for axis in ("m_SwingY", "m_SwingZ", "m_Twist"))
        freedom = free_axes if kind == _SPHERICAL else int(kind in (_PRISMATIC, _REVOLUTE))
        if sensor.is_on("Settings.UseJointPositionsAndAngles"):
            joint_values += freedom if kind == _PRISMATIC else 2 * freedom  # An angle gives its sine and its cosine.
        if sensor.is_on("Settings.UseJointForces"):
            joint_values += freedom
    return _with_joints(sensor, len(bodies), joint_values)


def _with_joints(sensor: ComponentValues, poses: int, joint_values: int) -> tuple[int, str]:
    per_pose = sum(size for setting, size in _VALUES_PER_POSE.items() if sensor.is_on(f"Settings.{setting}"))
    arithmetic = f"{counted(poses, 'pose')} x {per_pose}"
    return poses * per_pose + joint_values, f"({arithmetic} + {joint_values} of joints)" if joint_values else arithmetic


def components_of_type(objects: list[UnityObject], *type_names: str) -> list[UnityObject]:
    return [part for game_object in objects for part in game_object.components if part.document.type_name in type_names]


_BOARD_SIZE_FIELDS = ("Rows", "Columns", "NumCellTypes", "NumSpecialTypes")


def match3_sensor(component: ComponentValues, board: UnityObject) -> Sensor:
    name, set_at = component.text("m_SensorName"), (board.set_at("Rows"),)
    if component.release.since("2.0"):
        return Sensor(f"{name} (cells)", "match3", None, "the board's code gives it", set_at)
    rows, columns, cell_types, special_types = _board_sizes(board)
    depth = cell_types + (special_types + 1 if special_types else 0)
    shape = (rows, columns, depth) if component.is_on("m_ObservationType") else (rows * columns * depth,)
    return Sensor(name, "match3", shape, f"{rows} x {columns} cells x {depth} types", set_at)


def match3_actuator(component: ComponentValues, board: UnityObject) -> Actuator:
    name, set_at = component.text("m_ActuatorName"), (board.set_at("Rows"),)
    if component.release.since("2.0"):
        return Actuator(name, None, set_at)
    rows, columns, *_ = _board_sizes(board)
    return Actuator(name, Actions(0, (rows * (columns - 1) + (rows - 1) * columns,)), set_at)


def _board_sizes(board: UnityObject) -> list[int]:
    return [as_int(board.fields.get(name, "0")) for name in _BOARD_SIZE_FIELDS]
