"""Compares an agent's sensors and actuators with what its model takes and gives."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice, zip_longest
from typing import NamedTuple, Protocol, TypeVar

from migrator.agents.sensors import SPACE_SIZE
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.sensor_order import ties
from migrator.wording import actions_text, counted, dimensions
from runtime import tensor_names as names

T = TypeVar("T")
Shape = tuple[int, ...]
Input = tuple[str, Shape]
"""A model input's name and shape."""
Fed = Sequence[str | None]
"""The name of the input that each sensor feeds, or None."""

_ANY_IMAGE = (-1, -1, -1)


class Mismatch(NamedTuple):
    is_of_actions: bool
    text: str
    """The rest of a sentence that starts with "The model"."""
    parts: tuple[Sensor | Actuator, ...]
    inputs: tuple[str, ...] = ()
    cures: tuple[str, ...] = ()
    """Single changes that would each make the sizes fit, as in "Stacked Vectors to 1"."""


class Need(NamedTuple):
    """What the model takes from the sensors of unknown size, or gives to such actuators."""

    text: str
    shapes: tuple[Shape, ...] = ()
    actions: Actions | None = None


class Fit(NamedTuple):
    mismatches: list[Mismatch]
    """The mismatches that remain whatever the unknown parts turn out to be."""
    needs: list[Need]
    inputs: tuple[str | None, ...]
    """The input that each sensor feeds, or None where there is none or it cannot be told."""


class Policy(Protocol):
    """What a model, or a recorded demonstration, asks of an agent."""

    @property
    def version(self) -> int | None:
        """From version 3 each sensor has an input of its own, `obs_0` and so on. Before, all vectors share one."""

    @property
    def observations(self) -> Mapping[str, Shape]: ...
    @property
    def continuous_size(self) -> int: ...
    @property
    def discrete_size(self) -> int: ...
    @property
    def branches(self) -> tuple[int, ...] | None: ...


def compare(shape: AgentShape, facts: Policy) -> Fit:
    """Compares an agent's sensors and actuators with those of a model or a demonstration."""
    inputs = _numbered_inputs(facts)
    compare_sensors = _compare_separate_inputs if facts.version == 3 else _compare_shared_inputs
    sensors = [replace(sensor, shape=_ANY_IMAGE) if _is_unsized_image(sensor) else sensor for sensor in shape.sensors]
    fed = list(_inputs_fed(sensors, inputs, facts.version))
    results = [*compare_sensors(sensors, inputs, fed), *_compare_actions(shape, facts)]
    if any(map(_is_unsized_image, shape.sensors)) and all(sensor.shape for sensor in sensors):
        sized = {sensor.shape for sensor in sensors}
        images: list[Input] = [(name, size) for name, size in inputs if len(size) == 3]
        if images:
            results.append(_need([(name, size) for name, size in images if size not in sized] or images))
    mismatches = [result for result in results if isinstance(result, Mismatch)]
    needs = [result for result in results if isinstance(result, Need)]
    return Fit(mismatches, needs, tuple(name if name in facts.observations else None for name in fed))


def label_of(part: Sensor | Actuator) -> str:
    """Returns the Inspector's heading for the two parts whose names ML-Agents makes up, and else the part's name."""
    if isinstance(part, Actuator):
        return "Actions" if part.name.startswith("VectorActuator") else part.name
    return "Vector Observation" if part.is_vector_observation else part.name


def _inputs_fed(sensors: Sequence[Sensor], inputs: list[Input], version: int | None) -> Iterator[str | None]:
    """Yields the name under which ML-Agents hands each sensor's observation to the model."""
    has_unknown = any(sensor.shape is None for sensor in sensors)
    vector = next((name for name, shape in inputs if len(shape) == 1), None)
    stems = (name.rpartition("_")[0] for name, shape in inputs if len(shape) == 3)
    images = map("{}_{}".format, stems, count())
    for place, sensor in enumerate(sensors):
        rank = len(sensor.shape or ())
        if version == 3 or rank == 2:
            yield None if has_unknown and len(sensors) != len(inputs) else f"obs_{place}"
        else:
            yield next(images, None) if rank == 3 else vector


def in_model_order(shape: AgentShape, facts: ModelFacts) -> AgentShape:
    """Puts the sensors whose order is not certain into the order that suits the model best."""
    wanted = [size for _, size in _numbered_inputs(facts) if facts.version == 3 or len(size) == 3]
    sensors, upcoming = list[Sensor](), iter(wanted)
    for run in ties(shape.sensors):
        own_input_count = sum(facts.version == 3 or len(sensor.shape or ()) == 3 for sensor in run)
        for needed in islice(upcoming, own_input_count):
            sensors.append(run.pop(next((place for place, sensor in enumerate(run) if sensor.shape == needed), 0)))
        sensors += run
    return AgentShape(tuple(sensors), shape.actuators)


def _numbered_inputs(facts: Policy) -> list[Input]:
    return sorted(facts.observations.items(), key=lambda pair: _input_number(pair[0]))


def _is_unsized_image(sensor: Sensor) -> bool:
    return sensor.shape is None and sensor.kind == "render-texture"


def _compare_separate_inputs(sensors: Sequence[Sensor], inputs: list[Input], fed: Fed) -> Iterator[Mismatch | Need]:
    """Compares the sensors with a model of version 3, in which each has an input of its own."""
    known = [sensor for sensor in sensors if sensor.shape is not None]
    if len(known) < len(sensors):
        yield from _compare_with_unknown_sensors(known, inputs, "observations")
    elif len(sensors) == len(inputs):
        yield from _compare_pairs(zip(fed, sensors, strict=True), dict(inputs))
    else:
        yield _count_mismatch(known, inputs, "observation")


def _compare_shared_inputs(sensors: Sequence[Sensor], inputs: list[Input], fed: Fed) -> Iterator[Mismatch | Need]:
    """Compares the sensors with a model before version 3, in which all vectors share one input.

    Images are numbered among themselves.
    """
    has_unknown = any(sensor.shape is None for sensor in sensors)
    ranked = {rank: [sensor for sensor in sensors if len(sensor.shape or ()) == rank] for rank in (1, 2, 3)}
    taken = {rank: [(name, shape) for name, shape in inputs if len(shape) == rank] for rank in (1, 2, 3)}
    yield from _compare_vector(ranked[1], taken[1], has_unknown)
    for rank, noun in ((2, "buffer"), (3, "image")):
        if has_unknown:
            yield from _compare_with_unknown_sensors(ranked[rank], taken[rank], f"{noun}s")
        elif len(ranked[rank]) != len(taken[rank]):
            yield _count_mismatch(ranked[rank], taken[rank], noun)
        else:
            pairs = zip(fed, sensors, strict=True)
            of_rank = ((name, sensor) for name, sensor in pairs if len(sensor.shape or ()) == rank)
            yield from _compare_pairs(of_rank, dict(inputs))


def _compare_vector(sensors: list[Sensor], inputs: list[Input], has_unknown: bool) -> Iterator[Mismatch | Need]:
    wanted = sum(shape[0] for _, shape in inputs)
    given = sum(sensor.shape[0] for sensor in sensors if sensor.shape)
    if given == wanted or any(shape == (-1,) for _, shape in inputs):
        return
    arithmetic = _equation_text(" + ".join(sensor.arithmetic for sensor in sensors), given) if sensors else "none"
    if has_unknown and given < wanted:
        text = f"{counted(wanted - given, 'value')} (it takes {wanted}; the known sensors give {arithmetic})"
        yield Need(text, ((wanted - given,),))
    else:
        takes = counted(wanted, "value") if inputs else "no vector"
        gives = f"at least {arithmetic}" if has_unknown else arithmetic
        cures = () if has_unknown else _cures(sensors, wanted - given)
        yield Mismatch(False, f"takes {takes}; this agent gives {gives}.", tuple(sensors), tuple(dict(inputs)), cures)


def _cures(sensors: Iterable[Sensor], growth: int) -> tuple[str, ...]:
    dials = (dial for sensor in sensors for dial in sensor.dials)
    return tuple(f"{dial.label} to {value}" for dial in dials if (value := dial.value_for(growth)))


def _need(inputs: list[Input]) -> Need:
    return Need(_inputs_text(inputs), tuple(shape for _, shape in inputs))


def _compare_pairs(fed: Iterable[tuple[str | None, Sensor]], inputs: dict[str, Shape]) -> Iterator[Mismatch]:
    pairs = [(name, sensor) for name, sensor in fed if name]
    wrong = [(name, sensor) for name, sensor in pairs if not _fits(sensor.shape, inputs.get(name))]
    if not wrong:
        return
    clauses = [
        f"takes {_size_text(inputs[name])} as {name}; this agent's {label_of(sensor)} gives {_sensor_text(sensor)}."
        if name in inputs
        else f"has no input {name} for this agent's {sensor.name}."
        for name, sensor in wrong
    ]
    text = " It ".join(clauses)
    if sorted(sensor.shape or () for _, sensor in wrong) == sorted(inputs.get(name, ()) for name, _ in wrong):
        text += " These are the right sizes in another order, and sensors are sorted by name."
    (name, sensor), *others = wrong
    wanted, given = inputs.get(name, ()), sensor.shape or ()
    cures = _cures([sensor], wanted[0] - given[0]) if not others and len(wanted) == len(given) == 1 else ()
    yield Mismatch(False, text, tuple(sensor for _, sensor in wrong), tuple(name for name, _ in wrong), cures)


def _compare_with_unknown_sensors(known: list[Sensor], inputs: list[Input], nouns: str) -> Iterator[Mismatch | Need]:
    """Checks that the known sensors occur among the inputs in their order, since unknown ones may sort anywhere."""
    left, upcoming = list[Input](), iter(inputs)
    for sensor in known:
        for name, shape in upcoming:
            if _fits(sensor.shape, shape):
                break
            left.append((name, shape))
        else:
            text = f"takes {_inputs_text(inputs) or f'no {nouns}'}, which leaves no place for this agent's "
            yield Mismatch(False, f"{text}{label_of(sensor)}: {_sensor_text(sensor)}.", (sensor,))
            return
    if left := [*left, *upcoming]:
        yield _need(left)


def _count_mismatch(sensors: list[Sensor], inputs: list[Input], noun: str) -> Mismatch:
    takes = counted(len(inputs), noun)
    if inputs:
        takes += f" ({_inputs_text(inputs)})"
    listed = "; ".join(f"{label_of(sensor)}: {_sensor_text(sensor)}" for sensor in sensors)
    gives = f"{len(sensors)} ({listed})" if sensors else "none"
    unmatched = [
        (sensor, pair)
        for sensor, pair in zip_longest(sensors, inputs)
        if not (sensor and pair and _fits(sensor.shape, pair[1]))
    ]
    parts, unfed = tuple(sensor for sensor, _ in unmatched if sensor), tuple(pair[0] for _, pair in unmatched if pair)
    return Mismatch(False, f"takes {takes}; this agent gives {gives}.", parts, unfed)


def _compare_actions(shape: AgentShape, facts: Policy) -> Iterator[Mismatch | Need]:
    if not (facts.continuous_size or facts.discrete_size):
        return
    known = [actuator for actuator in shape.actuators if actuator.actions]
    has_unknown, taken = len(known) < len(shape.actuators), shape.actions
    # A version-2 model's choices are cut up by the agent's branches, and an empty branch takes none.
    branches = taken.branches if facts.version == 3 else tuple(filter(None, taken.branches))
    continuous, choices = facts.continuous_size - taken.continuous, facts.discrete_size - sum(branches)
    other_branches = () if facts.branches is None else _without(branches, facts.branches)
    if other_branches is not None and (continuous, choices) == (0, 0):
        if isinstance(facts, ModelFacts):
            yield from _compare_previous_actions(known, facts, has_unknown)
    elif other_branches is not None and has_unknown and min(continuous, choices) >= 0:
        branches_left = other_branches
        if choices and not other_branches:
            branches_left = (choices,)
        yield Need(actions_text(continuous, other_branches, choices), actions=Actions(continuous, branches_left))
    else:
        gives = actions_text(facts.continuous_size, facts.branches or (), facts.discrete_size)
        takes = f"at least {_actuators_text(known)}" if has_unknown else _actuators_text(known)
        text = f"gives {gives}; this agent takes {takes}."
        if (continuous, choices) == (0, 0):
            text += " The totals agree, but the choices would be cut up in the wrong places."
        if taken.continuous and branches and isinstance(facts, ModelFacts) and not facts.names_action_kinds:
            text += " A model with only an `action` output throws on an agent with both kinds."
        is_only_continuous = len(shape.actuators) == 1 and continuous and not choices and other_branches == ()
        cures = (f"Continuous Actions to {facts.continuous_size}",) if is_only_continuous else ()
        yield Mismatch(True, text, tuple(known), cures=cures)


def _compare_previous_actions(known: list[Actuator], facts: ModelFacts, has_unknown: bool) -> Iterator[Mismatch]:
    previous, branches = facts.input(names.PREVIOUS_ACTION), len(AgentShape((), tuple(known)).actions.branches)
    if previous and previous.shape and previous.shape[-1] not in (None, branches) and not has_unknown:
        text = f"takes the last actions of {previous.shape[-1]} branches; this agent has {_actuators_text(known)}."
        yield Mismatch(True, text, tuple(known), (names.PREVIOUS_ACTION,))


def _without(part: Iterable[T], whole: Iterable[T]) -> tuple[T, ...] | None:
    """Returns what is left of `whole`, or None unless it holds `part` in that order."""
    wanted, left = list(part)[::-1], []
    for item in whole:
        if wanted and wanted[-1] == item:
            wanted.pop()
        else:
            left.append(item)
    return None if wanted else tuple(left)


def _actuators_text(actuators: Collection[Actuator]) -> str:
    def text(actions: Actions) -> str:
        return actions_text(actions.continuous, actions.branches)

    total = text(AgentShape((), tuple(actuators)).actions)
    parts = [
        f"{text(actuator.actions)} ({actuator.name})"
        for actuator in actuators
        if actuator.actions and actuator.actions != Actions()
    ]
    return f"{' + '.join(parts)} = {total}" if len(parts) > 1 else total


def _fits(given: Shape | None, wanted: Shape | None) -> bool:
    if given is None or wanted is None or len(given) != len(wanted):
        return False
    return all(own == size or -1 in (own, size) for own, size in zip(given, wanted, strict=True))


def _input_number(name: str) -> int:
    found = re.search(r"\d{1,9}$", name)
    return int(found[0]) if found else -1


def _size_text(shape: Shape) -> str:
    return counted(shape[0], "value") if len(shape) == 1 else dimensions(shape)


def _sensor_text(sensor: Sensor) -> str:
    shape = sensor.shape or ()
    if shape == _ANY_IMAGE:
        return "an image"
    shows_result = len(shape) == 1 or sensor.is_stacked
    return _equation_text(sensor.arithmetic, dimensions(shape)) if shows_result else sensor.arithmetic


def _equation_text(arithmetic: str, result: object) -> str:
    if arithmetic == f"{SPACE_SIZE} {result}":
        return f"{result} ({SPACE_SIZE})"
    return arithmetic if arithmetic == str(result) else f"{arithmetic} = {result}"


def _inputs_text(inputs: list[Input]) -> str:
    return ", ".join(f"{_size_text(shape)} as {name}" for name, shape in inputs)
