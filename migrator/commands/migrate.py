"""The `migrate` command plans a run on each project, writes the plans if asked to, and reports."""

import gc
from pathlib import Path

import click

from migrator import report
from migrator.commands.shared import (
    Command,
    backend_option,
    explain_option,
    format_option,
    html_option,
    no_cache_option,
    quiet_option,
    skip_option,
    verbose_option,
    warn_now,
)
from migrator.options import Options
from migrator.pipeline import plan_project
from migrator.planning import writer
from migrator.planning.results import Applied, Mode
from migrator.project.selection import paths_by_project
from migrator.version import VERSION


@click.command(
    "migrate",
    cls=Command,
    epilog="Exit status: 0 clean; 1 an error, or a change pending under --check; 2 could not run.",
)
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--dry-run", is_flag=True, help="Write nothing; show the diff and the findings.")
@click.option("--check", is_flag=True, help="Write nothing; a pending change fails.")
@click.option("--to", metavar="VERSION", help="The release to end on. On a project or its Assets folder: an upgrade.")
@click.option(
    "--from",
    "saved_with",
    metavar="VERSION",
    help="The release that saved the assets, if the package was bumped first.",
)
@backend_option
@click.option("--no-validate", is_flag=True, help="Rewrite only. A conversion is still proved.")
@skip_option
@click.option("--strict", is_flag=True, help="Unverified agents and unreadable assets fail too.")
@no_cache_option
@format_option
@html_option
@quiet_option
@verbose_option
@explain_option
@click.version_option(VERSION)
def main(
    paths: tuple[Path, ...],
    dry_run: bool,
    check: bool,
    to: str | None,
    saved_with: str | None,
    backends: tuple[str, ...],
    no_validate: bool,
    skip: tuple[str, ...],
    strict: bool,
    no_cache: bool,
    report_format: str,
    html: Path | None,
    quiet: bool,
    verbose: bool,
) -> None:
    """Rewrite a Unity project's ML-Agents prefabs and scenes to a newer release, then check every agent and model.

    A PATH is a project, or a folder or file in one. Unity is not run.
    """
    # Planning makes millions of short-lived objects: the default collects young ones too often, and old ones too late.
    gc.set_threshold(20_000, 3, 2)
    mode: Mode = "check" if check else "dry-run" if dry_run else "write"
    # A hook passes every changed file of the repository, whether or not it lies in a Unity project.
    projects = paths_by_project(paths, ignore_strays=quiet)
    with report.progress_bar() as progress:
        options = Options(
            to=to,
            saved_with=saved_with,
            backends=backends,
            validate=not no_validate,
            skip=skip,
            strict=strict,
            use_cache=not no_cache,
            lines_as_planned=mode == "write",
            progress=progress,
        )
        plans = [plan_project(root, inside, options) for root, inside in projects.items()]
    applied = writer.apply_all(plans, warn=warn_now) if mode == "write" else [Applied()] * len(plans)
    report.render(plans, report_format, mode, applied, diff=dry_run, quiet=quiet, verbose=verbose)
    if html:
        report.write_html(plans, mode, html, applied)
    gc.freeze()  # spares a last collection of it all at exit
    raise SystemExit(max((plan.exit_status(mode, done) for plan, done in zip(plans, applied, strict=True)), default=0))
