"""Prints findings as a compiler prints its errors: the cause, the places where it shows, and the help."""

from collections.abc import Sequence

from migrator.explain import has_tag
from migrator.findings import Finding
from migrator.report.groups import at_each_place, entries, grouped, kind_of, named_file
from migrator.report.outcome import Outcome
from migrator.report.terminal import Screen
from migrator.wording import counted, listed

_MOST_PLACES = 2
_MOST_OTHER_FILES = 2


def tells_of_lost_value(outcome: Outcome, finding: Finding) -> bool:
    """Tells whether the finding cites a value that the run removes. An upgrade keeps such values in its record."""
    return has_tag(finding, "cites-old-value") and not outcome.plan.is_upgrade


def show_causes(
    screen: Screen, outcome: Outcome, causes: Sequence[list[Finding]], every_place: bool = False, said: str = ""
) -> None:
    """Prints causes that have the same help as one block. Help that is part of the text `said` is not repeated."""
    for (_, help), block in grouped(causes, lambda cause: (kind_of(cause[0]), cause[0].help)).items():
        screen.line()
        is_in_full = every_place or tells_of_lost_value(outcome, block[0][0])
        for entry in [[cause] for cause in block] if is_in_full else entries(block):
            first = entry[0][0]
            screen.line(first.message, first.severity, label=f"{first.severity}[{first.code}]: ", hang=2)
            if len(entry) > 1:
                screen.line(other_files(entry), indent=2)
            _show_places(screen, outcome, [finding for cause in entry for finding in cause], is_in_full)
        if help and help not in said:
            _show_help(screen, help)


def other_files(entry: list[list[Finding]]) -> str:
    """Returns a sentence that extends the message of an entry's first cause to its others."""
    names = listed(map(named_file, entry[1:]), _MOST_OTHER_FILES)
    return f"The same goes for {names} ({counted(len(entry), entry[0][0].severity)} in all)."


def _show_places(screen: Screen, outcome: Outcome, findings: list[Finding], every_place: bool) -> None:
    others = []
    for finding in at_each_place(findings):
        path, line = finding.path, finding.line
        if source := outcome.script_line(finding):
            screen.line(f"{path}:{line}", "dim", 2, "--> ")
            screen.verbatim(f"    | {source}")
        else:
            others.append((path, line))
    if every_place:
        for path, places in grouped(others, lambda place: place[0]).items():
            screen.line(f"{path}:{', '.join(str(line) for _, line in places)}", "dim", 2, "--> ")
    elif others:
        named = ", ".join(f"{path}:{line}" for path, line in others[:_MOST_PLACES])
        rest = len(others) - _MOST_PLACES
        if rest > 0:
            named += f" and {counted(rest, 'more place')} (-v lists them)"
        screen.line(named, "dim", 2, "--> ")


def _show_help(screen: Screen, help: str) -> None:
    """Prints the help. Lines after the first are text to paste, such as a TOML table, so they are never wrapped."""
    sentence, *to_paste = help.split("\n")
    screen.line(sentence, "ok", 2, "help: ")
    for line in to_paste:
        screen.verbatim(f"    {line}".rstrip())
