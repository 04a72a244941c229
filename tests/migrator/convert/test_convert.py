import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

import runtime
from fixtures.builders.nn_models import NnWriter
from fixtures.builders.onnx_models import OnnxWriter
from fixtures.make_models import CAMERA, FOLDER, nn_policy, onnx_policy, tensorflow_policy
from migrator.convert import ConversionError, convert, export, policy, proof
from migrator.mlagents.releases import release
from migrator.models import ModelFile, examine, read_facts
from tests.migrator.convert.shapes import agent

LATEST = release("4.0.0")
DISCRETE, CONTINUOUS = runtime.ActionSpec(0, (3, 2)), runtime.ActionSpec(2, ())
SPLIT = ((3,), (5,))
OLD_MODELS = sorted(
    path.name
    for pattern in ("*.nn", "*_0?.bytes", "*_action_only.onnx", "recurrent_v2.onnx")
    for path in FOLDER.glob(pattern)
    if not path.name.startswith("scoped")
)


def sensors_of(name):
    return (CAMERA, *SPLIT) if name.startswith("camera") else SPLIT


def loaded(converted):
    return runtime.load_bytes(converted.content, "new.onnx")


def saved(tmp_path, content, name="old.model"):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


def random_masks(random, agents):
    masks = np.ones((agents, 5), np.float32)
    masks[np.arange(agents), random.integers(5, size=agents)] = 0
    return masks


@pytest.mark.parametrize("name", OLD_MODELS)
@pytest.mark.parametrize(
    ("to", "judges"), [("1.0.8", ["1.0.8", "1.8.0", "4.0.0"]), ("2.0.1", ["2.0.1", "2.3.0-exp.3", "3.0.0", "4.0.0"])]
)
def test_every_release_from_the_target_on_takes_the_result(name, to, judges):
    if name.startswith("recurrent") and to == "1.0.8":
        with pytest.raises(ConversionError, match="recurrent"):
            convert(FOLDER / name, release(to))
        return
    converted = convert(FOLDER / name, release(to), agent(*sensors_of(name)))
    assert (converted.version, converted.steps) == (3 if to == "2.0.1" else 2, 50)
    assert converted.largest_difference < 1e-5
    onnx.checker.check_model(converted.content, full_check=True)
    for judge in judges:
        assert examine(ModelFile("new.onnx", converted.content), release(judge), ["cpu"], is_policy=True).findings == ()


def same_actions_for_50_steps(source, sensors, spec, channels_last=True):
    new = loaded(convert(source, LATEST, agent(*sensors)))
    runners = [runtime.ModelRunner(model, spec, "cpu", deterministic=True) for model in (runtime.load(source), new)]
    random, agents, seen = np.random.default_rng(5), range(3), []
    for step in range(50):
        given = [random.normal(0, 2, (3, *shape)).astype(np.float32) for shape in sensors]
        turned = [values.transpose(0, 3, 1, 2) if values.ndim == 4 else values for values in given]
        masks = random_masks(random, 3) if spec.branches else None
        old = runners[0].decide(agents, given if channels_last else turned, masks)
        ours = runners[1].decide(agents, turned, masks)
        np.testing.assert_array_equal(ours.discrete, old.discrete)
        np.testing.assert_allclose(ours.continuous, old.continuous, atol=1e-5)
        seen += map(tuple, np.hstack([old.discrete, old.continuous]))
        for runner in runners if step == 20 else ():
            runner.end_episode(1)
    return len(set(seen))


@pytest.mark.parametrize("name", ["camera.nn", "camera_06.bytes"])
def test_a_camera_model_chooses_the_same_actions_for_50_steps(name):
    assert same_actions_for_50_steps(FOLDER / name, sensors_of(name), DISCRETE) > 3


@pytest.mark.parametrize("build", [nn_policy, tensorflow_policy])
def test_several_cameras_between_vectors_keep_their_places(tmp_path, build):
    sensors = ((2,), (12, 16, 1), (3,), CAMERA, (3,))
    assert same_actions_for_50_steps(saved(tmp_path, build(sensors, continuous=2)), sensors, CONTINUOUS) > 50


def test_a_recurrent_model_chooses_the_same_actions_for_50_steps(tmp_path):
    assert same_actions_for_50_steps(FOLDER / "recurrent_v2.onnx", SPLIT, DISCRETE) > 3
    assert same_actions_for_50_steps(saved(tmp_path, nn_policy(continuous=2, memory=8)), SPLIT, CONTINUOUS) > 50


def test_a_recurrent_camera_model_with_both_kinds_of_action(tmp_path):
    sensors = (CAMERA, (8,))
    source = saved(tmp_path, onnx_policy(sensors, continuous=2, branches=(3, 2), memory=8, version=2))
    assert same_actions_for_50_steps(source, sensors, runtime.ActionSpec(2, (3, 2)), channels_last=False) > 50


def test_the_previous_action_travels_in_the_memory_for_50_steps():
    old = runtime.create_worker(
        runtime.load(FOLDER / "recurrent.nn"), "cpu", ["action", "recurrent_out_c", "recurrent_out_h"]
    )
    new = runtime.create_worker(loaded(convert(FOLDER / "recurrent.nn", LATEST, agent((8,)))), "onnxruntime")
    random, memory = np.random.default_rng(1), np.zeros((4, 1, 18))
    state = {"recurrent_in_c": np.zeros((4, 8)), "recurrent_in_h": np.zeros((4, 8)), "prev_action": np.zeros((4, 2))}
    for _ in range(50):
        vector, masks = random.normal(0, 2, (4, 8)), random_masks(random, 4)
        ours = new.run({"obs_0": vector, "action_masks": masks, "recurrent_in": memory})
        feed = {"vector_observation": vector, "action_masks": masks, **state}
        theirs = old.run({name: values.reshape(4, 1, 1, -1) for name, values in feed.items()})
        likeliest = [branch.argmax(1) for branch in np.split(theirs["action"].reshape(4, 5), [3], axis=1)]
        np.testing.assert_array_equal(ours["deterministic_discrete_actions"], np.transpose(likeliest))
        memory = ours["recurrent_out"]
        np.testing.assert_array_equal(memory[:, 0, 16:], ours["discrete_actions"])
        state = {f"recurrent_in_{part}": theirs[f"recurrent_out_{part}"] for part in "ch"}
        state["prev_action"] = ours["discrete_actions"]
    assert ours["memory_size"].tolist() == [18]


def test_actions_are_drawn_as_often_as_the_original_draws_them():
    observations = [np.tile(np.linspace(-1, 1, 8), (4000, 1))]
    for name, spec in (("discrete_05.bytes", DISCRETE), ("continuous.nn", CONTINUOUS)):
        models = runtime.load(FOLDER / name), loaded(convert(FOLDER / name, LATEST, agent((8,))))
        drawn = [runtime.ModelRunner(model, spec, "onnxruntime").decide(range(4000), observations) for model in models]
        old, new = (np.hstack([actions.discrete, actions.continuous]) for actions in drawn)
        assert old.std(0).min() > 0.05
        assert np.abs((new.mean(0) - old.mean(0)) / old.std(0)).max() < 0.1
        np.testing.assert_allclose(new.std(0), old.std(0), rtol=0.1)


def test_epsilon_stays_an_input():
    new = loaded(convert(FOLDER / "continuous_epsilon.nn", LATEST, agent(*SPLIT)))
    assert {name: spec.shape for name, spec in new.graph.inputs.items()} == {
        "obs_0": (None, 3),
        "obs_1": (None, 5),
        "epsilon": (None, 2),
    }


def test_a_policy_without_masks_gains_them(tmp_path):
    writer = OnnxWriter()
    logits = writer.dense(writer.input("vector_observation", 8), 8, 4)
    writer.output("action", writer.add("Multinomial", logits), ["batch", 1], onnx.TensorProto.INT32)
    new = loaded(convert(saved(tmp_path, writer.to_bytes()), LATEST, agent((8,))))
    feed = {"obs_0": np.ones((200, 8)), "action_masks": np.tile([0, 1, 0, 1], (200, 1))}
    assert set(runtime.create_worker(new, "onnxruntime").run(feed)["discrete_actions"].flat) == {1, 3}


def test_a_residual_encoder_with_same_padding_and_a_learned_spread(tmp_path):
    writer = NnWriter()
    for name, value in (("version_number", 2), ("memory_size", 0), ("is_continuous_control", 1)):
        writer.constant(value, name)
    same = {"pad": [-1] * 4, "stride": [1, 1]}

    def convolved(x, channels):
        return writer.add("Conv2D", x, tensors=(writer.weights(3, 3, channels, 4), writer.weights(4)), **same)

    image = writer.input("visual_observation_0", 10, 10, 3)
    pooled = writer.add("MaxPool2D", convolved(image, 3), pad=[-1] * 4, stride=[2, 2], pool=[3, 3])
    block = writer.add("Add", pooled, convolved(writer.activation("Relu", pooled), 4))
    hidden = writer.add("Flatten", writer.add("Mul", block, writer.constant(writer.weights(4))))
    mean, spread = writer.dense(hidden, 100, 2), writer.activation("Exp", writer.dense(hidden, 100, 2))
    sample = writer.add("Add", mean, writer.add("Mul", spread, writer.add("RandomNormal", mean, alpha=0.5, beta=0.0)))
    source = saved(tmp_path, writer.to_bytes([writer.activation("Tanh", sample, name="action")]))
    assert same_actions_for_50_steps(source, [(10, 10, 3)], CONTINUOUS) > 50


def test_a_vector_that_the_policy_convolves_as_a_map(tmp_path):
    writer = NnWriter()
    board = writer.add("Reshape", writer.input("vector_observation", 20), pool=[-1, 4, 5, 1])
    features = writer.add("Conv2D", board, tensors=(writer.weights(2, 2, 1, 3), writer.weights(3)), stride=[1, 1])
    for name, value in (("version_number", 2), ("memory_size", 0), ("is_continuous_control", 1)):
        writer.constant(value, name)
    source = saved(tmp_path, writer.to_bytes([writer.dense(features, 36, 2, name="action")]))
    assert same_actions_for_50_steps(source, [(15,), (5,)], CONTINUOUS) > 50


def test_an_action_that_repeats_its_branches_is_read_as_ml_agents_read_it(tmp_path):
    writer = NnWriter()
    for name, value in (("version_number", 2), ("memory_size", 0), ("is_continuous_control", 0)):
        writer.constant(value, name)
    chances = writer.activation("Softmax", writer.dense(writer.input("vector_observation", 8), 8, 5))
    logs = writer.activation("Log", writer.add("Mul", chances, writer.input("action_masks", 5)), name="logs")
    source = saved(tmp_path, writer.to_bytes([writer.add("Concat", logs, logs, name="action")]))
    new = runtime.create_worker(loaded(convert(source, LATEST, agent((8,), branches=(3, 2)))), "cpu")
    vector, masks = np.random.default_rng(0).normal(size=(20, 1, 1, 8)), np.ones((20, 1, 1, 5))
    old = runtime.create_worker(runtime.load(source), "cpu").run({"vector_observation": vector, "action_masks": masks})
    likeliest = [branch.argmax(1) for branch in np.split(old["action"].reshape(20, 10)[:, :5], [3], axis=1)]
    ours = new.run({"obs_0": vector[:, 0, 0], "action_masks": masks[:, 0, 0]})
    np.testing.assert_array_equal(ours["deterministic_discrete_actions"], np.transpose(likeliest))


def test_an_lstm_whose_state_the_file_does_not_hand_back_keeps_its_memory(tmp_path):
    model = onnx.load(FOLDER / "recurrent_v2.onnx")
    model.graph.output.remove(next(output for output in model.graph.output if output.name == "recurrent_out"))
    model.graph.node.remove(next(node for node in model.graph.node if node.output == ["recurrent_out"]))
    converted = convert(saved(tmp_path, model.SerializeToString()), LATEST, agent(*SPLIT))
    assert converted.content == convert(FOLDER / "recurrent_v2.onnx", LATEST, agent(*SPLIT)).content


@pytest.mark.parametrize(("scope", "size", "branches"), [("Striker", 8, ()), ("Goalie/", 6, (4,))])
def test_a_scope_picks_one_brain(scope, size, branches):
    facts = read_facts(ModelFile("new.onnx", convert(FOLDER / "scoped_05.bytes", LATEST, scope=scope).content))
    assert (facts.observations, facts.branches) == ({"vector_observation": (size,)}, branches)


def unportable(operator):
    writer = OnnxWriter()
    writer.output("action", writer.add(operator, writer.input("vector_observation", 2)), ["batch", 2])
    return writer.to_bytes()


def with_input(name):
    writer = OnnxWriter()
    writer.output("action", writer.add("Add", writer.input("vector_observation", 2), writer.input(name, 2)), [None, 2])
    return writer.to_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((FOLDER / "scoped_05.bytes").read_bytes(), "several brains: Goalie, Striker"),
        ((FOLDER / "discrete.onnx").read_bytes(), "version-3 model already"),
        ((FOLDER / "discrete.nn").read_bytes()[:300], "old.model cannot be converted"),
        (unportable("Erf"), "its Erf node"),
        (unportable("Log"), "not numbers"),
        (with_input("temperature"), "the input temperature"),
    ],
    ids=range(6),
)
def test_a_refusal_names_its_cause(tmp_path, content, cause):
    with pytest.raises(ConversionError, match=cause) as refusal:
        convert(saved(tmp_path, content), LATEST)
    assert refusal.value.help


@pytest.mark.parametrize("row", range(3))
@pytest.mark.parametrize("name", ["continuous.nn", "discrete_05.bytes"])
def test_the_proof_notices_a_fault_that_only_one_agent_of_the_batch_has(monkeypatch, name, row):
    def faulty_worker(graph, backend="cpu"):
        worker = policy.worker_for(graph, backend)
        run = worker.run

        def run_with_fault(feed):
            results = run(feed)
            for values in results.values():
                if values.dtype.kind == "f" and len(values) == 3:
                    values[row, 0] += 0.01
            return results

        worker.run = run_with_fault if backend == "onnxruntime" else run
        return worker

    monkeypatch.setattr(proof, "worker_for", faulty_worker)
    with pytest.raises(ConversionError, match="at step 1 of a trial"):
        convert(FOLDER / name, LATEST, agent(*sensors_of(name)))


@pytest.mark.parametrize("name", ["continuous.nn", "recurrent.nn", "discrete_05.bytes", "camera.nn"])
def test_the_proof_notices_a_fault_in_any_one_weight_tensor(monkeypatch, name):
    rewrite, shape = export.rewrite, agent(*sensors_of(name))
    model = onnx.load_from_string(convert(FOLDER / name, LATEST, shape).content)
    weights = [i for i, tensor in enumerate(model.graph.initializer) if tensor.data_type == 1 and tensor.dims != [1]]
    weights = [i for i in weights if model.graph.initializer[i].name.startswith("constant")]
    assert len(weights) > 4
    for index in weights:
        faulty = onnx.ModelProto.FromString(model.SerializeToString())
        tensor = faulty.graph.initializer[index]
        values = onnx.numpy_helper.to_array(tensor).copy()
        values.flat[::3] += 0.2
        tensor.raw_data = values.tobytes()
        content = faulty.SerializeToString()
        monkeypatch.setattr(export, "rewrite", lambda *given, made=content: replace(rewrite(*given), content=made))
        with pytest.raises(ConversionError, match="differed from the original"):
            convert(FOLDER / name, LATEST, shape)


def test_another_process_writes_the_same_bytes_and_imports_numpy_only_to_convert():
    script = (
        "import sys, pathlib; from migrator.convert import convert; from migrator.mlagents.releases import release\n"
        "assert not {'numpy', 'onnx'} & set(sys.modules)\n"
        "sys.stdout.buffer.write(convert(pathlib.Path(sys.argv[1]), release('4.0.0')).content)"
    )
    source = FOLDER / "recurrent_05.bytes"
    done = subprocess.run([sys.executable, "-c", script, source], capture_output=True, check=True)
    assert done.stdout == convert(source, LATEST).content
