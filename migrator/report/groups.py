"""Groups findings and agents that are alike, so that a report says each thing once."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from migrator.findings import Finding
from migrator.results import AgentResult, AgentStatus

WORST_FIRST: tuple[AgentStatus, ...] = ("failed", "unverified", "ok", "no-model")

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


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Groups findings that differ only in the lines that they cite. Causes with the same help end up side by side."""
    by_help = grouped(findings, lambda finding: (finding.severity, finding.code, finding.help))
    return [
        cause
        for same_help in by_help.values()
        for cause in grouped(same_help, lambda finding: _CITED_LINES.sub(r"\1", finding.message)).values()
    ]


def by_behavior(agents: Iterable[AgentResult]) -> list[list[AgentResult]]:
    """Groups agents with the same status, behavior and model, with the worst groups first."""
    groups = grouped(agents, lambda agent: (WORST_FIRST.index(agent.status), behavior_name(agent), agent.model or ""))
    return [groups[key] for key in sorted(groups)]


def identical_agents(agents: Iterable[AgentResult]) -> list[list[AgentResult]]:
    """Groups agents that differ only in name and place, with the worst groups first."""

    def group_key(agent: AgentResult) -> Hashable:
        shape = agent.shape and (
            tuple((sensor.name, sensor.shape, sensor.arithmetic) for sensor in agent.shape.sensors),
            tuple((actuator.name, actuator.actions) for actuator in agent.shape.actuators),
        )
        return agent.backend, frozenset(finding.code for finding in agent.findings), shape

    return [group for behavior in by_behavior(agents) for group in grouped(behavior, group_key).values()]


def behavior_name(agent: AgentResult) -> str:
    """Returns the Behavior Name, or the GameObject's name where the behavior was never named."""
    is_unnamed = agent.behavior in _UNNAMED_BEHAVIORS
    return (_COPY_NUMBER.sub("", agent.name) if is_unnamed else agent.behavior) or "(unnamed)"
