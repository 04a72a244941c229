"""Recommends the upgrade command, instead of edits by hand, for the scripts that an upgrade would fix."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from migrator.findings import Finding
from migrator.mlagents.releases import Release
from migrator.planning.planner import Planner
from migrator.project.context import Context
from migrator.project.late_files import first_missed_upgrade, needs_upgrade, with_rewrite_advice
from migrator.rules.csharp_api.steps import rewrite_scripts
from migrator.unity.files.planned_files import PlannedFiles


def with_upgrade_advice(
    context: Context,
    release: Release,
    paths: Sequence[str],
    findings: list[Finding],
    check: Callable[[PlannedFiles], list[Finding]],
) -> list[Finding]:
    """Returns the findings, with the upgrade command as the help of each one that an upgrade would fix.

    It rewrites the scripts in a trial plan, and calls `check` on the result to see which findings remain. It also adds
    an error for each script that missed an upgrade and has no other error.
    """
    # Some old code still compiles, so only the record can tell that such a script missed the upgrade.
    missed = {path: upgrade for path in paths if (upgrade := first_missed_upgrade(context, path))}
    if not missed and not any(found.code == "api-removed" and found.severity != "note" for found in findings):
        return findings
    trial = Planner(replace(context, target=context.target._replace(release=release)))
    trial.rule = "csharp-api"
    rewrite_scripts(trial)
    rewritten = {write.path for write in trial.writes()}
    remaining = {(found.path, found.subject) for found in check(trial.context.files)}

    def advised(found: Finding) -> Finding:
        is_cured = (
            found.code == "api-removed" and found.path in rewritten and (found.path, found.subject) not in remaining
        )
        return with_rewrite_advice(context, found) if is_cured else found

    unreported = (missed.keys() & rewritten) - {found.path for found in findings if found.severity == "error"}
    return [*map(advised, findings), *(needs_upgrade(context, path, missed[path]) for path in sorted(unreported))]
