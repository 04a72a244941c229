"""One project's plan together with what was written, from which every report format is made."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from migrator.findings import Finding, Location, Severity, error
from migrator.planning.renumbering import Renumbering
from migrator.report.groups import by_cause, grouped
from migrator.results import AgentResult, Applied, Change, FileWrite, Mode, Plan
from migrator.unity.suffixes import has_suffix

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

_LONGEST_SCRIPT_LINE = 200


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """One project's plan, with what became of it."""

    plan: Plan
    mode: Mode
    applied: Applied
    base: Path
    """The folder to which the paths in patches, hooks and CI annotations are relative."""

    @cached_property
    def prefix(self) -> str:
        """The path from `base` to the project. It is empty or ends in a slash."""
        return "".join(f"{part}/" for part in self.plan.root.resolve().relative_to(self.base).parts)

    @property
    def name(self) -> str:
        return self.prefix.removesuffix("/") or self.base.name

    @property
    def is_project(self) -> bool:
        """Whether this is a run on a project, and not `migrate-model check` on model files alone."""
        plan = self.plan
        return bool(plan.assets_read or plan.installed or plan.installed_evidence or not plan.uses_mlagents)

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings of both planning and writing, with errors first."""
        of_writing = [self._as_new(finding) for finding in self.applied.findings]
        distinct = dict.fromkeys([*self.plan.findings, *of_writing])
        return sorted(
            distinct, key=lambda found: (SEVERITIES.index(found.severity), found.code, found.path, found.line)
        )

    @cached_property
    def causes(self) -> list[list[Finding]]:
        """The findings by their cause. In an upgrade, the new ones come before those that were there already."""
        return by_cause(sorted(self.findings, key=lambda found: bool(found.existed_before)))

    @property
    def compares_with_before(self) -> bool:
        """Whether this is an upgrade that changes something, so that its reports tell old faults from new ones."""
        return self.plan.is_upgrade and bool(self.plan.writes)

    def origin(self, finding: Finding) -> str:
        """Returns a sentence on whether the upgrade caused a finding, or nothing for any other run."""
        if not self.compares_with_before or finding.existed_before is None:
            return ""
        return "This was there before the upgrade." if finding.existed_before else "This is new with the upgrade."

    def causes_by_origin(self, causes: Iterable[list[Finding]]) -> dict[str, list[list[Finding]]]:
        """Puts an upgrade's causes under two headings. Those of any other run stay together, under an empty one."""

        def heading(cause: list[Finding]) -> str:
            if not self.compares_with_before:
                return ""
            return "There before the upgrade" if cause[0].existed_before else "New with the upgrade"

        return grouped(causes, heading)

    def _as_new(self, finding: Finding) -> Finding:
        return replace(finding, existed_before=False) if self.plan.is_upgrade else finding

    @cached_property
    def pending(self) -> list[str]:
        """The files whose planned content is not on disk."""
        written = set(self.applied.written)
        return [write.path for write in self.plan.writes if write.path not in written]

    @property
    def is_stopped(self) -> bool:
        """Whether the plan was refused or could not be written, so that the project stays as it is."""
        return self.plan.is_blocked or self.applied.failed

    @property
    def reasons_to_stop(self) -> list[Finding]:
        """The errors that stopped the run, without the one that only sums up the others."""
        errors = self.plan.obstacles if self.plan.is_blocked else self.applied.findings
        return [found for found in errors if found.severity == "error" and found.code != "package-held-back"]

    @cached_property
    def exit_status(self) -> int:
        return self.plan.exit_status(self.mode, self.applied)

    @cached_property
    def unverified(self) -> list[AgentResult]:
        return [agent for agent in self.plan.agents if agent.status == "unverified"]

    def strict_failures(self) -> list[Finding]:
        """Returns an error for each agent that fails only under --strict, for formats that do not list agents."""
        help = "Declare what its scripts add in migrate.toml, or run without --strict."
        return [
            error("strict-unverified", Location(agent.path, agent.line), f"{agent.name} is unverified.", help)
            for agent in self.unverified
            if self.plan.fails(agent)
        ]

    def notes_on_models(self) -> list[list[Finding]]:
        """Returns the notes on model files by their cause. CI formats log them, as they have no line to mark."""
        models = {model.path for model in self.plan.models}
        return by_cause(found for found in self.findings if found.severity == "note" and found.path in models)

    def findings_to_annotate(self) -> list[Finding]:
        """Returns what a CI format marks on the lines of a pull request."""
        logged = {finding for cause in self.notes_on_models() for finding in cause}
        return [*(finding for finding in self.findings if finding not in logged), *self.strict_failures()]

    def pending_changes(self) -> dict[str, list[Change]]:
        """Returns the changes that a run without --check or --dry-run would make, by file."""
        pending = set() if self.is_stopped else set(self.pending)
        return grouped((change for change in self.plan.changes if change.path in pending), lambda change: change.path)

    def from_base(self, path: str) -> str:
        return Path(os.path.normpath(Path(self.prefix, path))).as_posix()

    def script_line(self, finding: Finding) -> str:
        """Returns the line of C# that a finding points at, or nothing if it is not about a line of a script."""
        if not has_suffix(finding.path, ".cs"):
            return ""
        if finding.path not in self._scripts:
            self._scripts[finding.path] = self._script_content(finding.path).decode("utf-8-sig", "replace").split("\n")
        line = " ".join("".join(self._scripts[finding.path][finding.line - 1 : finding.line]).split())
        return line if len(line) <= _LONGEST_SCRIPT_LINE else f"{line[:_LONGEST_SCRIPT_LINE]}..."

    @cached_property
    def _scripts(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _writes(self) -> dict[str, FileWrite]:
        return {write.path: write for write in self.plan.writes}

    def _script_content(self, path: str) -> bytes:
        """Returns the script that line numbers refer to: the planned one if the run wrote it, else the one on disk."""
        if self.applied.written and path in self._writes:
            return self._writes[path].after
        try:
            return (self.plan.root / path).read_bytes()
        except OSError:  # the finding itself says that the script cannot be read
            return b""


def outcomes_of(plans: Sequence[Plan], mode: Mode, applied: Sequence[Applied] = ()) -> list[Outcome]:
    results = applied or [Applied()] * len(plans)
    roots = [plan.root.resolve() for plan in plans]
    return [
        Outcome(_with_lines_on_disk(plan, result), mode, result, _base_folder(root, roots))
        for plan, result, root in zip(plans, results, roots, strict=True)
    ]


def _with_lines_on_disk(plan: Plan, applied: Applied) -> Plan:
    """Returns the plan with the line numbers that its reader will find, whether or not it could be written."""
    is_written = bool(applied.written)
    if not plan.writes or plan.lines_as_planned == is_written:
        return plan
    return Renumbering(plan.writes, backwards=not is_written).plan(plan)


def _base_folder(root: Path, roots: list[Path]) -> Path:
    """Returns the folder that paths are relative to: the repository's top, the current folder, or the projects' own."""
    shared = [folder for folder in (root, *root.parents) if all(other.is_relative_to(folder) for other in roots)]
    repositories = [folder for folder in shared if (folder / ".git").exists()]
    current = [folder for folder in shared if folder == Path.cwd().resolve() and folder != folder.parent]
    return (repositories or current or shared or [root])[0]
