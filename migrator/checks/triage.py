"""Triage is the one place that applies `ignore` and --strict to findings, and then decides which agents fail."""

from collections.abc import Iterable
from dataclasses import replace

from migrator.explain import has_tag
from migrator.findings import Finding, Location, note
from migrator.planning.results import AgentResult, Plan
from migrator.project.settings import Settings


def triage(plan: Plan, settings: Settings) -> None:
    """Settles the findings of the plan, of its agents and of its models, and puts them in order."""
    # Identical agents share one tuple of findings, so the first of them is settled for all.
    agents: dict[int, AgentResult] = {}
    for place, agent in enumerate(list(plan.agents)):
        if agent.findings:
            if id(agent.findings) not in agents:
                agents[id(agent.findings)] = _settled_agent(agent, plan, settings)
            first = agents[id(agent.findings)]
            if (first.status, first.findings) != (agent.status, agent.findings):
                plan.agents[place] = replace(agent, status=first.status, findings=first.findings)
    plan.models = [replace(model, findings=_settled(model.findings, plan, settings)) for model in plan.models]
    findings = list(dict.fromkeys(plan.findings))
    kept = _settled(findings, plan, settings)
    plan.ignored += len(findings) - len(kept)
    plan.findings = sorted(kept, key=lambda finding: (finding.path, finding.line))


def _settled(findings: Iterable[Finding], plan: Plan, settings: Settings) -> tuple[Finding, ...]:
    return tuple(
        replace(finding, severity="error") if plan.strict and has_tag(finding, "fails-strict") else finding
        for finding in findings
        if not settings.ignores(finding)
    )


def _settled_agent(agent: AgentResult, plan: Plan, settings: Settings) -> AgentResult:
    """An agent that --strict alone fails keeps the status `unverified`, which says more."""
    errors = [finding for finding in agent.findings if finding.severity == "error"]
    ignored = [finding for finding in errors if settings.ignores(finding)]
    findings = list(agent.findings)
    if ignored:
        codes = ", ".join(dict.fromkeys(finding.code for finding in ignored))
        message = f"This agent has errors that migrate.toml ignores: {codes}."
        where = Location(agent.path, agent.line)
        findings.append(note("errors-ignored", where, message, "Fix them, then drop the `ignore` entry."))
        plan.findings.append(findings[-1])
    status = "failed" if len(ignored) < len(errors) else agent.status
    return replace(agent, status=status, findings=_settled(findings, plan, settings))
