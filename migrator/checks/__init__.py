"""This is the list of checks, in the order in which they run. Each sees the project as the plan would leave it."""

from collections.abc import Callable, Iterable

from migrator.checks.agents import check_agents
from migrator.checks.editor import check_editor
from migrator.checks.files import check_files
from migrator.checks.upgrade import check_scripts
from migrator.findings import Finding
from migrator.planning.results import Plan
from migrator.project.context import Context

Check = Callable[[Context, Plan], Iterable[Finding]]
"""A check returns its findings. It may read the agents and models that an earlier check put into the plan."""

CHECKS: tuple[Check, ...] = (check_files, check_editor, check_scripts, check_agents)
