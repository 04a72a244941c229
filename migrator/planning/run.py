"""Runs the rules over a project in order, and turns their edits into a `Plan`."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from migrator.explain import suggest
from migrator.findings import Finding, MigrateError
from migrator.planning.asset_pass import AssetPass
from migrator.planning.blocked_prefabs import BlockedPrefabs, Blocker, held_back
from migrator.planning.catch_up import catch_up, report_late_files
from migrator.planning.planner import Planner
from migrator.planning.renumbering import Renumbering
from migrator.planning.rule import Rule
from migrator.planning.upgrade import block_on_assets, finish_upgrade
from migrator.project.context import Context
from migrator.project.relevance import is_worth_reporting
from migrator.results import Plan
from migrator.unity.files.listing import INSTANCE_HOLDERS
from migrator.unity.files.mentions import is_readable
from migrator.unity.files.planned_files import PlannedFiles
from migrator.unity.files.project_files import Project
from migrator.unity.text.asset import AssetError


def run_rules(context: Context, rules: Sequence[Rule]) -> tuple[Plan, Context]:
    """Returns the plan, still unchecked, and a context that shows the project as the plan leaves it."""
    due = _rules_to_run(context, rules)
    planner = Planner(context)
    replay = partial(_run_on_planner, rules=[rule for rule in due if rule.depends_on_prefabs])
    if context.is_upgrade:
        catch_up(planner, replay)
    elif late := report_late_files(planner, replay):
        # These files must wait for an upgrade. An unreadable one stays in, so that the rules report its fault.
        waiting = {path for path in late & context.rewritable if is_readable(context.files, path)}
        context = replace(context, rewritable=context.rewritable - waiting)
    planner.adopt(_plan_refactorings(planner.branch(context), due))
    own_changes = len(planner.changes)
    if context.uses_mlagents:
        _run_on_planner(planner, context, due)
    is_blocked = context.is_upgrade and finish_upgrade(planner)
    depends_on_other_files = context.is_upgrade or bool(planner.dead_override_paths)
    plan = plan_of(planner, depends_on_other_files, is_blocked)
    if 0 < own_changes == len(planner.changes):  # The team's own renames need no target, however old the project is.
        plan.is_preview = False
    if context.options.lines_as_planned and not is_blocked:
        plan = Renumbering(plan.writes).plan(plan)  # The rules cite the files as they were read.
    return plan, planner.context_for_checks(plan.lines_as_planned)


def _rules_to_run(context: Context, rules: Sequence[Rule]) -> list[Rule]:
    """Returns the rules to run. This is the only place that applies --skip and the rules' release limits."""
    names = [rule.name for rule in rules]
    for name in context.options.skip:
        if name not in names:
            raise MigrateError(f"There is no rule named {name!r}. {suggest(name, sorted(names))}")
    return [
        rule
        for rule in rules
        if not context.skips(rule.name)
        and context.target.release.since(rule.since)
        and (context.is_upgrade or not rule.upgrade_only)
    ]


def _plan_refactorings(planner: Planner, rules: Sequence[Rule]) -> Planner:
    """Plans the team's own renames. They come first, so that other rules find the values as the scripts name them."""
    for rule in rules:
        if rule.refactoring:
            planner.rule = rule.name
            rule.refactoring(planner)
    return planner


def _run_on_planner(planner: Planner, context: Context, rules: Sequence[Rule]) -> None:
    planner.adopt(_plan_assets(planner, context, [rule for rule in rules if rule.asset or rule.edits_fields]))
    if context.is_upgrade:
        block_on_assets(planner, _blockers(planner))
    for rule in rules:
        if rule.project:
            planner.rule = rule.name
            rule.project(planner)


def _plan_assets(start: Planner, context: Context, rules: Sequence[Rule]) -> Planner:
    """Returns a branch of the planner in which the rules have edited the assets.

    If an asset turns out not to be writable, planning starts over without it. The same goes for a prefab that has to be
    held back, except in an upgrade, which is written whole or not at all.
    """
    failed: dict[str, Finding] = {}
    while True:
        planner = start.branch(replace(context, rewritable=context.rewritable - failed.keys()))
        planner.failed = dict(failed)
        for _, group in groupby(rules, lambda rule: rule.edits_fields):
            planner.edit_assets(planner.context.rewritable, AssetPass(context, list(group)), with_overriders=True)
        held = {} if context.is_upgrade else _held_back_prefabs(planner)
        # If an asset was read and only then failed, other files may already have been edited to match it.
        failed_midway = any(is_readable(start.original_context.files, path) for path in planner.failed.keys() - failed)
        if not held and not failed_midway:
            return planner
        failed = held | planner.failed


def _held_back_prefabs(planner: Planner) -> dict[str, Finding]:
    blockers = reversed(_blockers(planner))
    return {path: held_back(path, blocker.cause, blocker.help) for blocker in blockers for path in blocker.prefabs}


def _blockers(planner: Planner) -> list[Blocker]:
    if not planner.dead_override_paths:
        return []
    context = planner.original_context
    unwritable = (
        path for path in context.files.project.assets if path in planner.failed or not planner.may_write(path)
    )
    cut_off = {path for path, finding in planner.failed.items() if finding.code == "truncated-asset"}
    return BlockedPrefabs(context.files, planner.dead_override_paths, context.is_left_out).blockers(unwritable, cut_off)


def plan_of(planner: Planner, depends_on_other_files: bool, is_blocked: bool = False) -> Plan:
    """Returns the planner's edits as a plan.

    With `depends_on_other_files`, the plan is not written if any prefab or scene is saved in the meantime.
    """
    context, target = planner.original_context, planner.original_context.target
    failures = [finding for finding in planner.failed.values() if is_worth_reporting(context, finding)]
    in_the_way = {obstacle.path for obstacle in planner.obstacles if obstacle.code == "manifest-unreadable"}
    of_packages = [finding for finding in context.packages.findings if finding.path not in in_the_way]
    return Plan(
        root=context.files.project.root,
        target=target.release.name if context.uses_mlagents else "",
        target_reason=target.reason,
        installed=context.installed.version if context.installed.release else None,
        installed_evidence=context.installed.evidence if context.uses_mlagents else "",
        judged_against=target.judged_against.name if context.uses_mlagents else "",
        is_preview=target.is_preview,
        validated=context.options.validate,
        strict=context.options.strict,
        error_codes=context.settings.errors,
        assets_read=len(context.selection.checked),
        changes=sorted(dict.fromkeys(planner.changes), key=lambda change: (change.path, change.line)),
        writes=planner.writes(),
        conversions=list(dict.fromkeys(planner.conversions)),
        findings=[*target.findings, *of_packages, *planner.findings, *failures],
        findings_of_rules=list(planner.findings),
        outer_folders=context.selection.outer_folders,
        is_upgrade=context.is_upgrade,
        editor=context.packages.editor.name if context.packages.editor else None,
        saved_since=partial(_saved_since, context, planner.context.files) if depends_on_other_files else None,
        obstacles=list(dict.fromkeys(planner.obstacles)),
        is_forced=context.options.force,
        is_blocked=is_blocked,
        recorded_values=len(planner.record_entry.values_without_successor),
    )


def _saved_since(context: Context, planned: PlannedFiles) -> list[str]:
    """Returns the prefabs and scenes, and for an upgrade the scripts, that were saved after the plan read them."""
    earlier = context.files.project
    project = Project(
        earlier.root, use_cache=False, outside=context.packages.local_folders(), without=context.retirement.paths
    )
    saved = project.saved_since(earlier, (*INSTANCE_HOLDERS, ".cs") if context.is_upgrade else INSTANCE_HOLDERS)
    return [path for path in saved if not context.is_left_out(path) and not _is_as_planned(project, path, planned)]


def _is_as_planned(project: Project, path: str, planned: PlannedFiles) -> bool:
    """Tells whether the file already has its planned content, as when another run has made the same change."""
    with contextlib.suppress(AssetError):
        return path in planned.planned and project.read(path) == planned.read(path)
    return False
