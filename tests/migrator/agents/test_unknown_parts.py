import pytest

from migrator.mlagents import components
from tests.migrator.agents.walkers import AN_AGENT, graded, message, rays, sensors, walker
from tests.projects import ints

OBSERVED = [("AttributeHandling: 0", "AttributeHandling: 2")]
STRANGER = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def compass(project):
    return project.add_script("Compass", "SensorComponent"), ""


@pytest.mark.parametrize(
    ("version", "inputs", "status", "said"),
    [
        (3, [(4,), (8,)], "unverified", "needs 4 values as obs_0"),
        (2, [(12,)], "unverified", "needs 4 values (it takes 12; the known sensors give 8 (Space Size))"),
        (3, [(8,)], "unverified", "must add nothing"),
        (3, [(4,), (9,)], "failed", "leaves no place for this agent's Vector Observation"),
        (2, [(7,)], "failed", "takes 7 values; this agent gives at least 8"),
    ],
)
def test_all_that_is_known_beside_a_custom_sensor_is_checked(project, compass, version, inputs, status, said):
    project.add("Walker.prefab", walker(compass, model=project.policy(*inputs, version=version)))
    agent = project.agent()
    assert agent.status == status
    assert said in agent.findings[0].message


@pytest.mark.parametrize(("size", "status"), [(4, "ok"), (5, "failed")])
def test_a_declared_sensor_gives_a_full_verdict(project, compass, size, status):
    project.add("Walker.prefab", walker(compass, model=project.policy((4,), (8,))))
    assert "[scripts.Compass]" in project.agent().findings[0].help
    project.settings(f'[scripts.Compass]\nsensors = [{{ name = "Compass", shape = [{size}] }}]')
    assert project.agent().status == status


def test_a_custom_actuator_joins_by_name(project):
    arm = project.add_script("Arm", "ActuatorComponent"), ""
    project.add("Walker.prefab", walker(arm, continuous=0, branches=(2,), model=project.add_model("hybrid.onnx")))
    assert "needs 2 continuous actions and a branch of 3" in message(project.agent(), "agent-unverified")

    project.settings('[scripts.Arm]\nactuators = [{ name = "Arm", continuous = 2, branches = [3] }]')
    assert (project.agent().status, graded(project.agent())) == ("ok", {"inspector-warning": "note"})
    project.settings('[scripts.Arm]\nactuators = [{ name = "Wrist", continuous = 2, branches = [3] }]')
    assert graded(project.agent()) == {"action-mismatch": "error"}


@pytest.mark.parametrize("cached", [2, 1])
def test_an_input_actuators_saved_spec_is_only_a_cache(project, cached):
    spec = f"m_ActionSpec:\n  m_NumContinuousActions: {cached}\n  BranchSizes: {ints()}"
    text = walker((components.INPUT_ACTUATOR.guid, spec), continuous=0, model=project.add_model("continuous.onnx"))
    project.add("Walker.prefab", text)
    assert project.agent().status == "unverified"


@pytest.mark.parametrize(
    ("body", "size", "status"),
    [
        ("void Update() {}", 35, "ok"),
        ("void Update() {}", 36, "failed"),
        ("ISensor[] CreateSensors() {}", 35, "unverified"),
        ("", 35, "unverified"),
        ("", 36, "unverified"),
    ],
)
def test_a_subclass_is_its_base_unless_it_may_create_other_sensors(project, body, size, status):
    script = project.add_script("Whiskers", "RayPerceptionSensorComponent3D", body)
    project.add("Walker.prefab", walker(rays(script=script), model=project.policy((size,), (8,))))
    assert project.agent().status == status


@pytest.mark.parametrize(
    ("fields", "inputs", "status", "found"),
    [
        ("m_RaycastTarget: 1", [(8,)], "ok", set()),
        ("m_RaycastTarget: 1", [(4,), (8,)], "failed", {"observation-mismatch"}),
        ("speed: 1", [(8,)], "unverified", {"agent-unverified"}),
        ("speed: 1", [(4,), (8,)], "unverified", {"agent-unverified"}),
        ("m_SensorName: Nose", [(8,)], "unverified", {"agent-unverified"}),
    ],
)
def test_a_script_out_of_reach(project, fields, inputs, status, found):
    project.add("Walker.prefab", walker((STRANGER, fields), model=project.policy(*inputs)))
    assert (project.agent().status, set(graded(project.agent()))) == (status, found)


def test_a_script_out_of_reach_is_declared_by_its_guid(project):
    project.add("Walker.prefab", walker((STRANGER, "m_SensorName: Nose"), model=project.policy((8,))))
    project.settings(f"[scripts.guid_{STRANGER}]")
    assert (project.agent().status, graded(project.agent())) == ("ok", {})


def test_observable_members_are_sized_from_the_script(project):
    project.add_script("Creature", body='[Observable("Age")] protected int age; [Observable] float hidden;')
    members = """
        [Observable] Vector3 Speed { get; }
        [Observable(numStackedObservations: 2)] float tilt;
        [Observable] static int count;
        [Observable] string label;
    """
    agent = project.add_script("Runner", "Creature", members), AN_AGENT[1]
    own = [("ObservableAttribute:Runner.Speed", (3,)), ("StackingSensor_size2_ObservableAttribute:Runner.tilt", (2,))]
    for handling, expected in enumerate([[], own, [("Age", (1,)), *own]]):
        project.add(
            "Walker.prefab", walker(agent=agent, observations=0, edits=[("Handling: 0", f"Handling: {handling}")])
        )
        assert sensors(project.agent()) == expected


@pytest.mark.parametrize(
    ("body", "inputs", "status"),
    [
        ("void Heuristic() {}", [(8,)], "ok"),
        ("", [(8,)], "unverified"),
        ("", [(4,), (8,)], "unverified"),
        ("[Observable] Mood mood;", [(4,), (8,)], "unverified"),
    ],
)
def test_an_outline_without_members_proves_nothing(project, body, inputs, status):
    agent = project.add_script("Runner", body=body), AN_AGENT[1]
    project.add("Walker.prefab", walker(agent=agent, model=project.policy(*inputs), edits=OBSERVED))
    assert project.agent().status == status
    assert project.check(strict=True).exit_status("dry-run") == (status == "unverified")


@pytest.mark.parametrize(
    ("code", "model", "status"),
    [
        ("own.BrainParameters.VectorObservationSize = 4 + count;", {"sensors": [(35,), (12,)]}, "unverified"),
        ("own.BrainParameters.VectorObservationSize += count;", {"sensors": [(35,), (8,)]}, "unverified"),
        ("own.BrainParameters.VectorObservationSize = 12;", {"sensors": [(36,), (12,)]}, "failed"),
        ("eyes.RaysPerDirection = 5;", {"sensors": [(55,), (8,)]}, "unverified"),
        ("own.BrainParameters.ActionSpec = ActionSpec.MakeContinuous(3);", {"continuous": 3}, "unverified"),
        ("gameObject.AddComponent<CameraSensorComponent>();", {"sensors": [(20, 24, 3), (35,), (8,)]}, "unverified"),
        ("gameObject.AddComponent(typeof(ArmActuatorComponent));", {"continuous": 3}, "unverified"),
        ("// own.BrainParameters.VectorObservationSize = 12;\n", {"sensors": [(35,), (12,)]}, "failed"),
        ("if (own.BrainParameters.VectorObservationSize == 8) {}", {}, "ok"),
        ("buffer.ObservableSize = 3;", {}, "ok"),
    ],
)
@pytest.mark.parametrize("base", ["MonoBehaviour", "Creature"])
def test_what_a_script_resizes_is_not_taken_from_the_file(project, code, model, status, base):
    body = f"void Awake() {{ {code} }}"
    project.add_script("Creature", "MonoBehaviour", body)
    script = project.add_script("Setup", base, body if base == "MonoBehaviour" else "")
    policy = project.policy(*model.get("sensors", [(35,), (8,)]), continuous=model.get("continuous", 2))
    project.add("Walker.prefab", walker(rays(), (script, ""), model=policy))
    assert project.agent().status == status


def test_declaring_a_script_that_resizes_makes_the_file_count_again(project):
    script = project.add_script("Runner", body="void Awake() { own.VectorObservationSize = 8; RequestDecision(); }")
    project.add("Walker.prefab", walker(agent=(script, AN_AGENT[1]), model=project.policy((8,))))
    assert "Runner sets sizes" in message(project.agent(), "agent-unverified")
    project.settings("[scripts.Runner]")
    assert project.agent().status == "ok"


@pytest.mark.parametrize(
    ("base", "fields", "status"),
    [("VoxelGridBase", "", "unverified"), ("NetworkBehaviour", "", "ok"), ("Button", "m_Navigation: 1", "ok")],
)
def test_a_base_class_out_of_reach_may_be_a_sensor_whatever_its_name(project, base, fields, status):
    project.add("Walker.prefab", walker((project.add_script("Eyes", base), fields), model=project.policy((8,))))
    assert project.agent().status == status


def test_the_table_that_an_unverified_agent_offers_settles_it(project, compass):
    project.add("Walker.prefab", walker(compass, model=project.policy((4,), (8,))))
    table = project.agent().findings[0].help.partition("\n")[2]
    assert table == '[scripts.Compass]\nsensors = [{ name = "NAME", shape = [4] }]'
    project.settings(table)
    assert project.agent().status == "ok"
