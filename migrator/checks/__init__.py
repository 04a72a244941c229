"""This is the list of checks, in the order in which they run. Each sees the project as the plan would leave it."""

from collections.abc import Callable, Iterable

from migrator.checks.agents import check_agents
from migrator.checks.agents_in_code import check_agents_in_code
from migrator.checks.editor import check_editor
from migrator.checks.files import check_files
from migrator.checks.packages import check_packages
from migrator.checks.scripts import check_scripts
from migrator.checks.settings import check_settings
from migrator.checks.staged import check_staged
from migrator.checks.tensorflow_plugin import check_tensorflow_plugin
from migrator.findings import Finding
from migrator.planning.results import Plan
from migrator.project.context import Context

Check = Callable[[Context, Plan], Iterable[Finding]]
"""A check returns its findings. It may read the agents and models that an earlier check put into the plan."""


def _check_trainer_files(context: Context, plan: Plan) -> Iterable[Finding]:
    """A hook names single files, and need not pay for importing this check."""
    if not context.selection.names_project:
        return ()
    from migrator.checks.trainer_files import check_trainer_files

    return check_trainer_files(context, plan)


CHECKS: tuple[Check, ...] = (
    check_files,
    check_editor,
    check_packages,
    check_tensorflow_plugin,
    check_scripts,
    check_agents,
    check_agents_in_code,
    _check_trainer_files,
    check_staged,
    check_settings,
)
