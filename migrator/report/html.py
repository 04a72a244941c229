"""Writes the HTML report, which is one self-contained page. Its template, style and script are in `page/`."""

from collections import Counter
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import get_args

import jinja2

from migrator.findings import Finding, Location
from migrator.mlagents.agent_shape import Actuator, Sensor
from migrator.report import drawing, groups, summary, verdict
from migrator.report.groups import at_each_place, grouped, kind_of, shown_status
from migrator.report.left_to_do import left_to_do
from migrator.report.outcome import Outcome
from migrator.report.patch import readable_lines
from migrator.report.terminal import harmless
from migrator.results import AgentResult, Change, FileWrite
from migrator.version import VERSION
from migrator.wording import counted

MOST_DIFF_LINES = 2000
"""The most lines of each file's diff that are shown, so that the page of a large project still opens."""

_PAGE = Path(__file__).parent / "page"


def document(outcomes: list[Outcome], command: str) -> str:
    worst_first = sorted(outcomes, key=lambda outcome: get_args(verdict.Tone).index(verdict.tone([outcome])))
    return _render("report.html", outcomes=worst_first, command=command)


def failure_document(reason: str, command: str) -> str:
    return _render("failure.html", reason=reason, command=command)


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: harmless(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (counted, left_to_do, _by_code, _by_help, _by_rule, _diff, _search_words, _with_same_findings)
    environment.globals.update({helper.__name__.lstrip("_"): helper for helper in helpers})
    environment.globals.update(drawing=drawing, groups=groups, summary=summary, verdict=verdict)
    environment.filters.update(place_count=lambda cause: len(at_each_place(cause)), shown_status=shown_status)
    return environment.get_template(template).render(values, version=VERSION, time=datetime.now().astimezone())


def _by_code(causes: list[list[Finding]]) -> list[list[list[Finding]]]:
    return list(grouped(causes, lambda cause: kind_of(cause[0])).values())


def _by_help(causes: list[list[Finding]]) -> dict[str, list[list[Finding]]]:
    return grouped(causes, lambda cause: cause[0].help)


def _by_rule(changes: list[Change]) -> dict[str, list[Change]]:
    return grouped(changes, lambda change: change.rule)


def _search_words(agent: AgentResult) -> str:
    """Returns the places that the filter finds an agent by, besides its own: those that its findings cite."""
    parts: list[Sensor | Actuator] = [*agent.shape.sensors, *agent.shape.actuators] if agent.shape else []
    places = [Location(finding.path, finding.line) for finding in agent.findings]
    places += (place for part in parts if part.name in agent.mismatched for place in part.set_at)
    return " ".join(map(str, dict.fromkeys(places)))


def _with_same_findings(agents: list[AgentResult]) -> list[list[AgentResult]]:
    """Groups agents by their findings' messages, which may cite lines that hold only for some of them."""
    return list(grouped(agents, lambda agent: tuple(finding.message for finding in agent.findings)).values())


def _diff(write: FileWrite) -> dict[str, object]:
    lines = readable_lines(write)
    shown = list(islice(lines, MOST_DIFF_LINES))
    left_out = Counter(line[0] for line in lines)
    marks = Counter(line[0] for line in shown) + left_out
    return {"lines": shown, "added": marks["+"], "removed": marks["-"], "left_out": left_out.total()}
