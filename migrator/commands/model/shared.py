"""The options that the subcommands of `migrate-model` share, and their ways to open a model."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

import runtime
from migrator.findings import Finding, MigrateError
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.model_facts import ModelFacts
from migrator.models import ModelFile, read_facts
from migrator.models.verdict import actions_to_run
from migrator.report.terminal import harmless

if TYPE_CHECKING:
    from migrator.models.loaded import LoadedModel

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
BATCH_SIZE = click.IntRange(1, 65_536)


def sizes(text: str) -> tuple[int, ...]:
    """Parses an option's value such as `3,2` or `84x84x3`. click shows this function's name as the option's type."""
    parts = [part.strip() for part in re.split("[x,]", text)]
    if not all(re.fullmatch("[1-9][0-9]{0,8}", part) for part in parts):
        raise click.BadParameter(f"{text!r} is not a list of whole numbers above 0, separated by commas or by x.")
    return tuple(map(int, parts))


file_argument = click.argument("file", type=EXISTING_FILE)
scope_option = click.option("--scope", default="", help="Use this brain of a TensorFlow graph that holds several.")
branches_option = click.option(
    "--branches", type=sizes, help="Give the agent's discrete branches, such as 3,2, if the model has only their sum."
)
json_option = click.option(
    "--format", "report_format", type=click.Choice(["text", "json"]), default="text", help="Print text or JSON."
)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def agent_actions(file: Path, facts: ModelFacts, branches: tuple[int, ...] | None) -> Actions | None:
    if branches is None:
        return None
    if sum(branches) != facts.discrete_size or facts.branches not in (None, branches):
        own = f"the branches {','.join(map(str, facts.branches))}" if facts.branches else "discrete actions"
        total = "" if facts.branches else f"{facts.discrete_size} "
        raise MigrateError(f"{file} has {total}{own}, which --branches does not match. Correct it, or leave it out.")
    return Actions(facts.continuous_size, branches)


def runner_for(
    file: Path,
    model: "tuple[LoadedModel, ModelFacts]",
    branches: tuple[int, ...] | None,
    backend: str,
    seed: int,
    deterministic: bool,
) -> "runtime.ModelRunner":
    loaded, facts = model
    if loaded.failure:
        raise loaded.failure
    actions = actions_to_run(facts, agent_actions(file, facts, branches))
    if actions is None:
        raise MigrateError(f"{file} gives no ML-Agents actions. `migrate-model check` says what it lacks.")
    spec = runtime.ActionSpec(actions.continuous, actions.branches)
    return runtime.ModelRunner(loaded.model, spec, backend, seed, deterministic=deterministic, scope=loaded.scope)


def facts_of(file: Path, scope: str) -> ModelFacts:
    facts = read_facts(ModelFile(str(file), file, scope), use_cache=False)
    if isinstance(facts, Finding):
        raise MigrateError(harmless(f"{file}: {facts.message} {facts.help}"))
    return facts


@contextlib.contextmanager
def opened(file: Path, scope: str) -> Iterator[tuple["LoadedModel", ModelFacts]]:
    from migrator.models.loaded import LoadedModel

    facts = facts_of(file, scope)
    with naming(file):
        yield LoadedModel(file, scope), facts


@contextlib.contextmanager
def naming(file: Path) -> Iterator[None]:
    """Turns a `ModelError` into a `MigrateError` that names the file."""
    try:
        yield
    except runtime.ModelError as fault:
        raise MigrateError(harmless(f"{file}: {fault.reason}. {fault.help}")) from fault
