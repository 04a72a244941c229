"""The page of a real run on two projects, read in Chromium and held against that run's JSON report."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from migrator.commands.migrate import main
from tests.migrator.agents.walkers import SIZE, Walkers, walker
from tests.migrator.report.browser import seen_in
from tests.projects import instance

AS_A_READER = """
const texts = (selector) =>
  [...document.querySelectorAll(selector)].filter((found) => found.checkVisibility()).map((found) => found.innerText);
const filter = () => document.querySelector("#p1 form");
const seen = {
  verdicts: [...document.querySelectorAll(".verdict")].map((found) => [found.className, found.innerText]),
  projects: texts("h1.project"),
  command: texts(".run code"),
  steps: texts("#p1 .to-do li span"),
  links: [...document.querySelectorAll("#p1 .to-do a")].map((link) => !!document.querySelector(link.hash)),
  models: texts("#p1-models [data-label=Status]"),
};
document.querySelectorAll("details").forEach((found) => { found.open = true; });
document.querySelectorAll(".more").forEach((found) => { found.hidden = false; });
seen.members = [...document.querySelectorAll("#p1 .members")].map((found) => found.querySelector("ul").innerText);
seen.cutOff = [...document.querySelectorAll("body *:not(.diff *, thead, thead *)")]
  .filter((found) => found.getBoundingClientRect().right > frame.clientWidth + 1)
  .map((found) => found.outerHTML.slice(0, 80));
filter().elements.text.focus();
document.execCommand("insertText", false, "AgentA");
seen.filtered = filter().querySelector("output").value;
await after(() => { frame.contentWindow.location.href = "elsewhere.html"; });
await after(() => history.back());
document = frame.contentDocument;
seen.afterBack = [filter().elements.text.value, filter().querySelector("output").value];
return seen;
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    good, bad = Walkers(folder / "A Good Game", "4.0.0"), Walkers(folder / "Bad", "4.0.0")
    good.add("Walker.prefab", walker(model=good.policy((8,))))
    bad.add("Walker.prefab", walker(model=bad.policy((8,))))
    bad.add("Player.prefab", walker(model=bad.add_model("continuous.nn"), behavior_type=1))
    overrides = [[(1, "m_Name", f"Agent{'AB'[number % 2]}"), (10, SIZE, 9)] for number in range(5)]
    scene = "".join(instance(64 * number, "Walker.prefab", own) for number, own in enumerate(overrides, 1))
    bad.add("Scenes/AFolderWithAVeryLongNameThatHasNoPlaceToBreak/TheArenaOfManyWalkers.unity", scene)
    (folder / "elsewhere.html").write_text("Another page")
    options = [str(folder), "--backend", "cpu"]
    CliRunner().invoke(main, options)
    done = CliRunner().invoke(main, [*options, "--check", "--format", "json", "--html", str(folder / "report.html")])
    text = CliRunner().invoke(main, [*options, "--check"]).output
    return json.loads(done.stdout), text, seen_in(folder / "report.html", AS_A_READER, width=390)


def test_one_verdict_stands_at_the_top(run):
    report, _, seen = run
    assert (report["exit_status"], seen["verdicts"]) == (1, [["verdict failed", "1 of 2 projects failed: Bad."]])


def test_the_failing_project_comes_first(run):
    assert [name.rpartition("/")[2] for name in run[2]["projects"]] == ["Bad", "A Good Game"]


def test_the_page_names_its_command(run):
    (command,) = run[2]["command"]
    assert command.startswith("migrate ")
    assert "--backend cpu --check --format json --html" in command


def test_a_failed_check_lists_what_is_left_as_the_text_does(run):
    _, text, seen = run
    assert seen["steps"]
    assert all(step in text for step in seen["steps"])
    assert set(seen["links"]) == {True}


def test_the_filter_counts_agents_and_holds_after_back(run):
    report, _, seen = run
    agents = [agent for agent in report["agents"] if agent["project"].endswith("Bad")]
    count = f"{sum(agent['name'] == 'AgentA' for agent in agents)} of {len(agents)} agents"
    assert (seen["filtered"], seen["afterBack"]) == (count, ["AgentA", count]) == ("3 of 7 agents", ["AgentA", count])


def test_each_agent_stands_at_its_own_line(run):
    report, _, seen = run
    agents = (agent for agent in report["agents"] if agent["project"].endswith("Bad"))
    wanted = {f"{agent['name']} {agent['path']}:{agent['line']}" for agent in agents}
    assert {line for members in seen["members"] for line in members.splitlines()} == wanted


def test_a_model_that_the_target_cannot_load_is_not_ok(run):
    report, _, seen = run
    assert sorted(model["status"] for model in report["models"] if model["project"].endswith("Bad")) == [
        "ok",
        "unusable",
    ]
    assert sorted(status.lower() for status in seen["models"]) == ["cannot be loaded", "ok"]


def test_nothing_is_cut_off_on_a_phone(run):
    assert run[2]["cutOff"] == []


@pytest.mark.parametrize(
    ("words", "settings", "reason"),
    [([], "to = [", "migrate.toml"), (["--chek"], "", "No such option"), (["--skip", "x"], "", "no rule named")],
)
def test_a_run_that_cannot_start_replaces_the_page_with_its_reason(tmp_path, words, settings, reason):
    project, page = Walkers(tmp_path / "Game"), tmp_path / "report.html"
    command = [str(project.root), "--check", f"--html={page}"]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert "The check passed." in page.read_text(encoding="utf-8")
    project.settings(settings)
    assert CliRunner().invoke(main, [*words, *command]).exit_code == 2
    text = page.read_text(encoding="utf-8")
    assert ("passed" in text, "The run failed" in text, reason in text, "<time" in text) == (False, True, True, True)


def test_a_failure_never_overwrites_a_file_that_is_no_page(tmp_path):
    project = Walkers(tmp_path)
    project.add("Walker.prefab", walker())
    before = project.snapshot()
    assert CliRunner().invoke(main, ["--html", str(project.assets / "Walker.prefab"), str(tmp_path)]).exit_code == 2
    assert project.snapshot() == before


@pytest.mark.parametrize("command", ["migrate", "migrate_model"])
def test_a_run_that_is_killed_leaves_no_earlier_report(tmp_path, command):
    project, page, output = Walkers(tmp_path / "Game"), tmp_path / "report.html", tmp_path / "report.xml"
    project.policy((8,))
    words = [project.root, "--check"] if command == "migrate" else ["check", project.assets / "Policy.onnx"]
    program = (
        f"import os; from migrator import report; from migrator.commands.{command} import main\n"
        "report.progress_bar = lambda: os._exit(9)\nmain()"
    )
    page.write_text("The check passed.")
    output.write_text("<testsuites/>")
    with output.open("w") as redirected:
        done = subprocess.run(
            [sys.executable, "-c", program, *words, "--format", "junit", "--html", page], stdout=redirected
        )
    text = page.read_text(encoding="utf-8")
    assert (done.returncode, "passed" in text, "has not finished" in text, output.read_text()) == (9, False, True, "")
