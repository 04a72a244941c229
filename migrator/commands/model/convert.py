"""`migrate-model convert` writes an old model in the form that a newer release loads."""

import os
import sys
from pathlib import Path

import click

from migrator.commands.model.shared import (
    agent_actions,
    branches_option,
    facts_of,
    file_argument,
    scope_option,
    sizes,
)
from migrator.convert import ConversionError
from migrator.convert import convert as convert_model
from migrator.findings import MigrateError
from migrator.mlagents.agent_shape import Actuator, AgentShape, Sensor
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.release_names import target_release
from migrator.mlagents.releases import recommended_release
from migrator.report.terminal import Screen, harmless


@click.command()
@file_argument
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--to", default=recommended_release().name, show_default=True, metavar="VERSION", help="Convert for this release."
)
@click.option(
    "--sensor",
    "sensors",
    type=sizes,
    multiple=True,
    help="Give one sensor's shape after stacking: 8, or 84x84x3 as height x width x channels. "
    "Repeat it in the order of the sensors' names to get one input for each.",
)
@branches_option
@scope_option
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
def convert(
    file: Path,
    out: Path,
    to: str,
    sensors: tuple[tuple[int, ...], ...],
    branches: tuple[int, ...] | None,
    scope: str,
    force: bool,
) -> None:
    """Convert an old model to an .onnx file that the release loads.

    Nothing is written unless both models choose the same actions in a trial.
    """
    release = target_release(to)
    _check_destination(file, out, force)
    facts = facts_of(file, scope)
    actions = agent_actions(file, facts, branches)
    given = tuple(Sensor(f"sensor {index}", "custom", shape, "--sensor") for index, shape in enumerate(sensors))
    agent = AgentShape(given, (Actuator("--branches", actions),)) if sensors or branches else None
    _check_sensors(file, facts, sensors)
    try:
        converted = convert_model(file, release, agent, scope or None)
    except ConversionError as fault:
        raise MigrateError(harmless(f"{fault}. {fault.help}")) from fault
    _write(out, converted.content)
    screen = Screen(sys.stdout)
    screen.line(f"Wrote {out}, a version-{converted.version} model for ML-Agents {release}.")
    screen.line(f"It differs from {file} by at most {converted.largest_difference:.1e} over {converted.steps} steps.")
    if converted.assumption:
        screen.line(f"It assumes that {converted.assumption}. If not, give each sensor with --sensor.", "yellow")
    screen.flush()


def _check_destination(file: Path, out: Path, force: bool) -> None:
    if out.exists() and out.samefile(file):
        raise MigrateError(f"{out} is the model itself, which is never overwritten. Give another name.")
    if out.suffix.lower() != ".onnx":
        raise MigrateError(f"{out} does not end in .onnx, so Unity would not import it. Give a name that does.")
    if not out.parent.is_dir():
        raise MigrateError(f"The folder {out.parent} does not exist. Create it first.")
    if os.path.lexists(out) and not force:
        raise MigrateError(f"{out} exists. Give another name, or --force to replace it.")


def _check_sensors(file: Path, facts: ModelFacts, sensors: tuple[tuple[int, ...], ...]) -> None:
    from migrator.models.decisions import observation_summary, sensor_shapes

    taken, given = observation_summary(sensor_shapes(facts)), observation_summary(sensors)
    if sensors and given != taken:
        raise MigrateError(f"{file} takes {taken}, but the sensors give {given}. Correct --sensor.")


def _write(out: Path, content: bytes) -> None:
    """Writes the model through a hidden file, which Unity does not import, so that it never sees half of one."""
    staged = out.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        staged.write_bytes(content)
        staged.replace(out)
    except OSError as fault:
        raise MigrateError(f"Cannot write {out}: {fault.strerror}. Remove the cause, then run again.") from fault
    finally:
        staged.unlink(missing_ok=True)
