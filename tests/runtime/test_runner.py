"""Decisions for many agents."""

import numpy as np
import onnx
import pytest

import runtime
from fixtures.builders.nn_models import NnWriter
from fixtures.make_models import CAMERA, FOLDER, MODELS, onnx_policy
from runtime import ActionSpec, ModelRunner
from tests.runtime.support import CPU_BACKENDS, floats

RECURRENT = [file for file in MODELS if file.startswith("recurrent")]


def spec_of(file):
    settings = MODELS[file][1]
    return ActionSpec(settings.get("continuous", 0), settings.get("branches", ()))


def runner_for(file, backend="cpu", **options):
    return ModelRunner(runtime.load(FOLDER / file), spec_of(file), backend, **options)


def observed(runner, count, seed=0):
    return {name: floats(count, *spec.shape[1:], seed=seed) for name, spec in runner.observations.items()}


def joined(actions):
    return np.hstack([actions.continuous, actions.discrete])


@pytest.mark.parametrize("backend", CPU_BACKENDS)
@pytest.mark.parametrize("file", MODELS)
def test_every_generation_gives_valid_unmasked_actions(file, backend):
    runner, spec = runner_for(file, backend), spec_of(file)
    masks = np.tile([1, 0, 1, 0, 1], (40, 1)) if spec.branches else None
    for step in range(2):
        actions = runner.decide(range(40), observed(runner, 40, step), masks)
        assert actions.continuous.shape == (40, spec.continuous)
        assert np.all(np.abs(actions.continuous) <= 1)
        assert [set(column) for column in actions.discrete.T] == ([{0, 2}, {1}] if spec.branches else [])


@pytest.mark.parametrize("file", MODELS)
def test_actions_follow_the_seed_unless_deterministic(file):
    def decided(**options):
        runner = runner_for(file, **options)
        return joined(runner.decide(range(30), observed(runner, 30)))

    np.testing.assert_array_equal(decided(seed=1), decided(seed=1))
    assert not np.array_equal(decided(seed=1), decided(seed=2))
    np.testing.assert_array_equal(decided(seed=1, deterministic=True), decided(seed=2, deterministic=True))


@pytest.mark.parametrize("file", ["continuous.nn", "continuous_epsilon.nn", "continuous_05.bytes"])
def test_the_deterministic_action_is_the_policys_mean(file):
    runner = runner_for(file, deterministic=True)
    feed = observed(runner, 4)
    mean = runtime.create_worker(runtime.load(FOLDER / file), "cpu", ["mu"]).run(feed)["mu"].reshape(4, 2)
    np.testing.assert_allclose(runner.decide(range(4), feed).continuous, mean.clip(-3, 3) / 3, atol=1e-6)


def passing_runner(branches, **options):
    """Its log-probabilities are its observations."""
    writer = NnWriter()
    writer.constant(2, "version_number")
    writer.constant(0, "is_continuous_control")
    writer.activation("None", writer.input("vector_observation", sum(branches)), name="action")
    return ModelRunner(runtime.load_bytes(writer.to_bytes(["action"])), ActionSpec(0, branches), "cpu", **options)


def test_log_probabilities_are_sampled_branch_by_branch():
    logs = np.tile(np.log([0.1, 0.6, 0.3, 0.8, 0.2]), (5000, 1))
    first, second = passing_runner((3, 2)).decide(range(5000), [logs]).discrete.T
    assert [*np.bincount(first), *np.bincount(second)] == pytest.approx(5000 * np.exp(logs[0]), abs=120)
    assert passing_runner((3, 2), deterministic=True).decide("a", [logs[:1]]).discrete.tolist() == [[1, 0]]


def test_log_probabilities_that_are_nan_choose_nothing():
    with pytest.raises(runtime.RunError, match="action is not finite"):
        passing_runner((2,)).decide("a", [[[0, np.nan]]])


@pytest.mark.parametrize("file", RECURRENT)
def test_memory_belongs_to_the_agent_and_ends_with_its_episode(file):
    crowd, alone = runner_for(file, deterministic=True), runner_for(file, deterministic=True)
    x = floats(3, 8)
    crowd.decide("abc", [x])
    first = crowd.memory("b")
    crowd.decide("cb", [x[[2, 1]]])
    for _ in range(2):
        alone.decide("b", [x[1:2]])
    assert first.shape == (16,)
    assert not np.allclose(crowd.memory("b"), first)
    np.testing.assert_allclose(crowd.memory("b"), alone.memory("b"), atol=1e-5)

    crowd.end_episode("b")
    assert crowd.memory("b").size == 0
    crowd.decide("ab", [x[:2]])
    np.testing.assert_allclose(crowd.memory("b"), first, atol=1e-5)


@pytest.mark.parametrize("file", ["recurrent.nn", "recurrent_05.bytes"])
def test_the_previous_action_is_fed_back(file):
    runner, x = runner_for(file), np.zeros((3, 8))
    runner.decide("abc", [x], [[0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [1, 0, 0, 1, 0]])
    runner.decide("abc", [x])
    np.testing.assert_allclose(runner.memory("a"), runner.memory("b"), atol=1e-6)
    assert not np.allclose(runner.memory("a"), runner.memory("c"))


@pytest.mark.parametrize("version", [2, 3])
def test_sensors_are_laid_out_as_unity_does(version):
    model = runtime.load_bytes(onnx_policy([(3,), CAMERA, (5,)], continuous=2, version=version))
    runner = ModelRunner(model, ActionSpec(2), "cpu", deterministic=True)
    rays, image, vector = floats(2, 3), floats(2, 3, 20, 24), floats(2, 5)
    named = {"obs_0": rays, "obs_1": image, "obs_2": vector}
    if version == 2:
        named = {"vector_observation": np.hstack([rays, vector]), "visual_observation_0": image}
    assert runner.observations.keys() == named.keys()
    np.testing.assert_array_equal(
        joined(runner.decide("ab", [rays, image, vector])), joined(runner.decide("ab", named))
    )


def renamed(file, rename):
    proto = onnx.load(FOLDER / file)
    for value in (*proto.graph.input, *proto.graph.output, *proto.graph.initializer):
        value.name = rename(value.name)
    for node in proto.graph.node:
        node.input[:], node.output[:] = [*map(rename, node.input)], [*map(rename, node.output)]
    return runtime.load_bytes(proto.SerializeToString())


def test_tf2onnx_names_are_understood():
    file, x = "discrete_action_only.onnx", [floats(9, 8)]
    runner = ModelRunner(renamed(file, lambda name: f"{name}:0"), spec_of(file), "cpu")
    np.testing.assert_array_equal(runner.decide(range(9), x).discrete, runner_for(file).decide(range(9), x).discrete)


def test_an_input_that_ml_agents_does_not_fill_is_named():
    with pytest.raises(runtime.ModelError, match="does not fill: radar"):
        ModelRunner(renamed("continuous.onnx", lambda name: name.replace("obs_0", "radar")), ActionSpec(2), "cpu")


def test_one_of_several_brains_is_chosen_by_its_scope():
    model = runtime.load(FOLDER / "scoped_05.bytes")
    with pytest.raises(runtime.InputError, match="several brains: Striker, Goalie"):
        ModelRunner(model, ActionSpec(2), "cpu")
    goalie = ModelRunner(model, ActionSpec(0, (4,)), "cpu", scope="Goalie")
    assert goalie.decide("a", [floats(1, 6)], [[0, 0, 0, 1]]).discrete.tolist() == [[3]]


@pytest.mark.parametrize(
    ("file", "spec", "reason"),
    [
        ("continuous.onnx", ActionSpec(3), "has 2 values for each agent"),
        ("continuous.onnx", ActionSpec(2, (2,)), "no output discrete_actions"),
        ("continuous.nn", ActionSpec(0, (2,)), "does not give the kinds of action"),
        ("continuous_05.bytes", ActionSpec(0, (2, 2)), "does not give the kinds of action"),
        ("discrete_05.bytes", ActionSpec(2), "does not give the kinds of action"),
        ("continuous.nn", ActionSpec(), "no valid actions"),
    ],
)
def test_actions_that_the_model_does_not_give_are_refused(file, spec, reason):
    with pytest.raises(runtime.InputError, match=reason):
        ModelRunner(runtime.load(FOLDER / file), spec, "cpu").decide("a", [floats(1, 8)])


@pytest.mark.parametrize(
    ("agents", "observations", "masks", "reason"),
    [
        ("aa", [floats(2, 8)], None, "appears twice"),
        ("abc", [floats(2, 8)], None, "there are 3 agents"),
        ("a", {}, None, "no observation was given for the input obs_0"),
        ("a", [floats(1, 8)], [[1, 1]], r"masks have shape \[1, 2\], not \[1, 5\]"),
        ("a", [floats(1, 8)], [[1, 1, 1, 0, 0]], "every action of a branch is masked"),
    ],
)
def test_a_wrong_request_is_refused(agents, observations, masks, reason):
    with pytest.raises(runtime.InputError, match=reason):
        runner_for("discrete.onnx").decide(agents, observations, masks)


def test_no_agents_get_no_actions():
    assert joined(runner_for("hybrid.onnx").decide([], {})).shape == (0, 4)


@pytest.mark.parametrize("file", MODELS)
def test_without_an_action_spec_the_models_own_is_used(file):
    assert ModelRunner(runtime.load(FOLDER / file), backend="cpu").action_spec == spec_of(file)


def test_a_model_that_gives_only_the_sum_of_its_branches_needs_an_action_spec():
    model = onnx.load_from_string(onnx_policy(branches=(3, 2), version=2))
    for node in model.graph.node:
        if node.op_type == "Softmax":
            node.op_type = "Sigmoid"
            node.ClearField("attribute")
    with pytest.raises(runtime.InputError, match="how its 5 discrete actions are divided into branches"):
        ModelRunner(runtime.load_bytes(model.SerializeToString()))


def test_a_memory_input_of_width_0_is_no_memory():
    model = onnx.load(FOLDER / "continuous.onnx")
    model.graph.input.append(onnx.helper.make_tensor_value_info("recurrent_in", 1, ["batch", 1, 0]))
    runner = ModelRunner(runtime.load_bytes(model.SerializeToString()), backend="cpu")
    assert runner.decide([7], observed(runner, 1)).continuous.shape == (1, 2)
    assert runner.memory(7).size == 0


def test_an_lstm_remembers_whatever_its_state_input_is_called():
    def decisions(content):
        runner = ModelRunner(runtime.load_bytes(content), backend="cpu", watch=["discrete_actions"])
        return [(runner.decide([0], observed(runner, 1)), runner.watched["discrete_actions"])[1] for _ in range(3)]

    usual = (FOLDER / "recurrent_v2.onnx").read_bytes()
    wanted = decisions(usual)
    assert not np.allclose(wanted[0], wanted[2])
    np.testing.assert_allclose(decisions(usual.replace(b"recurrent_in", b"old_memories")), wanted, atol=1e-6)
