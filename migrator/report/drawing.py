"""Lays out an agent beside its model for the HTML report, as boxes that show which sensors feed which input."""

from dataclasses import dataclass
from itertools import zip_longest

from migrator.mlagents.agent_shape import Actuator
from migrator.mlagents.model_facts import ModelFacts
from migrator.results import AgentResult
from migrator.wording import actions_text, dimensions


@dataclass(frozen=True)
class Box:
    name: str
    size: str
    detail: str = ""
    state: str = ""
    """"mismatch", "unknown", or empty for a box that fits."""


@dataclass(frozen=True)
class Link:
    """The boxes on the agent's side, and the model's box that they meet, if there is one."""

    agent: list[Box]
    model: Box | None

    @property
    def state(self) -> str:
        states = {box.state for box in [*self.agent, self.model] if box}
        if "mismatch" in states:
            return "mismatch"
        return "unknown" if "unknown" in states or not self.agent else ""


def observation_links(agent: AgentResult, facts: ModelFacts | None) -> list[Link]:
    sensors = agent.shape.sensors if agent.shape else ()
    inputs = facts.observations if facts else {}
    feeding: dict[str | None, list[Box]] = {name: [] for name in inputs}
    for sensor, name in zip_longest(sensors, agent.model_inputs):
        state = _state(agent, sensor.name, sensor.shape is not None)
        box = Box(sensor.name, _size(sensor.shape), f"{sensor.kind}: {sensor.arithmetic}", state)
        feeding.setdefault(name if name in inputs else None, []).append(box)
    return [
        Link(boxes, Box(name, _size(inputs[name]), state=_state(agent, name)) if name else None)
        for name, boxes in feeding.items()
    ]


def action_link(agent: AgentResult, facts: ModelFacts | None) -> Link:
    actuators = agent.shape.actuators if agent.shape else ()
    boxes = [_actuator_box(agent, actuator) for actuator in actuators]
    if facts is None:
        return Link(boxes, None)
    size = actions_text(facts.continuous_size, facts.branches or (), facts.discrete_size)
    memory = f"memory of {facts.memory_size}" if facts.memory_size else ""
    is_wrong = "action-mismatch" in (*(finding.code for finding in agent.findings), *agent.hidden_errors)
    return Link(boxes, Box("actions", size, memory, "mismatch" if is_wrong else ""))


def _actuator_box(agent: AgentResult, actuator: Actuator) -> Box:
    size = actions_text(actuator.actions.continuous, actuator.actions.branches) if actuator.actions else "?"
    return Box(actuator.name, size, state=_state(agent, actuator.name, actuator.actions is not None))


def _state(agent: AgentResult, name: str, is_known: bool = True) -> str:
    if name in agent.mismatched:
        return "mismatch"
    return "" if is_known else "unknown"


def _size(shape: tuple[int, ...] | None) -> str:
    return "?" if shape is None else dimensions(shape)
