"""Prints the full text report: what to do, then the findings, then what was done."""

from collections import Counter
from collections.abc import Hashable, Sequence

from migrator.explain import has_tag
from migrator.findings import Finding
from migrator.report import summary
from migrator.report.groups import by_cause, entries, kind_of
from migrator.report.left_to_do import left_to_do
from migrator.report.outcome import Outcome
from migrator.report.terminal import Screen
from migrator.report.text import details
from migrator.report.text.finding_text import show_causes, tells_of_lost_value
from migrator.report.verdict import overall_verdict, tone
from migrator.unity.suffixes import has_suffix
from migrator.wording import counted, listed

_MOST_WARNINGS_OF_A_CODE = 5


def show(screen: Screen, outcomes: Sequence[Outcome], verbose: bool) -> None:
    for outcome in outcomes:
        _show_project(screen, outcome, verbose)
        screen.line()
        if len(outcomes) > 1:
            show_verdict(screen, [outcome], f"{outcome.name}: ")
            screen.line()
    screen.line(summary.limits(outcomes), "dim")
    show_verdict(screen, outcomes)


def show_verdict(screen: Screen, outcomes: Sequence[Outcome], start: str = "") -> None:
    screen.line(start + overall_verdict(outcomes), tone(outcomes))
    if len(outcomes) == 1 and (undo := summary.how_to_undo(outcomes[0])):
        screen.verbatim(undo)


def show_steps(screen: Screen, outcome: Outcome) -> None:
    for number, step in enumerate(left_to_do(outcome), 1):
        screen.line(step.text, indent=2, label=f"{number}. ")


def _show_project(screen: Screen, outcome: Outcome, verbose: bool) -> None:
    if outcome.is_project:
        screen.fact("Project", summary.project_text(outcome))
    if outcome.plan.uses_mlagents:
        screen.fact("Target", dict(summary.releases(outcome))["Target"])
    if steps := left_to_do(outcome):
        screen.heading("Left to do")
        show_steps(screen, outcome)
    causes = outcome.causes if verbose else _worth_showing(outcome)
    said = "" if verbose else " ".join(step.text for step in steps)
    for heading, of_origin in outcome.causes_by_origin(causes).items():
        if heading and not outcome.is_stopped:
            screen.heading(heading)
        show_causes(screen, outcome, of_origin, every_place=verbose, said=said)
    if verbose or not outcome.is_project:
        details.show(screen, outcome)
    if steps or causes or verbose or not outcome.is_project:
        screen.line()
    for label, text in summary.work_done(outcome):
        screen.fact(label, text)
    if more := _hints_for_more(outcome, causes, verbose):
        screen.fact("More", more)


def _worth_showing(outcome: Outcome) -> list[list[Finding]]:
    """Returns the causes to show without --verbose, which leaves out most notes and repeated warnings.

    Errors, lines to edit in scripts, text to paste and values that are being dropped are always shown, except for the
    warnings in examples that the team does not use.
    """
    if outcome.is_stopped:
        return by_cause(outcome.reasons_to_stop)
    shown, repeats = [], Counter[Hashable]()
    examples = outcome.plan.unused_examples
    of_team = ([found for found in cause if not examples.alone_have(found)] for cause in outcome.causes)
    for entry in entries(filter(None, of_team)):
        first = entry[0][0]
        is_being_dropped = tells_of_lost_value(outcome, first) and outcome.mode != "check"
        needs_an_edit = first.severity == "warning" and (has_suffix(first.path, ".cs") or "\n" in first.help)
        if first.severity == "error" or needs_an_edit or is_being_dropped or has_tag(first, "always-shown"):
            shown += entry
        elif first.severity == "warning":
            repeats[kind_of(first)] += 1
            if repeats[kind_of(first)] <= _MOST_WARNINGS_OF_A_CODE:
                shown += entry
    return shown


def _hints_for_more(outcome: Outcome, shown: list[list[Finding]], verbose: bool) -> str:
    if outcome.is_stopped and not verbose:
        return f"--explain {shown[0][0].code} describes that code" if shown else ""
    hidden = Counter(cause[0].severity for cause in outcome.causes) - Counter(cause[0].severity for cause in shown)
    extras = [
        counted(number, f"more {severity}" if severity == "warning" else severity)
        for severity, number in hidden.items()
    ]
    if outcome.plan.changes and not verbose:
        extras.append("every change")
    hints = []
    if extras:
        hints.append(f"-v shows {listed(extras)}")
    if shown:
        hints.append(f"--explain {shown[0][0].code} describes that code")
    return "; ".join(hints)
