import pytest

from migrator.agents import parts
from migrator.mlagents import components
from migrator.unity.prefabs.hierarchy import MAX_PREFAB_DEPTH, nested_id
from tests.migrator.agents.walkers import AN_AGENT, SIZE, child, graded, message, rays, sensors, walker
from tests.projects import behavior, behaviour, codes, instance, stripped

VECTOR = "VectorSensor_size8", (8,)
RAYS = "Rays", (35,)


def test_a_three_deep_variant_chain(project):
    project.add("Base.prefab", walker(rays(), model=project.policy((35,), (8,))))
    project.add("First.prefab", instance(100, "Base.prefab", [(10, SIZE, 9), (12, "m_RaysPerDirection", 1)]))
    in_first = nested_id(100, 10)
    project.add("Second.prefab", instance(-200, "First.prefab", [(in_first, SIZE, 8)]))
    in_second = nested_id(-200, nested_id(100, 12))
    project.add("Third.prefab", instance(300, "Second.prefab", [(in_second, "m_RaysPerDirection", 3)]))
    project.add("Arena.unity", instance(7, "Third.prefab"))

    agents = {agent.path.removeprefix("Assets/"): agent for agent in project.check().agents}
    assert {path: ([size for _, (size,) in sensors(agent)], agent.status) for path, agent in agents.items()} == {
        "Base.prefab": ([35, 8], "ok"),
        "First.prefab": ([15, 9], "failed"),
        "Second.prefab": ([15, 8], "failed"),
        "Third.prefab": ([35, 8], "ok"),
        "Arena.unity": ([35, 8], "ok"),
    }
    assert (agents["Base.prefab"].file_id, agents["Base.prefab"].source_id) == ("10", None)
    assert (agents["Second.prefab"].file_id, agents["Second.prefab"].source_id) == ("-200", str(in_first))


def test_a_scene_adds_a_nested_sensor_to_one_instance(project):
    project.add("Walker.prefab", walker())
    project.add("Area.prefab", child(1, 0) + instance(100, "Walker.prefab", parent=2))
    project.add("Eyes.prefab", child(1, 0, rays()))
    mount = stripped(70, "Transform", 8, "Area.prefab", nested_id(100, 2)) + instance(80, "Eyes.prefab", parent=70)
    project.add("Arena.unity", "".join(instance(one, "Area.prefab") for one in (7, 8, 9)) + mount)
    found = {agent.file_id: sensors(agent) for agent in project.check("Arena.unity").agents}
    assert found == {"7": [VECTOR], "8": [RAYS, VECTOR], "9": [VECTOR]}


def test_a_scene_adds_a_component(project):
    project.add("Walker.prefab", walker())
    added = stripped(70, "GameObject", 7, "Walker.prefab", 1) + behaviour(71, 70, *rays())
    project.add("Arena.unity", instance(7, "Walker.prefab") + added)
    assert sensors(project.agent("Arena.unity")) == [RAYS, VECTOR]


@pytest.mark.parametrize(
    "without",
    [
        instance(7, "Walker.prefab", removed=[32]),
        instance(7, "Walker.prefab", removed=[20]).replace("m_RemovedComponents", "m_RemovedGameObjects"),
        instance(7, "Walker.prefab", [(20, "m_IsActive", 0)]),
    ],
    ids=["component", "game-object", "inactive"],
)
def test_a_removed_sensor_fails_the_scene_and_not_the_prefab(project, without):
    project.add("Walker.prefab", walker(model=project.policy((35,), (8,))) + child(20, 2) + child(30, 21, rays()))
    project.add("Arena.unity", without)
    plan = project.check()
    assert [(agent.status, sensors(agent)) for agent in plan.agents] == [("failed", [VECTOR]), ("ok", [RAYS, VECTOR])]
    assert [one.path for one in plan.findings if one.code == "observation-mismatch"] == ["Assets/Arena.unity"]


def test_an_agent_under_a_removed_game_object_is_gone(project):
    project.add("Area.prefab", child(1, 0) + child(20, 2) + child(30, 21, behavior(), AN_AGENT))
    removal = instance(7, "Area.prefab", removed=[20]).replace("m_RemovedComponents", "m_RemovedGameObjects")
    project.add("Arena.unity", removal + instance(8, "Area.prefab"))
    assert [agent.file_id for agent in project.check("Arena.unity").agents] == ["8"]


def test_the_prefab_format_before_2018_3(project):
    about_itself = "--- !u!1001 &100100000\nPrefab:\n  m_ParentPrefab: {fileID: 0}\n  m_RootGameObject: {fileID: 1}\n"
    project.add("Walker.prefab", about_itself + walker())
    scene = instance(7, "Walker.prefab", [(10, SIZE, 5), (1, "m_Name", "Old")])
    scene += stripped(70, "Transform", 7, "Walker.prefab", 2) + child(80, 70, rays())
    old_names = {
        "\nPrefabInstance:": "\nPrefab:",
        "m_SourcePrefab": "m_ParentPrefab",
        "m_CorrespondingSourceObject": "m_PrefabParentObject",
        "m_PrefabInstance": "m_PrefabInternal",
    }
    for new, old in old_names.items():
        scene = scene.replace(new, old)
    project.add("Arena.unity", scene)
    agent = project.agent("Arena.unity")
    assert (agent.name, sensors(agent)) == ("Old", [RAYS, ("VectorSensor_size5", (5,))])


def test_an_instance_that_is_written_out_counts_once(project):
    project.add("Walker.prefab", walker())
    in_full = walker().replace("GameObject:\n", "GameObject:\n  m_PrefabInternal: {fileID: 7}\n")
    project.add("Arena.unity", instance(7, "Walker.prefab") + in_full)
    assert project.agent("Arena.unity").file_id == "10"


def agent_on_a_model(source, root=400, hand=401):
    return (
        stripped(20, "GameObject", 7, source, root)
        + stripped(21, "Transform", 7, source, hand)
        + behaviour(22, 20, *behavior(model="MODEL"))
        + behaviour(23, 20, *AN_AGENT)
    )


def test_an_agent_added_on_a_3d_model(project):
    project.add("Robot.fbx", b"mesh")
    text = instance(7, "Robot.fbx", [(400, "m_Name", "Robot")]) + agent_on_a_model("Robot.fbx") + child(30, 21, rays())
    project.add("Walker.prefab", text.replace("MODEL", project.policy((35,), (8,))))
    agent = project.agent()
    assert (agent.name, agent.file_id, agent.status, sensors(agent)) == ("Robot", "22", "ok", [RAYS, VECTOR])


def test_an_agent_added_on_a_variant_of_a_3d_model(project):
    project.add("Robot.fbx", b"mesh")
    project.add(
        "Robot.prefab", instance(5, "Robot.fbx") + stripped(6, "Transform", 5, "Robot.fbx", 401) + child(30, 6, rays())
    )
    text = instance(7, "Robot.prefab") + agent_on_a_model("Robot.prefab", nested_id(5, 400), 6)
    project.add("Arena.unity", text.replace("MODEL", project.policy((35,), (8,))))
    assert (project.agent("Arena.unity").status, sensors(project.agent("Arena.unity"))) == ("ok", [RAYS, VECTOR])


@pytest.mark.parametrize(("inputs", "status"), [([(35,), (8,)], "unverified"), ([(8,)], "unverified")])
def test_a_scene_hangs_a_sensor_on_a_bone_that_the_prefab_never_names(project, inputs, status):
    project.add("Robot.fbx", b"mesh")
    project.add("Walker.prefab", walker(model=project.policy(*inputs)) + instance(100, "Robot.fbx", parent=2))
    bone = stripped(70, "Transform", 7, "Walker.prefab", nested_id(100, 401))
    project.add("Arena.unity", instance(7, "Walker.prefab") + bone + child(80, 70, rays()))
    assert project.agent("Arena.unity").status == status


def test_a_missing_source_is_reported_where_it_is_instanced(project):
    project.add("Walker.prefab", walker(model=project.policy((35,), (8,))) + instance(100, "Gone.prefab", parent=2))
    project.add("Arena.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab"))
    plan = project.check()
    assert [one.path for one in plan.findings if one.code == "prefab-missing"] == ["Assets/Walker.prefab"]
    assert {agent.status for agent in plan.agents} == {"unverified"}
    assert "needs 35 values as obs_0" in message(plan.agents[0], "agent-unverified")


def test_a_cycle_is_a_finding_in_each_of_its_files(project):
    project.add("A.prefab", walker() + instance(100, "B.prefab", parent=2))
    project.add("B.prefab", child(1, 0) + instance(200, "A.prefab", parent=2))
    cycles = [one.path for one in project.check().findings if one.code == "prefab-cycle"]
    assert cycles == ["Assets/A.prefab", "Assets/B.prefab"]


def test_nesting_that_unfolds_past_the_limit_is_refused(project):
    project.add("0.prefab", walker())
    for level in range(1, 9):
        project.add(f"{level}.prefab", "".join(instance(100 + n, f"{level - 1}.prefab") for n in range(10)))
    assert "too-large" in codes(project.check("8.prefab"))


def test_a_bad_value_is_a_finding_and_the_rest_is_checked(project):
    project.add("Broken.prefab", walker((components.CAMERA.guid, "m_Width: wide")))
    project.add("Walker.prefab", walker(model=project.add_model("continuous.onnx")))
    broken, sound = project.check().agents
    assert (broken.status, graded(broken), sound.status) == ("failed", {"malformed-asset": "error"}, "ok")
    assert broken.findings[0].line == project.line("Broken.prefab", "m_Width")


def test_a_crowd_is_put_together_once_and_its_findings_say_the_same(project, monkeypatch):
    project.add("Walker.prefab", walker(observations=9, model=project.add_model("continuous.onnx")))
    crowd = (
        instance(100 + n, "Walker.prefab", [(1, "m_Name", f"W{n}"), (2, "m_LocalPosition.x", n)]) for n in range(50)
    )
    project.add("Arena.unity", "".join(crowd))
    gathered, own_vector = [], parts.own_vector
    monkeypatch.setattr(parts, "own_vector", lambda behavior: gathered.append(1) or own_vector(behavior))
    plan = project.check("Arena.unity")
    assert [(agent.name, agent.status) for agent in plan.agents] == [(f"W{n}", "failed") for n in range(50)]
    assert (len(gathered), len({finding.message for finding in plan.findings})) == (1, 1)
    assert [(finding.subject, finding.line) for finding in plan.findings] == [
        (f"{agent.file_id}/10", agent.line) for agent in plan.agents
    ]


def test_a_findings_subject_names_its_agent_whatever_else_the_file_holds(project):
    project.add("Walker.prefab", walker(model=project.add_model("continuous.onnx")))
    first, second = (instance(file_id, "Walker.prefab", [(10, SIZE, 9)]) for file_id in (7, 8))
    project.add("Arena.unity", first)
    assert [finding.subject for finding in project.check().findings] == ["7/10"]
    project.add("Arena.unity", second + walker(behavior_type=2) + first)
    assert [finding.subject for finding in project.check().findings] == ["8/10", "10", "7/10"]


def test_renaming_a_root_body_renames_its_sensor_in_that_instance_only(project):
    body = "--- !u!54 &50\nRigidbody:\n  m_GameObject: {fileID: 1}\n"
    project.add("Walker.prefab", walker((components.RIGID_BODY.guid, "RootBody: {fileID: 50}"), observations=0) + body)
    project.add("Arena.unity", "".join(instance(n, "Walker.prefab", [(1, "m_Name", f"W{n}")]) for n in (7, 8)))
    names = [sensors(agent)[0][0] for agent in project.check().agents]
    assert names == ["PhysicsBodySensor:W7", "PhysicsBodySensor:W8", "PhysicsBodySensor:Agent"]


def test_instances_that_switch_a_sensor_differently_are_told_apart(project):
    project.add("Walker.prefab", walker() + child(20, 2, rays()))
    switched = (instance(n, "Walker.prefab", [(20, "m_IsActive", n % 2)]) for n in (7, 8, 9))
    project.add("Arena.unity", "".join(switched))
    assert [len(sensors(agent)) for agent in project.check("Arena.unity").agents] == [2, 1, 2]


def test_scenery_that_nests_past_the_limit_does_not_fail_an_agent_beside_it(project):
    project.add("Rock0.prefab", child(1, 0))
    for depth in range(1, MAX_PREFAB_DEPTH + 4):
        project.add(f"Rock{depth}.prefab", child(1, 0) + instance(64, f"Rock{depth - 1}.prefab", parent=2))
    project.add("Arena.unity", walker() + child(100, 0) + instance(700, f"Rock{depth}.prefab", parent=101))
    assert sensors(project.agent("Arena.unity")) == [VECTOR]


def test_a_damaged_override_of_a_position_is_reported(project):
    project.add("Walker.prefab", walker())
    scene = instance(7, "Walker.prefab", [(1, "m_Name", "One"), (2, "m_LocalPosition.x", 1)])
    project.add("Arena.unity", scene.replace("{fileID: 2, guid: ", "{fileID: 2, guid: 0"))
    assert "malformed-asset" in codes(project.check("Arena.unity"))
