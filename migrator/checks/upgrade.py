"""Searches the team's scripts for uses of ML-Agents that the target has removed or changed."""

from migrator.checks.scripts import script_findings
from migrator.findings import Finding
from migrator.planning.results import Plan
from migrator.project.context import Context


def check_scripts(context: Context, _plan: Plan) -> list[Finding]:
    if not context.is_upgrade:
        return []
    paths = [path for path in context.files.with_suffix(".cs", ".asmdef") if not context.is_left_out(path)]
    return script_findings(context.files, paths, context.target.origin, context.target.release)
