"""`migrate-model assign` puts a model on the agents of one behavior."""

from pathlib import Path

import click

from migrator import report
from migrator.commands.model.shared import EXISTING_FILE
from migrator.commands.shared import (
    backend_option,
    format_option,
    no_cache_option,
    quiet_option,
    recover_before_writing,
    verbose_option,
    warn_now,
)
from migrator.options import Options
from migrator.pipeline import one_project, plan_assignment
from migrator.results import Applied, Mode
from migrator.writing.writer import apply


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--behavior", metavar="NAME", help="Choose the agents by their Behavior Name, if there are several.")
@click.option("--dry-run", is_flag=True, help="Show the diff and the report, but write nothing.")
@click.option("--strict", is_flag=True, help="Also refuse if the model or an agent could not be checked completely.")
@backend_option
@no_cache_option
@format_option
@quiet_option
@verbose_option
def assign(
    file: Path,
    path: Path,
    behavior: str | None,
    dry_run: bool,
    strict: bool,
    backends: tuple[str, ...],
    no_cache: bool,
    report_format: str,
    quiet: bool,
    verbose: bool,
) -> None:
    """Put a model on every agent of a behavior, if it fits them all.

    PATH is a project, or a folder, prefab or scene in one. A model from outside the project's assets is copied in.
    `migrate PROJECT --undo` takes it all back.

    The exit status is 0 if the agents have the model, 1 if it does not fit and nothing was written, and 2 if the
    command could not run.
    """
    mode: Mode = "dry-run" if dry_run else "write"
    if mode == "write":
        root, _ = one_project(path)
        recover_before_writing(root)
    with report.progress_bar() as progress:
        options = Options(backends=backends, strict=strict, use_cache=not no_cache, progress=progress)
        plan = plan_assignment(file, path, behavior, options)
    applied = apply(plan, warn_now) if mode == "write" else Applied()
    report.render([plan], report_format, mode, [applied], quiet=quiet, verbose=verbose)
    raise click.exceptions.Exit(plan.exit_status(mode, applied))
