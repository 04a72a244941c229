"""Works out what one of ML-Agents' own components adds to an agent, and what is wrong with its settings."""

from migrator.agents.sensors import match3_actuator, match3_sensor, misordered_images, sensors_of, unsendable_stacks
from migrator.findings import Finding, error, warning
from migrator.mlagents import components, on_deserialize
from migrator.mlagents.agent_shape import Actuator, Sensor
from migrator.mlagents.on_deserialize import BRAIN, SIZES, SPEC
from migrator.mlagents.releases import Release
from migrator.project.components import ComponentValues
from migrator.project.context import Context

Part = Sensor | Actuator

_REMOVED_IN_2 = (components.EXTENSIONS_GRID, components.COUNTING_GRID)


def own_actuator(context: Context, behavior: ComponentValues) -> Actuator:
    """Returns the actuator with the actions that the Behavior Parameters give the agent itself."""
    brain, release = behavior.get(BRAIN), behavior.release
    knows_spec = release.since("1.7") or context.target.is_preview
    if _never_derives_spec(release) or (knows_spec and on_deserialize.has_spec(brain)):
        actions, paths = on_deserialize.spec_actions(brain), [f"{SPEC}.m_NumContinuousActions", f"{SPEC}.BranchSizes"]
    else:
        actions, paths = on_deserialize.old_actions(brain), [SIZES]
    if not actions.continuous:
        name = "VectorActuator-Discrete"
    elif not actions.branches:
        name = "VectorActuator-Continuous"
    else:
        name = f"VectorActuator-Continuous-{actions.continuous}-Discrete-{len(actions.branches)}"
    return Actuator(name, actions, behavior.places(*(f"{BRAIN}.{path}" for path in paths)))


def has_underived_actions(behavior: ComponentValues) -> bool:
    """Tells whether the actions are saved only in the old fields, which this release does not read."""
    return _never_derives_spec(behavior.release) and not on_deserialize.has_spec(behavior.get(BRAIN))


def _never_derives_spec(release: Release) -> bool:
    return release.since("1.8") and not release.since("2.0")


def package_parts(context: Context, values: ComponentValues) -> tuple[list[Part], list[Finding]]:
    """Returns the sensors or actuators that a component creates, and the findings on its settings."""
    layout, component, script_types = values.layout, values.component, context.script_types
    if layout is components.INPUT_ACTUATOR:
        return [Actuator("InputActionActuator", on_deserialize.spec_actions(values.fields), values.places(SPEC))], []
    if layout in (components.MATCH3_SENSOR, components.MATCH3_ACTUATOR):
        beside = component.game_object.mono_behaviours if component.game_object else []
        boards = [other for other in beside if script_types.package_class(other.document.script) == "AbstractBoard"]
        create = match3_sensor if layout is components.MATCH3_SENSOR else match3_actuator
        return [create(values, board) for board in boards[:1]], []
    if layout in _REMOVED_IN_2 and values.release.since("2.0") and not script_types.scripts.path_of(layout.guid):
        message = f"ML-Agents {values.release} has no {layout.name}, so this component observes nothing."
        help = "Replace it with a GridSensorComponent, and train again."
        return [], [warning("sensor-invalid", component.document.location(), message, help)]
    findings = []
    if layout is components.GRID and (layers := values.number("m_GridSize.y")) != 1:
        message = f"The grid is {layers} cells high, so the sensor throws as soon as the agent is enabled."
        help = "In the sensor's Grid Size, set y to 1."
        findings.append(error("sensor-invalid", values.set_at("m_GridSize"), message, help))
    sensors = sensors_of(values)
    return list(sensors), [*findings, *misordered_images(values, sensors), *unsendable_stacks(values)]
