"""`migrate-model run` prints the actions that a model chooses."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import click
from click.core import ParameterSource

import runtime
from migrator.commands.model.shared import (
    BATCH_SIZE,
    EXISTING_FILE,
    branches_option,
    file_argument,
    json_option,
    opened,
    print_json,
    runner_for,
    scope_option,
)
from migrator.report.terminal import Screen


@click.command()
@file_argument
@click.option(
    "--obs",
    "seen",
    type=EXISTING_FILE,
    help="Decide on these observations: a .demo file, or an .npz file with an array for each of the model's inputs. "
    "A model with memory takes them as the steps of one agent.",
)
@click.option(
    "--backend",
    type=click.Choice(runtime.BACKENDS),
    default="burst",
    show_default=True,
    help="Run the model on this backend.",
)
@click.option("--batch", type=BATCH_SIZE, default=1, show_default=True, help="Let this many agents decide together.")
@click.option(
    "--steps", type=click.IntRange(1), default=3, show_default=True, help="Let each make this many decisions."
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Seed the observations and the sampling."
)
@click.option("--deterministic", is_flag=True, help="Take the likeliest actions instead of sampling.")
@branches_option
@scope_option
@json_option
def run(
    file: Path,
    seen: Path | None,
    backend: str,
    batch: int,
    steps: int,
    seed: int,
    deterministic: bool,
    branches: tuple[int, ...] | None,
    scope: str,
    report_format: str,
) -> None:
    """Print the actions that a model chooses for your observations, or for random ones.

    The exit status is 1 if an action is not a finite number.
    """
    from migrator.models.decisions import decide_on, read_observations

    context = click.get_current_context()
    if seen and ParameterSource.COMMANDLINE in map(context.get_parameter_source, ("batch", "steps")):
        raise click.UsageError(
            "--obs decides once for each observation, so it cannot be combined with --batch or --steps."
        )
    with opened(file, scope) as (loaded, facts):
        runner = runner_for(file, (loaded, facts), branches, backend, seed, deterministic)
        if seen:
            decisions = decide_on(runner, read_observations(seen, runner, facts), bool(facts.memory_size))
        else:
            decisions = _on_random_observations(runner, batch, steps, seed)
        rows = [
            row
            for decided in decisions
            for row in zip(decided.continuous.tolist(), decided.discrete.tolist(), strict=True)
        ]
    if report_format == "json":
        continuous = [[value if math.isfinite(value) else None for value in values] for values, _ in rows]
        print_json(
            {"schema": 1, "continuous_actions": continuous, "discrete_actions": [choices for _, choices in rows]}
        )
    else:
        _show(rows, None if seen else batch)
    raise click.exceptions.Exit(0 if all(math.isfinite(value) for values, _ in rows for value in values) else 1)


def _on_random_observations(
    runner: "runtime.ModelRunner", batch: int, steps: int, seed: int
) -> "Iterator[runtime.Actions]":
    import numpy as np

    from runtime.sample_inputs import sample_input

    random = np.random.default_rng(seed)
    for _ in range(steps):
        yield runner.decide(
            range(batch), {name: sample_input(spec, batch, random) for name, spec in runner.observations.items()}
        )


def _show(rows: list[tuple[list[float], list[int]]], batch: int | None) -> None:
    screen = Screen(sys.stdout)
    for index, (values, choices) in enumerate(rows):
        parts = [f"continuous {' '.join(f'{value:+.4f}' for value in values)}"] if values else []
        if choices:
            parts.append(f"discrete {' '.join(map(str, choices))}")
        label = f"step {index // batch + 1} agent {index % batch + 1}: " if batch else f"observation {index + 1}: "
        screen.line("  ".join(parts), "bold", label=label)
    screen.flush()
