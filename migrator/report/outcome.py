"""An outcome is one project's plan together with what was written. Every report format is made from outcomes."""

import os
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from migrator.explain import explanations
from migrator.findings import Finding, Location, Severity, error
from migrator.mlagents.releases import recommended_release
from migrator.planning.results import AgentResult, AgentStatus, Applied, BackendResult, Change, Mode, Plan
from migrator.report.terminal import is_in_hook
from migrator.wording import counted

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
STATUSES: dict[AgentStatus, str] = {
    "failed": "failed",
    "unverified": "unverified",
    "ok": "ok",
    "no-model": "without a model",
}

_CITED_LINES = re.compile(r"(\.(?:prefab|unity|asset)):\d+(?:, \d+)*")

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    mode: Mode
    applied: Applied
    base: Path
    """The folder that patches and CI annotations count paths from."""

    @cached_property
    def prefix(self) -> str:
        """This is the path from `base` to the project. It is empty or ends in a slash."""
        return "".join(f"{part}/" for part in self.plan.root.resolve().relative_to(self.base).parts)

    @property
    def name(self) -> str:
        return self.prefix.removesuffix("/") or self.base.name

    @cached_property
    def findings(self) -> list[Finding]:
        """These are the findings of both planning and writing, with errors first."""
        every = dict.fromkeys([*self.plan.findings, *self.applied.findings])
        return sorted(every, key=lambda found: (SEVERITIES.index(found.severity), found.code, found.path, found.line))

    @cached_property
    def pending(self) -> list[str]:
        """The files whose planned content is not on disk."""
        written = set(self.applied.written)
        return [write.path for write in self.plan.writes if write.path not in written]

    @property
    def exit_status(self) -> int:
        return self.plan.exit_status(self.mode, self.applied)

    def strict_failures(self) -> list[Finding]:
        """An error for each agent that fails only under --strict, for the formats that have no list of agents."""
        remedy = "Declare what its scripts add in migrate.toml, or run without --strict."
        return [
            error("strict-unverified", Location(agent.path, agent.line), f"{agent.name} is unverified.", remedy)
            for agent in self.plan.agents
            if self.plan.fails(agent) and agent.status == "unverified"
        ]

    def pending_changes(self) -> list[Change]:
        pending = set(self.pending)
        return [change for change in self.plan.changes if change.path in pending]

    def how_to_apply(self) -> str:
        if self.plan.is_preview:
            return f"Choose a release, such as --to {recommended_release()}. Without one, this project is not written."
        if self.mode == "write":
            return "Fix what kept the files from being written, then run the same command again."
        if is_in_hook():
            return "To make the changes, run `migrate` on these files, or let the `migrate` hook do it."
        return f"To make the changes, run the same command without --{self.mode}."

    def from_base(self, path: str) -> str:
        return Path(os.path.normpath(Path(self.prefix, path))).as_posix()

    def releases(self) -> list[tuple[str, str]]:
        """Which release was found and where, and which is aimed at, as labelled lines."""
        plan = self.plan
        lines = []
        if plan.installed or plan.installed_evidence:
            installed = f"ML-Agents {plan.installed}" if plan.installed else "unknown"
            lines.append(("Installed", _with_reason(installed, plan.installed_evidence)))
        lines.append(("Target", _with_reason(plan.target, plan.target_reason)))
        if plan.models and plan.judged_against not in ("", plan.target):
            lines.append(("Models", f"judged against {plan.judged_against}"))
        return lines

    def agent_counts(self) -> str:
        counts = Counter(agent.status for agent in self.plan.agents)
        return ", ".join(f"{counts[status]} {words}" for status, words in STATUSES.items() if counts[status])

    def finding_counts(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        return ", ".join(counted(counts[severity], severity) for severity in SEVERITIES if counts[severity])

    def verdict(self) -> str:
        """The run in one line."""
        parts = [self.finding_counts()] if self.findings else []
        if unverified := sum(agent.status == "unverified" for agent in self.plan.agents):
            parts.append(f"{counted(unverified, 'agent')} unverified")
        if self.plan.ignored:
            parts.append(f"{counted(self.plan.ignored, 'finding')} ignored by migrate.toml")
        word = ("Done" if self.applied.written else "Passed", "Failed", "Incomplete")[self.exit_status]
        return f"{word}: {', '.join([self._files(), *parts])}."

    def _files(self) -> str:
        written, pending = counted(len(self.applied.written), "file"), counted(len(self.pending), "file")
        if not self.plan.writes:
            if self.plan.assets_read:
                return "nothing to change"
            if self.plan.installed_evidence:
                return "no prefab or scene that Unity imports lies at these paths or depends on them"
            return f"{counted(len(self.plan.models), 'model')} read"
        if self.mode != "write":
            return f"{pending} would change"
        return f"{written} written, {pending} not written" if self.pending else f"{written} written"

    def limits(self) -> str:
        """What this run does not show."""
        if not self.plan.validated:
            return "Unity was not run. Agents and models were not checked (--no-validate)."
        text = "Unity was not run."
        if any(result.status == "ok" for model in self.plan.models for result in model.backends.values()):
            text = "Unity was not run: models ran on this tool's own backends, which stand in for Unity's devices."
        if self.pending and self.plan.agents:
            text += " Agents were judged as they will be once every change is written."
        return text


def outcomes_of(plans: Sequence[Plan], mode: Mode, applied: Sequence[Applied] = ()) -> list[Outcome]:
    results = applied or [Applied()] * len(plans)
    roots = [plan.root.resolve() for plan in plans]
    return [
        Outcome(plan, mode, result, _base(root, roots))
        for plan, result, root in zip(plans, results, roots, strict=True)
    ]


def _base(root: Path, roots: list[Path]) -> Path:
    """The repository's top, since git counts from there; else the current folder; else the projects' own."""
    shared = [folder for folder in (root, *root.parents) if all(other.is_relative_to(folder) for other in roots)]
    repositories = [folder for folder in shared if (folder / ".git").exists()]
    current = [folder for folder in shared if folder == Path.cwd().resolve() and folder != folder.parent]
    return (repositories or current or shared or [root])[0]


def _with_reason(fact: str, reason: str) -> str:
    return f"{fact} ({reason})" if reason else fact


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Groups in the order of their first members."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def identical_agents(agents: Iterable[AgentResult]) -> list[list[AgentResult]]:
    """Agents that differ only in name and place, the worst groups first."""

    def likeness(agent: AgentResult) -> Hashable:
        shape = agent.shape and (
            tuple((sensor.name, sensor.shape) for sensor in agent.shape.sensors),
            tuple((actuator.name, actuator.actions) for actuator in agent.shape.actuators),
        )
        codes = frozenset(finding.code for finding in agent.findings)
        return agent.status, agent.behavior, agent.model, agent.backend, codes, shape

    groups = grouped(agents, likeness).values()
    return sorted(groups, key=lambda group: (list(STATUSES).index(group[0].status), group[0].behavior))


def alike_findings(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings that say the same, but for the line numbers that their messages cite."""
    return list(grouped(findings, lambda found: (found.code, _CITED_LINES.sub(r"\1", found.message))).values())


def summary_of(code: str) -> str:
    entry = explanations().get(code)
    return entry.summary if entry else ""


def backend_details(result: BackendResult) -> str:
    details = [result.detail] if result.detail else []
    if result.largest_difference is not None:
        details.append(f"largest difference from cpu {result.largest_difference:.1e}")
    if result.adapter:
        details.append(f"on {result.adapter}")
    if result.nodes_on_cpu is not None:
        details.append(f"{counted(result.nodes_on_cpu, 'node')} on the CPU")
    return ", ".join(details)
