"""Tells which of an upgrade's findings the project already had, by comparing them with a check of it as it stands."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import get_args

from migrator.checks import run_checks
from migrator.checks.editor import check_editor
from migrator.checks.opening import check_opening
from migrator.checks.scripts import check_scripts
from migrator.checks.tensorflow_plugin import check_tensorflow_plugin
from migrator.checks.trainer_files import check_trainer_files
from migrator.explain import has_tag
from migrator.findings import Finding, Severity
from migrator.mlagents.releases import release
from migrator.planning.run import run_rules
from migrator.project.context import Context, without_upgrade
from migrator.results import Plan
from migrator.rules import RULES
from migrator.triage.baseline import Fault, fault_of
from migrator.unity.suffixes import has_suffix

_GRAVEST_FIRST = get_args(Severity)


def mark_earlier_faults(plan: Plan, opened: Context) -> None:
    """Sets `existed_before` on the findings of an upgrade. `opened` is the context from which it was planned.

    It must see the findings as the checks made them, before any is summed up or hidden.
    """
    changes_nothing = not (plan.writes or plan.is_blocked)
    earlier = plan.findings if changes_nothing else _findings_without_upgrade(plan, opened)
    original_of = {conversion.destination: conversion.source for conversion in plan.conversions}
    before = _by_fault(earlier, {})
    existed = {
        finding
        for fault, alike in _by_fault(plan.findings, original_of).items()
        for finding in _already_there(alike, before.get(fault, []))
    }
    # What stops an upgrade is always an error, even if a check only warns of it.
    existed.update(obstacle for obstacle in plan.obstacles if fault_of(obstacle) in before)

    def marked(finding: Finding) -> Finding:
        return replace(finding, existed_before=finding in existed)

    plan.replace_findings(marked)


def _findings_without_upgrade(upgrade: Plan, opened: Context) -> list[Finding]:
    """Returns what the checks find in the project as it stands."""
    check, context = run_rules(without_upgrade(opened), RULES)
    if context.target.is_preview:
        _check_from_before_1_0(context, check, upgrade)
    else:
        # Reading every script again takes long in a large project, and serves only to compare findings in scripts.
        is_in_scripts = any(has_suffix(finding.path, ".cs", ".asmdef") for finding in upgrade.findings)
        run_checks(context, check, without=() if is_in_scripts else (check_scripts,))
    if not upgrade.is_blocked and any(done.target == opened.target.release for done in opened.record.upgrades):
        check.findings += _left_by_earlier_run(upgrade, opened, check)
    return check.findings


def _left_by_earlier_run(upgrade: Plan, opened: Context, check: Plan) -> Iterator[Finding]:
    """Yields the old findings that only an upgrade reports, for a run that repeats one, as after a merge."""
    written = {write.path for write in upgrade.writes}
    values = (value for done in opened.record.upgrades for value in done.values_without_successor)
    recorded = {(value.path, value.code, value.message) for value in values}
    for finding in upgrade.findings_of_rules:
        if finding.path not in written or (finding.path, finding.code, finding.message) in recorded:
            yield finding
    for upgrade_check in (check_editor, check_opening, check_tensorflow_plugin):
        yield from upgrade_check(opened, check)


def _check_from_before_1_0(context: Context, check: Plan, upgrade: Plan) -> None:
    """Checks a project whose assets and scripts the checks can read only in a later form.

    What that form loses, and what is found in a rewritten script itself, is no fault of the old project.
    """
    check.findings = [finding for finding in check.findings if has_tag(finding, "keeps-old-values")]
    scripts = {write.path: write.after for write in upgrade.writes if has_suffix(write.path, ".cs") and write.before}
    context = context.with_contents(scripts)
    run_checks(context, check)
    # The trainer of 1.0 still reads the old layout. As it is only a stand-in, no pinned version is held to it.
    stand_in = context.target._replace(judged_against=release("1.0.0"), is_preview=False, is_guess=True)
    check.findings += check_trainer_files(replace(context, target=stand_in), check)
    check.findings = [finding for finding in check.findings if finding.path not in scripts]


def _by_fault(findings: Iterable[Finding], original_of: dict[str, str]) -> dict[Fault, list[Finding]]:
    """Groups findings by code, file and object. A converted model counts as its original."""
    groups: dict[Fault, list[Finding]] = {}
    for finding in dict.fromkeys(findings):
        fault = fault_of(finding)._replace(path=original_of.get(finding.path, finding.path))
        groups.setdefault(fault, []).append(finding)
    return groups


def _already_there(now: list[Finding], before: list[Finding]) -> list[Finding]:
    """Returns those findings of one fault that are old. A fault that the upgrade makes graver counts as new.

    Messages name releases, models and lines, which an upgrade changes. They decide only if the fault occurs more often.
    """
    if len(now) > len(before):
        messages = {finding.message for finding in before}
        now = [finding for finding in now if finding.message in messages]
    gravest = min((_GRAVEST_FIRST.index(finding.severity) for finding in before), default=len(_GRAVEST_FIRST))
    return [finding for finding in now if _GRAVEST_FIRST.index(finding.severity) >= gravest]
