"""Tests the values that prefabs and scenes have saved for the team's own scripts: events, brains and devices."""

import re

import pytest

from tests.migrator.rules.brains.old_projects import PLAYER, add_brain, messages
from tests.projects import UnityProject, codes, guid, instance, ints, old_behavior, one_object

COACH = """using MLAgents;

public class Coach : UnityEngine.MonoBehaviour
{
    [System.Serializable]
    public class Level { public LearningBrain mind; }

    public Brain first;
    public Level[] levels;

    void Hand(Agent agent) => agent.GiveBrain(first);
}
"""


def listeners(*methods):
    calls = "".join(f"\n    - m_Target: {{fileID: 10}}\n      m_MethodName: {method}" for method in methods)
    return f"onLost:\n  m_PersistentCalls:\n    m_Calls:{calls}"


@pytest.mark.parametrize(("methods", "is_reported"), [(("Done", "Freeze"), True), (("Freeze", "Done"), False)])
def test_done_is_reported_if_other_listeners_come_after_it(tmp_path, methods, is_reported):
    project = UnityProject(tmp_path, "0.13.0")
    project.add("Bot.prefab", one_object((project.add_script("Bot", "MLAgents.Agent"), listeners(*methods))))
    assert ("listener-order" in codes(project.migrate(to="4.0.0"))) == is_reported
    assert "m_MethodName: EndEpisode" in project.text("Bot.prefab")


@pytest.fixture
def coached(tmp_path):
    """A prefab that holds a brain twice, and a scene that overrides one of the two with a player brain."""
    project = UnityProject(tmp_path, "0.10.0")
    expert = add_brain(project, "Expert", f"model: {project.add_model('continuous.nn', 'Expert.nn')}")
    keys = add_brain(project, "Keys", "discretePlayerActions: []", PLAYER)
    project.add(
        "Coach.prefab", one_object((project.add("Coach.cs", COACH), f"first: {expert}\nlevels:\n- mind: {expert}"))
    )
    project.add("Arena.unity", instance(64, "Coach.prefab", [(10, "levels.Array.data[0].mind", keys)]))
    return project


def test_a_brain_field_gets_the_converted_model_or_none(coached):
    plan = coached.migrate(to="4.0.0")
    converted = coached.text("Expert.onnx.meta").split("guid: ")[1][:32]
    assert coached.text("Coach.prefab").count(converted) == 2
    assert guid("Keys.asset") not in coached.text("Arena.unity")
    assert "brain-field" not in codes(plan)
    assert coached.plan(to="4.0.0").writes == []


@pytest.mark.parametrize("path", ["Coach.prefab", "Arena.unity"])
def test_a_brain_field_from_an_older_branch_fails_the_check_and_catches_up(coached, path):
    old = coached.text(path)
    coached.migrate(to="4.0.0")
    new = coached.text(path)
    coached.write(f"Assets/{path}", old)
    assert "needs-upgrade" in codes(coached.plan())
    coached.migrate(to="4.0.0")
    assert coached.text(path) == new


def test_a_field_that_has_to_stay_a_brain_keeps_its_value_and_its_finding(coached):
    coached.add("Coach.cs", COACH.replace("agent.GiveBrain(first)", "print(first.brainParameters)"))
    old = coached.text("Coach.prefab")
    assert "The field first holds the brain" in messages(coached.migrate(to="4.0.0"), "brain-field")[-2]
    assert coached.text("Coach.prefab") == old


def with_devices(root, more=""):
    project = UnityProject(root, "2.0.1")
    fields = "public InferenceDevice device; public InferenceDevice[] others; public int lives;"
    script = project.add_script("Picker", "UnityEngine.MonoBehaviour", fields + more)
    project.add("Picker.prefab", one_object((script, f"device: 3\nothers: {ints(0, 3)}\nlives: 3")))
    project.add("Arena.unity", instance(64, "Picker.prefab", [(10, "device", 3), (10, "lives", 3)]))
    return project


def test_the_cpu_in_a_field_of_the_teams_stays_the_cpu(tmp_path):
    project = with_devices(tmp_path)
    scene = project.text("Arena.unity")
    project.migrate(to="4.0.0")
    assert f"  device: 2\n  others: {ints(0, 2)}\n  lives: 3\n" in project.text("Picker.prefab")
    assert project.text("Arena.unity") == scene.replace("value: 3", "value: 2", 1)


@pytest.mark.parametrize(("more", "to"), [("public enum InferenceDevice { A, B, C, D }", "4.0.0"), ("", "2.3.0-exp.3")])
def test_a_device_stays_in_an_enum_of_the_teams_and_before_3_0(tmp_path, more, to):
    project = with_devices(tmp_path, more)
    project.migrate(to=to)
    assert "  device: 3\n" in project.text("Picker.prefab")


@pytest.fixture
def herd(tmp_path):
    """Sheep stop when they are done and wolves are reset, and the scene turns that round for one of each."""
    project = UnityProject(tmp_path, "0.13.0")
    members = "void Die() => Done();\npublic override void AgentOnDone() => Destroy(gameObject);"
    script, instances = project.add_script("Animal", "MLAgents.Agent", members), ""
    for name, value in (("Sheep", 0), ("Wolf", 1)):
        saved = f"agentParameters:\n  maxStep: 0\n  resetOnDone: {value}\n  numberOfActionsBetweenDecisions: 1"
        project.add(f"{name}.prefab", one_object(old_behavior(), (script, saved)))
        instances += instance(64 << value, f"{name}.prefab", [(11, "agentParameters.resetOnDone", 1 - value)])
    project.add("Arena.unity", instances)
    return project


def test_each_agent_keeps_its_reset_on_done_where_those_of_a_class_differ(herd):
    assert "api-changed" not in codes(herd.migrate(to="4.0.0"))
    code = " ".join(herd.text("Animal.cs").split())
    assert "[SerializeField] bool resetsWhenDone = true;" in code
    assert "if (resetsWhenDone && isDone) { EndEpisode();" in code
    assert "base.OnDisable(); AgentOnDone();" in code
    assert "resetsWhenDone: 0" in herd.text("Sheep.prefab")
    assert "resetsWhenDone" not in herd.text("Wolf.prefab")
    assert re.findall(r"resetsWhenDone\s+value: (\d)", herd.text("Arena.unity")) == ["1", "0"]
    assert herd.plan(to="4.0.0").writes == []


@pytest.mark.parametrize("path", ["Sheep.prefab", "Arena.unity", "Animal.cs"])
def test_reset_on_done_from_an_older_branch_fails_the_check_and_catches_up(herd, path):
    old = herd.text(path)
    herd.migrate(to="4.0.0")
    new = herd.text(path)
    herd.write(f"Assets/{path}", old)
    assert herd.plan().exit_status("check") == 1
    herd.migrate(to="4.0.0")
    assert herd.text(path) == new


def test_a_class_that_cannot_have_a_done_of_its_own_is_marked(herd):
    herd.add_script("Animal", "MLAgents.Agent", "bool IsDone;\nvoid Die() => Done();")
    herd.migrate(to="4.0.0")
    assert "TODO(migrate): Agents of this class that had Reset On Done off" in herd.text("Animal.cs")
