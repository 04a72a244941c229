"""This is the list of checks, in the order in which they run. Each sees the project as the plan would leave it."""

from collections.abc import Callable, Iterable

from migrator.checks.conversions import check_conversions
from migrator.checks.editor import check_editor
from migrator.checks.files import check_files
from migrator.checks.packages import check_packages
from migrator.checks.settings import check_settings
from migrator.checks.staged import check_staged
from migrator.checks.tensorflow_plugin import check_tensorflow_plugin
from migrator.findings import Finding
from migrator.project.context import Context
from migrator.results import Plan

Check = Callable[[Context, Plan], Iterable[Finding]]
"""A check returns its findings. It may read the agents and models that an earlier check put into the plan."""


def _covers_scripts(context: Context) -> bool:
    selection = context.selection
    return selection.is_whole_project or any(path.lower().endswith((".cs", ".asmdef")) for path in selection.named)


# These checks are large, and are imported only for a run that has work for them.
def _check_scripts(context: Context, plan: Plan) -> Iterable[Finding]:
    if not _covers_scripts(context):
        return ()
    from migrator.checks.scripts import check_scripts

    return check_scripts(context, plan)


def _check_agents(context: Context, plan: Plan) -> Iterable[Finding]:
    if not context.options.validate:
        return ()
    from migrator.checks.agents import check_agents

    return check_agents(context, plan)


def _check_agents_in_code(context: Context, plan: Plan) -> Iterable[Finding]:
    if not (context.options.validate and _covers_scripts(context)):
        return ()
    from migrator.checks.agents_in_code import check_agents_in_code

    return check_agents_in_code(context, plan)


def _check_trainer_files(context: Context, plan: Plan) -> Iterable[Finding]:
    target = context.target
    if not context.selection.names_project or target.is_preview or not target.judged_against.since("1.0"):
        return ()
    from migrator.training.search import TrainingFiles

    found = TrainingFiles(context)
    if not (found.files or found.pinning or found.unreadable):
        return ()
    from migrator.checks.trainer_files import check_trainer_files

    return check_trainer_files(context, plan, found)


CHECKS: tuple[Check, ...] = (
    check_files,
    check_conversions,
    check_editor,
    check_packages,
    check_tensorflow_plugin,
    _check_scripts,
    _check_agents,
    _check_agents_in_code,
    _check_trainer_files,
    check_staged,
    check_settings,
)
