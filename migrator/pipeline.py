"""Plans a run: opens the project, applies the rules, checks the outcome, and sorts out the findings."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from migrator.checks import run_checks
from migrator.checks.trial import model_files, try_on_agent
from migrator.findings import Finding, MigrateError
from migrator.options import Options
from migrator.planning.run import run_rules
from migrator.project.context import Context, open_project
from migrator.project.selection import paths_by_project
from migrator.project.settings import Settings
from migrator.results import Plan, Step
from migrator.rules import RULES
from migrator.triage.baseline import Baseline, faults_in, load_baseline
from migrator.triage.earlier_faults import mark_earlier_faults
from migrator.triage.next_steps import next_steps
from migrator.triage.triage import triage
from migrator.writing.recovery import require_finished, unfinished_run

StrPath = str | os.PathLike[str]

_DEFAULT_OPTIONS = Options()


def plan(paths: StrPath | Iterable[StrPath], options: Options = _DEFAULT_OPTIONS) -> Plan:
    """Plans a run on paths of one project, and writes nothing. Raises `MigrateError` if it cannot run."""
    projects = paths_by_project([paths] if isinstance(paths, str | os.PathLike) else paths)
    if len(projects) != 1:
        raise MigrateError(f"The paths lie in {len(projects)} Unity projects. Plan one project at a time.")
    return plan_project(*projects.popitem(), options)


def plan_project(root: Path, paths: list[str], options: Options) -> Plan:
    """Works like `plan`, for paths that are relative to the project's root."""
    if interruption := unfinished_run(root):
        return _plan_after_interruption(root, paths, options, interruption)
    opened = open_project(root, paths, options)
    baseline = load_baseline(opened.files.project)
    context, result = _run_rules_and_checks(opened)
    triage(result, context.settings, baseline, context.checks_everything)
    if result.is_upgrade and result.findings:
        mark_earlier_faults(result, opened, baseline)
    result.steps = next_steps(result)
    result.next_steps = [step.text for step in result.steps]
    return result


def plan_baseline(root: Path, paths: list[str], options: Options) -> Plan:
    """Plans to write only the baseline. Its `baselined` counts the findings that the new baseline hides."""
    require_finished(root)
    context = open_project(root, paths, options)
    if not context.checks_everything:
        raise MigrateError(
            "A baseline records the faults of a whole project as it is today. "
            "Name the project or its Assets folder, and leave out --to, --skip and --no-validate."
        )
    context, result = _run_rules_and_checks(context)
    baseline = Baseline(faults_in(finding for finding in set(result.findings) if not context.settings.ignores(finding)))
    triage(result, context.settings, baseline)
    return replace(
        result, writes=baseline.writes(context.files.project), changes=[], is_preview=False, saved_since=None
    )


def plan_trial(asset: Path, behavior: str | None, models: Iterable[Path], options: Options) -> Plan:
    """Checks whether these models would fit the agent of a prefab or a scene. The plan has nothing to write."""
    ((root, paths),) = paths_by_project([asset]).items()
    require_finished(root)
    result, context = run_rules(open_project(root, paths, options), RULES)
    result = replace(result, changes=[], writes=[], findings=[], is_preview=False, saved_since=None)
    try_on_agent(context, result, paths[0], behavior, model_files(models, root))
    triage(result, Settings())
    return result


def _plan_after_interruption(root: Path, paths: list[str], options: Options, interruption: Finding) -> Plan:
    """Returns a blocked plan that only reports the unfinished run, since half-written files cannot be relied on."""
    context = open_project(root, paths, options)
    return Plan(
        root,
        context.target.release.name if context.uses_mlagents else "",
        context.target.reason,
        installed_evidence="a run is unfinished",
        validated=False,
        findings=[interruption],
        next_steps=[interruption.help],
        steps=[Step(interruption.help, (interruption.code,))],
        obstacles=[interruption],
        is_blocked=True,
    )


def _run_rules_and_checks(context: Context) -> tuple[Context, Plan]:
    result, context = run_rules(context, RULES)
    run_checks(context, result)
    return context, result
