"""Writes the JUnit report: a test case for each agent, and a second suite for whatever else fails the run."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from migrator.findings import Finding
from migrator.report import summary
from migrator.report.groups import grouped
from migrator.report.left_to_do import how_to_apply
from migrator.report.outcome import Outcome
from migrator.report.terminal import harmless
from migrator.report.verdict import verdict
from migrator.results import AgentResult
from migrator.wording import counted

_NOT_JUDGED = {"unverified": "The agent could be checked only in part.", "no-model": "The agent has no model to check."}


def document(outcomes: list[Outcome]) -> str:
    suites = Element("testsuites", name="migrate")
    for outcome in outcomes:
        name = f"{outcome.name} agents" if outcome.plan.uses_mlagents else outcome.name
        agents = _suite(name, (_agent_case(outcome, agent) for agent in outcome.plan.agents))
        SubElement(agents, "system-out").text = _text(_overview(outcome))
        suites.append(agents)
        if others := list(_other_cases(outcome)):
            suites.append(_suite(f"{outcome.name} files", others))
    _set_counts(suites)
    indent(suites)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(suites, encoding="unicode")}\n'


def _suite(name: str, cases: Iterable[Element]) -> Element:
    suite = Element("testsuite", name=harmless(name))
    suite.extend(list(cases))
    _set_counts(suite)
    return suite


def _set_counts(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _agent_case(outcome: Outcome, agent: AgentResult) -> Element:
    identity = "/".join(filter(None, (agent.file_id, agent.source_id)))
    case = _case(outcome, agent.path, agent.line, f"{agent.name} ({agent.behavior}) &{identity}")
    details = _text(_describe(outcome, agent.findings))
    if outcome.plan.fails(agent):
        errors = [finding for finding in agent.findings if finding.severity == "error"]
        code, message = str(agent.status), _NOT_JUDGED["unverified"]
        if errors:
            first = min(errors, key=lambda found: bool(found.existed_before))
            code, message = first.code, _cause(outcome, first)
        SubElement(case, "failure", type=code, message=harmless(message)).text = details
        return case
    if agent.status in _NOT_JUDGED:
        SubElement(case, "skipped", message=_NOT_JUDGED[agent.status])
    if details:
        SubElement(case, "system-out").text = details
    return case


def _other_cases(outcome: Outcome) -> Iterator[Element]:
    shown = {finding for agent in outcome.plan.agents if outcome.plan.fails(agent) for finding in agent.findings}
    errors = [finding for finding in outcome.findings if finding.severity == "error" and finding not in shown]
    for (path, code), alike in grouped(errors, lambda found: (found.path, found.code)).items():
        first = min(alike, key=lambda found: bool(found.existed_before))
        case = _case(outcome, path, first.line, code)
        failure = SubElement(case, "failure", type=code, message=harmless(_cause(outcome, first)))
        failure.text = _text(_describe(outcome, alike))
        yield case
    if outcome.mode != "check":
        return
    for path, changes in outcome.pending_changes().items():
        case = _case(outcome, path, changes[0].line, "pending migration")
        message = f"{counted(len(changes), 'pending change')}. {how_to_apply(outcome)}"
        failure = SubElement(case, "failure", type="pending", message=message)
        failure.text = _text(f"line {change.line}: {change.rule}: {change.message}" for change in changes)
        yield case


def _case(outcome: Outcome, path: str, line: int, name: str) -> Element:
    file = harmless(outcome.from_base(path))
    return Element("testcase", classname=file, name=harmless(name), file=file, line=str(line))


def _overview(outcome: Outcome) -> Iterator[str]:
    yield from (f"{label}: {text}" for label, text in [*summary.releases(outcome), *summary.work_done(outcome)])
    yield from (f"Pending: {outcome.from_base(path)}" for path in outcome.pending)
    of_agents = {finding for agent in outcome.plan.agents for finding in agent.findings}
    yield from _describe(outcome, [finding for finding in outcome.findings if finding not in of_agents])
    yield summary.limits([outcome])
    yield verdict(outcome)


def _describe(outcome: Outcome, findings: Iterable[Finding]) -> Iterator[str]:
    for found in findings:
        yield f"{outcome.from_base(found.path)}:{found.line}: {found.severity} {found.code}: {_cause(outcome, found)}"
        yield from f"  help: {found.help}".split("\n")


def _cause(outcome: Outcome, finding: Finding) -> str:
    return f"{finding.message} {outcome.origin(finding)}".rstrip()


def _text(lines: Iterable[str]) -> str:
    return "\n".join(map(harmless, lines))
