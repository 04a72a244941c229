"""Finds agents that would train as one behavior, although their observations or actions differ."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from migrator.agents.assembly import DEFAULT, AgentConfig
from migrator.findings import Finding, Location, warning
from migrator.mlagents.agent_shape import Actuator, AgentShape, Sensor
from migrator.wording import actions_text, dimensions, listed

_HELP = "Give them the same sizes or different Behavior Names, or make one of them Inference Only or Heuristic Only."


class _Sizes(NamedTuple):
    """An agent's observations, or its actions, as far as the files tell them."""

    unknown: tuple[str, ...]
    """The names of the parts that code sizes. Two agents can be compared only if these are the same."""
    text: str
    parts: tuple[Sensor | Actuator, ...]


def _observations(shape: AgentShape) -> _Sizes:
    unknown = tuple(sensor.name for sensor in shape.sensors if sensor.shape is None)
    sizes = listed(dimensions(sensor.shape) for sensor in shape.sensors if sensor.shape)
    return _Sizes(unknown, f"observations of {sizes}" if sizes else "no observations", shape.sensors)


def _actions(shape: AgentShape) -> _Sizes:
    unknown = tuple(actuator.name for actuator in shape.actuators if actuator.actions is None)
    return _Sizes(unknown, actions_text(shape.actions.continuous, shape.actions.branches), shape.actuators)


def _groups(configs: Iterable[AgentConfig]) -> Iterator[list[tuple[AgentConfig, _Sizes]]]:
    """Yields the agents of each behavior whose sizes of one kind are not all the same."""
    groups = defaultdict[Hashable, list[tuple[AgentConfig, _Sizes]]](list)
    kinds: tuple[Callable[[AgentShape], _Sizes], ...] = (_observations, _actions)
    for config in configs:
        if config.shape and config.agent_script and config.behavior_type == DEFAULT:
            for kind in kinds:
                sizes = kind(config.shape)
                groups[config.behavior, kind, sizes.unknown].append((config, sizes))
    return (group for group in groups.values() if len({sizes.text for _, sizes in group}) > 1)


def unequal_namesakes(configs: Iterable[AgentConfig]) -> set[AgentConfig]:
    """Returns the agents whose Behavior Name an agent of other sizes has too."""
    return {config for group in _groups(configs) for config, _ in group}


def namesake_findings(places: Mapping[AgentConfig, Location]) -> Iterator[tuple[AgentConfig, Finding]]:
    """Reports each of a file's active agents that differs from the one of its behavior with the fewest overrides."""
    for group in _groups(places):
        usual, usual_sizes = min(group, key=lambda member: len(member[0].overridden))
        for config, sizes in group:
            if sizes.text == usual_sizes.text:
                continue
            message = (
                f"This agent has {sizes.text}, and the one at {places[usual]} has {usual_sizes.text}. "
                f"Both have the Behavior Name {config.behavior}, so training stops when they run together."
            )
            differing = (part for part in sizes.parts if part not in usual_sizes.parts)
            own = (place for part in differing for place in part.set_at if place.path == places[config].path)
            where = min(own, key=lambda place: place not in config.overridden, default=places[config])
            yield config, warning("behavior-sizes-differ", where, message, _HELP)
