"""Runs the cases in `cases/`, which show whole trainer files before and after an upgrade.

A case is a TOML table. Its name says what it shows, and its keys are the fields of `Case`.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.projects import UnityProject, old_behavior, one_object


@dataclass(frozen=True)
class Case:
    before: dict[str, str]
    """The files by their paths. The project's one agent has the Behavior Name Walker."""
    after: dict[str, str] = field(default_factory=dict)
    """The files that the upgrade changes or adds."""
    installed: str = "1.0.8"
    to: str = "4.0.0"
    report: Sequence[str] = ()
    """What the rule reports: each change with its message, then each finding with its code and its subject."""


CASES = [
    pytest.param(Case(**fields), id=f"{file.stem}: {title}")
    for file in sorted((Path(__file__).parent / "cases").glob("*.toml"))
    for title, fields in tomllib.loads(file.read_text(encoding="utf-8")).items()
]
CODES = ("trainer-setting-lost", "trainer-file-joined", "trainer-file-outdated")


def upgraded(root, case, newline):
    """Returns the trainer files that have changed, and the report. A second run must have nothing to do."""
    project = UnityProject(root, case.installed)
    project.add("Walker.prefab", one_object(old_behavior()))
    for path, text in case.before.items():
        project.write(path, text.replace("\n", newline))
    before, plan = project.snapshot(), project.migrate(to=case.to)
    assert project.plan(to=case.to).writes == []
    changed = {path: new.decode() for path, new in project.snapshot().items() if new != before.get(path)}
    changes = [f"{one.path}:{one.line} {one.message}" for one in plan.changes if one.rule == "trainer-config"]
    findings = [
        f"{one.path}:{one.line} {one.severity}[{one.code}] {one.subject}".rstrip()
        for one in plan.findings
        if one.code in CODES
    ]
    return {path: text for path, text in changed.items() if path.endswith(".yaml")}, changes + findings


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("case", CASES)
def test_the_upgrade_gives_exactly_these_files(tmp_path, case, newline):
    files, report = upgraded(tmp_path, case, newline)
    assert files == {path: text.replace("\n", newline) for path, text in case.after.items()}
    assert report == list(case.report)
