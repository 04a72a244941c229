import pytest

from tests.migrator.rules.csharp_api.upgrading import CONTINUOUS, DISCRETE, agent, flagged, squeezed, upgraded

ACT = "public override void AgentAction(float[] act)"
RECEIVE = "public override void OnActionReceived(ActionBuffers actions)"
CHOOSE = "public override void Heuristic(in ActionBuffers actionBuffers)"
OBSERVE = "public override void CollectObservations"

REWRITES = {
    "continuous actions": (
        CONTINUOUS,
        f"{ACT} {{ Move(act[0] / 2); }}",
        f"{RECEIVE} {{ var act = actions.ContinuousActions; Move(act[0] / 2); }}",
    ),
    "discrete actions divide as floats": (
        DISCRETE,
        f"{ACT} {{ var a = act[0] / 4; int b = (int)act[1] + Mathf.FloorToInt(act[0]); bool c = act[1] == 1f; }}",
        "var a = (float)act[0] / 4; int b = act[1] + act[0]; bool c = act[1] == 1f;",
    ),
    "an array that is kept is copied": (
        DISCRETE,
        f"float[] last; {ACT} {{ last = act; }}",
        "var act = actions.DiscreteActions.Select(action => (float)action).ToArray(); last = act;",
    ),
    "without a prefab both kinds are joined": (
        None,
        f"{ACT} {{ Move(act[0]); }}",
        "actions.ContinuousActions.Concat(actions.DiscreteActions.Select(",
    ),
    "a call by hand": (
        DISCRETE,
        "void Go(float[] chosen) { AgentAction(chosen); }",
        "OnActionReceived(ActionBuffers.FromDiscreteActions(chosen));",
    ),
    "the text action goes": (
        CONTINUOUS,
        "public override void AgentAction(float[] act, string text) { base.AgentAction(act, text); }",
        f"{RECEIVE} {{ base.OnActionReceived(actions); }}",
    ),
    "helpers get the sensor": (
        CONTINUOUS,
        f"{OBSERVE}() {{ See(1); }} void See(int side) {{ AddVectorObs(side, 3); AddVectorObs(0f); }}",
        f"{OBSERVE}(VectorSensor sensor) {{ See(sensor, 1); }} void See(VectorSensor sensor, int side) "
        "{ sensor.AddOneHotObservation(side, 3); sensor.AddObservation(0f); }",
    ),
    "an enumerable becomes a list": (
        CONTINUOUS,
        f"float[] rays; {OBSERVE}() {{ AddVectorObs(rays.Select(ray => ray / 2)); }}",
        "sensor.AddObservation(rays.Select(ray => ray / 2).ToList());",
    ),
    "masks move to their own callback": (
        DISCRETE,
        f"{OBSERVE}()\n{{\n    AddVectorObs(1);\n    if (wall) SetActionMask(1, new[] {{ 0, 2 }});\n}}",
        "WriteDiscreteActionMask(IDiscreteActionMask actionMask) { if (wall) "
        "{ actionMask.SetActionEnabled(1, 0, false); actionMask.SetActionEnabled(1, 2, false); } }",
    ),
    "masks that need a local wait in a list": (
        DISCRETE,
        f"{OBSERVE}()\n{{\n    int side = Side();\n    AddVectorObs(side);\n    SetActionMask(side);\n}}",
        "maskedActions.Clear(); int side = Side(); sensor.AddObservation(side); MaskActions(0, new[] { side });",
    ),
    "a heuristic that returns its own array": (
        CONTINUOUS,
        "public override float[] Heuristic() { var keys = new float[2]; keys[0] = Axis(); return keys; }",
        "{ var keys = actionsOut.ContinuousActions; keys[0] = Axis(); }",
    ),
    "a heuristic that returns early": (
        DISCRETE,
        "public override float[] Heuristic() { if (up) return new float[] { 1f, 2 }; return new float[] { 0, 0 }; }",
        f"{CHOOSE} {{ var actionsOut = actionBuffers.DiscreteActions; "
        "if (up) { actionsOut[0] = 1; actionsOut[1] = 2; return; } actionsOut[0] = 0; actionsOut[1] = 0; }",
    ),
    "a last Done is only renamed": (
        CONTINUOUS,
        "void Fall() { SetReward(-1); Done(); }",
        "SetReward(-1); EndEpisode();",
    ),
    "Done moves below a reward": (CONTINUOUS, "void Fall() { Done(); SetReward(-1); }", "SetReward(-1); EndEpisode();"),
    "two calls of Done end one episode": (
        CONTINUOUS,
        "void Judge() { if (won) Done(); if (lost) Done(); AddReward(1); }",
        "var episodeIsOver = false; if (won) episodeIsOver = true; if (lost) episodeIsOver = true; AddReward(1); "
        "if (episodeIsOver) EndEpisode();",
    ),
    "Done in a helper waits for its caller": (
        CONTINUOUS,
        f"{ACT} {{ Judge(); AddReward(1); }} void Judge() {{ Done(); }}",
        "AddReward(1); if (episodeIsOver) { episodeIsOver = false; EndEpisode(); } } "
        "void Judge() { episodeIsOver = true; }",
    ),
    "Done in a condition waits for the branch": (
        CONTINUOUS,
        f"bool Fell() {{ Done(); return true; }} {ACT} {{ if (Fell()) SetReward(-1); }}",
        "if (Fell()) SetReward(-1); if (episodeIsOver) { episodeIsOver = false; EndEpisode(); }",
    ),
    "Done moves below a log of the reward": (
        CONTINUOUS,
        "void Fall() { Done(); Debug.Log(GetCumulativeReward()); }",
        "Debug.Log(GetCumulativeReward()); EndEpisode();",
    ),
    "masks do not move past a change of what they read": (
        DISCRETE,
        f"List<int> walls;\n{OBSERVE}()\n{{\n    SetActionMask(walls);\n    walls.Clear();\n}}",
        "MaskActions(0, walls); walls.Clear();",
    ),
    "overloads get the sensor once": (
        CONTINUOUS,
        f"{OBSERVE}() {{ See(1); }} void See(int a) {{ AddVectorObs(a); }} void See(float a) {{ }}",
        "{ See(sensor, 1); } void See(VectorSensor sensor, int a) { sensor.AddObservation(a); } "
        "void See(VectorSensor sensor, float a)",
    ),
    "an action that is passed by reference": (
        CONTINUOUS,
        f"{ACT} {{ Fix(ref act[0]); }}",
        "ContinuousActions.ToArray();",
    ),
    "a comment in a returned array": (
        CONTINUOUS,
        "public override float[] Heuristic()\n{\n    return new[] { 1f, // steer\n        2f };\n}",
        "System.Array.Copy(new[] { 1f, // steer 2f }, actionsOut, actionsOut.Length);",
    ),
    "a message to an agent": (CONTINUOUS, 'void Win() { SendMessage("Done"); }', 'SendMessage("EndEpisode");'),
    "the step count is one ahead in a step": (
        CONTINUOUS,
        f"{ACT} {{ AddReward(2f * GetStepCount() / agentParameters.maxStep); }} "
        "void Update() { Show(GetStepCount()); }",
        "AddReward(2f * (StepCount - 1) / MaxStep); } void Update() { Show(StepCount); }",
    ),
    "a method of the new name makes way": (
        CONTINUOUS,
        "public override void InitializeAgent() { Initialize(); } void Initialize() { }",
        "public override void Initialize() { OwnInitialize(); } void OwnInitialize() { }",
    ),
    "a member that hides the new name": (
        CONTINUOUS,
        "void EndEpisode() { Done(); }",
        "void EndEpisode() { base.EndEpisode(); }",
    ),
    "a method that is invoked by name": (CONTINUOUS, 'void Win() { Invoke("Done", 1); }', 'Invoke("EndEpisode", 1);'),
    "the brain's sizes": (
        CONTINUOUS,
        "int Size() => brain.brainParameters.vectorActionSize[0];",
        "GetComponent<BehaviorParameters>().BrainParameters.ActionSpec.NumContinuousActions;",
    ),
    "the team's own names stay": (
        CONTINUOUS,
        'int maxStep; void Done(int code) { } void Go() { Done(maxStep); /* Done(); */ Log("Done()"); }',
        'int maxStep; void Done(int code) { } void Go() { Done(maxStep); /* Done(); */ Log("Done()"); }',
    ),
}


@pytest.mark.parametrize(("actions", "before", "after"), REWRITES.values(), ids=REWRITES)
def test_a_rewrite_leaves_nothing_for_a_person(tmp_path, actions, before, after):
    project, findings = upgraded(tmp_path, agent(before), actions=actions)
    assert after in squeezed(project.text("Bot.cs"))
    assert findings == []


@pytest.mark.parametrize(
    ("before", "code", "line"),
    [
        ("void Go()\n{\n    Use(GetReward());\n}", "api-changed", "Use(GetCumulativeReward());"),
        ("void Go()\n{\n    if (IsDone()) return;\n}", "api-removed", "if (IsDone()) return;"),
        ("void Update()\n{\n    AddVectorObs(1);\n}", "api-removed", "AddVectorObs(1);"),
        ("public override void AgentReset()\n{\n    Done();\n}", "api-changed", "EndEpisode();"),
        ("public override void AgentAction(float[] a, string text)\n{\n    Say(text);\n}", "api-changed", "Say(text);"),
        (
            "IEnumerator Lose()\n{\n    Done();\n    yield return null;\n    AddReward(1);\n}",
            "api-changed",
            "EndEpisode();",
        ),
    ],
)
def test_what_needs_a_person_is_reported_by_every_later_check(tmp_path, before, code, line):
    project, findings = upgraded(tmp_path, agent(before))
    assert flagged(project, findings) == flagged(project, project.plan().findings[-1:]) == [(code, line)]


def test_a_call_never_moves_below_the_end_of_a_coroutine(tmp_path):
    game = "class Game { Bot a, b; IEnumerator End() { a.Done (); b.Done (); Clear(); yield break; } }"
    project, _ = upgraded(tmp_path, {"Bot.cs": agent(""), "Game.cs": game})
    assert "Clear(); a.EndEpisode (); b.EndEpisode (); yield break;" in squeezed(project.text("Game.cs"))


def test_done_ended_at_once_in_0_15_and_keeps_its_place(tmp_path):
    project, _ = upgraded(tmp_path, agent("void Fall() { Done(); SetReward(-1); }"), "0.15.1")
    assert "EndEpisode(); SetReward(-1);" in project.text("Bot.cs")


def test_an_action_that_is_read_after_the_end_is_copied(tmp_path):
    code = "public override void OnActionReceived(float[] act) { if (fell) EndEpisode(); Move(act[0]); }"
    project, _ = upgraded(tmp_path, agent(code, "using Unity.MLAgents;"), "1.0.8")
    assert "var act = actions.ContinuousActions.ToArray();" in project.text("Bot.cs")


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ("if (up) keys[0] = 1;", ["api-changed"]),
        ("if (up) keys[0] = 1; else keys[0] = 2;", []),
        ("if (!anyKey) return; keys[0] = 1;", ["api-changed"]),
        ("if (up) { keys[0] = 1; return; } keys[0] = 2;", []),
        ("switch (key) { case 1: case 2: keys[0] = 1; break; default: keys[0] = 0; break; }", []),
        ("keys[0] = 0; if (up) keys[0] = 1;", []),
        ('keys[0] = Input.GetAxis("x");', ["api-changed"]),
    ],
)
def test_a_heuristic_that_acts_differently_is_marked(tmp_path, body, codes):
    code = agent(f"public override void Heuristic(float[] keys)\n{{\n    {body}\n}}", "using Unity.MLAgents;")
    assert [finding.code for finding in upgraded(tmp_path, code, "1.0.8", DISCRETE)[1]] == codes


def test_a_target_before_2_keeps_the_arrays(tmp_path):
    project, findings = upgraded(tmp_path, agent(f"{ACT} {{ Move(act[0]); }}"), to="1.9.1")
    assert ("OnActionReceived(float[] act) { Move(act[0]); }" in project.text("Bot.cs"), findings) == (True, [])


@pytest.mark.parametrize(
    "code",
    [
        "void Finish() { bot.Done(); }\nvoid Tick() { Finish(); bot.AddReward(1); }",
        "void Tick() {\nif (over) bot.Done();\nbest = bot.score; }",
    ],
)
def test_using_another_agent_after_its_end_is_marked(tmp_path, code):
    _, findings = upgraded(tmp_path, {"Bot.cs": agent(""), "Game.cs": f"class Game {{ Bot bot;\n{code} }}"})
    assert [finding.code for finding in findings] == ["api-changed"]


def test_a_returned_array_of_zeros_clears_the_parameter_before_2(tmp_path):
    code = "public override float[] Heuristic() { if (up) return new[] { 1f, 0f }; return new float[2]; }"
    assert "System.Array.Clear(actionsOut, 0" in upgraded(tmp_path, agent(code), to="1.0.8")[0].text("Bot.cs")
