"""Reads and writes the baseline, which lists the faults that a project already had. Only new ones fail a run."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from migrator.explain import has_tag
from migrator.findings import Finding, Location, MigrateError, warning
from migrator.project.selection import BASELINE_FILE
from migrator.project.stored_json import encode_like, parse_stored_json, read_limited
from migrator.results import FileWrite
from migrator.unity.files.project_files import Project
from migrator.wording import counted
from migrator.writing.disk import content_of

FORMAT_VERSION = 2
"""Format 2 adds the GUID of each entry's file. An entry of format 1 stays with its path."""

_REPAIR = "Correct it, or make it anew with --write-baseline."


class Fault(NamedTuple):
    """A finding without its line or its message, which any edit above it would change."""

    path: str
    code: str
    subject: str


class Baseline:
    def __init__(self, counts: Counter[Fault] | None = None, lines: Mapping[Fault, int] = {}) -> None:
        self.counts = counts or Counter()
        self._lines = lines
        """The line of the file on which each fault is listed."""

    def known_among(self, findings: Iterable[Finding]) -> set[Fault]:
        """Returns the faults to hide. One that occurs more often than it is listed is not hidden, as any may be new."""
        if not self.counts:
            return set()
        return {fault for fault, count in faults_in(findings).items() if count <= self.counts[fault]}

    def outdated(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Reports the entries whose faults are gone. `findings` must be all of the project's."""
        gone = self.counts - faults_in(findings) if self.counts else Counter()
        for fault, count in gone.items():
            about = f" ({fault.subject})" if fault.subject else ""
            listed = self.counts[fault]
            left = "is fixed" if count == listed else f"occurs only {counted(listed - count, 'time')} now"
            message = f"The baseline lists {fault.code} in {fault.path}{about}, which {left}."
            where = Location(BASELINE_FILE, self._lines.get(fault, 1))
            help = (
                "Run with --write-baseline again, so that this fault cannot come back unnoticed. Fix any new "
                "findings first, since that would hide them too."
            )
            yield warning("baseline-outdated", where, message, help, " ".join(fault))

    def writes(self, project: Project) -> list[FileWrite]:
        """Returns the write that brings the file up to date, if it needs one.

        Each fault has a line of its own, in order, so that two branches' changes merge.
        """
        listed = (_entry_text(fault, count, project) for fault, count in sorted(self.counts.items()))
        entries = ",".join(f"\n    {entry}" for entry in listed)
        text = f'{{\n  "version": {FORMAT_VERSION},\n  "faults": [{entries}\n  ]\n}}\n'
        before = content_of(project.root / BASELINE_FILE)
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


def _entry_text(fault: Fault, count: int, project: Project) -> str:
    entry = {**fault._asdict(), "count": count}
    if guid := project.guid_of(fault.path.removesuffix(".meta")):
        entry["guid"] = guid
    return json.dumps(entry, ensure_ascii=False)


def load_baseline(project: Project) -> Baseline:
    """Returns the project's baseline, with each fault at the path that its file has now, or an empty one.

    Raises `MigrateError` for a file that cannot be understood, since every old fault would then count as new.
    """
    file = project.root / BASELINE_FILE
    if (content := read_limited(file, _REPAIR)) is None:
        return Baseline()
    entries = parse_stored_json(content, file, FORMAT_VERSION, _REPAIR).get("faults")
    if not isinstance(entries, list):
        raise MigrateError(f'{file} cannot be read: it lacks its list of "faults". {_REPAIR}')
    counts, lines = Counter[Fault](), {}
    entry_lines = (number for number, line in enumerate(content.split(b"\n"), 1) if b'"code":' in line)
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"path": str(path), "code": str(code), "subject": str(subject), "count": int(count)} if count > 0:
                fault = Fault(_present_path(project, path, str(entry.get("guid", ""))), code, subject)
                # A merge that keeps both branches' lines may list one fault twice.
                counts[fault], lines[fault] = max(count, counts[fault]), next(entry_lines, 1)
            case _:
                cause = f'entry {number} lacks its "path", "code", "subject" or "count"'
                raise MigrateError(f"{file} cannot be read: {cause}. {_REPAIR}")
    return Baseline(counts, lines)


def _present_path(project: Project, path: str, guid: str) -> str:
    """Follows a file, or its `.meta`, that has moved or been renamed. A copy with the same GUID is not followed."""
    asset = path.removesuffix(".meta")
    if asset in project.files and project.guid_of(asset) == guid:
        return path
    return (project.path_of(guid) or asset) + path.removeprefix(asset)
