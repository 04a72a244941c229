import pytest

from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.components import (
    BEHAVIOR,
    CAMERA,
    REQUESTER,
)
from migrator.mlagents.on_deserialize import actions_of
from migrator.unity.prefabs.hierarchy import nested_id
from tests.migrator.rules.brains.old_projects import (
    AGENT,
    EYE,
    INTERVAL,
    NONE,
    OWNER,
    PLAYER,
    add_brain,
    agent_object,
    brain_component,
    brain_reference,
    messages,
    old_agent,
    read,
    upgrade,
    values_in,
)
from tests.projects import (
    behavior,
    behaviour,
    codes,
    guid,
    instance,
    ints,
)

SIZE = "m_BrainParameters.VectorObservationSize"


def actions_in(project, path):
    return [actions_of(values.get("m_BrainParameters")) for values in values_in(project, path, BEHAVIOR)]


def academy(*controlled):
    entries = "".join(f"\n  - {brain}" for brain in controlled)
    return behaviour(90, 0, "a" * 32, f"broadcastHub:\n  broadcastingBrains:{entries}\n  m_BrainsToControl:{entries}")


def test_a_learning_brain_becomes_behavior_parameters(project):
    model = project.add_model("discrete.nn")
    brain = add_brain(project, "Runner", f"model: {model}\ninferenceDevice: 1", sizes=ints(3, 2), space=0)
    project.add("A.prefab", agent_object(old_agent(brain)))
    upgrade(project, to="1.8.0")
    assert (
        "  m_BrainParameters:\n    VectorObservationSize: 8\n    NumStackedVectorObservations: 1\n    m_ActionSpec:\n"
        "      m_NumContinuousActions: 0\n      BranchSizes: 0300000002000000\n    VectorActionSize: 0300000002000000\n"
        "    VectorActionDescriptions: []\n    VectorActionSpaceType: 0\n"
        f"    hasUpgradedBrainParametersWithActionSpec: 1\n  m_Model: {model}\n  m_InferenceDevice: 1\n"
        "  m_BehaviorType: 0\n  m_BehaviorName: Runner\n  TeamId: 0\n  m_UseChildSensors: 1\n"
        "  m_UseChildActuators: 1\n  m_ObservableAttributeHandling: 0\n"
    ) in project.text("A.prefab")
    assert (
        "  m_EditorClassIdentifier: \n  agentParameters:\n    maxStep: 500\n  hasUpgradedFromAgentParameters: 1\n"
        "  MaxStep: 500\n"
    ) in project.text("A.prefab")


def test_a_target_before_the_action_spec_gets_the_old_fields_only(project):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "Runner"))))
    upgrade(project, to="1.0.8")
    assert "m_ActionSpec" not in project.text("A.prefab")
    assert actions_in(project, "A.prefab") == [Actions(2)]


@pytest.mark.parametrize(("brain_type", "expected"), [(0, "1"), (1, "1"), (2, "0"), (3, "0")])
def test_a_brain_component_gives_its_name_graph_and_type(project, brain_type, expected):
    graph = f"{{fileID: 4900000, guid: {project.add('Graph.bytes', b'graph')}, type: 3}}"
    project.add("S.unity", agent_object(old_agent("{fileID: 50}")) + brain_component(50, "Striker", brain_type, graph))
    upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName", "m_BehaviorType") == [("Striker", expected)]
    assert f"m_Model: {graph}" in project.text("S.unity")


def test_the_plain_action_size_of_0_4_is_no_hex_array(project):
    project.add("S.unity", agent_object(old_agent("{fileID: 50}")) + brain_component(50, "B", 2, sizes="12", space=0))
    upgrade(project)
    assert actions_in(project, "S.unity") == [Actions(0, (12,))]


@pytest.mark.parametrize(
    ("brain", "expected"),
    [
        ({}, "0"),
        ({"fields": f"model: {{fileID: 11400000, guid: {'f' * 32}, type: 3}}"}, "0"),
        ({"fields": "", "script": PLAYER}, "1"),
    ],
    ids=["no model", "missing model", "player"],
)
def test_an_agent_without_a_model_is_never_inference_only(project, brain, expected):
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B", **brain))))
    upgrade(project)
    assert read(project, "A.prefab", BEHAVIOR, "m_BehaviorType") == [expected]


def test_a_meta_without_its_model_is_no_model(project):
    model = project.add_model("continuous.nn")
    (project.assets / "continuous.nn").unlink()
    project.add("A.prefab", agent_object(old_agent(add_brain(project, "B", f"model: {model}"))))
    upgrade(project)
    assert read(project, "A.prefab", BEHAVIOR, "m_BehaviorType", "m_Model.guid") == [("0", guid("continuous.nn"))]


def types_in(project, *paths):
    return [kind for path in paths for kind in read(project, path, BEHAVIOR, "m_BehaviorType")]


@pytest.fixture
def brain(project):
    """A brain with a model, which the agent of A.prefab has."""
    brain = add_brain(project, "B", f"model: {project.add_model('continuous.nn')}")
    project.add("A.prefab", agent_object(old_agent(brain)))
    return brain


@pytest.mark.parametrize("controlled", [[], [NONE]])
def test_an_agent_of_a_scene_that_trains_nothing_can_be_trained(project, brain, controlled):
    project.add("Play.unity", instance(7, "A.prefab") + academy(*controlled))
    plan = upgrade(project)
    assert types_in(project, "A.prefab", "Play.unity") == ["0", "0"]
    assert "propertyPath: m_BehaviorType" not in project.text("Play.unity")
    assert "left-out-of-training" not in codes(plan)


def test_the_control_list_belongs_to_the_scene(project, brain):
    project.add("Train.unity", instance(7, "A.prefab") + academy(brain))
    project.add("Duel.unity", instance(7, "A.prefab") + instance(64, "A.prefab") + academy(add_brain(project, "Other")))
    project.add("Play.unity", instance(7, "A.prefab"))
    plan = upgrade(project)
    assert types_in(project, "A.prefab", "Train.unity", "Duel.unity", "Play.unity") == ["0", "0", "2", "2", "0"]
    assert {found.path for found in plan.findings if found.code == "left-out-of-training"} == {"Assets/Duel.unity"}


def test_an_opponent_that_a_script_spawns_is_not_trained(project, brain):
    spawner = behaviour(91, 0, "b" * 32, f"opponent: {{fileID: {OWNER}, guid: {guid('A.prefab')}, type: 3}}")
    project.add("Duel.unity", spawner + academy(add_brain(project, "Other")))
    upgrade(project)
    assert types_in(project, "A.prefab") == ["2"]


@pytest.mark.parametrize(("first_trains_it", "expected"), [(True, "2"), (False, "0")])
def test_a_scene_from_an_older_branch_keeps_its_control_list(project, brain, first_trains_it, expected):
    other = add_brain(project, "Other")
    first, late = (brain, other) if first_trains_it else (other, brain)
    project.add("First.unity", instance(7, "A.prefab") + academy(first))
    upgrade(project)
    project.add("Late.unity", instance(7, "A.prefab", [(AGENT, INTERVAL, 9)]) + academy(late))
    upgrade(project)
    assert types_in(project, "Late.unity") == [expected]


@pytest.mark.parametrize(("is_active", "expected"), [(1, "2"), (0, "0")])
def test_an_internal_brain_beside_an_external_one_is_not_trained(project, is_active, expected):
    graph = f"{{fileID: 4900000, guid: {project.add('Graph.bytes', b'graph')}, type: 3}}"
    learner = brain_component(60, "Learner", 2).replace("m_IsActive: 1", f"m_IsActive: {is_active}")
    project.add("S.unity", agent_object(old_agent("{fileID: 50}")) + brain_component(50, "B", 3, graph) + learner)
    upgrade(project)
    assert types_in(project, "S.unity") == [expected]


@pytest.mark.parametrize("own_name", ["First", "Twin"])
def test_an_instance_keeps_its_own_brain_when_a_branch_gives_the_prefab_another(project, own_name):
    first, _ = (add_brain(project, name, resolutions=[(20, 10, 0)]) for name in ("First", "Twin"))
    model, eyes = f"model: {project.add_model('discrete.nn')}", [f"{{fileID: {EYE}}}"]
    second = add_brain(project, "Second", model, observations=3, sizes=ints(5, 2), space=0, resolutions=[(64, 32, 1)])
    project.add("A.prefab", agent_object(old_agent(first, eyes)))
    project.add(
        "S.unity", instance(7, "A.prefab", [(AGENT, "brain", brain_reference(own_name))]) + instance(64, "A.prefab")
    )
    upgrade(project)
    project.add("A.prefab", agent_object(old_agent(second, eyes)))
    upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName", SIZE, "m_Model.fileID")[0] == (own_name, "8", "0")
    assert actions_in(project, "S.unity") == [Actions(2), Actions(0, (5, 2))]
    assert read(project, "S.unity", CAMERA, "m_Width", "m_Grayscale") == [("20", "0"), ("64", "1")]


def test_each_instance_of_a_brainless_prefab_keeps_its_own_brain(project):
    project.add("A.prefab", agent_object(old_agent()))
    project.add(
        "S.unity",
        instance(7, "A.prefab", [(AGENT, "brain", "{fileID: 50}")])
        + instance(8, "A.prefab", [(AGENT, "brain", "{fileID: 60}")])
        + instance(9, "A.prefab")
        + brain_component(50, "Striker", 2)
        + brain_component(60, "Goalie", 0, observations=6, sizes=ints(4, 3), space=0),
    )
    plan = upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName", SIZE) == [
        ("Striker", "8"),
        ("Goalie", "6"),
        ("My Behavior", "1"),
    ]
    assert actions_in(project, "S.unity")[:2] == [Actions(2), Actions(0, (4, 3))]
    assert [(one.path, one.severity) for one in plan.findings if one.code == "no-brain"] == [
        ("Assets/A.prefab", "note"),
        ("Assets/S.unity", "warning"),
    ]
    assert not {"leftover-value", "dead-override", "override-conflict"} & {
        *codes(plan),
        *codes(project.plan(to="4.0.0")),
    }


def test_a_scene_can_undo_what_a_variant_overrides(project):
    first, second = add_brain(project, "First"), add_brain(project, "Second", observations=3, sizes=ints(5), space=0)
    project.add("A.prefab", agent_object(old_agent(first)))
    project.add("V.prefab", instance(7, "A.prefab", [(AGENT, "brain", second)]))
    project.add(
        "S.unity", instance(64, "V.prefab", [(nested_id(7, AGENT), "brain", first)]) + instance(128, "V.prefab")
    )
    upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName", SIZE) == [("First", "8"), ("Second", "3")]
    assert actions_in(project, "S.unity") == [Actions(2), Actions(0, (5,))]


def test_a_scene_can_override_a_brain_component_inside_the_prefab(project):
    project.add("A.prefab", agent_object(old_agent("{fileID: 50}")) + brain_component(50, "B", 0))
    project.add(
        "S.unity", instance(7, "A.prefab", [(50, "brainType", 2), (50, "brainParameters.vectorObservationSize", 5)])
    )
    upgrade(project)
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorType", SIZE) == [("0", "5")]


def test_brains_in_the_scripts_own_fields_give_the_sizes_and_are_reported(project):
    own = f"easy: {add_brain(project, 'Easy', observations=5)}\nhard: {add_brain(project, 'Hard', observations=5)}"
    project.add("A.prefab", agent_object(old_agent(own=own)))
    plan = upgrade(project)
    assert read(project, "A.prefab", BEHAVIOR, "m_BehaviorName", SIZE) == [("My Behavior", "5")]
    assert [message.split(". ")[0] for message in messages(plan, "brain-field")] == [
        "The field easy holds the brain Assets/Easy.asset",
        "The field hard holds the brain Assets/Hard.asset",
    ]


def test_a_field_named_brain_in_the_users_subclass_is_left_alone(project):
    fields = "agentParameters:\n  maxStep: 0\nhasUpgradedFromAgentParameters: 1\nMaxStep: 0\nbrain: {fileID: 1020}"
    project.add("A.prefab", agent_object(fields, behavior()))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, "brain", "{fileID: 5}")]))
    plan = project.plan(to="2.0.1", skip=("package-version",))
    assert (plan.writes, messages(plan, "leftover-value")) == ([], [])


@pytest.mark.parametrize(
    "stand_in", [None, b"version https://git-lfs.github.com/spec/v1\n", b"%YAML 1.1\n<<<<<<< ours\n"]
)
@pytest.mark.parametrize("unreadable", ["Base", "Other"])
def test_nothing_is_lost_while_a_brain_cannot_be_read(project, unreadable, stand_in):
    base = add_brain(project, "Base", resolutions=[(20, 10, 0)])
    other = add_brain(project, "Other", observations=3, resolutions=[(64, 32, 1)])
    project.add("A.prefab", agent_object(old_agent(base, [f"{{fileID: {EYE}}}"])))
    project.add("S.unity", instance(7, "A.prefab", [(AGENT, "brain", other)]) + instance(64, "A.prefab"))
    file = project.assets / f"{unreadable}.asset"
    whole = file.read_bytes()
    file.write_bytes(stand_in) if stand_in else file.unlink()

    assert len(messages(upgrade(project, force=True), "brain-unreadable")) == 1
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName") == ["Other" if unreadable == "Base" else "Base"]
    assert read(project, "S.unity", REQUESTER, "DecisionPeriod") == ["4", "4"]

    file.write_bytes(whole)
    assert "brain-unreadable" not in codes(upgrade(project))
    assert read(project, "S.unity", BEHAVIOR, "m_BehaviorName", SIZE) == [("Other", "3"), ("Base", "8")]
    assert read(project, "S.unity", CAMERA, "m_Width") == ["64", "20"]
    assert [one.follow("m_Camera").document.file_id for one in values_in(project, "S.unity", CAMERA)] == [EYE, EYE]


def test_a_brain_from_before_0_3_is_named_and_kept(project):
    brain = brain_component(50, "B", 2).replace("vectorObservationSize", "stateSize")
    project.add("S.unity", agent_object(old_agent("{fileID: 50}")) + brain)
    assert "project-too-old" in codes(upgrade(project))
    assert "  brain: {fileID: 50}\n  agentParameters:" in project.text("S.unity")
    assert read(project, "S.unity", BEHAVIOR, SIZE) == []


def test_a_project_on_0_3_is_an_error(project):
    project.add("S.unity", agent_object(old_agent("{fileID: 50}")) + brain_component(50, "B", 2))
    plan = project.plan(to="4.0.0", saved_with="0.3.1")
    assert [one.severity for one in plan.findings if one.code == "project-too-old"] == ["error"]
