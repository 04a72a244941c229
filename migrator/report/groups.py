"""Groups findings and agents that are alike, so that a report says each thing once."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from migrator.findings import Finding, Severity
from migrator.results import AgentResult

WORST_FIRST = ("failed", "unverified", "known-errors", "ok", "no-model")

_NAMED_FILE = re.compile(
    r"\b[0-9a-f]{32}\b|\b(?:Assets|Packages)/.{1,400}?\.(?:onnx|nn|bytes|prefab|unity|asset|cs)\b", re.IGNORECASE
)
_CITED_LINES = re.compile(r"(\.(?:prefab|unity|asset)):\d+(?:, \d+)*")
_COPY_NUMBER = re.compile(r" \(\d+\)$")
_UNNAMED_BEHAVIORS = ("", "My Behavior")

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Groups the items, and keeps the groups in the order of their first members."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def kind_of(finding: Finding) -> tuple[bool | None, Severity, str]:
    """Returns what two findings must share to be shown together."""
    return finding.existed_before, finding.severity, finding.code


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups findings that differ only in the lines that they cite. Causes with the same help end up side by side."""
    by_help = grouped(findings, lambda finding: (kind_of(finding), finding.help))
    return [
        cause
        for same_help in by_help.values()
        for cause in grouped(same_help, lambda finding: _CITED_LINES.sub(r"\1", finding.message)).values()
    ]


def entries(causes: Iterable[list[Finding]]) -> list[list[list[Finding]]]:
    """Groups causes that differ only in the first file that they name, as those of many missing models do."""

    def entry_key(cause: list[Finding]) -> Hashable:
        first = cause[0]
        return kind_of(first), first.help, _NAMED_FILE.sub("", _CITED_LINES.sub(r"\1", first.message), count=1)

    return list(grouped(causes, entry_key).values())


def named_file(cause: list[Finding]) -> str:
    """Returns the path or the GUID that sets a cause apart from the others of its entry."""
    found = _NAMED_FILE.search(cause[0].message)
    return found[0] if found else ""


def at_each_place(findings: Iterable[Finding]) -> list[Finding]:
    """Returns one of the findings for each line that has any."""
    return list({(finding.path, finding.line): finding for finding in findings}.values())


def shown_status(agent: AgentResult) -> str:
    """Returns the status to show a person, for whom an agent with hidden errors is not simply "ok"."""
    return "known-errors" if agent.hidden_errors and agent.status in ("ok", "no-model") else agent.status


def by_behavior(agents: Iterable[AgentResult]) -> list[list[AgentResult]]:
    """Groups agents with the same status, behavior and model, with the team's first, from worst to best."""

    def group_key(agent: AgentResult) -> tuple[bool, int, str, str]:
        return agent.in_unused_example, WORST_FIRST.index(shown_status(agent)), behavior_name(agent), agent.model or ""

    groups = grouped(agents, group_key)
    return [groups[key] for key in sorted(groups)]


def identical_agents(agents: Iterable[AgentResult]) -> list[list[AgentResult]]:
    """Groups agents that differ only in name and place, in the order of `by_behavior`."""

    def group_key(agent: AgentResult) -> Hashable:
        shape = agent.shape and (
            tuple((sensor.name, sensor.shape, sensor.arithmetic) for sensor in agent.shape.sensors),
            tuple((actuator.name, actuator.actions) for actuator in agent.shape.actuators),
        )
        return agent.backend, frozenset(finding.code for finding in agent.findings), agent.hidden_errors, shape

    return [group for behavior in by_behavior(agents) for group in grouped(behavior, group_key).values()]


def behavior_name(agent: AgentResult) -> str:
    """Returns the Behavior Name, or the GameObject's name where the behavior was never named."""
    is_unnamed = agent.behavior in _UNNAMED_BEHAVIORS
    return (_COPY_NUMBER.sub("", agent.name) if is_unnamed else agent.behavior) or "(unnamed)"
