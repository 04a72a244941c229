"""The page draws an agent beside its model, as boxes that show which sensors feed which input and what comes out."""

from dataclasses import dataclass
from itertools import zip_longest

from migrator.mlagents.agent_shape import Actions, Actuator
from migrator.mlagents.model_facts import ModelFacts
from migrator.planning.results import AgentResult


@dataclass(frozen=True)
class Box:
    name: str
    size: str
    detail: str = ""
    state: str = ""
    """mismatch, unknown, or empty."""


@dataclass(frozen=True)
class Link:
    """The boxes on the agent's side, and the model's box that they meet, if there is one."""

    agent: list[Box]
    model: Box | None

    @property
    def state(self) -> str:
        states = {box.state for box in [*self.agent, self.model] if box}
        return "mismatch" if "mismatch" in states else "unknown" if "unknown" in states or not self.agent else ""


def observation_links(agent: AgentResult, facts: ModelFacts | None) -> list[Link]:
    sensors = agent.shape.sensors if agent.shape else ()
    inputs = facts.observations if facts else {}
    feeding: dict[str | None, list[Box]] = {name: [] for name in inputs}
    for sensor, name in zip_longest(sensors, agent.model_inputs):
        state = _state(agent, sensor.name, sensor.shape is not None)
        box = Box(sensor.name, _dimensions(sensor.shape), f"{sensor.kind}: {sensor.arithmetic}", state)
        feeding.setdefault(name if name in inputs else None, []).append(box)
    return [
        Link(boxes, Box(name, _dimensions(inputs[name]), state=_state(agent, name)) if name else None)
        for name, boxes in feeding.items()
    ]


def action_link(agent: AgentResult, facts: ModelFacts | None) -> Link:
    boxes = [_actuator_box(agent, actuator) for actuator in (agent.shape.actuators if agent.shape else ())]
    if facts is None:
        return Link(boxes, None)
    choices = facts.discrete_size if facts.branches is None else 0
    size = _actions(Actions(facts.continuous_size, facts.branches or ()), choices)
    memory = f"memory of {facts.memory_size}" if facts.memory_size else ""
    is_wrong = any(box.state == "mismatch" for box in boxes) or "action-mismatch" in (f.code for f in agent.findings)
    return Link(boxes, Box("actions", size, memory, "mismatch" if is_wrong else ""))


def _actuator_box(agent: AgentResult, actuator: Actuator) -> Box:
    size = _actions(actuator.actions) if actuator.actions else "?"
    return Box(actuator.name, size, state=_state(agent, actuator.name, actuator.actions is not None))


def _state(agent: AgentResult, name: str, is_known: bool = True) -> str:
    return "mismatch" if name in agent.mismatched else "" if is_known else "unknown"


def _dimensions(shape: tuple[int, ...] | None) -> str:
    return "?" if shape is None else " x ".join(map(str, shape))


def _actions(actions: Actions, choices: int = 0) -> str:
    """`choices` is for a model that gives only the sum of its branch sizes."""
    parts = [f"{actions.continuous} continuous"] if actions.continuous else []
    if actions.branches:
        parts.append(f"discrete [{', '.join(map(str, actions.branches))}]")
    if choices:
        parts.append(f"{choices} discrete choices")
    return ", ".join(parts) or "none"
