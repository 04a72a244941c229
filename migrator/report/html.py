"""The HTML report is one self-contained page. Its template, style and script are in `page/`."""

from collections import Counter
from itertools import islice
from pathlib import Path

import jinja2

from migrator.findings import Finding
from migrator.planning.results import AgentResult, FileWrite
from migrator.report import drawing
from migrator.report.outcome import (
    Outcome,
    alike_findings,
    backend_details,
    grouped,
    identical_agents,
    summary_of,
)
from migrator.report.patch import readable_lines
from migrator.report.terminal import harmless
from migrator.version import VERSION
from migrator.wording import counted

MOST_DIFF_LINES = 2000
"""For each file, so that the page of a large project still opens."""

_PAGE = Path(__file__).parent / "page"


def document(outcomes: list[Outcome]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: harmless(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (backend_details, counted, identical_agents, summary_of, drawing.action_link, drawing.observation_links)
    environment.globals.update(
        {helper.__name__: helper for helper in helpers}, diff=_diff, group_by=_group_by, findings_of=_findings_of
    )
    return environment.get_template("report.html").render(outcomes=outcomes, version=VERSION)


def _group_by(items: list[object], *attributes: str) -> list[list[object]]:
    """Unlike Jinja's own, keeps the order."""
    return list(grouped(items, lambda item: tuple(getattr(item, name) for name in attributes)).values())


def _findings_of(agents: list[AgentResult]) -> list[Finding]:
    return [alike[0] for alike in alike_findings(finding for agent in agents for finding in agent.findings)]


def _diff(write: FileWrite) -> dict[str, object]:
    lines = readable_lines(write)
    shown = list(islice(lines, MOST_DIFF_LINES))
    left_out = Counter(line[0] for line in lines)
    marks = Counter(line[0] for line in shown) + left_out
    return {"lines": shown, "added": marks["+"], "removed": marks["-"], "left_out": left_out.total()}
