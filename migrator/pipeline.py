"""Plans a run: opens the project, applies the rules, checks the outcome, and sorts out the findings."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from migrator.agents.behavior_search import find_agents
from migrator.assigning.assignment import Assignment
from migrator.checks import run_checks
from migrator.checks.examples import examples_to_retire, summarize_examples
from migrator.checks.trial import model_files, try_on_agents
from migrator.findings import Finding, MigrateError
from migrator.options import Options
from migrator.planning.run import run_rules
from migrator.project.context import Context, Retirement, open_project
from migrator.project.selection import paths_by_project
from migrator.project.settings import Settings
from migrator.results import Plan, Step
from migrator.rules import RULES
from migrator.training.search import has_own_trainer_files
from migrator.triage.baseline import Baseline, faults_in, load_baseline
from migrator.triage.earlier_faults import mark_earlier_faults
from migrator.triage.next_steps import next_steps
from migrator.triage.triage import triage
from migrator.wording import listed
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
    if options.to and not opened.uses_mlagents and has_own_trainer_files(opened):
        opened = open_project(root, paths, options, has_trainer_files=True)
    baseline = load_baseline(opened.files.project)
    context, result = _run_rules_and_checks(opened)
    while more := examples_to_retire(context, result):
        earlier = context.retirement
        retirement = Retirement(earlier.paths | more.paths, earlier.causes + more.causes)
        context, result = _run_rules_and_checks(open_project(root, paths, options, retirement=retirement))
    if result.is_upgrade and (result.findings or result.obstacles):
        mark_earlier_faults(result, opened)
    summarize_examples(context, result)
    triage(result, context.settings, baseline, context.checks_everything)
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
    summarize_examples(context, result)
    baseline = Baseline(faults_in(finding for finding in set(result.findings) if not context.settings.ignores(finding)))
    triage(result, context.settings, baseline)
    return replace(
        result, writes=baseline.writes(context.files.project), changes=[], is_preview=False, saved_since=None
    )


def plan_trial(path: Path, behavior: str | None, models: Iterable[Path], options: Options) -> Plan:
    """Checks whether these models would fit a behavior's agents under a path. The plan has nothing to write."""
    root, paths = one_project(path)
    require_finished(root)
    result, context = run_rules(open_project(root, paths, options), RULES)
    selection = context.selection
    found = find_agents(context, selection.named if path.is_file() else selection.named & selection.checked)
    result = replace(result, changes=[], writes=[], findings=found.unreadable, is_preview=False, saved_since=None)
    try_on_agents(context, result, found.of_behavior(behavior, str(path)), model_files(models, root))
    triage(result, Settings())
    return result


def plan_assignment(model: Path, path: Path, behavior: str | None, options: Options) -> Plan:
    """Plans to put a model on a behavior's agents under a path. The plan writes nothing unless it fits them all."""
    root, paths = one_project(path)
    require_finished(root)
    return Assignment(open_project(root, paths, options), model, behavior, str(path)).plan()


def one_project(path: Path) -> tuple[Path, list[str]]:
    """Returns the root of the project that a path names, and the path as `open_project` takes it."""
    projects = paths_by_project([path])
    if len(projects) != 1:
        raise MigrateError(f"{path} holds the Unity projects {listed(root.name for root in projects)}. Name one.")
    return projects.popitem()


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
