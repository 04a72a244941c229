"""The names and shapes of the sensors that the package's own components create."""

from collections.abc import Callable
from dataclasses import replace

from migrator.checks.agents.physics import articulation_size, rigid_body_size
from migrator.checks.agents.reading import Reading
from migrator.checks.agents.wording import counted
from migrator.mlagents import components
from migrator.mlagents.agent_shape import Sensor
from migrator.mlagents.layouts import Layout
from migrator.unity.values import as_int, as_ints, as_list, as_reference

_STACKS = "m_ObservationStacks"


def stacked(sensor: Sensor, count: int) -> Sensor:
    """Stacking renames a sensor, which moves it in the order."""
    name = f"StackingSensor_size{count}_{sensor.name}"
    if sensor.shape is None:
        return replace(sensor, name=name)
    shape = (*sensor.shape[:-1], sensor.shape[-1] * count)
    return replace(sensor, name=name, shape=shape, arithmetic=f"{sensor.arithmetic} x {count} stacked")


def own_vector(behavior: Reading) -> list[Sensor]:
    """What `CollectObservations` fills."""
    size_path, count_path = "m_BrainParameters.VectorObservationSize", "m_BrainParameters.NumStackedVectorObservations"
    size, count = behavior.number(size_path), behavior.number(count_path)
    set_at = behavior.places(size_path, *[count_path] * (count > 1))
    sensor = Sensor(f"VectorSensor_size{size}", "vector", (size,), str(size), set_at)
    return [] if size <= 0 else [stacked(sensor, count) if count > 1 else sensor]


def sensors_of(component: Reading) -> list[Sensor]:
    sensors = SENSOR_COMPONENTS[component.layout](component)
    count = component.number(_STACKS) if component.release_has(_STACKS) else 1
    if count == 1:
        return sensors
    return [stacked(replace(one, set_at=(*one.set_at, *component.places(_STACKS))), count) for one in sensors]


def _vector(component: Reading) -> list[Sensor]:
    size = component.number("m_ObservationSize")
    goal = "_GoalSignal" if component.is_on("m_ObservationType") else ""
    name = component.text("m_SensorName") or f"VectorSensor_size{size}{goal}"
    return [Sensor(name, "vector", (size,), str(size), component.places("m_ObservationSize"))]


def _rays(component: Reading) -> list[Sensor]:
    rays, tags = 2 * component.number("m_RaysPerDirection") + 1, len(as_list(component.get("m_DetectableTags")))
    arithmetic = f"{counted(rays, 'ray')} x ({counted(tags, 'tag')} + 2)"
    set_at = component.places("m_DetectableTags", "m_RaysPerDirection")
    return [Sensor(component.text("m_SensorName"), "ray", (rays * (tags + 2),), arithmetic, set_at)]


def _camera(component: Reading) -> list[Sensor]:
    return [
        _image(component, "camera", component.number("m_Height"), component.number("m_Width"), "m_Width", "m_Height")
    ]


def _render_texture(component: Reading) -> list[Sensor]:
    view, reference = component.component.scope.view, as_reference(component.get("m_RenderTexture"))
    if not reference:
        return [_image(component, "render-texture", 0, 0, "m_RenderTexture")]
    asset = view.readable_asset(reference.guid) if reference.guid else component.component.scope.asset
    texture = asset.get(reference.file_id) if asset else None
    if texture is None or not texture.type_name.endswith("RenderTexture"):
        name, set_at = component.text("m_SensorName"), component.places("m_RenderTexture")
        return [Sensor(name, "render-texture", None, "its render texture is missing or unreadable", set_at)]
    height, width = as_int(texture.fields.get("m_Height")), as_int(texture.fields.get("m_Width"))
    sensor = _image(component, "render-texture", height, width, "m_RenderTexture")
    return [replace(sensor, set_at=(*sensor.set_at, texture.location("m_Width")))]


def _image(component: Reading, kind: str, height: int, width: int, *sized_by: str) -> Sensor:
    channels = 1 if component.is_on("m_Grayscale") else 3
    arithmetic = f"{height} high x {width} wide x {counted(channels, 'channel')}"
    set_at = component.places(*sized_by, "m_Grayscale")
    return Sensor(component.text("m_SensorName"), kind, (height, width, channels), arithmetic, set_at)


def _buffer(component: Reading) -> list[Sensor]:
    rows, size = component.number("m_MaxNumObservables"), component.number("m_ObservableSize")
    name = component.text("m_SensorName") if component.release_has("m_SensorName") else "BufferSensor"
    arithmetic = f"{counted(rows, 'observable')} x {counted(size, 'value')}"
    set_at = component.places("m_ObservableSize", "m_MaxNumObservables")
    return [Sensor(name, "buffer", (rows, size), arithmetic, set_at)]


def _grid(component: Reading) -> list[Sensor]:
    height, width = component.number("m_GridSize.x"), component.number("m_GridSize.z")
    tags = len(as_list(component.get("m_DetectableTags")))
    name, arithmetic = f"{component.text('m_SensorName')}-OneHot", f"{height} x {width} cells x {counted(tags, 'tag')}"
    return [Sensor(name, "grid", (height, width, tags), arithmetic, component.places("m_GridSize", "m_DetectableTags"))]


def _extensions_grid(component: Reading) -> list[Sensor]:
    height, width = component.number("GridNumSideX"), component.number("GridNumSideZ")
    depths = as_ints(component.get("ChannelDepth"))
    is_one_hot = component.layout is components.EXTENSIONS_GRID and component.is_on("gridDepthType")
    channels = sum(depths) if is_one_hot else len(depths)
    arithmetic = f"{height} x {width} cells x {counted(channels, 'channel')}"
    set_at = component.places("GridNumSideX", "GridNumSideZ", "ChannelDepth")
    return [Sensor(component.text("Name"), "grid", (height, width, channels), arithmetic, set_at)]


def _physics(component: Reading) -> list[Sensor]:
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


SENSOR_COMPONENTS: dict[Layout, Callable[[Reading], list[Sensor]]] = {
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
