"""Which findings of an upgrade the project already had."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import migrator
from migrator.commands.migrate import main
from migrator.pipeline import plan_baseline
from tests.migrator.agents.walkers import SIZE, Walkers, walker
from tests.migrator.rules.brains.old_projects import add_brain, agent_object, old_agent, old_project
from tests.projects import instance, model_reference, old_behavior, one_object

EDITOR = "ProjectSettings/ProjectVersion.txt"
OLD_SCRIPT = """using MLAgents;
using UnityEngine;
public class Walker : Agent
{
    public override void CollectObservations()
    {
        AddVectorObs(transform.position);
    }
}
"""


@pytest.fixture
def project(tmp_path):
    """A project with a missing model, whose editor is too old only for the target."""
    project = Walkers(tmp_path)
    project.write(EDITOR, "m_EditorVersion: 2020.3.1f1\n")
    project.add("Walker.prefab", walker(model=model_reference("Gone.onnx")))
    return project


def origins(plan, code):
    return [finding.existed_before for finding in plan.findings if finding.code == code]


def upgrade(project, **options):
    return project.check(to="4.0.0", **options)


def report(project, format):
    words = [str(project.root), "--to", "4.0.0", "--backend", "cpu", "--check", "--format", format]
    return CliRunner().invoke(main, words).stdout


def test_an_upgrade_marks_every_finding_and_a_check_none(project):
    plan = upgrade(project)
    assert (origins(plan, "model-missing"), origins(plan, "editor-too-old")) == ([True], [False])
    assert [finding.existed_before for finding in plan.agents[0].findings] == [True]
    assert {finding.existed_before for finding in project.check().findings} == {None}


def test_an_upgrade_that_changes_nothing_causes_nothing(project):
    migrator.apply(upgrade(project))
    assert {finding.existed_before for finding in upgrade(project).findings} == {True}


def test_a_run_after_a_merge_counts_only_what_the_branch_brought_as_new(tmp_path):
    project = old_project(tmp_path)
    stays_done = agent_object(old_agent(add_brain(project, "B"), reset=0))
    project.add("Early.prefab", stays_done)
    project.add("Rays.prefab", one_object(("bb172294dbbcc408286b156a2c4b553c", "")))
    project.add("Hud.prefab", "--- !u!132 &1\nGUIText:\n  m_Text: Go\n")
    project.migrate(to="4.0.0")
    project.add("Early.prefab", stays_done)
    project.add("Late.prefab", stays_done)
    findings = [found for found in project.plan(to="4.0.0").findings if found.severity == "warning"]
    assert {found.path: found.existed_before for found in findings if found.path.endswith(".prefab")} == {
        "Assets/Early.prefab": True,
        "Assets/Rays.prefab": True,
        "Assets/Hud.prefab": True,
        "Assets/Late.prefab": False,
    }


def test_a_mismatch_stays_old_when_its_model_is_converted(project):
    project.add("Walker.prefab", walker(model=project.add_model("continuous.nn")))
    project.add("Arena.unity", instance(50, "Walker.prefab", [(10, SIZE, 9)]) + instance(51, "Walker.prefab"))
    plan = upgrade(project)
    assert plan.conversions
    assert origins(plan, "observation-mismatch") == [True]


def test_a_model_that_only_the_target_refuses_is_a_new_fault(project):
    project.add("Walker.prefab", walker(model=project.add_model("continuous.nn")))
    assert origins(upgrade(project, skip=("convert-models",)), "model-too-old") == [False]


def test_a_line_is_old_only_if_it_did_not_compile_before(project):
    body = "Unity.Barracuda.IWorker worker;\nvoid Fall() { Done(); }"
    project.add_script("Runner", "Unity.MLAgents.Agent", body)
    plan = upgrade(project, skip=("csharp-api",))
    found = {finding.line: finding.existed_before for finding in plan.findings if finding.code == "api-removed"}
    assert found == {3: False, 4: True}


def test_from_names_the_release_to_compare_with(tmp_path):
    project = Walkers(tmp_path, "4.0.0")
    project.add("Walker.prefab", one_object(old_behavior(model=project.add_model("continuous.nn"))))
    options = {"skip": ("convert-models",)}
    assert origins(upgrade(project, **options), "model-too-old") == [True]
    assert origins(upgrade(project, saved_with="1.0.8", **options), "model-too-old") == [False]


def test_a_fault_that_the_baseline_no_longer_hides_is_still_old(project):
    project.add("Walker.prefab", walker(model=model_reference("Gone.onnx")))
    migrator.apply(plan_baseline(project.root, ["."], migrator.Options(backends=("cpu",))))
    project.add("Arena.unity", instance(50, "Walker.prefab"))
    plan = upgrade(project)
    assert (origins(plan, "model-missing"), origins(plan, "errors-ignored")) == ([True], [True])


def test_a_file_that_stops_the_upgrade_was_broken_before(project):
    project.add("Level.unity", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    plan = upgrade(project)
    assert (origins(plan, "lfs-pointer"), origins(plan, "package-held-back")) == ([True], [False])


def test_a_project_from_before_1_0_has_old_faults_in_scripts_and_trainer_files_too(tmp_path):
    project = Walkers(tmp_path, "0.14.0")
    agent = project.add("Walker.cs", OLD_SCRIPT), "maxStep: 0"
    project.add("Walker.prefab", one_object(old_behavior(model=model_reference("Gone.nn")), agent))
    project.add_script("Player", "MLAgents.Agent", "MLAgents.TimerStack timers;")
    settings = "  trainer: ppo\n  batch_size: 64\n  buffer_size: 640\n  hidden_units: 32\n  time_horizon: 8\n"
    project.write("config/trainer_config.yaml", f"default:\n{settings}Walker:\n{settings}Swimmer:\n{settings}")
    project.write("requirements.txt", "mlagents==0.14.0\n")
    plan = upgrade(project)
    old = {finding.code for finding in plan.findings if finding.existed_before}
    assert old == {"model-missing", "observation-count", "trainer-section-unused"}
    assert origins(plan, "trainer-version") == [False]
    assert any(finding.path.endswith("Player.cs") for finding in plan.findings)


def test_the_text_puts_new_faults_first_and_counts_both(project):
    text = report(project, "text")
    in_order = (
        "see model-missing in Assets/Walker.prefab. The upgrade did not cause this.",
        "New with the upgrade",
        "warning[editor-too-old]",
        "There before the upgrade",
        "error[model-missing]",
        "The upgrade would cause no errors and 1 warning; 1 error was there before.",
    )
    assert sorted(in_order, key=text.index) == list(in_order)


def test_json_and_sarif_have_a_key_for_it(project):
    in_json = {found["code"]: found["existed_before"] for found in json.loads(report(project, "json"))["findings"]}
    results = json.loads(report(project, "sarif"))["runs"][0]["results"]
    in_sarif = {found["ruleId"]: found["properties"]["existed_before"] for found in results if "properties" in found}
    assert in_json == in_sarif == {"model-missing": True, "editor-too-old": False}


def test_github_and_junit_say_it_in_words(project):
    new, old = (line for line in report(project, "github").splitlines() if "the upgrade." in line)
    assert ("editor-too-old" in new, new.endswith("This is new with the upgrade.")) == (True, True)
    assert ("model-missing" in old, old.endswith("This was there before the upgrade.")) == (True, True)
    failure = ElementTree.fromstring(report(project, "junit")).find(".//failure[@type='model-missing']")
    assert failure.get("message").endswith("This was there before the upgrade.")
