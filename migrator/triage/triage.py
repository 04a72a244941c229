"""Applies `ignore`, `errors`, the baseline and --strict, and then decides which agents fail. Nothing else does that."""

from collections.abc import Iterable
from dataclasses import replace

from migrator.explain import has_tag
from migrator.findings import Finding, Location, note, with_origin_of
from migrator.project.selection import BASELINE_FILE
from migrator.project.settings import SETTINGS_FILE, Settings
from migrator.results import AgentResult, ModelResult, Plan
from migrator.triage.baseline import Baseline, can_be_listed, fault_of


def triage(plan: Plan, settings: Settings, baseline: Baseline | None = None, checks_everything: bool = False) -> None:
    """Filters and sorts the findings of the plan, of its agents and of its models.

    `checks_everything` says that the run checked the whole project, and so can tell which old faults are gone.
    """
    # Nothing may hide what stops an upgrade. A check may have found the same fault, as a mere warning.
    blocking = {(obstacle.path, obstacle.code) for obstacle in plan.obstacles}
    findings = [found for found in dict.fromkeys(plan.findings) if (found.path, found.code) not in blocking]
    not_ignored = [finding for finding in findings if not settings.ignores(finding)]
    finding_filter = _Filter(plan.strict, settings, baseline or Baseline(), not_ignored)
    kept = finding_filter.kept(not_ignored)
    plan.ignored += len(findings) - len(not_ignored)
    plan.baselined += len(not_ignored) - len(kept)
    plan.agents = [finding_filter.with_kept_findings(agent) if agent.findings else agent for agent in plan.agents]
    plan.models = [
        replace(model, findings=finding_filter.kept(model.findings), hidden_errors=finding_filter.hidden_codes(model))
        for model in plan.models
    ]
    outdated = baseline.outdated(not_ignored) if baseline and checks_everything else ()
    plan.findings = sorted(
        [*plan.obstacles, *kept, *finding_filter.notes, *map(finding_filter.graded, outdated)],
        key=lambda finding: (finding.path, finding.line),
    )


class _Filter:
    def __init__(self, strict: bool, settings: Settings, baseline: Baseline, findings: list[Finding]) -> None:
        self._strict, self._settings, self._known = strict, settings, baseline.known_among(findings)
        self.notes: dict[Finding, None] = {}
        """Notes on the agents that pass only because their errors are hidden."""

    def kept(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(self.graded(finding) for finding in findings if not self._hidden_by(finding))

    def graded(self, finding: Finding) -> Finding:
        """Returns the finding as an error if --strict or `errors` makes it one."""
        fails = self._is_error(finding) or (self._strict and has_tag(finding, "fails-strict"))
        return replace(finding, severity="error") if fails else finding

    def _is_error(self, finding: Finding) -> bool:
        return finding.severity == "error" or (finding.severity == "warning" and finding.code in self._settings.errors)

    def with_kept_findings(self, agent: AgentResult) -> AgentResult:
        """Returns the agent with its final status, and without its hidden findings.

        An agent that only --strict fails keeps the status `unverified`, which says more.
        """
        errors = list(filter(self._is_error, agent.findings))
        hidden = list(filter(self._hidden_by, errors))
        status = "failed" if len(hidden) < len(errors) else agent.status
        findings = self.kept([*agent.findings, self._note(agent, hidden)] if hidden else agent.findings)
        baselined = status == "unverified" and self._is_known_to_be_unverified(agent)
        if (status, findings, baselined) == (agent.status, agent.findings, agent.baselined):
            return agent
        return replace(
            agent, status=status, findings=findings, baselined=baselined, hidden_errors=self.hidden_codes(agent)
        )

    def hidden_codes(self, result: AgentResult | ModelResult) -> tuple[str, ...]:
        """Returns the codes of the errors of an agent or a model that are hidden."""
        errors = filter(self._is_error, result.findings)
        hidden = (finding.code for finding in errors if self._hidden_by(finding))
        return tuple(dict.fromkeys([*result.hidden_errors, *hidden]))

    def _hidden_by(self, finding: Finding) -> str:
        """Returns the name of the file that hides the finding, if one does."""
        if self._settings.ignores(finding):
            return SETTINGS_FILE
        if fault_of(finding) in self._known and can_be_listed(finding):
            return BASELINE_FILE
        return ""

    def _is_known_to_be_unverified(self, agent: AgentResult) -> bool:
        hidden_by = {self._hidden_by(finding) for finding in agent.findings if self._known and can_be_listed(finding)}
        return BASELINE_FILE in hidden_by and not any(
            has_tag(finding, "leaves-agent-unverified") for finding in self.kept(agent.findings)
        )

    def _note(self, agent: AgentResult, hidden: list[Finding]) -> Finding:
        codes = ", ".join(dict.fromkeys(finding.code for finding in hidden))
        files = " and ".join(dict.fromkeys(map(self._hidden_by, hidden)))
        message = f"This agent has errors that are hidden by {files}: {codes}."
        help = "Fix them, then remove their entries there."
        finding = note("errors-ignored", Location(agent.path, agent.line), message, help, agent.file_id)
        finding = with_origin_of(hidden, finding)
        if not self._settings.ignores(finding):
            self.notes[finding] = None
        return finding
