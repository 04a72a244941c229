"""The modes that `migrate` has besides an ordinary run: --status, --undo and --write-baseline."""

import sys
from dataclasses import replace
from pathlib import Path

from migrator.mlagents.releases import Release, recommended_release, release_for
from migrator.options import Options
from migrator.pipeline import plan_baseline, plan_project
from migrator.project.selection import BASELINE_FILE
from migrator.report import progress_bar
from migrator.report.outcome import outcomes_of
from migrator.report.terminal import Screen
from migrator.report.text import status
from migrator.report.text.finding_text import show_causes
from migrator.results import Plan
from migrator.wording import counted, listed
from migrator.writing import writer
from migrator.writing.recovery import unfinished_run
from migrator.writing.undo import undo

Projects = dict[Path, list[str]]

_MOST_FILES = 3


def show_status(projects: Projects, options: Options) -> int:
    for root, paths in projects.items():
        if interruption := unfinished_run(root):
            screen = Screen(sys.stdout)
            screen.line(f"{root.name}: {interruption.message} {interruption.help}", "error")
            screen.flush()
            continue
        whole = [".", *paths]
        with progress_bar() as progress:
            today = plan_project(root, whole, replace(options, to=None, progress=progress))
            target = (options.to or _next_release(today)) if today.uses_mlagents else None
            upgrade = plan_project(root, whole, replace(options, to=str(target), progress=progress)) if target else None
        preview = outcomes_of([upgrade], "dry-run")[0] if upgrade else None
        status.show(Screen(sys.stdout), status.Status(outcomes_of([today], "check")[0], preview))
    return 0


def _next_release(plan: Plan) -> Release | None:
    """Returns the release to suggest, or None if the project has it already."""
    installed = release_for(plan.installed or "")
    return recommended_release() if not installed or installed < recommended_release() else None


def undo_last_run(projects: Projects) -> int:
    screen = Screen(sys.stdout)
    for undone in undo(list(projects)):
        run = (
            f"the run of {undone.written_at.astimezone():%Y-%m-%d %H:%M}" if undone.written_at else "the unfinished run"
        )
        screen.line(f"Took back {run} in {undone.root.name}.", "ok")
        for label, paths in (("Restored", undone.restored), ("Removed", undone.removed)):
            if paths:
                screen.fact(label, f"{counted(len(paths), 'file')}: {listed(sorted(paths), _MOST_FILES)}")
        for model, users in undone.kept_models.items():
            screen.fact("Kept", f"{model}, because it has come to be used in {listed(users, _MOST_FILES)}")
        if undone.earlier_runs:
            screen.fact("Earlier", f"{counted(undone.earlier_runs, 'more run')} can be taken back with --undo")
    screen.flush()
    return 0


def write_baselines(projects: Projects, options: Options) -> int:
    with progress_bar() as progress:
        plans = [plan_baseline(root, paths, replace(options, progress=progress)) for root, paths in projects.items()]
    screen, outcomes = Screen(sys.stdout), outcomes_of(plans, "write", writer.apply_all(plans))
    for outcome in outcomes:
        if errors := [cause for cause in outcome.causes if cause[0].severity == "error"]:
            screen.line("A baseline cannot hide these errors:", "bold")
            show_causes(screen, outcome, errors)
            screen.line()
        if not outcome.applied.failed:
            recorded = counted(outcome.plan.baselined, "finding")
            screen.line(f"{outcome.from_base(BASELINE_FILE)} records {recorded}. Later runs fail only on others.", "ok")
            screen.line("Commit the file, and run this command again after you have fixed some of them.")
    screen.flush()
    return max((outcome.exit_status for outcome in outcomes), default=0)
