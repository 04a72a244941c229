"""The lines that a report cites are those that its reader finds in the files."""

import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from migrator.commands.migrate import main
from migrator.findings import Location, warning
from migrator.planning.renumbering import Renumbering
from migrator.report import render
from migrator.results import Applied, FileWrite
from tests.projects import UnityProject, old_behavior, one_object

SCRIPT = """using MLAgents;
public class Runner : Agent
{
    public override void AgentAction(float[] act)
    {
        transform.Rotate(0, act[0], 0);
    }

    public new int MaxStep;
    TimerStack timers;
}
"""


@given(st.lists(st.sampled_from(["kept", "removed", "added"]), max_size=60), st.sampled_from(["\n", "\r\n"]))
def test_a_line_that_stays_is_found_in_both_directions(fates, newline):
    old = [f"{number}{newline}" for number, fate in enumerate(fates) if fate != "added"]
    new = [f"{number}{newline}" for number, fate in enumerate(fates) if fate != "removed"]
    writes = [FileWrite("a", "".join(old).encode(), "".join(new).encode())]
    forwards, backwards = Renumbering(writes), Renumbering(writes, backwards=True)
    for number, line in enumerate(old, 1):
        assert 1 <= forwards.line("a", number) <= max(len(new), 1)
        if line in new:
            assert forwards.line("a", number) == new.index(line) + 1
            assert backwards.line("a", new.index(line) + 1) == number


def test_the_places_in_a_message_move_too():
    renumbering = Renumbering([FileWrite("Assets/My Bot.prefab", b"a\nb\nc\n", b"a\nnew\nb\nc\n")])
    message = "Set at Assets/My Bot.prefab:1, 3 (Assets/My Bot.prefab:2) and Assets/Other.prefab:2, 1:2."
    found = renumbering.finding(warning("leftover-value", Location("Assets/My Bot.prefab", 2), message, ""))
    assert found.line == 3
    assert found.message == "Set at Assets/My Bot.prefab:1, 4 (Assets/My Bot.prefab:3) and Assets/Other.prefab:2, 1:2."


@pytest.fixture
def project(tmp_path):
    """A project in which an upgrade adds lines above those of a rule's finding and of a check's."""
    project = UnityProject(tmp_path, "0.14.0")
    agent = project.add("Runner.cs", SCRIPT), "hasUpgradedFromAgentParameters: 1\nmaxStep: 5\nMaxStep: 7"
    project.add("Runner.prefab", one_object(old_behavior(), agent))
    return project


def cited_lines(project, report):
    findings = [found for found in json.loads(report)["findings"] if "Runner" in found["path"]]
    lines = [(project.root / found["path"]).read_text().split("\n")[found["line"] - 1] for found in findings]
    return {line.strip() for line in lines}


def run(project, *words):
    return CliRunner().invoke(main, [str(project.root), "--to", "4.0.0", "--no-validate", *words]).stdout


WANTED = {"MaxStep: 7", "TimerStack timers;"}


@pytest.mark.parametrize("words", [["--dry-run"], []])
def test_findings_cite_the_files_as_the_run_leaves_them(project, words):
    assert cited_lines(project, run(project, "--format", "json", *words)) >= WANTED


def test_a_stopped_upgrade_cites_and_quotes_the_files_on_disk(project):
    project.add("Level.unity", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert cited_lines(project, run(project, "--format", "json")) >= WANTED
    assert "Runner.cs:10\n    | TimerStack timers;" in run(project, "--verbose")


def test_a_write_that_fails_cites_the_files_on_disk(project, capsys):
    render([project.plan(to="4.0.0", lines_as_planned=True)], "json", "write", [Applied(failed=True)])
    assert cited_lines(project, capsys.readouterr().out) >= WANTED
