"""`migrate-model diff` tells whether two models are the same policy, and what differs between them."""

import copy
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from migrator.commands.model.shared import (
    EXISTING_FILE,
    branches_option,
    naming,
    opened,
    runner_for,
)
from migrator.mlagents.model_facts import Generation, ModelFacts
from migrator.report.terminal import Screen

if TYPE_CHECKING:
    from migrator.models.loaded import LoadedModel
    from runtime.graph import Array

_AGENTS, _STEPS = 64, 8


class _Model(NamedTuple):
    file: Path
    loaded: "LoadedModel"
    facts: ModelFacts


@click.command()
@click.argument("first", type=EXISTING_FILE)
@click.argument("second", type=EXISTING_FILE)
@branches_option
def diff(first: Path, second: Path, branches: tuple[int, ...] | None) -> None:
    """Compare two models: their inputs and outputs, and the actions that they choose for the same observations.

    The exit status is 0 if they are the same policy, and 1 if they are not.
    """
    from migrator.models.describe import interface_of

    screen = Screen(sys.stdout)
    with opened(first, "") as first_opened, opened(second, "") as second_opened:
        one, other = _Model(first, *first_opened), _Model(second, *second_opened)
        descriptions = interface_of(one.facts), interface_of(other.facts)
    for label in (label for label in descriptions[0] if descriptions[0][label] != descriptions[1][label]):
        screen.line(f"{label}:", "bold")
        for file, description in zip((first, second), descriptions, strict=True):
            screen.line("; ".join(description[label]), label=f"  {file}: ")
    difference = _interface_difference(one.facts, other.facts) or _action_difference(one, other, branches)
    same = f"They are the same policy: they chose the same actions in all {_AGENTS * _STEPS} decisions."
    screen.line(f"They are different policies: {difference}." if difference else same, "error" if difference else "ok")
    screen.flush()
    raise click.exceptions.Exit(1 if difference else 0)


def _interface_difference(one: ModelFacts, other: ModelFacts) -> str:
    from migrator.models.decisions import observation_summary, sensor_shapes

    shapes = sensor_shapes(one), sensor_shapes(other)
    vectors = [[shape for shape in listed if len(shape) == 1] for listed in shapes]
    if observation_summary(shapes[0]) != observation_summary(shapes[1]) or (
        min(map(len, vectors)) > 1 and shapes[0] != shapes[1]
    ):
        return "they take different observations"
    has_other_branches = None not in (one.branches, other.branches) and one.branches != other.branches
    if has_other_branches or (one.continuous_size, one.discrete_size) != (other.continuous_size, other.discrete_size):
        return "they have different actions"
    return ""


def _action_difference(first: _Model, second: _Model, branches: tuple[int, ...] | None) -> str:
    """Returns how the models' actions differ on random observations, or "" if they do not.

    Models from one trainer draw the same noise from the same seed, so their sampled actions are compared too.
    """
    import numpy as np

    from migrator.models.difference import TOLERANCE

    facts = first.facts, second.facts
    branches = branches or facts[0].branches or facts[1].branches or None
    # An old model joins its vectors and takes images apart from them, so the newer one gives the order.
    finer = max(facts, key=lambda own: (own.generation == Generation.TORCH_2_0, len(own.observations)))
    modes = (True, False) if first.facts.generation == second.facts.generation else (True,)
    for is_deterministic in modes:
        one, other = (_actions(model, finer, branches, is_deterministic) for model in (first, second))
        is_same = np.isclose(one, other, 10 * TOLERANCE, 10 * TOLERANCE, equal_nan=True).all(axis=1)
        if differing := np.count_nonzero(~is_same):
            kind = "likeliest" if is_deterministic else "sampled"
            return f"their {kind} actions differed in {differing} of {len(one)} decisions on random observations"
    return ""


def _actions(model: _Model, observed: ModelFacts, branches: tuple[int, ...] | None, is_deterministic: bool) -> "Array":
    import numpy as np

    from migrator.models.decisions import in_model_layout, sensor_shapes
    from runtime.policy import without_noise

    file, loaded, facts = model
    if is_deterministic:  # A converted model keeps its last sampled action in its memory.
        loaded = copy.copy(loaded)
        loaded.model = replace(loaded.model, graph=without_noise(loaded.model.graph))
    random, rows = np.random.default_rng(0), []
    with naming(file):
        runner = runner_for(file, (loaded, facts), branches, "cpu", 0, is_deterministic)
        for _ in range(_STEPS):
            sensors = [random.random((_AGENTS, *map(abs, shape)), np.float32) for shape in sensor_shapes(observed)]
            sensors = [values if values.ndim == 4 else 2 * values - 1 for values in sensors]
            decided = runner.decide(range(_AGENTS), in_model_layout(sensors, facts))
            rows.append(np.hstack([decided.continuous, decided.discrete]))
    return np.vstack(rows)
