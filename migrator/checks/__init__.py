"""The checks, in the order in which they run.

A check takes the context and the plan, and returns its findings. It sees the project as the plan would leave it, and
may read the agents and models that an earlier check has put into the plan.
"""

from collections.abc import Collection

from migrator.checks.agents import check_agents
from migrator.checks.agents_in_code import check_agents_in_code
from migrator.checks.early_academy import check_early_academy
from migrator.checks.editor import check_editor
from migrator.checks.files import check_files
from migrator.checks.later_edits import check_later_edits
from migrator.checks.lost_links import check_lost_links
from migrator.checks.opening import check_opening
from migrator.checks.packages import check_packages
from migrator.checks.scripts import check_scripts
from migrator.checks.settings import check_settings
from migrator.checks.staged import check_staged
from migrator.checks.staged_renames import check_staged_renames
from migrator.checks.tensorflow_plugin import check_tensorflow_plugin
from migrator.checks.trainer_files import check_trainer_files
from migrator.project.context import Context
from migrator.results import Plan

CHECKS = (
    check_files,
    check_lost_links,
    check_later_edits,
    check_editor,
    check_packages,
    check_opening,
    check_tensorflow_plugin,
    check_scripts,
    check_early_academy,
    check_agents,
    check_agents_in_code,
    check_trainer_files,
    check_staged,
    check_staged_renames,
    check_settings,
)
CHECKS_WITHOUT_MLAGENTS = (
    check_files,
    check_lost_links,
    check_scripts,
    check_staged,
    check_staged_renames,
    check_settings,
)


def run_checks(context: Context, plan: Plan, without: Collection[object] = ()) -> None:
    """Adds the findings of every check that applies to the project to its plan, except those in `without`."""
    for check in CHECKS if context.uses_mlagents else CHECKS_WITHOUT_MLAGENTS:
        if check not in without:
            plan.findings += check(context, plan)
    context.files.project.save_index()
