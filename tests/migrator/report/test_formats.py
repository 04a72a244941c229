import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from migrator.commands.migrate import main
from migrator.findings import Location, error, note
from migrator.mlagents.agent_shape import Actions, Actuator, AgentShape, Sensor
from migrator.report import render
from migrator.results import BackendResult
from migrator.writing.writer import Applied
from tests.migrator.report.plans import MODEL, PREFAB, SCENE, busy_plan, clean_plan, hostile_plan
from tests.projects import UnityProject, one_object


@pytest.fixture
def root(tmp_path):
    """A project in a subfolder of its repository."""
    (tmp_path / ".git").mkdir()
    return tmp_path / "My Game"


@pytest.fixture
def report(capsys):
    def printed(plans, format, mode="check", applied=()):
        render(plans, format, mode, applied)
        return capsys.readouterr().out

    return printed


def test_json_has_the_promised_keys(root, report):
    document = json.loads(report([busy_plan(root)], "json"))
    wanted = {
        "changes": {"path": PREFAB, "line": 2, "rule": "inference-device", "message": "m_InferenceDevice 0 becomes 2"},
        "conversions": {"from": "Assets/Walker.nn", "to": MODEL},
        "agents": {"path": PREFAB, "file_id": "114", "name": "Walker", "model": MODEL, "status": "ok", "findings": []},
        "models": {"path": MODEL, "format": "onnx"},
        "findings": {"code": "merge-conflict", "severity": "error", "line": 7, "help": "Finish the merge."},
    }
    assert (document["schema"], document["target"], document["exit_status"]) == (1, "2.0.1", 1)
    for key, entry in wanted.items():
        assert document[key][0].items() >= entry.items()
    assert document["agents"][3].items() >= {"source_id": "114", "findings": ["observation-mismatch"]}.items()
    assert document["models"][0]["backends"]["gpu"] == {"status": "ok", "adapter": "SwiftShader", "nodes_on_cpu": 2}


def test_json_of_several_projects_keeps_its_keys_and_names_each_project(root, report):
    other = replace(clean_plan(root.with_name("Other")), target="4.0.0")
    document = json.loads(report([clean_plan(root), other], "json"))
    assert document["target"] is None
    assert [(p["project"], p["target"]) for p in document["projects"]] == [("My Game", "2.0.1"), ("Other", "4.0.0")]
    assert [(agent["project"], agent["path"]) for agent in document["agents"]] == [
        ("My Game", PREFAB),
        ("Other", PREFAB),
    ]


def test_json_gives_each_agent_its_own_sensors_and_actions(root, report):
    plan = busy_plan(root)
    eye, wings = Sensor("Eye", "camera", (4, 4, 3), ""), Actuator("Wings", Actions(0, (3, 2)))
    plan.agents += [replace(plan.agents[0], shape=shape) for shape in (AgentShape((eye,), (wings,)), None)]
    agents = json.loads(report([plan], "json"))["agents"]
    rays = {"name": "Rays", "kind": "ray", "shape": [35]}
    walkers = [[rays, {"name": "Vector", "kind": "vector", "shape": size}] for size in ([8], [8], [8], [6], None, [8])]
    flier = [{"name": "Eye", "kind": "camera", "shape": [4, 4, 3]}]
    assert [agent["sensors"] for agent in agents] == [*walkers, flier, None]
    walking, flying = {"continuous": 2, "branches": []}, {"continuous": 0, "branches": [3, 2]}
    assert [agent["actions"] for agent in agents] == [*[walking] * 6, flying, None]


def test_json_holds_no_nan(root, report):
    plan = clean_plan(root)
    plan.models[0].backends["burst"] = BackendResult("failed", largest_difference=float("nan"))
    assert json.loads(report([plan], "json"))["models"][0]["backends"]["burst"] == {"status": "failed"}


@pytest.mark.parametrize("format", ["text", "json", "sarif", "junit", "github"])
def test_a_file_that_could_not_be_written_shows_in_every_format(root, report, format):
    refused = Applied((), (error("read-only", Location(PREFAB), "It is read-only.", "Check it out."),), failed=True)
    assert "It is read-only." in report([busy_plan(root)], format, "write", [refused])


def test_github_annotates_lines_counted_from_the_repository(root, report):
    lines = report([busy_plan(root)], "github").splitlines()
    assert (
        f"::error file=My Game/{SCENE},line=412,title=observation-mismatch"
        "::The model takes 8; the agent gives 6.%0ASet it to 8."
    ) in lines
    assert any(line.startswith(f"::error file=My Game/{PREFAB},line=2,title=Pending migration::") for line in lines)
    assert any(line.startswith(f"::notice file=My Game/{SCENE},line=3,") for line in lines)


def test_github_keeps_names_from_starting_a_command(root, report):
    commands = [line for line in report([hostile_plan(root)], "github").splitlines() if line.startswith("::")]
    assert len(commands) == 2
    assert commands[0].startswith("::warning file=My Game/Assets/a%2Cb%3A é%25.prefab,line=5,title=a-warning::")
    assert "\\x1b[2J%0A::error::x,100%25" in commands[0]


@pytest.mark.parametrize("format", ["github", "sarif"])
def test_an_agent_that_fails_only_when_strict_is_marked(root, report, format):
    assert "Seer is unverified" not in report([busy_plan(root)], format)
    assert "Seer is unverified" in report([replace(busy_plan(root), strict=True)], format)


def touch(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()


def test_sarif_has_one_result_for_the_changes_of_a_file_and_none_for_a_file_that_is_not_there(root, report):
    touch(root, PREFAB)
    plan = busy_plan(root)
    plan.changes *= 30_000
    (run,) = json.loads(report([plan], "sarif"))["runs"]
    assert [result["message"]["text"][:21] for result in run["results"]] == ["30000 pending changes"]
    assert len(run["invocations"][0]["toolExecutionNotifications"]) == 3


def test_sarif_has_findings_and_pending_changes(root, report):
    touch(root, PREFAB, SCENE, "Assets/Old.prefab")
    log = json.loads(report([busy_plan(root)], "sarif"))
    (run,) = log["runs"]
    places = [(result, result["locations"][0]["physicalLocation"]) for result in run["results"]]
    assert [
        (r["ruleId"], r["level"], at["artifactLocation"]["uri"], at["region"]["startLine"]) for r, at in places
    ] == [
        ("merge-conflict", "error", "My%20Game/Assets/Old.prefab", 7),
        ("observation-mismatch", "error", f"My%20Game/{SCENE}", 412),
        ("inference-device", "error", f"My%20Game/{PREFAB}", 2),
        ("a-note", "note", f"My%20Game/{SCENE}", 3),
    ]
    assert log["version"] == "2.1.0"
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {result["ruleId"] for result in run["results"]}


def junit_cases(suite):
    return [(case.get("name").split()[0], [child.tag for child in case]) for case in suite.iter("testcase")]


def test_junit_has_a_case_for_each_agent_and_for_whatever_else_fails(root, report):
    suites = ElementTree.fromstring(report([busy_plan(root)], "junit"))
    assert junit_cases(suites[0]) == [
        *[("Walker", [])] * 3,
        ("Limper", ["failure"]),
        ("Seer", ["skipped"]),
        ("Player", ["skipped"]),
    ]
    assert junit_cases(suites[1]) == [("merge-conflict", ["failure"]), ("pending", ["failure"])]
    assert [suites.get(key) for key in ("tests", "failures", "skipped")] == ["8", "3", "2"]
    assert len({(case.get("classname"), case.get("name")) for case in suites.iter("testcase")}) == 8


def test_junit_fails_an_unverified_agent_when_strict(root, report):
    suites = ElementTree.fromstring(report([replace(busy_plan(root), strict=True)], "junit"))
    assert ("Seer", ["failure"]) in junit_cases(suites)


def test_junit_keeps_names_as_text(root, report):
    suites = ElementTree.fromstring(report([hostile_plan(root)], "junit"))
    assert suites.find(".//testcase").get("name").startswith('<img src=x onerror="document.title=1">]]>&\\x1b')


def test_sarif_makes_no_link_or_placeholder_of_a_name(root, report):
    touch(root, PREFAB)
    plan = replace(clean_plan(root), findings=[error("a-fault", Location(PREFAB), "{0} [a](b).", "Mend it.")])
    assert json.loads(report([plan], "sarif"))["runs"][0]["results"][0]["message"]["text"] == "{{0}} [a] (b). Mend it."


def test_a_note_on_many_models_is_logged_once_and_annotates_none(root, report):
    plan = clean_plan(root)
    plan.models = [replace(plan.models[0], path=f"Assets/{number}.onnx") for number in range(9)]
    plan.findings = [note("engine-assumed", Location(model.path), "Assumed.", "Try it.") for model in plan.models]
    touch(root, *(model.path for model in plan.models))
    wanted = "engine-assumed (Assets/0.onnx, Assets/1.onnx, Assets/2.onnx and 6 more): Assumed. Try it."
    assert [line for line in report([plan], "github").splitlines() if "engine-assumed" in line] == [f"Note: {wanted}"]
    (run,) = json.loads(report([plan], "sarif"))["runs"]
    notices = run["invocations"][0]["toolExecutionNotifications"]
    assert (run["results"], [notice["message"]["text"] for notice in notices]) == ([], [wanted])


@pytest.mark.parametrize("installed", [None, "2.0.1"])
def test_sarif_speaks_of_ml_agents_only_to_a_project_that_has_it(tmp_path, installed):
    project = UnityProject(tmp_path, installed)
    script = project.add_script("Chest", "MonoBehaviour", "public int coins;")
    project.add("Chest.prefab", one_object((script, "gold: 3")))
    project.add("Pointer.cs", "version https://git-lfs.github.com/spec/v1\n")
    project.write("migrate.toml", '[renames.Chest]\ngold = "coins"\n')
    done = CliRunner().invoke(main, [str(tmp_path), "--check", "--format", "sarif"])
    rules = {rule["id"]: str(rule) for rule in json.loads(done.stdout)["runs"][0]["tool"]["driver"]["rules"]}
    assert ["ML-Agents" in rules[code] for code in ("field-renames", "script-unreadable")] == [bool(installed)] * 2
