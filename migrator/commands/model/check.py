"""`migrate-model check` checks models against a release, or against an agent of a project."""

from pathlib import Path

import click

from migrator import report
from migrator.checks.trial import examine_alone, model_files
from migrator.commands.model.shared import EXISTING_FILE
from migrator.commands.shared import (
    backend_option,
    format_option,
    html_option,
    no_cache_option,
    quiet_option,
    typed_command,
    verbose_option,
)
from migrator.mlagents.release_names import target_release, target_version
from migrator.mlagents.releases import is_listed, recommended_release
from migrator.models import resolve_backends
from migrator.options import Options
from migrator.pipeline import plan_trial
from migrator.project.settings import Settings
from migrator.results import Plan
from migrator.triage.triage import triage


@click.command()
@click.argument("files", nargs=-1, required=True, type=EXISTING_FILE)
@click.option(
    "--to",
    metavar="VERSION",
    help=f"Check for this ML-Agents release. The default is that of the agent's project, or {recommended_release()}.",
)
@click.option(
    "--agent",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="Also check that the models fit the agents in this prefab, scene, folder or project.",
)
@click.option("--behavior", metavar="NAME", help="Choose the agents by their Behavior Name, if there are several.")
@backend_option
@click.option("--strict", is_flag=True, help="Also fail if a model or the agent could not be checked completely.")
@no_cache_option
@format_option
@html_option
@quiet_option
@verbose_option
def check(
    files: tuple[Path, ...],
    to: str | None,
    agent: Path | None,
    behavior: str | None,
    backends: tuple[str, ...],
    strict: bool,
    no_cache: bool,
    report_format: str,
    html: Path | None,
    quiet: bool,
    verbose: bool,
) -> None:
    """Check that a release can load and run models, and that they fit an agent.

    The exit status is 0 if all of them pass, 1 if one has an error, and 2 if the check could not run.
    """
    if behavior is not None and agent is None:
        raise click.UsageError("--behavior needs --agent.")
    with report.progress_bar() as progress:
        options = Options(to, backends=backends, strict=strict, use_cache=not no_cache, progress=progress)
        plan = plan_trial(agent, behavior, files, options) if agent else _checked_alone(files, options)
    report.render([plan], report_format, "check", quiet=quiet, verbose=verbose)
    if html:
        report.write_html([plan], "check", html, command=typed_command())
    raise click.exceptions.Exit(plan.exit_status("check"))


def _checked_alone(files: tuple[Path, ...], options: Options) -> Plan:
    to = options.to or recommended_release().name
    release, backends = target_release(to), resolve_backends(options.backends)
    reason = "" if is_listed(target_version(to)) else f"the nearest known release before {to}"
    plan = Plan(Path.cwd(), release.name, reason, judged_against=release.name, strict=options.strict)
    models = model_files(files, Path.cwd())
    for done, model in enumerate(models):
        if options.progress:
            options.progress("Checking models", done, len(models))
        plan.models.append(examine_alone(model, release, backends, options.use_cache))
        plan.findings += plan.models[-1].findings
    triage(plan, Settings())
    return plan
