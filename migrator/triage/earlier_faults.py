"""Tells which of an upgrade's findings the project already had, by comparing them with a check of it as it stands."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from migrator.findings import Finding, Severity
from migrator.results import Plan
from migrator.triage.baseline import Fault, fault_of

_GRAVEST_FIRST = get_args(Severity)


def mark_earlier_faults(plan: Plan, earlier: Iterable[Finding]) -> None:
    """Sets `existed_before` on the findings of an upgrade. `earlier` are the project's findings without it."""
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
