"""Tests the steps whose result depends on what else the scenes hold, which a case in `cases/` cannot describe."""

import pytest

from tests.migrator.rules.csharp_api.upgrading import agent, flagged, project_with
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
