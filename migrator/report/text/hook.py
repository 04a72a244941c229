"""Prints the report of a hook (--quiet): nothing when all is well, and otherwise at most eight lines.

Only what no later run can show makes it longer: values that were dropped or that the commit would lose, and an
upgrade's steps.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrator.explain import has_tag
from migrator.findings import Finding
from migrator.report import summary
from migrator.report.groups import at_each_place, by_cause, entries
from migrator.report.left_to_do import how_to_apply
from migrator.report.outcome import SEVERITIES, Outcome
from migrator.report.terminal import Screen
from migrator.report.text.finding_text import other_files, show_causes, tells_of_lost_value
from migrator.report.text.full import show_steps
from migrator.report.verdict import tone, verdict
from migrator.wording import command_for, counted, listed

MOST_LINES = 8

_MOST_FILES = 3


class _Line(NamedTuple):
    text: str
    style: str = ""


def show(screen: Screen, outcomes: Sequence[Outcome]) -> None:
    outcomes = [outcome for outcome in outcomes if outcome.exit_status or outcome.plan.writes or _causes(outcome)]
    if not outcomes:
        return
    for outcome in outcomes:
        if outcome.plan.is_upgrade:
            show_steps(screen, outcome)
        if dropped := [cause for cause in outcome.causes if _was_dropped(outcome, cause)]:
            show_causes(screen, outcome, dropped)
            screen.line()
    ending = [*_file_lines(outcomes), _verdict_line(outcomes)]
    for line in [*_finding_lines(outcomes, MOST_LINES - len(ending)), *ending]:
        screen.verbatim(*line)
    for undo in filter(None, map(summary.how_to_undo, outcomes)):
        screen.verbatim(undo)


def _was_dropped(outcome: Outcome, cause: list[Finding]) -> bool:
    return bool(outcome.applied.written) and tells_of_lost_value(outcome, cause[0])


def _causes(outcome: Outcome) -> list[list[Finding]]:
    """Returns what fails the run, what was not looked at, and the warnings about files that the run changes."""
    if outcome.is_stopped:
        return by_cause(outcome.reasons_to_stop)
    changed = {write.path for write in outcome.plan.writes}
    of_strict = {found for agent in outcome.unverified if outcome.plan.fails(agent) for found in agent.findings}

    def matters(finding: Finding) -> bool:
        is_relevant = finding.path in changed or finding in of_strict or has_tag(finding, "fails-strict")
        return finding.severity == "error" or (finding.severity == "warning" and is_relevant)

    return [cause for cause in outcome.causes if any(map(matters, cause)) and not _was_dropped(outcome, cause)]


def _finding_lines(outcomes: Sequence[Outcome], room: int) -> list[_Line]:
    def urgency(entry: list[list[Finding]]) -> tuple[int, bool]:
        return SEVERITIES.index(entry[0][0].severity), not has_tag(entry[0][0], "always-shown")

    waiting = [(outcome, entry) for outcome in outcomes for entry in entries(_causes(outcome))]
    waiting.sort(key=lambda pair: urgency(pair[1]))
    lines: list[_Line] = []
    for position, (outcome, entry) in enumerate(waiting):
        block = list(_entry_lines(outcome, entry))
        lines_for_rest = 1 if position + 1 < len(waiting) else 0  # the line that says how many are not shown
        if len(lines) + len(block) + lines_for_rest > room and not has_tag(entry[0][0], "always-shown"):
            more = counted(sum(len(causes) for _, causes in waiting[position:]), "more finding")
            return [*lines, _Line(f"{more} not shown. To see all: {command_for(outcome.plan.root, '--check')}", "dim")]
        lines += block
    return lines


def _entry_lines(outcome: Outcome, entry: list[list[Finding]]) -> Iterator[_Line]:
    first, others = entry[0][0], len(at_each_place(finding for cause in entry for finding in cause)) - 1
    elsewhere = f" (and {counted(others, 'more place')})" if others else ""
    place = f"{outcome.from_base(first.path)}:{first.line}{elsewhere}"
    sentences = first.message, other_files(entry) if len(entry) > 1 else "", outcome.origin(first)
    yield _Line(f"{place}: {first.severity}[{first.code}]: {' '.join(filter(None, sentences))}", first.severity)
    if source := outcome.script_line(first):
        yield _Line(f"    | {source}")
    sentence, _, to_paste = first.help.partition("\n")
    if has_tag(first, "always-shown"):
        yield _Line(f"  help: {sentence}")
        yield from (_Line(f"    {line}") for line in to_paste.splitlines())
    elif sentence:
        where = f" (`{command_for(outcome.plan.root, '--check')}` prints the lines to paste)" if to_paste else ""
        yield _Line(f"  help: {sentence}{where}")


def _file_lines(outcomes: Sequence[Outcome]) -> Iterator[_Line]:
    written = [outcome.from_base(path) for outcome in outcomes for path in outcome.applied.written]
    pending = [outcome.from_base(path) for outcome in outcomes if not outcome.is_stopped for path in outcome.pending]
    if written:
        yield _Line(f"Changed {listed(sorted(written), _MOST_FILES)}. Review the changes and commit them.")
    if pending:
        first = next(outcome for outcome in outcomes if outcome.pending and not outcome.is_stopped)
        yield _Line(f"To change: {listed(sorted(pending), _MOST_FILES)}. {how_to_apply(first)}")


def _verdict_line(outcomes: Sequence[Outcome]) -> _Line:
    parts = []
    for outcome in outcomes:
        parts.append(verdict(outcome))
        if facts := dict(summary.releases(outcome)):
            found = f"{outcome.name} has {facts['Installed']}; the" if outcome.is_project else "The"
            parts.append(f"{found} target is {outcome.plan.target}.")
    return _Line(" ".join([*parts, "Unity was not run."]), tone(outcomes))
