"""Writes the HTML report, which is one self-contained page. Its template, style and script are in `page/`."""

from collections import Counter
from itertools import islice
from pathlib import Path

import jinja2

from migrator.report import drawing, summary
from migrator.report.groups import behavior_name, grouped, identical_agents
from migrator.report.left_to_do import left_to_do
from migrator.report.outcome import Outcome
from migrator.report.patch import readable_lines
from migrator.report.terminal import harmless
from migrator.results import AgentResult, FileWrite
from migrator.version import VERSION
from migrator.wording import counted

MOST_DIFF_LINES = 2000
"""The most lines of each file's diff that are shown, so that the page of a large project still opens."""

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
    helpers = (behavior_name, counted, identical_agents, left_to_do, _diff, _group_by, _with_same_findings)
    environment.globals.update({helper.__name__.lstrip("_"): helper for helper in helpers})
    environment.globals.update(drawing=drawing, summary=summary)
    return environment.get_template("report.html").render(outcomes=outcomes, version=VERSION)


def _group_by(items: list[object], *attributes: str) -> list[list[object]]:
    """Groups the items by these attributes. Unlike Jinja's own filter, this keeps the order."""
    return list(grouped(items, lambda item: tuple(getattr(item, name) for name in attributes)).values())


def _with_same_findings(agents: list[AgentResult]) -> list[list[AgentResult]]:
    """Groups agents by their findings' messages, which may cite lines that hold only for some of them."""
    return list(grouped(agents, lambda agent: tuple(finding.message for finding in agent.findings)).values())


def _diff(write: FileWrite) -> dict[str, object]:
    lines = readable_lines(write)
    shown = list(islice(lines, MOST_DIFF_LINES))
    left_out = Counter(line[0] for line in lines)
    marks = Counter(line[0] for line in shown) + left_out
    return {"lines": shown, "added": marks["+"], "removed": marks["-"], "left_out": left_out.total()}
