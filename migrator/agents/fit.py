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
Fed = Sequence[str | None]

_ANY_IMAGE = (-1, -1, -1)


class Mismatch(NamedTuple):
    is_of_actions: bool
    text: str
    """Completes "The model "."""
    parts: tuple[Sensor | Actuator, ...]
    inputs: tuple[str, ...] = ()
    cures: tuple[str, ...] = ()
    """Each names one value that alone would make the sizes fit, as in "Stacked Vectors to 1"."""


class Need(NamedTuple):
    """This is what the model takes from, or gives to, the parts of unknown size."""

    text: str
    shapes: tuple[Shape, ...] = ()
    actions: Actions | None = None


class Fit(NamedTuple):
    mismatches: list[Mismatch]
    """These hold whatever the unknown parts turn out to be."""
    needs: list[Need]
    inputs: tuple[str | None, ...]
    """The input that each sensor feeds, or None where there is none or it cannot be told."""


class Policy(Protocol):
    """This is what a model, or a recorded demonstration, asks of an agent."""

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
    """Lays an agent's sensors and actuators beside what a model or a demonstration has."""
    inputs = _numbered_inputs(facts)
    observations = _one_input_each if facts.version == 3 else _joined_vectors
    sensors = [replace(sensor, shape=_ANY_IMAGE) if _is_unsized_image(sensor) else sensor for sensor in shape.sensors]
    fed = list(_inputs_fed(sensors, inputs, facts.version))
    results = [*observations(sensors, inputs, fed), *_actions(shape, facts)]
    if any(map(_is_unsized_image, shape.sensors)) and all(sensor.shape for sensor in sensors):
        sized = {sensor.shape for sensor in sensors}
        images = [pair for pair in inputs if len(pair[1]) == 3]
        results += [_need([pair for pair in images if pair[1] not in sized] or images)] if images else []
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
        by_split = sum(facts.version == 3 or len(sensor.shape or ()) == 3 for sensor in run)
        for needed in islice(upcoming, by_split):
            sensors.append(run.pop(next((place for place, sensor in enumerate(run) if sensor.shape == needed), 0)))
        sensors += run
    return AgentShape(tuple(sensors), shape.actuators)


def _numbered_inputs(facts: Policy) -> list[Input]:
    return sorted(facts.observations.items(), key=lambda pair: _number(pair[0]))


def _is_unsized_image(sensor: Sensor) -> bool:
    return sensor.shape is None and sensor.kind == "render-texture"


def _one_input_each(sensors: Sequence[Sensor], inputs: list[Input], fed: Fed) -> Iterator[Mismatch | Need]:
    known = [sensor for sensor in sensors if sensor.shape is not None]
    if len(known) < len(sensors):
        yield from _among_unknown(known, inputs, "observations")
    elif len(sensors) == len(inputs):
        yield from _pairwise(zip(fed, sensors, strict=True), dict(inputs))
    else:
        yield _all_of(known, inputs, "observation")


def _joined_vectors(sensors: Sequence[Sensor], inputs: list[Input], fed: Fed) -> Iterator[Mismatch | Need]:
    """Before version 3, all vectors share one input, and images are numbered among themselves."""
    has_unknown = any(sensor.shape is None for sensor in sensors)
    ranked = {rank: [sensor for sensor in sensors if len(sensor.shape or ()) == rank] for rank in (1, 2, 3)}
    taken = {rank: [pair for pair in inputs if len(pair[1]) == rank] for rank in (1, 2, 3)}
    yield from _vector(ranked[1], taken[1], has_unknown)
    for rank, noun in ((2, "buffer"), (3, "image")):
        if has_unknown:
            yield from _among_unknown(ranked[rank], taken[rank], f"{noun}s")
        elif len(ranked[rank]) != len(taken[rank]):
            yield _all_of(ranked[rank], taken[rank], noun)
        else:
            pairs = (pair for pair in zip(fed, sensors, strict=True) if len(pair[1].shape or ()) == rank)
            yield from _pairwise(pairs, dict(inputs))


def _vector(sensors: list[Sensor], inputs: list[Input], has_unknown: bool) -> Iterator[Mismatch | Need]:
    wanted = sum(shape[0] for _, shape in inputs)
    given = sum(sensor.shape[0] for sensor in sensors if sensor.shape)
    if given == wanted or any(shape == (-1,) for _, shape in inputs):
        return
    arithmetic = _worked_out(" + ".join(sensor.arithmetic for sensor in sensors), given) if sensors else "none"
    if has_unknown and given < wanted:
        text = f"{counted(wanted - given, 'value')} (it takes {wanted}; the known sensors give {arithmetic})"
        yield Need(text, ((wanted - given,),))
    else:
        takes = counted(wanted, "value") if inputs else "no vector"
        gives = f"{'at least ' * has_unknown}{arithmetic}"
        cures = () if has_unknown else _cures(sensors, wanted - given)
        yield Mismatch(False, f"takes {takes}; this agent gives {gives}.", tuple(sensors), tuple(dict(inputs)), cures)


def _cures(sensors: Iterable[Sensor], growth: int) -> tuple[str, ...]:
    dials = (dial for sensor in sensors for dial in sensor.dials)
    return tuple(f"{dial.label} to {value}" for dial in dials if (value := dial.value_for(growth)))


def _need(inputs: list[Input]) -> Need:
    return Need(_inputs_text(inputs), tuple(shape for _, shape in inputs))


def _pairwise(fed: Iterable[tuple[str | None, Sensor]], inputs: dict[str, Shape]) -> Iterator[Mismatch]:
    pairs = [(name, sensor) for name, sensor in fed if name]
    wrong = [(name, sensor) for name, sensor in pairs if not _fits(sensor.shape, inputs.get(name))]
    if not wrong:
        return
    clauses = [
        f"takes {_size(inputs[name])} as {name}; this agent's {label_of(sensor)} gives {_given(sensor)}."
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


def _among_unknown(known: list[Sensor], inputs: list[Input], nouns: str) -> Iterator[Mismatch | Need]:
    """Unknown sensors may sort anywhere, so the known ones only have to occur in their order."""
    left, upcoming = list[Input](), iter(inputs)
    for sensor in known:
        for pair in upcoming:
            if _fits(sensor.shape, pair[1]):
                break
            left.append(pair)
        else:
            text = f"takes {_inputs_text(inputs) or f'no {nouns}'}, which leaves no place for this agent's "
            yield Mismatch(False, f"{text}{label_of(sensor)}: {_given(sensor)}.", (sensor,))
            return
    if left := [*left, *upcoming]:
        yield _need(left)


def _all_of(sensors: list[Sensor], inputs: list[Input], noun: str) -> Mismatch:
    takes = counted(len(inputs), noun) + (f" ({_inputs_text(inputs)})" if inputs else "")
    listed = "; ".join(f"{label_of(sensor)}: {_given(sensor)}" for sensor in sensors)
    gives = f"{len(sensors)} ({listed})" if sensors else "none"
    odd = [
        (sensor, pair)
        for sensor, pair in zip_longest(sensors, inputs)
        if not (sensor and pair and _fits(sensor.shape, pair[1]))
    ]
    parts, unfed = tuple(sensor for sensor, _ in odd if sensor), tuple(pair[0] for _, pair in odd if pair)
    return Mismatch(False, f"takes {takes}; this agent gives {gives}.", parts, unfed)


def _actions(shape: AgentShape, facts: Policy) -> Iterator[Mismatch | Need]:
    if not (facts.continuous_size or facts.discrete_size):
        return
    known = [actuator for actuator in shape.actuators if actuator.actions]
    has_unknown, taken = len(known) < len(shape.actuators), shape.actions
    # A version-2 model's choices are cut up by the agent's branches, and an empty branch takes none.
    branches = taken.branches if facts.version == 3 else tuple(filter(None, taken.branches))
    continuous, choices = facts.continuous_size - taken.continuous, facts.discrete_size - sum(branches)
    other_branches = () if facts.branches is None else _without(branches, facts.branches)
    if other_branches is not None and (continuous, choices) == (0, 0):
        yield from _previous_actions(known, facts, has_unknown) if isinstance(facts, ModelFacts) else ()
    elif other_branches is not None and has_unknown and min(continuous, choices) >= 0:
        branches_left = other_branches or (choices,) * bool(choices)
        yield Need(actions_text(continuous, other_branches, choices), actions=Actions(continuous, branches_left))
    else:
        gives = actions_text(facts.continuous_size, facts.branches or (), facts.discrete_size)
        text = f"gives {gives}; this agent takes {'at least ' * has_unknown}{_joined(known)}."
        if (continuous, choices) == (0, 0):
            text += " The totals agree, but the choices would be cut up in the wrong places."
        if taken.continuous and branches and isinstance(facts, ModelFacts) and not facts.names_action_kinds:
            text += " A model with only an `action` output throws on an agent with both kinds."
        is_only_continuous = len(shape.actuators) == 1 and continuous and not choices and other_branches == ()
        cures = (f"Continuous Actions to {facts.continuous_size}",) if is_only_continuous else ()
        yield Mismatch(True, text, tuple(known), cures=cures)


def _previous_actions(known: list[Actuator], facts: ModelFacts, has_unknown: bool) -> Iterator[Mismatch]:
    previous, branches = facts.input(names.PREVIOUS_ACTION), len(AgentShape((), tuple(known)).actions.branches)
    if previous and previous.shape and previous.shape[-1] not in (None, branches) and not has_unknown:
        text = f"takes the last actions of {previous.shape[-1]} branches; this agent has {_joined(known)}."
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


def _joined(actuators: Collection[Actuator]) -> str:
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


def _number(name: str) -> int:
    found = re.search(r"\d{1,9}$", name)
    return int(found[0]) if found else -1


def _size(shape: Shape) -> str:
    return counted(shape[0], "value") if len(shape) == 1 else dimensions(shape)


def _given(sensor: Sensor) -> str:
    shape = sensor.shape or ()
    if shape == _ANY_IMAGE:
        return "an image"
    is_worked_out = len(shape) == 1 or sensor.is_stacked
    return _worked_out(sensor.arithmetic, dimensions(shape)) if is_worked_out else sensor.arithmetic


def _worked_out(arithmetic: str, result: object) -> str:
    if arithmetic == f"{SPACE_SIZE} {result}":
        return f"{result} ({SPACE_SIZE})"
    return arithmetic if arithmetic == str(result) else f"{arithmetic} = {result}"


def _inputs_text(inputs: list[Input]) -> str:
    return ", ".join(f"{_size(shape)} as {name}" for name, shape in inputs)
