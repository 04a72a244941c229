"""Runs a model's decisions on observations from a file, a demonstration or a random seed."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

import runtime
from migrator.findings import MigrateError
from migrator.mlagents.model_facts import Generation, ModelFacts
from migrator.training.demo import is_demo
from migrator.training.demo_steps import MAX_VALUES, recorded_observations
from migrator.wording import dimensions, listed
from runtime import tensor_names as names
from runtime.graph import Array

Observations = Mapping[str, Array] | Sequence[Array]
"""Arrays by the name of a model's input, or one for each sensor. Each has a row for each observation."""

_ROWS_AT_ONCE = 256
_TORCH_GENERATIONS = (Generation.TORCH_1_4, Generation.TORCH_1_7, Generation.TORCH_2_0)


def in_model_layout(sensors: Sequence[Array], facts: ModelFacts) -> list[Array]:
    """Turns images from (height, width, channels) into the order in which the model takes them."""
    has_channels_first = facts.generation in _TORCH_GENERATIONS
    return [values.transpose(0, 3, 1, 2) if has_channels_first and values.ndim == 4 else values for values in sensors]


def read_observations(file: Path, runner: runtime.ModelRunner, facts: ModelFacts) -> Observations:
    if not is_demo(file):
        return _arrays_in(file, runner)
    recorded = recorded_observations(file)
    given = observation_summary([values.shape[1:] for values in recorded])
    taken = observation_summary(sensor_shapes(facts))
    if given != taken:
        raise MigrateError(f"{file} holds {given}, but the model takes {taken}. Use a recording of the model's agent.")
    return in_model_layout(recorded, facts)


def sensor_shapes(facts: ModelFacts) -> list[tuple[int, ...]]:
    """Returns the shape of each observation, in the order of the inputs' numbers."""
    return [facts.observations[name] for name in sorted(facts.observations, key=lambda name: (len(name), name))]


def observation_summary(shapes: Sequence[tuple[int, ...]]) -> str:
    """Describes the observations in words. The vectors are added up, because an old model takes them all as one."""
    images = [f"an image of {'x'.join(map(str, shape))}" for shape in shapes if len(shape) > 1]
    return " and ".join([*images, f"{sum(shape[0] for shape in shapes if len(shape) == 1)} values"])


def _arrays_in(file: Path, runner: runtime.ModelRunner) -> dict[str, Array]:
    wanted = {key: spec.name for key, spec in runner.observations.items()}
    help = f"Save it with numpy.savez, with an array for each of {listed(wanted)}."
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 4 * MAX_VALUES:
                raise MigrateError(f"{file} holds more than the limit of {MAX_VALUES >> 18} MB. Split it.")
        with np.load(file) as saved:
            arrays = {name: saved[name].astype(np.float32, casting="same_kind") for name in saved}
    except (zipfile.BadZipFile, ValueError, TypeError, EOFError) as fault:
        raise MigrateError(f"{file} is neither a .demo file nor an .npz file of numbers. {help}") from fault
    if missing := [key for key, name in wanted.items() if key not in arrays and name not in arrays]:
        raise MigrateError(f"{file} has no array for {listed(missing)}. {help}")
    if len({values.shape[:1] for values in arrays.values()}) > 1 or min(values.ndim for values in arrays.values()) < 2:
        shapes = listed(f"{name} ({dimensions(values.shape)})" for name, values in arrays.items())
        raise MigrateError(f"{file} has the arrays {shapes}. Give each of them one row for each observation.")
    if not all(values.size and np.isfinite(values).all() for values in arrays.values()):
        raise MigrateError(f"{file} has an array that is empty or holds values that are not finite. Correct it.")
    return arrays


def decide_on(runner: runtime.ModelRunner, observations: Observations, has_memory: bool) -> Iterator[runtime.Actions]:
    """Yields the model's actions for the rows of the observations.

    A model with memory takes the rows as the steps of one agent. Any other takes many of them at once.
    """
    named = list(observations) if isinstance(observations, Mapping) else None
    arrays = list(observations.values() if isinstance(observations, Mapping) else observations)
    step = 1 if has_memory else _ROWS_AT_ONCE
    for start in range(0, len(arrays[0]), step):
        rows = [values[start : start + step] for values in arrays]
        given = dict(zip(named, rows, strict=True)) if named else None
        masks = given.pop(names.MASKS, None) if given else None
        yield runner.decide(range(len(rows[0])), given or rows, masks)
