"""Builds the "Left to do" list, which tells a person what to do after a run. The text report and the page show it."""

from collections.abc import Iterable

from migrator.findings import Finding
from migrator.report.outcome import Outcome
from migrator.report.terminal import is_in_hook
from migrator.results import Step
from migrator.triage.baseline import can_be_listed
from migrator.wording import command_for, counted


def left_to_do(outcome: Outcome) -> list[Step]:
    if outcome.plan.is_blocked:
        return outcome.plan.steps[:1]  # The later ones lead into Unity.
    if outcome.applied.failed:
        return [
            Step(
                "Fix what kept the files from being written, then run the same command again.",
                _codes(outcome.reasons_to_stop),
            )
        ]
    steps = [Step(how_to_apply(outcome))] if outcome.pending else []
    return steps + (outcome.plan.steps or _steps_after_a_check(outcome))


def how_to_apply(outcome: Outcome) -> str:
    """Returns what to do about the changes that are not on disk."""
    if outcome.plan.is_preview:
        upgrade = command_for(outcome.plan.root, "--to", "latest")
        return f"This project is from before ML-Agents 1.0. To upgrade it, choose a release, as in `{upgrade}`."
    if is_in_hook():
        return "To make the changes, run `migrate` on these files, or let the `migrate` hook do it."
    return f"To make the changes, run the same command without --{outcome.mode}."


def _steps_after_a_check(outcome: Outcome) -> list[Step]:
    """Returns the steps after a run that is no upgrade, and so has planned none of its own."""
    steps = []
    errors = [cause[0] for cause in outcome.causes if cause[0].severity == "error"]
    if errors and outcome.is_project:
        text = "Fix the error below." if len(errors) == 1 else f"Fix the {len(errors):,} errors below."
        if outcome.mode == "check" and any(map(can_be_listed, errors)):
            text += " To accept today's errors and fail only on new ones, run once with --write-baseline."
        steps.append(Step(text, _codes(errors)))
    if unverified := [one for one in outcome.unverified if outcome.plan.fails(one) or not one.in_unused_example]:
        agents = counted(len(unverified), "agent")
        reasons = (found for agent in unverified for found in agent.findings if found.severity == "warning")
        steps.append(Step(f"{agents} could be checked only in part. Follow the help below.", _codes(reasons)))
    if outcome.applied.written:
        steps.append(Step("Review the changed files and commit them."))
    return steps


def _codes(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(sorted({finding.code for finding in findings}))
