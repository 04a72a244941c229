"""Tests the steps whose result depends on what else the scenes hold, which a case in `cases/` cannot describe."""

import pytest

from tests.migrator.rules.brains.old_projects import PLAYER, add_brain
from tests.migrator.rules.csharp_api.upgrading import agent, flagged, project_with, squeezed
from tests.projects import behaviour, game_object, guid, instance, old_behavior, one_object, transform

HITS_A_WALL = """
    void OnCollisionEnter(Collision hit)
    {
        if (hit.gameObject.CompareTag("wall"))
        {
            AddReward(-1);
            Done();
        }
    }"""
HITS_ANYTHING = "void OnCollisionEnter(Collision hit) { AddReward(-1); Done(); }"
ENDS_WITHOUT_REWARD = 'void OnCollisionEnter(Collision hit) { if (hit.gameObject.tag == "wall") Done(); }'
COUNTS_ROUNDS = "int round; public override void AgentReset() { round++; }"
FOOT = "class Foot : UnityEngine.MonoBehaviour { Bot bot; void OnCollisionEnter() { bot.AddReward(-1); bot.Done(); } }"
STRIPPED_FOOT = behaviour(9, 0, guid("Foot.cs")).replace("&9", "&9 stripped")
PASSES_ON = "\nvoid OnCollisionStay(Collision hit) => OnCollisionEnter(hit);"


def walls(count):
    return "".join(f"{game_object(100 + number, [])}  m_TagString: wall\n" for number in range(count))


def colliders(count, owner=0):
    return "".join(f"--- !u!65 &{200 + n}\nBoxCollider:\n  m_GameObject: {{fileID: {owner}}}\n" for n in range(count))


def components(script, count=1, fields=""):
    return "".join(behaviour(300 + number, 0, guid(script), fields) for number in range(count))


def instances(prefab, count, first_id=400):
    return "".join(instance(first_id + number, prefab) for number in range(count))


def spawner_of(prefab):
    return components("Spawner.cs", fields=f"original: {{fileID: 1, guid: {guid(prefab)}, type: 3}}")


def marked_lines(project):
    plan = project.migrate(to="4.0.0", lines_as_planned=True)
    return [line for _, line in flagged(project, [found for found in plan.findings if found.code == "api-changed"])]


def bot_prefab(period=1, on_demand=0, resets=1, max_step=0, script="Bot.cs"):
    fields = (
        f"agentParameters:\n  maxStep: {max_step}\n  resetOnDone: {resets}\n  onDemandDecision: {on_demand}\n"
        f"  numberOfActionsBetweenDecisions: {period}"
    )
    return one_object(old_behavior(), (guid(script), fields))


@pytest.mark.parametrize(
    ("members", "scene", "is_marked"),
    [
        pytest.param(HITS_A_WALL, walls(2), True, id="two walls"),
        pytest.param(HITS_A_WALL, walls(1) + colliders(9), False, id="one wall among other things"),
        pytest.param(HITS_A_WALL, walls(3) + instances("Bot.prefab", 1, 500), False, id="about a wall for each agent"),
        pytest.param(HITS_A_WALL, instances("Wall.prefab", 2, 500), True, id="two instances of a wall"),
        pytest.param(HITS_A_WALL, instances("Wall.prefab", 1, 500), False, id="one instance of a wall"),
        pytest.param(HITS_A_WALL, spawner_of("Wall.prefab"), True, id="walls that a script creates"),
        pytest.param(HITS_A_WALL, spawner_of("Loop.prefab"), False, id="a prefab that refers to itself"),
        pytest.param(HITS_ANYTHING, colliders(3), True, id="no test of the tag"),
        pytest.param(HITS_ANYTHING, colliders(2), False, id="only one other collider"),
        pytest.param(ENDS_WITHOUT_REWARD, walls(2), False, id="a second reset that leaves no trace"),
        pytest.param(ENDS_WITHOUT_REWARD + COUNTS_ROUNDS, walls(2), True, id="a reset that counts"),
        pytest.param("", components("Foot.cs", 2), True, id="two feet"),
        pytest.param("", components("Foot.cs") + colliders(9), False, id="one foot"),
        pytest.param("", components("Foot.cs") + STRIPPED_FOOT, False, id="a stripped object is no second foot"),
        pytest.param(HITS_A_WALL, spawner_of("Level.asset"), True, id="walls from a ScriptableObject"),
        pytest.param(HITS_A_WALL.replace("void", "public void") + PASSES_ON, colliders(3), True, id="passed on"),
    ],
)
def test_a_collision_is_marked_if_a_second_can_follow_in_the_same_step(tmp_path, members, scene, is_marked):
    project = project_with(tmp_path, {"Bot.cs": agent(members), "Foot.cs": FOOT})
    project.add("Wall.prefab", walls(1))
    project.add("Level.asset", spawner_of("Wall.prefab"))
    project.add("Loop.prefab", spawner_of("Loop.prefab"))
    project.add("Arena.unity", instances("Bot.prefab", 1) + scene)
    lines = marked_lines(project)
    assert len(lines) == is_marked
    assert all("OnCollisionEnter" in line for line in lines)


@pytest.mark.parametrize(("count", "is_marked"), [(1, False), (2, True)])
def test_an_agent_with_two_colliders_can_hit_one_wall_twice(tmp_path, count, is_marked):
    project = project_with(tmp_path, agent(HITS_A_WALL))
    scripts = behaviour(10, 1, *old_behavior()) + behaviour(11, 1, guid("Bot.cs"))
    owner = game_object(1, [2, 10, 11, *range(200, 200 + count)])
    project.add("Bot.prefab", owner + transform(2, 1) + scripts + colliders(count, owner=1))
    assert len(marked_lines(project)) == is_marked


@pytest.mark.parametrize(
    ("files", "start", "named"),
    [
        pytest.param({"A.unity": "Yard Bot", "B.unity": "Drone"}, "", "Bot", id="in another scene"),
        pytest.param({"A.unity": "Yard Bot"}, "", "Bot and Drone", id="in no scene"),
        pytest.param({"A.prefab": "Yard Bot", "B.unity": "Drone"}, "", "Bot", id="in a prefab"),
        pytest.param({"A.unity": "Yard Bot", "Resources/B.prefab": "Drone"}, "", "Bot and Drone", id="loaded by name"),
        pytest.param({"A.unity": "Bot", "B.unity": "Drone"}, "", "Bot and Drone", id="the script is in no scene"),
        pytest.param(
            {"A.unity": "Yard Bot", "B.unity": "Drone"},
            "DontDestroyOnLoad(this);",
            "Bot and Drone",
            id="scenes are joined",
        ),
    ],
)
def test_a_call_on_a_plain_agent_names_only_the_classes_that_it_can_meet(tmp_path, files, start, named):
    scripts = {
        f"{name}.cs": f"class {name} : MLAgents.Agent {{ bool Rests => IsDone(); }}" for name in ("Bot", "Drone")
    }
    members = f"void Start() {{ {start} }}\nvoid Judge(MLAgents.Agent agent) => agent.Done();"
    project = project_with(
        tmp_path, scripts | {"Yard.cs": f"class Yard : UnityEngine.MonoBehaviour\n{{\n{members}\n}}"}
    )
    for path, names in files.items():
        parts = (behaviour(10 + place, 0, guid(f"{name}.cs")) for place, name in enumerate(names.split()))
        project.add(path, "".join(parts))
    project.migrate(to="4.0.0")
    assert f"For an agent of {named}, call" in project.text("Yard.cs")


def test_an_agent_that_decides_on_demand_gets_no_request_from_the_reset(tmp_path):
    members = "public override void AgentAction(float[] act) { Done(); }\n\npublic override void AgentReset()\n{\n}"
    project = project_with(tmp_path, agent(members), actions=None)
    project.add("Bot.prefab", bot_prefab(period=5))
    project.add("Patient.prefab", bot_prefab(on_demand=1))
    project.migrate(to="4.0.0")
    assert project.text("Bot.cs").endswith("""
    public override void OnEpisodeBegin()
    {
        // Decide at once, or the agent would act on zeros until its next decision.
        if (GetComponent<DecisionRequester>() != null)
            RequestDecision();
    }
}
""")


def test_the_request_goes_into_the_reset_that_the_saved_agents_run(tmp_path):
    base = agent("public override void AgentAction(float[] act) { Done(); }")
    heir = "class Drone : Bot\n{\n    public override void AgentReset()\n    {\n    }\n}\n"
    project = project_with(tmp_path, {"Bot.cs": base, "Drone.cs": heir}, actions=None)
    project.add("Drone.prefab", bot_prefab(period=5, script="Drone.cs"))
    project.migrate(to="4.0.0")
    assert ["RequestDecision" in project.text(path) for path in ("Bot.cs", "Drone.cs")] == [False, True]


def test_a_class_whose_agents_differ_in_reset_on_done_tests_that_field_without_nesting(tmp_path):
    project = project_with(tmp_path, agent("void OnMouseDown() => Done();"), actions=None)
    project.add("Bot.prefab", bot_prefab(max_step=500))
    project.add("Mortal.prefab", bot_prefab(resets=0))
    project.migrate(to="4.0.0")
    assert project.text("Bot.cs").endswith("""
    void FinishIfDone(int academyStep)
    {
        // At Max Step, ML-Agents has ended the episode itself.
        if (StepCount == 0 && CompletedEpisodes > 0)
            isDone = false;
        if (resetsWhenDone && isDone)
        {
            EndEpisode();
            isDone = false;
        }
        if (!resetsWhenDone && (isDone || (MaxStep > 0 && StepCount + 1 >= MaxStep)))
        {
            isDone = false;
            Academy.Instance.AgentPreStep -= FinishIfDone;
            base.OnDisable();
        }
    }
}
""")


@pytest.mark.parametrize(("max_step", "is_marked"), [(0, True), (500, False)])
def test_the_academys_step_limit_is_marked_only_if_the_agents_have_none(tmp_path, max_step, is_marked):
    scripts = {"Bot.cs": agent(""), "Yard.cs": "class Yard : MLAgents.Academy\n{\n}\n"}
    project = project_with(tmp_path, scripts, "0.8.0", actions=None)
    project.add("Bot.prefab", bot_prefab(max_step=max_step))
    project.add("Arena.unity", components("Yard.cs", fields="maxSteps: 1000\ninferenceConfiguration: {timeScale: 1}"))
    assert len(marked_lines(project)) == is_marked


YARD = 'using MLAgents;\nclass Yard : Academy\n{\n    float Wind => resetParameters["wind"];\n}\n'


def academy(value):
    parameters = f"resetParameters:\n  resetParameters:\n  - key: wind\n    value: {value}"
    settings = f"maxSteps: {value}\ninferenceConfiguration: {{timeScale: {value}, targetFrameRate: {value}}}"
    return one_object((guid("Yard.cs"), f"{settings}\n{parameters}"))


@pytest.mark.parametrize(("scene", "value"), [(academy(7), "7"), (walls(1), "9")], ids=["in a scene", "in none"])
def test_an_academys_prefab_counts_only_if_no_scene_has_that_academy(tmp_path, scene, value):
    project = project_with(tmp_path, {"Yard.cs": YARD}, "0.8.0", None)
    project.add("A.prefab", academy(9))
    project.add("Z.unity", scene)
    project.migrate(to="4.0.0")
    text = squeezed(project.text("Yard.cs").replace("//", ""))
    for part in ('"wind", {}f)', "Time.timeScale = {}f;", "after the {} steps", "Target Frame Rate of {}."):
        assert part.format(value) in text


@pytest.mark.parametrize(
    ("changes", "stops"),
    [({"overrides": [(11, "agentParameters.resetOnDone", 0)]}, True), ({}, False)],
    ids=["an override", "no override"],
)
def test_reset_on_done_is_read_from_prefab_instances_too(tmp_path, changes, stops):
    project = project_with(tmp_path, agent("void Update() => Done();"), actions=None)
    project.add("Bot.prefab", bot_prefab())
    project.add("Arena.unity", instance(400, "Bot.prefab", **changes))
    project.migrate(to="4.0.0")
    assert ("FinishIfDone" in project.text("Bot.cs")) == stops


def test_what_unitys_examples_do_has_no_effect_on_the_teams_scripts(tmp_path):
    example = """using MLAgents;
class Pong : Academy { void Lose() { Done(); Time.timeScale = 0; SceneManager.LoadScene(0); } }
class Paddle : Agent { Agent prefab; void Update() { Instantiate(prefab).Done(); } }
"""
    members = "int lives;\nvoid Start() { lives = 3; }\npublic override void AgentReset() { print(lives); }"
    yard = "using MLAgents;\nclass Yard : Academy { int Age => GetStepCount(); }\n"
    texts = []
    for name, others in {"alone": {}, "with examples": {"ML-Agents/Examples/Tennis/Pong.cs": example}}.items():
        project = project_with(tmp_path / name, {"Bot.cs": agent(members), "Yard.cs": yard, **others}, "0.11.0", None)
        project.add("Bot.prefab", bot_prefab(resets=0))
        project.add("Arena.unity", one_object((guid("Yard.cs"), "inferenceConfiguration: {timeScale: 1}")))
        project.migrate(to="4.0.0", skip=("unused-examples",))
        texts.append([project.text("Bot.cs"), project.text("Yard.cs")])
    assert texts[0] == texts[1]


def brain_project(tmp_path, members=""):
    return project_with(tmp_path, agent(members), "0.8.0", None)


def add_agent_with_brain(project, prefab, brain):
    settings = "agentParameters:\n  maxStep: 0\n  resetOnDone: 1\n  numberOfActionsBetweenDecisions: 1"
    project.add(prefab, one_object((guid("Bot.cs"), f"brain: {brain}\n{settings}")))


@pytest.mark.parametrize(("to", "code"), [("4.0.0", "GetStackedObservations()"), ("2.0.1", "GetObservations()")])
def test_a_decision_gets_the_stacked_observations_where_the_release_has_them(tmp_path, to, code):
    project = brain_project(tmp_path)
    decide = "public override float[] Decide(List<float> seen, object a, float b, bool c, object d) => seen.ToArray();"
    script = project.add("Wander.cs", f"class Wander : MLAgents.Decision {{ {decide} }}")
    brain = add_brain(project, "Wandering", f"decisionScript: {{fileID: 11500000, guid: {script}, type: 3}}", PLAYER)
    project.write(
        "Assets/Wandering.asset", project.text("Wandering.asset").replace("Observations: 1", "Observations: 3")
    )
    add_agent_with_brain(project, "Bot.prefab", brain)
    project.migrate(to=to)
    assert f"new List<float>({code})" in project.text("Bot.cs")
    assert ("only the last observation" in project.text("Wander.cs")) == (to == "2.0.1")


def test_two_brains_of_one_name_with_different_keys_are_marked(tmp_path):
    project = brain_project(tmp_path)
    for name, key in {"Keys": 97, "Others": 100}.items():
        brain = add_brain(project, name, f"keyContinuousPlayerActions:\n- key: {key}\n  index: 0\n  value: 1", PLAYER)
        project.write(f"Assets/{name}.asset", project.text(f"{name}.asset").replace("m_Name: Others", "m_Name: Keys"))
        add_agent_with_brain(project, f"{name}.prefab", brain)
    project.migrate(to="4.0.0")
    text = project.text("Bot.cs")
    assert ("Several brains named Keys" in text, "KeyCode.A" in text, "KeyCode.D" in text) == (True, True, False)


@pytest.mark.parametrize(("behavior_type", "is_marked"), [(0, False), (1, True)])
def test_a_model_for_an_agent_that_is_heuristic_only_is_marked(tmp_path, behavior_type, is_marked):
    yard = "using MLAgents;\nclass Yard\n{\npublic Brain mind;\nvoid Start(Bot bot) => bot.GiveBrain(mind);\n}\n"
    project = project_with(tmp_path, {"Bot.cs": agent(""), "Yard.cs": yard}, "0.8.0", None)
    brain = add_brain(project, "Steering", f"model: {{fileID: 11400000, guid: {'a' * 32}, type: 3}}")
    project.add("Arena.unity", one_object((guid("Yard.cs"), f"mind: {brain}")))
    project.add("Bot.prefab", bot_prefab().replace("m_BehaviorType: 0", f"m_BehaviorType: {behavior_type}"))
    project.migrate(to="4.0.0")
    assert ("Heuristic Only ignores its model" in project.text("Yard.cs")) == is_marked


@pytest.mark.parametrize(
    ("members", "other", "stays"),
    [
        pytest.param(
            "public override void AgentAction(float[] act) { Legs.Move(act); }",
            "class Legs { public static void Move(float[] act) { } }",
            "ContinuousActions.Array",
            id="a helper's array",
        ),
        pytest.param(
            "public override void CollectObservations() { Look(); }\npublic void Look() { AddVectorObs(1f); }",
            "class Legs : Bot { public override void CollectObservations() { Look(); } }",
            "public void Look() { AddVectorObs(1f); }",
            id="a helper's parameters",
        ),
        pytest.param(
            "public override void InitializeAgent() { }\npublic void Initialize() { }",
            "class Legs { void Start(Bot bot) => bot.Initialize(); }",
            "public void Initialize() { }",
            id="a method's name",
        ),
    ],
)
def test_what_an_excluded_script_relies_on_stays(tmp_path, members, other, stays):
    project = project_with(tmp_path, {"Bot.cs": agent(members), "Legs.cs": other})
    project.write("migrate.toml", 'exclude = ["Legs.cs"]')
    project.migrate(to="4.0.0")
    assert (stays in project.text("Bot.cs"), project.text("Legs.cs")) == (True, other)


def test_a_damaged_brain_field_does_not_hide_the_other_settings_of_its_scene(tmp_path):
    project = project_with(tmp_path, {"Yard.cs": YARD.replace("{\n", "{\n    public Brain mind;\n")}, "0.8.0", None)
    brain = add_brain(project, "Steering", observations="many")
    project.add("Arena.unity", academy(7).replace("  maxSteps:", f"  mind: {brain}\n  maxSteps:"))
    project.migrate(to="4.0.0", force=True)
    assert "Time.timeScale = 7f;" in project.text("Yard.cs")
