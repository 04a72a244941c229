"""Tests scripts that come from an older branch after an upgrade, and meet code that has been rewritten already."""

import re

import pytest

from tests.migrator.rules.csharp_api.upgrading import DISCRETE, agent, project_with, squeezed, upgraded


def with_late_script(project, path, text):
    project.add(path, text)
    project.migrate(to="4.0.0")
    assert project.plan(to="4.0.0").writes == []
    return squeezed(project.text(path))


def test_a_late_helper_takes_the_segment_that_upgraded_code_passes(tmp_path):
    step = "public static float Step(Agent a, float[] act) => act[0] / 2 + a.GetStepCount();"
    legs = f"using MLAgents;\nclass Legs {{ {step} }}\n"
    members = "public override void AgentAction(float[] act) { print(Legs.Step(this, act)); }"
    project, _ = upgraded(tmp_path, {"Bot.cs": agent(members), "Legs.cs": legs}, actions=DISCRETE)
    edited = with_late_script(project, "Legs.cs", legs.replace("/ 2", "/ 3"))
    assert "Step(Agent a, ActionSegment<int> act) => (float)act[0] / 3" in edited


def test_a_late_subclass_passes_its_actions_to_a_helper_that_takes_a_segment(tmp_path):
    members = "public override void AgentAction(float[] act) { Move(act); }\nprotected void Move(float[] act) { }"
    project, _ = upgraded(tmp_path, agent(members))
    late = "using MLAgents;\nclass Runner : Bot { public override void AgentAction(float[] act) { Move(act); } }\n"
    assert "var act = actions.ContinuousActions; Move(act);" in with_late_script(project, "Runner.cs", late)


@pytest.mark.parametrize(
    ("old", "parameter", "new"),
    [
        ("AddVectorObs(2f);", "VectorSensor sensor", "base.Look(sensor); sensor.AddObservation(2f);"),
        (
            "SetActionMask(2);",
            "IDiscreteActionMask actionMask",
            "base.Look(actionMask); actionMask.SetActionEnabled(0, 2",
        ),
    ],
)
def test_a_late_override_gets_the_parameter_that_its_base_method_has(tmp_path, old, parameter, new):
    members = f"public override void CollectObservations() {{ Look(); }}\nprotected virtual void Look() {{ {old} }}"
    project, _ = upgraded(tmp_path, agent(members), actions=DISCRETE)
    late = f"using MLAgents;\nclass Runner : Bot {{ protected override void Look() {{ base.Look(); {old} }} }}\n"
    assert f"void Look({parameter}) {{ {new}" in with_late_script(project, "Runner.cs", late)


def test_a_late_call_on_a_plain_agent_reaches_the_done_that_the_class_got(tmp_path):
    project, _ = upgraded(tmp_path, agent("bool Rests => IsDone();"))
    late = "using MLAgents;\nclass Referee { void Whistle(Agent agent) => agent.Done(); }\n"
    assert "((Bot)agent).Done();" in with_late_script(project, "Referee.cs", late)


def test_a_new_script_with_old_names_counts_as_written_for_the_release_before_the_upgrade(tmp_path):
    project, _ = upgraded(tmp_path, agent(""), installed="0.13.0")
    late = "using MLAgents;\nclass Runner : Agent { void Update() { Done(); AddReward(1f); } }\n"
    assert "{ AddReward(1f); EndEpisode(); }" in with_late_script(project, "Runner.cs", late)


def test_the_same_script_keeps_its_order_after_an_upgrade_from_0_15(tmp_path):
    project, _ = upgraded(tmp_path, agent(""), installed="0.15.0-preview")
    late = "using MLAgents;\nclass Runner : Agent { void Update() { Done(); AddReward(1f); } }\n"
    assert "{ EndEpisode(); AddReward(1f); }" in with_late_script(project, "Runner.cs", late)


def test_axes_in_a_script_that_a_merge_has_mixed_are_marked_and_not_named(tmp_path):
    project, _ = upgraded(tmp_path, agent("", "using Unity.MLAgents;"), installed="2.0.1")
    usings = "using Unity.Barracuda;\nusing Unity.MLAgents.Sensors;\n"
    late = f"{usings}class Map\n{{\nNNModel model;\nobject Spec => ObservationSpec.Visual(4, 5, 3);\n}}\n"
    assert "turn it. object Spec => ObservationSpec.Visual(4, 5, 3);" in with_late_script(project, "Map.cs", late)


@pytest.mark.parametrize(("stated", "is_moved"), [("0.13.0", True), ("0.15.0-preview", False)])
def test_the_release_that_the_user_states_decides_what_done_meant(tmp_path, stated, is_moved):
    project = project_with(tmp_path, agent("void Update() { Done(); AddReward(1f); }"), "1.0.8")
    project.migrate(to="4.0.0", saved_with=stated)
    assert ("AddReward(1f); EndEpisode();" in project.text("Bot.cs")) == is_moved


def test_one_script_with_text_actions_shows_that_all_are_from_before_0_14(tmp_path):
    older = "using MLAgents;\nclass Drone : Agent { public override void AgentAction(float[] act, string text) { } }"
    scripts = {"Bot.cs": agent("void Update() { Done(); AddReward(1f); }"), "Drone.cs": older}
    project, _ = upgraded(tmp_path, scripts, installed="1.0.8")
    assert "AddReward(1f); EndEpisode();" in project.text("Bot.cs")


ENDS_WITH_A_FLAG = """
    void Update()
    {
        if (transform.position.y < 0f)
            Done();
        AddReward(0.1f);
    }
"""


def merged(tmp_path, members, old, new):
    """Upgrades a script, puts an old line into it as a merge would, and upgrades it again."""
    project, _ = upgraded(tmp_path, agent(members))
    assert old in project.text("Bot.cs")
    project.write("Assets/Bot.cs", project.text("Bot.cs").replace(old, new))
    project.migrate(to="4.0.0")
    assert project.plan(to="4.0.0").writes == []
    return squeezed(project.text("Bot.cs"))


def test_a_done_that_a_merge_brings_raises_the_flag_that_is_there(tmp_path):
    text = merged(tmp_path, ENDS_WITH_A_FLAG, "AddReward(0.1f);", "if (Input.anyKey) Done(); AddReward(0.1f);")
    assert "if (Input.anyKey) episodeIsOver = true; AddReward(0.1f); if (episodeIsOver) EndEpisode(); }" in text


@pytest.mark.parametrize(
    ("members", "old", "new"),
    [
        ("void Update() { if (Input.anyKey) Done(); }", "if (", "if (name == null) Done();\nif ("),
        (ENDS_WITH_A_FLAG, "AddReward(0.1f);", "if (Input.anyKey) { Done(); return; }\nAddReward(0.1f);"),
        (ENDS_WITH_A_FLAG, "EndEpisode();", "EndEpisode();\nif (Input.anyKey) Done();"),
    ],
    ids=["there is no flag", "a return comes first", "the flag has been looked at"],
)
def test_a_done_that_a_merge_brings_beside_another_ending_is_marked(tmp_path, members, old, new):
    assert "can end the episode in another place too" in merged(tmp_path, members, old, new)


def test_a_line_that_is_left_to_a_person_does_not_make_its_script_old_again(tmp_path):
    members = """
        void Start() { agentParameters.agentCameras.Clear(); }
        public override void AgentReset() { AddReward(1f); }
    """
    project, _ = upgraded(tmp_path, agent(members))
    reviewed = re.sub(r" *//.*\n", "", project.text("Bot.cs"))
    assert reviewed != project.text("Bot.cs")
    project.write("Assets/Bot.cs", reviewed)
    assert project.plan(to="4.0.0").writes == []
