"""The `migrate` command plans a run on each project, writes the plans if asked to, and reports."""

import gc
import os
from dataclasses import replace
from pathlib import Path

import click
from click.core import ParameterSource

from migrator import report
from migrator.commands import other_modes
from migrator.commands.shared import (
    Command,
    backend_option,
    explain_option,
    format_option,
    html_option,
    no_cache_option,
    quiet_option,
    recover_before_writing,
    skip_option,
    typed_command,
    verbose_option,
    warn_now,
)
from migrator.options import Options
from migrator.pipeline import plan_project
from migrator.project.selection import paths_by_project
from migrator.project.staged_selection import staged_paths_by_project
from migrator.results import Applied, Mode, Plan
from migrator.version import VERSION
from migrator.wording import listed
from migrator.writing.writer import apply_all

_EPILOG = """\b
Examples:
  migrate MyGame --status                See where the project stands
  migrate MyGame --to latest --dry-run   Preview an upgrade
  migrate MyGame --to latest             Upgrade
  migrate MyGame --undo                  Take the upgrade back
  migrate MyGame --check                 Check it, as in CI
  migrate MyGame                         Rename the fields that migrate.toml lists

The exit status is 0 if all is well, 1 if there is an error or if --check finds a file to change, and 2 if the command
could not run."""
_OPTIONS_ALLOWED_WITH = {
    "--status": ("--to", "--from", "--strict", "--skip", "--backend", "--no-validate", "--no-cache"),
    "--undo": (),
    "--write-baseline": ("--from", "--strict", "--backend", "--no-cache"),
}


@click.command("migrate", cls=Command, epilog=_EPILOG, no_args_is_help=True)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--status", is_flag=True, help="Show where the project stands and what an upgrade would take.")
@click.option(
    "--to",
    metavar="VERSION",
    help="Upgrade to this ML-Agents release, such as 2.0.1, release_22 or latest. If PATH is the project or its Assets "
    "folder, this also converts models and updates scripts, trainer files and the package.",
)
@click.option(
    "--from",
    "saved_with",
    metavar="VERSION",
    help="Name the release that the assets were saved with, if you have already updated the package.",
)
@click.option("--dry-run", is_flag=True, help="Show the diff and the report, but write nothing.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if any file would change.")
@click.option(
    "--force",
    is_flag=True,
    help="Upgrade even though some files cannot be upgraded, or no undo record can be kept. Those files fail each "
    "check until a later --to upgrades them.",
)
@click.option(
    "--former-names",
    is_flag=True,
    help="Also give saved values the names that [FormerlySerializedAs] leads to, and say which attributes can go.",
)
@click.option("--undo", is_flag=True, help="Take back the last run that wrote files. Repeat it to go further back.")
@click.option(
    "--write-baseline",
    is_flag=True,
    help="Record today's errors and warnings in migrate-baseline.json, so that later runs fail only on new ones.",
)
@click.option("--strict", is_flag=True, help="Also fail if an agent or a file could not be checked completely.")
@click.option(
    "--staged",
    is_flag=True,
    help="Also fail if the next Git commit renames a field and would lose its values, or if it deletes or lacks a "
    "model, a prefab or a script that is in use. Without PATH, take the staged files.",
)
@skip_option
@backend_option
@click.option(
    "--no-validate",
    is_flag=True,
    help="Do not check agents or run their models. A converted model is still compared with its original.",
)
@no_cache_option
@format_option
@html_option
@quiet_option
@verbose_option
@explain_option
@click.version_option(VERSION, help="Show the version of this tool.")
def main(
    paths: tuple[Path, ...],
    status: bool,
    to: str | None,
    saved_with: str | None,
    dry_run: bool,
    check: bool,
    force: bool,
    former_names: bool,
    undo: bool,
    write_baseline: bool,
    strict: bool,
    staged: bool,
    skip: tuple[str, ...],
    backends: tuple[str, ...],
    no_validate: bool,
    no_cache: bool,
    report_format: str,
    html: Path | None,
    quiet: bool,
    verbose: bool,
) -> None:
    """Upgrade a Unity ML-Agents project without opening Unity, and check that every agent fits its model.

    PATH is a project, or a folder or file in one. Without --to, prefabs and scenes are updated to the release that is
    installed, and the package stays as it is. In any Unity project, saved values follow the renames in migrate.toml.
    """
    # A policy's layers are too small to split among threads, and NumPy's idle ones would slow the rest of the run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    mode: Mode = "write"
    if check:
        mode = "check"
    elif dry_run:
        mode = "dry-run"
    options = Options(
        to,
        saved_with,
        backends,
        not no_validate,
        skip,
        strict,
        use_cache=not no_cache,
        staged=staged,
        force=force,
        former_names=former_names,
    )
    if not paths and not staged:
        raise click.UsageError("Missing argument 'PATH...'.")
    if force and not to:
        raise click.UsageError("--force applies only to an upgrade. Add --to with a release.")
    if status or undo or write_baseline:
        _refuse_mixed_modes()
    # A hook passes every changed file of the repository, whether or not it lies in a Unity project.
    projects = staged_paths_by_project(paths, quiet) if staged else paths_by_project(paths, ignore_strays=quiet)
    if undo:
        raise SystemExit(other_modes.undo_last_run(projects))
    if status:
        raise SystemExit(other_modes.show_status(projects, options))
    if write_baseline:
        raise SystemExit(other_modes.write_baselines(projects, options))
    if mode == "write":
        _recover(projects, options)
    plans = _plan(projects, replace(options, lines_as_planned=mode == "write"))
    applied = apply_all(plans, warn=warn_now) if mode == "write" else [Applied()] * len(plans)
    report.render(plans, report_format, mode, applied, diff=dry_run, quiet=quiet, verbose=verbose)
    if html:
        report.write_html(plans, mode, html, applied, typed_command())
    raise SystemExit(max((plan.exit_status(mode, done) for plan, done in zip(plans, applied, strict=True)), default=0))


def run() -> None:
    """Starts the installed command."""
    # A run makes millions of small objects and keeps most of them, so the default of 700 would collect in vain.
    gc.set_threshold(100_000)
    main()


def _recover(projects: dict[Path, list[str]], options: Options) -> None:
    for root, paths in projects.items():
        is_upgrade = bool(options.to) and not {".", "Assets"}.isdisjoint(paths)
        recover_before_writing(root, is_upgrade, options.force)


def _refuse_mixed_modes() -> None:
    """Refuses options that would have no effect, since someone who adds --dry-run to --undo expects it to hold."""
    context = click.get_current_context()
    given = [
        option.opts[0]
        for option in context.command.params
        if context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE and option.name != "paths"
    ]
    mode = next(flag for flag in given if flag in _OPTIONS_ALLOWED_WITH)
    if others := [flag for flag in given if flag not in (mode, *_OPTIONS_ALLOWED_WITH[mode])]:
        raise click.UsageError(f"{mode} cannot be combined with {listed(others)}.")


def _plan(projects: dict[Path, list[str]], options: Options) -> list[Plan]:
    with report.progress_bar() as progress:
        return [plan_project(root, paths, replace(options, progress=progress)) for root, paths in projects.items()]
