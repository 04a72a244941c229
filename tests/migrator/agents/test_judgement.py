import pytest

from fixtures.make_models import onnx_policy
from migrator.mlagents import components
from tests.migrator.agents.walkers import AN_AGENT, NAMED_META, SIZE, Walkers, graded, message, rays, walker
from tests.projects import behavior, instance, model_reference, old_behavior, one_object

CAMERA = components.CAMERA.guid, "m_Width: 24\nm_Height: 20"
BUFFER = components.BUFFER.guid, "m_SensorName: Foes\nm_ObservableSize: 4\nm_MaxNumObservables: 6"
DETERMINISTIC = [("m_UseChildActuators: 1", "m_UseChildActuators: 1\nm_DeterministicInference: 1")]


def test_a_mismatch_shows_its_arithmetic_and_where_each_number_was_set(project):
    stacks = [("Observations: 1", "Observations: 3")]
    project.add("Walker.prefab", walker(rays(), observations=4, model=project.policy((112,), version=2), edits=stacks))
    project.add("Arena.unity", instance(7, "Walker.prefab", [(10, SIZE, 8)]))
    agent = project.agent("Arena.unity", lines_as_planned=False)
    tags, count, stack = (project.line("Walker.prefab", key) for key in ("Tags", "RaysPer", "NumStacked"))
    override = project.line("Arena.unity", SIZE)
    assert message(agent, "observation-mismatch") == (
        "The model Assets/Policy.onnx takes 112 values; this agent gives 7 rays x (3 tags + 2) + "
        "Space Size 8 x Stacked Vectors 3 = 59. "
        f"Rays: set at Assets/Walker.prefab:{tags}, {count}. Vector Observation: "
        f"set at Assets/Walker.prefab:{stack}, overridden at Assets/Arena.unity:{override}."
    )
    assert (agent.findings[0].path, agent.findings[0].line) == ("Assets/Arena.unity", override)
    assert agent.mismatched == ("Rays", "StackingSensor_size3_VectorSensor_size8", "vector_observation")


@pytest.mark.parametrize(
    ("version", "inputs", "extras", "said"),
    [
        (3, [(20, 24, 3), (35,), (8,)], [CAMERA, rays()], None),
        (2, [(20, 24, 3), (43,)], [CAMERA, rays()], None),
        (3, [(8,), (35,)], [rays()], "right sizes in another order"),
        (3, [(8,)], [rays("Whiskers")], "takes 1 observation (8 values as obs_0); this agent gives 2"),
        (3, [(24, 20, 3), (8,)], [CAMERA], "takes 24 x 20 x 3 as obs_0; this agent's CameraSensor gives 20 high"),
        (2, [(20, 24, 3), (8,)], [], "takes 1 image (20 x 24 x 3 as visual_observation_0); this agent gives none"),
        (2, [(8,)], [CAMERA], "takes 0 images"),
        (2, [(8,)], [BUFFER], "takes 0 buffers"),
    ],
)
def test_observations(project, version, inputs, extras, said):
    project.add("Walker.prefab", walker(*extras, model=project.policy(*inputs, version=version)))
    agent = project.agent()
    assert agent.status == ("failed" if said else "ok")
    assert not said or said in message(agent, "observation-mismatch")


@pytest.mark.parametrize(
    ("model", "continuous", "branches", "said"),
    [
        ("hybrid.onnx", 2, (3, 2), None),
        ("discrete.nn", 0, (3, 2), None),
        ("continuous.onnx", 3, (), "gives 2 continuous actions; this agent takes 3 continuous actions."),
        ("continuous.onnx", 0, (), "this agent takes no actions."),
        ("continuous.nn", 0, (2,), "this agent takes a branch of 2."),
        ("discrete.onnx", 0, (2, 3), "cut up in the wrong places"),
        ("discrete_v2.onnx", 0, (2, 3), "cut up in the wrong places"),
        ("continuous_action_only.onnx", 2, (3,), "throws on an agent with both kinds"),
    ],
)
def test_actions(project, model, continuous, branches, said):
    project.add("Walker.prefab", walker(continuous=continuous, branches=branches, model=project.add_model(model)))
    agent = project.agent()
    assert agent.status == ("failed" if said else "ok")
    assert not said or said in message(agent, "action-mismatch")


@pytest.mark.parametrize(("release", "status"), [("1.7.2", "ok"), ("1.9.1", "failed"), ("2.0.1", "ok")])
def test_only_1_8_and_1_9_never_derive_the_action_spec(tmp_path, release, status):
    project = Walkers(tmp_path, release)
    project.add("Walker.prefab", one_object(old_behavior(model=project.add_model("continuous.nn")), AN_AGENT))
    assert project.agent(skip=("action-spec",)).status == status
    assert project.agent().status == "ok"


@pytest.mark.parametrize(
    ("behavior_type", "size", "status", "found"),
    [
        (0, None, "no-model", {}),
        (2, None, "failed", {"model-required": "error"}),
        (2, 8, "ok", {}),
        (0, 9, "failed", {"observation-mismatch": "error"}),
        (1, 9, "ok", {"observation-mismatch": "warning"}),
    ],
)
def test_policy(project, behavior_type, size, status, found):
    model = project.policy((size,)) if size else "{fileID: 0}"
    project.add("Walker.prefab", walker(behavior_type=behavior_type, model=model))
    assert (project.agent().status, graded(project.agent())) == (status, found)


def test_behavior_parameters_without_an_agent_get_a_note(project):
    project.add("Walker.prefab", one_object(behavior(model=project.add_model("continuous.onnx"))))
    assert (project.agent().status, graded(project.agent())) == ("ok", {"agent-absent": "note"})


@pytest.mark.parametrize(
    ("release", "device", "backend", "severity"),
    [
        ("1.9.1", 1, "gpu", None),
        ("2.0.1", 0, "burst", None),
        ("2.0.1", 3, "cpu", None),
        ("3.0.0-exp.1", 1, "gpu", None),
        ("3.0.0", 1, "gpu", "error"),
        ("4.0.0", 3, "gpu", "error"),
        ("4.0.0", 2, "burst", None),
        ("4.0.2", 1, "gpu", "warning"),
    ],
)
def test_devices(tmp_path, release, device, backend, severity):
    project = Walkers(tmp_path, release)
    project.add("Walker.prefab", walker(device=device, model=project.add_model("continuous_v2.onnx")))
    agent = project.agent()
    assert (agent.backend, graded(agent).get("device-throws")) == (backend, severity)


@pytest.mark.parametrize(
    ("release", "model", "status"),
    [
        ("2.2.1", "continuous.onnx", "ok"),
        ("2.2.1", "continuous_v2.onnx", "failed"),
        ("2.2.1", "continuous.nn", "ok"),
        ("2.0.1", "continuous_v2.onnx", "ok"),
    ],
)
def test_deterministic_inference_needs_its_outputs(tmp_path, release, model, status):
    project = Walkers(tmp_path, release)
    project.add("Walker.prefab", walker(model=project.add_model(model), edits=DETERMINISTIC))
    assert project.agent().status == status


def test_agents_that_share_a_runner_but_not_its_flag(tmp_path):
    project = Walkers(tmp_path, "2.2.1")
    project.add("Walker.prefab", walker(model=project.add_model("continuous.onnx")))
    odd = [(10, "m_DeterministicInference", 1)]
    project.add("Arena.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab", odd))
    project.add("Calm.unity", instance(7, "Walker.prefab") + instance(8, "Walker.prefab", [*odd, (1, "m_IsActive", 0)]))
    assert {one.path for one in project.check().findings if one.code == "runner-shared"} == {"Assets/Arena.unity"}


@pytest.mark.parametrize(
    ("inputs", "status"), [([(35,), (15,)], "ok"), ([(15,), (35,)], "unverified"), ([(35,), (35,)], "failed")]
)
def test_equal_names_leave_the_order_open(project, inputs, status):
    project.add("Walker.prefab", walker(rays(), rays(per_direction=1), observations=0, model=project.policy(*inputs)))
    assert (project.agent().status, graded(project.agent())["order-uncertain"]) == (status, "warning")


def test_an_agent_that_nothing_asks_to_decide(project):
    script = project.add_script("Runner", body="void OnEpisodeBegin() {}")
    project.add("Walker.prefab", walker(agent=(script, AN_AGENT[1]), model=project.add_model("continuous.onnx")))
    assert graded(project.agent()) == {"never-decides": "warning"}
    project.add_script("Clock", "MonoBehaviour", "void Update() { agent.RequestDecision(); }")
    assert graded(project.agent()) == {}


@pytest.mark.parametrize(
    ("path", "content", "is_asked"),
    [
        ("Clock.cs", 'class Clock { void Start() { InvokeRepeating("RequestDecision", 1, 1); } }', True),
        ("Clock.cs", 'class Clock { } // "RequestDecision"', False),
        ("Button.prefab", one_object(("f" * 32, "m_Calls:\n- m_MethodName: RequestDecision")), True),
    ],
    ids=["a string", "a comment", "an event"],
)
def test_a_decision_may_be_requested_by_name(project, path, content, is_asked):
    script = project.add_script("Runner", body="void OnEpisodeBegin() {}")
    project.add("Walker.prefab", walker(agent=(script, AN_AGENT[1]), model=project.add_model("continuous.onnx")))
    project.add(path, content)
    assert ("never-decides" not in graded(project.agent())) == is_asked


def test_an_ignored_error_does_not_fail_the_agent_but_is_said(project):
    project.add("Walker.prefab", walker(observations=9, model=project.add_model("continuous.onnx")))
    project.settings('ignore = [{ code = "observation-mismatch" }]')
    plan = project.check()
    assert (plan.agents[0].status, graded(plan), plan.ignored) == ("ok", {"errors-ignored": "note"}, 1)
    assert "observation-mismatch" in message(plan.agents[0], "errors-ignored")


def test_a_device_that_may_throw_leaves_the_agent_unverified(tmp_path):
    project = Walkers(tmp_path, "4.0.2")
    project.add("Walker.prefab", walker(device=1, model=project.add_model("continuous.onnx")))
    assert project.agent().status == "unverified"


def test_images_are_numbered_from_0(project):
    model = onnx_policy(sensors=[(20, 24, 3), (8,)], continuous=2, version=2)
    project.add("Policy.onnx", model.replace(b"visual_observation_0", b"visual_observation_1"), NAMED_META)
    project.add("Walker.prefab", walker(CAMERA, model=model_reference("Policy.onnx")))
    assert "has no input visual_observation_0" in message(project.agent(), "observation-mismatch")


@pytest.mark.parametrize(
    ("extras", "takes", "cure"),
    [
        ((), (8,), "Stacked Vectors to 1."),
        ((), (30,), "Space Size to 10."),
        ((rays(),), (49,), "Rays Per Direction of Rays to 2."),
        ((), (7,), None),
    ],
)
def test_the_help_names_one_value_that_would_make_the_sizes_fit(project, extras, takes, cure):
    stacks = [("Observations: 1", "Observations: 3")]
    project.add("Walker.prefab", walker(*extras, model=project.policy(takes, version=2), edits=stacks))
    help = project.agent().findings[0].help
    assert f"would fit if you set {cure}" in help if cure else help.startswith("Restore")
