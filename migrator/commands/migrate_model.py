"""The `migrate-model` command: the same machinery as `migrate`, for a model on its own."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import runtime
from migrator import report
from migrator.commands.shared import (
    Group,
    backend_option,
    format_option,
    html_option,
    no_cache_option,
    quiet_option,
    verbose_option,
)
from migrator.findings import Finding, MigrateError
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor
from migrator.mlagents.model_facts import ModelFacts
from migrator.mlagents.release_names import target_release, target_version
from migrator.mlagents.releases import is_listed, recommended_release
from migrator.models import ModelFile, examine, read_facts, resolve_backends
from migrator.models.advice import advise_converting_alone
from migrator.models.verdict import actions_to_run
from migrator.planning.results import Plan
from migrator.report.terminal import Screen, harmless
from migrator.version import VERSION

if TYPE_CHECKING:
    from migrator.models.loaded import LoadedModel

__all__ = ["main"]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_BACKEND = click.Choice(runtime.BACKENDS)
_BATCH = click.IntRange(1, 65_536)


def sizes(text: str) -> tuple[int, ...]:
    """An option's type, which click names after this function."""
    parts = [part.strip() for part in re.split("[x,]", text)]
    if not all(re.fullmatch("[1-9][0-9]{0,8}", part) for part in parts):
        raise click.BadParameter(f"{text!r} is not whole numbers above 0, such as 8 or 3,2 or 84x84x3.")
    return tuple(map(int, parts))


_file_argument = click.argument("file", type=_FILE)
_scope_option = click.option("--scope", default="", help="The brain to use, in a TensorFlow graph that holds several.")
_branches_option = click.option(
    "--branches", type=sizes, help="The agent's discrete branches, such as 3,2, if the model gives only their sum."
)
_to_option = click.option(
    "--to", default=recommended_release().name, show_default=True, metavar="VERSION", help="The ML-Agents release."
)


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="migrate-model")
def main() -> None:
    """Inspect, check, run, convert and time ML-Agents models (.onnx, .nn and TensorFlow .bytes) without Unity."""


@main.command()
@_file_argument
@_scope_option
def inspect(file: Path, scope: str) -> None:
    """Show a model's format, observations, actions, memory and size, and the releases that load it."""
    from migrator.models.describe import describe

    screen = Screen(sys.stdout)
    with _opened(file, scope) as (loaded, facts):
        for label, text in [("File", str(file)), *describe(loaded, facts)]:
            screen.line(text, "bold", label=f"{label:<14}")
    screen.flush()


@main.command()
@click.argument("files", nargs=-1, required=True, type=_FILE)
@_to_option
@backend_option
@click.option("--strict", is_flag=True, help="A model that could not be verified fails too.")
@no_cache_option
@format_option
@html_option
@quiet_option
@verbose_option
def check(
    files: tuple[Path, ...],
    to: str,
    backends: tuple[str, ...],
    strict: bool,
    no_cache: bool,
    report_format: str,
    html: Path | None,
    quiet: bool,
    verbose: bool,
) -> None:
    """Hold models to a release and its engine, and run them.

    Exits with 0 when all pass, 1 when one has an error, and 2 when the check could not run.
    """
    release, chosen = target_release(to), resolve_backends(backends)
    reason = "" if is_listed(target_version(to)) else f"the nearest known release before {to}"
    plan = Plan(Path.cwd(), release.name, reason, judged_against=release.name, strict=strict)
    sources = {_reported_path(file): file for file in files}
    with report.progress_bar() as progress:
        for done, (path, file) in enumerate(sources.items()):
            if progress:
                progress("Checking models", done, len(sources))
            result = examine(ModelFile(path, file), release, chosen, use_cache=not no_cache, is_policy=True)
            advised = advise_converting_alone(result.findings, result.facts, release)
            findings = tuple(map(_strictly, advised) if strict else advised)
            plan.models.append(replace(result, findings=findings))
            plan.findings += findings
    report.render([plan], report_format, "check", quiet=quiet, verbose=verbose)
    if html:
        report.write_html([plan], "check", html)
    raise click.exceptions.Exit(plan.exit_status("check"))


def _reported_path(file: Path) -> str:
    absolute = file.parent.resolve() / file.name
    return (absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute).as_posix()


def _strictly(finding: Finding) -> Finding:
    return replace(finding, severity="error") if finding.code == "model-unverified" else finding


@main.command()
@_file_argument
@click.option("--backend", type=_BACKEND, default="burst", show_default=True, help="Where the model runs.")
@click.option("--batch", type=_BATCH, default=1, show_default=True, help="How many agents decide together.")
@click.option("--steps", type=click.IntRange(1), default=3, show_default=True, help="How many decisions each makes.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For observations and sampling.")
@click.option("--deterministic", is_flag=True, help="Take the likeliest actions instead of sampling.")
@_branches_option
@_scope_option
def run(
    file: Path,
    backend: str,
    batch: int,
    steps: int,
    seed: int,
    deterministic: bool,
    branches: tuple[int, ...] | None,
    scope: str,
) -> None:
    """Print the actions that a model chooses for seeded observations, with its memory fed back.

    Exits with 1 if an action is not finite.
    """
    import numpy as np

    from runtime.sample_inputs import sample_input

    screen, random, is_finite = Screen(sys.stdout), np.random.default_rng(seed), True
    with _opened(file, scope) as (loaded, facts):
        if loaded.failure:
            raise loaded.failure
        actions = actions_to_run(facts, _agent_actions(file, facts, branches))
        if actions is None:
            raise MigrateError(f"{file} gives no ML-Agents actions. `migrate-model check` says what it lacks.")
        spec = runtime.ActionSpec(actions.continuous, actions.branches)
        runner = runtime.ModelRunner(loaded.model, spec, backend, seed, deterministic=deterministic, scope=loaded.scope)
        for step in range(1, steps + 1):
            observations = {name: sample_input(shape, batch, random) for name, shape in runner.observations.items()}
            decided = runner.decide(range(batch), observations)
            is_finite &= bool(np.isfinite(decided.continuous).all())
            for agent, (values, choices) in enumerate(zip(decided.continuous, decided.discrete, strict=True), 1):
                parts = [f"continuous {' '.join(f'{value:+.4f}' for value in values)}"] if values.size else []
                parts += [f"discrete {' '.join(map(str, choices))}"] if choices.size else []
                screen.line("  ".join(parts), "bold", label=f"step {step} agent {agent}: ")
            screen.flush()
    raise click.exceptions.Exit(0 if is_finite else 1)


@main.command()
@_file_argument
@backend_option
@click.option("--batch", "batches", type=_BATCH, multiple=True, help="Repeatable; 1, 12 and 256 by default.")
@click.option("--threads", type=click.IntRange(1, 1024), help="The most threads to use; by default, all.")
def bench(file: Path, backends: tuple[str, ...], batches: tuple[int, ...], threads: int | None) -> None:
    """Print latency and decisions per second by backend and batch size; on every backend, unless some are named."""
    from runtime.bench import bench as measure

    chosen, screen = resolve_backends(backends or ("all",)), Screen(sys.stdout)
    with _naming(file):
        model = runtime.load(file)
        screen.verbatim(f"{'backend':<12}{'batch':>7}{'latency':>14}{'decisions/s':>14}", "bold")
        for backend in chosen:
            try:
                timings = measure(model, [backend], batches or (1, 12, 256), threads)
            except runtime.BackendUnavailableError as fault:
                screen.line(f"not run: {fault.reason}", label=f"{backend:<12}")
                continue
            for timing in timings:
                latency = f"{timing.latency * 1e6:,.1f} us"
                screen.verbatim(f"{backend:<12}{timing.batch:>7}{latency:>14}{timing.decisions_per_second:>14,.0f}")
            screen.flush()
    screen.line("These backends stand in for Unity's devices; times in Unity will differ.", "dim")
    screen.flush()


@main.command()
@_file_argument
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@_to_option
@click.option(
    "--sensor",
    "sensors",
    type=sizes,
    multiple=True,
    help="One sensor's shape after stacking: 8, or 84x84x3 as height x width x channels. "
    "Repeat it in the order of the sensors' names to get one input for each.",
)
@_branches_option
@_scope_option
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
    """Write an old model as an .onnx file that the release loads, once the two are shown to agree."""
    from migrator.convert import ConversionError
    from migrator.convert import convert as convert_model

    release = target_release(to)
    _check_destination(file, out, force)
    facts = _facts(file, scope)
    actions = _agent_actions(file, facts, branches)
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
    def summary(shapes: list[tuple[int, ...]]) -> str:
        images = [f"an image of {'x'.join(map(str, shape))}" for shape in shapes if len(shape) > 1]
        return " and ".join([*images, f"{sum(shape[0] for shape in shapes if len(shape) == 1)} values"])

    in_order = sorted(facts.observations, key=lambda name: (len(name), name))
    taken, given = summary([facts.observations[name] for name in in_order]), summary(list(sensors))
    if sensors and given != taken:
        raise MigrateError(f"{file} takes {taken}, but the sensors give {given}. Correct --sensor.")


def _write(out: Path, content: bytes) -> None:
    """Unity does not import a hidden file, so it never sees half a model."""
    staged = out.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        staged.write_bytes(content)
        staged.replace(out)
    except OSError as fault:
        raise MigrateError(f"Cannot write {out}: {fault.strerror}. Remove the cause, then run again.") from fault
    finally:
        staged.unlink(missing_ok=True)


def _agent_actions(file: Path, facts: ModelFacts, branches: tuple[int, ...] | None) -> Actions | None:
    if branches is None:
        return None
    if sum(branches) != facts.discrete_size or facts.branches not in (None, branches):
        own = f"the branches {','.join(map(str, facts.branches))}" if facts.branches else "discrete actions"
        total = "" if facts.branches else f"{facts.discrete_size} "
        raise MigrateError(f"{file} has {total}{own}, which --branches does not match. Correct it, or leave it out.")
    return Actions(facts.continuous_size, branches)


def _facts(file: Path, scope: str) -> ModelFacts:
    facts = read_facts(ModelFile(str(file), file, scope), use_cache=False)
    if isinstance(facts, Finding):
        raise MigrateError(harmless(f"{file}: {facts.message} {facts.help}"))
    return facts


@contextlib.contextmanager
def _opened(file: Path, scope: str) -> Iterator[tuple["LoadedModel", ModelFacts]]:
    from migrator.models.loaded import LoadedModel

    facts = _facts(file, scope)
    with _naming(file):
        yield LoadedModel(file, scope), facts


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except runtime.ModelError as fault:
        raise MigrateError(harmless(f"{file}: {fault.reason}. {fault.help}")) from fault
