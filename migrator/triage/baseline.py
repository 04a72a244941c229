"""Reads and writes the baseline, which lists the faults that a project already had. Only new ones fail a run."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrator.explain import has_tag
from migrator.findings import Finding, Location, MigrateError, warning
from migrator.project.selection import BASELINE_FILE
from migrator.project.stored_json import encode_like, parse_stored_json, read_limited
from migrator.results import FileWrite
from migrator.wording import counted
from migrator.writing.disk import content_of

FORMAT_VERSION = 1

_REPAIR = "Correct it, or make it anew with --write-baseline."


class Fault(NamedTuple):
    """A finding without its line or its message, which any edit above it would change."""

    path: str
    code: str
    subject: str


class Baseline:
    def __init__(self, counts: Counter[Fault] | None = None, content: bytes | None = None) -> None:
        self.counts = counts or Counter()
        self.content = content
        """The file as it is on disk, or None where the project has none."""

    def known_among(self, findings: Iterable[Finding]) -> set[Fault]:
        """Returns the faults to hide. One that occurs more often than it is listed is not hidden, as any may be new."""
        if not self.counts:
            return set()
        return {fault for fault, count in faults_in(findings).items() if count <= self.counts[fault]}

    def outdated(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Reports the entries whose faults are gone. `findings` must be all of the project's."""
        gone = self.counts - faults_in(findings) if self.counts else Counter()
        lines = (self.content or b"").decode("utf-8-sig").splitlines() if gone else []
        line_of = {line.strip(" ,"): number for number, line in enumerate(lines, 1)}
        for fault, count in gone.items():
            about = f" ({fault.subject})" if fault.subject else ""
            listed = self.counts[fault]
            left = "is fixed" if count == listed else f"occurs only {counted(listed - count, 'time')} now"
            message = f"The baseline lists {fault.code} in {fault.path}{about}, which {left}."
            where = Location(BASELINE_FILE, line_of.get(_entry_text(fault, listed), 1))
            help = "Run with --write-baseline again, so that this fault cannot come back unnoticed."
            yield warning("baseline-outdated", where, message, help, " ".join(fault))

    def writes(self, root: Path) -> list[FileWrite]:
        """Returns the write that brings the file up to date, if it needs one.

        Each fault has a line of its own, in order, so that two branches' changes merge.
        """
        entries = ",".join(f"\n    {_entry_text(fault, count)}" for fault, count in sorted(self.counts.items()))
        text = f'{{\n  "version": {FORMAT_VERSION},\n  "faults": [{entries}\n  ]\n}}\n'
        before = content_of(root / BASELINE_FILE)
        after = encode_like(before, text)
        return [] if before == after else [FileWrite(BASELINE_FILE, before, after)]


def fault_of(finding: Finding) -> Fault:
    return Fault(finding.path, finding.code, finding.subject)


def can_be_listed(finding: Finding) -> bool:
    """Tells whether the baseline may hide the finding.

    A note needs no entry unless it leaves an agent unverified. What only one run can report must never be hidden.
    """
    matters = finding.severity != "note" or has_tag(finding, "leaves-agent-unverified")
    is_of_one_run = has_tag(finding, "cites-old-value") or has_tag(finding, "of-one-commit")
    return matters and not has_tag(finding, "cannot-be-ignored") and not is_of_one_run


def faults_in(findings: Iterable[Finding]) -> Counter[Fault]:
    return Counter(map(fault_of, filter(can_be_listed, findings)))


def _entry_text(fault: Fault, count: int) -> str:
    return json.dumps({**fault._asdict(), "count": count}, ensure_ascii=False)


def load_baseline(root: Path) -> Baseline:
    """Returns the project's baseline, or an empty one.

    Raises `MigrateError` for a file that cannot be understood, since every old fault would then count as new.
    """
    file = root / BASELINE_FILE
    if (content := read_limited(file, _REPAIR)) is None:
        return Baseline()
    return Baseline(
        _read_counts(parse_stored_json(content, file, FORMAT_VERSION, _REPAIR).get("faults"), file), content
    )


def _read_counts(entries: object, file: Path) -> Counter[Fault]:
    if not isinstance(entries, list):
        raise MigrateError(f'{file} cannot be read: it lacks its list of "faults". {_REPAIR}')
    counts = Counter[Fault]()
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"path": str(path), "code": str(code), "subject": str(subject), "count": int(count)} if count > 0:
                # A merge that keeps both branches' lines may list one fault twice.
                fault = Fault(path, code, subject)
                counts[fault] = max(count, counts[fault])
            case _:
                cause = f'entry {number} lacks its "path", "code", "subject" or "count"'
                raise MigrateError(f"{file} cannot be read: {cause}. {_REPAIR}")
    return counts
