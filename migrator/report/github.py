"""Writes the GitHub report: workflow commands, which become annotations on the lines of a pull request."""

from collections.abc import Iterator

from migrator.report import summary
from migrator.report.groups import grouped, kind_of
from migrator.report.left_to_do import how_to_apply, left_to_do
from migrator.report.outcome import Outcome
from migrator.report.terminal import harmless, without_commands
from migrator.report.verdict import overall_verdict

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def document(outcomes: list[Outcome]) -> str:
    lines = [line for outcome in outcomes for line in _lines(outcome)]
    lines += map(_log_line, (summary.limits(outcomes), overall_verdict(outcomes)))
    return "".join(f"{line}\n" for line in lines)


def _lines(outcome: Outcome) -> Iterator[str]:
    for label, text in [("Project", outcome.name), *summary.releases(outcome), *summary.work_done(outcome)]:
        yield _log_line(f"{label}: {text}")
    for step in left_to_do(outcome):
        yield _log_line(f"Left to do: {step.text}")
    for cause in outcome.notes_on_models():
        yield _log_line(f"Note: {summary.note_on_models(cause)}")
    # GitHub shows only a step's first few annotations of each level. So new faults go first, and a file's
    # changes share one.
    findings = sorted(outcome.findings_to_annotate(), key=lambda found: bool(found.existed_before))
    groups = grouped(findings, lambda found: (found.path, found.line, kind_of(found)))
    for (path, *_), alike in groups.items():
        first = alike[0]
        texts = [*(found.message for found in alike), *(found.help for found in alike), outcome.origin(first)]
        yield _annotation(_COMMANDS[first.severity], outcome.from_base(path), first.line, first.code, texts)
    level = "error" if outcome.mode == "check" else "notice"
    for path, changes in outcome.pending_changes().items():
        texts = [f"{change.rule}: {change.message}" for change in changes]
        line = min(change.line for change in changes)
        yield _annotation(level, outcome.from_base(path), line, "Pending migration", [*texts, how_to_apply(outcome)])


def _log_line(text: str) -> str:
    return without_commands(harmless(text))


def _annotation(level: str, path: str, line: int, title: str, texts: list[str]) -> str:
    message = "%0A".join(_escaped(text) for text in dict.fromkeys(texts) if text)
    return f"::{level} file={_property(path)},line={max(line, 1)},title={_property(title)}::{message}"


def _escaped(text: str) -> str:
    return harmless(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
