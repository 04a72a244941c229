"""What every backend promises."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import runtime
from fixtures.make_models import FOLDER, MODELS, build_all, onnx_policy
from runtime.policy import without_noise
from tests.runtime.support import ALL_BACKENDS, CPU_BACKENDS, floats, ints, needs_adapter, one_node, seeded_feed

FILES = sorted(path.name for path in FOLDER.iterdir() if path.name in MODELS or path.name == "scoped_05.bytes")


def test_the_fixture_models_are_what_their_script_writes():
    assert {name: (FOLDER / name).read_bytes() for name in FILES} == build_all()


@pytest.mark.parametrize("backend", ALL_BACKENDS[1:])
@pytest.mark.parametrize("file", FILES)
def test_backends_agree_with_the_reference(file, backend):
    model = runtime.load(FOLDER / file)
    model = replace(model, graph=without_noise(model.graph))
    feed = seeded_feed(model, batch=1 if file == "recurrent_v2.onnx" else 3)
    got, wanted = (runtime.create_worker(model, name).run(feed) for name in (backend, "cpu"))
    assert got.keys() == set(model.graph.outputs)
    for name, value in wanted.items():
        np.testing.assert_allclose(got[name], value, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("backend", CPU_BACKENDS)
class TestEachBackend:
    def test_any_tensor_is_an_output_and_only_its_inputs_are_needed(self, backend):
        model, x = runtime.load(FOLDER / "discrete.nn"), floats(2, 1, 1, 8)
        worker = runtime.create_worker(model, backend, ["action_probs", "version_number", "vector_observation"])
        got = worker.run({"vector_observation": x, "unused": 1})
        assert got["action_probs"].shape == (2, 1, 1, 5)
        assert got["version_number"].item() == 2
        np.testing.assert_array_equal(got["vector_observation"], x)
        assert not np.shares_memory(got["vector_observation"], x)

    def test_changing_a_result_does_not_change_the_model(self, backend):
        worker = runtime.create_worker(runtime.load(FOLDER / "continuous.onnx"), backend, ["version_number"])
        worker.run({})["version_number"][:] = 9
        assert worker.run({})["version_number"] == 3

    def test_a_wrong_feed_is_named(self, backend):
        worker = runtime.create_worker(runtime.load(FOLDER / "continuous.onnx"), backend)
        with pytest.raises(runtime.InputError, match="no value was given for the input obs_0"):
            worker.run({})
        with pytest.raises(runtime.InputError, match=r"has shape \[2, 7\], but the model takes \[any, 8\]"):
            worker.run({"obs_0": floats(2, 7)})
        with pytest.raises(runtime.InputError, match="not an array of float32"):
            worker.run({"obs_0": "text"})

    def test_a_graph_that_contradicts_itself_is_a_quiet_model_error(self, backend, capfd):
        x = floats(2, 3)
        with pytest.raises(runtime.RunError):
            runtime.create_worker(one_node("MatMul", x, floats(4, 5)), backend).run({"x": x})
        with pytest.raises(runtime.RunError):
            runtime.create_worker(one_node("Div", ints(4), ints(0)), backend).run({"x": ints(4)})
        assert capfd.readouterr().err == ""

    def test_draws_follow_the_seed_and_move_on(self, backend):
        model, feed = runtime.load(FOLDER / "continuous.onnx"), {"obs_0": np.zeros((50, 8))}
        first, again, other = (runtime.create_worker(model, backend, seed=seed) for seed in (5, 5, -6))
        drawn = first.run(feed)["continuous_actions"]
        np.testing.assert_array_equal(again.run(feed)["continuous_actions"], drawn)
        assert not np.array_equal(other.run(feed)["continuous_actions"], drawn)
        assert not np.array_equal(first.run(feed)["continuous_actions"], drawn)

    @pytest.mark.parametrize(
        ("op", "attributes", "mean", "deviation"),
        [
            ("RandomNormalLike", {"mean": 3.0, "scale": 2.0}, 3, 2),
            ("RandomNormalLike", {"mean": 3.0, "scale": 0.0}, 3, 0),
            ("RandomUniformLike", {"low": 1.0, "high": 7.0}, 4, 3**0.5),
            ("RandomUniformLike", {"low": 2.0, "high": 2.0}, 2, 0),
        ],
    )
    def test_distributions(self, backend, op, attributes, mean, deviation):
        x = np.zeros((10_000, 2), np.float32)
        drawn = runtime.create_worker(one_node(op, x, **attributes), backend).run({"x": x})["y0"]
        assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.07)

    def test_multinomial_takes_unnormalised_log_probabilities(self, backend):
        x = np.tile(np.float32([np.log(2), -1e8, np.log(6), -np.inf]), (10_000, 1))
        drawn = runtime.create_worker(one_node("Multinomial", x, dtype=7), backend).run({"x": x})["y0"]
        assert set(drawn.ravel()) == {0, 2}
        assert (drawn == 2).mean() == pytest.approx(0.75, abs=0.02)

    def test_branches_are_drawn_independently(self, backend):
        worker = runtime.create_worker(runtime.load_bytes(onnx_policy(branches=(2, 2))), backend)
        drawn = worker.run({"obs_0": np.zeros((10_000, 8)), "action_masks": np.ones((10_000, 4))})["discrete_actions"]
        assert abs(np.corrcoef(drawn.T)[0, 1]) < 0.05


def test_unknown_backends_and_outputs_are_named():
    model = runtime.load(FOLDER / "continuous.onnx")
    with pytest.raises(runtime.BackendUnavailableError, match="no backend 'tpu'"):
        runtime.create_worker(model, "tpu")
    with pytest.raises(runtime.InputError, match=r"nothing in continuous\.onnx produces value"):
        runtime.create_worker(model, "cpu", ["value"])


@needs_adapter
@pytest.mark.parametrize("channels", [6, 9])
def test_gpu_convolves_stacked_cameras(channels):
    x = floats(2, channels, 12, 12)
    model = one_node("Conv", x, floats(16, channels, 3, 3))
    got, wanted = (runtime.create_worker(model, backend).run({"x": x})["y0"] for backend in ("gpu", "cpu"))
    np.testing.assert_allclose(got, wanted, atol=1e-4)


@needs_adapter
def test_gpu_tells_its_adapter_and_what_stayed_on_the_cpu():
    x = floats(2, 3)
    dense, sampler = (runtime.create_worker(one_node(op, x), "gpu") for op in ("Relu", "Multinomial"))
    assert dense.adapter
    assert (dense.cpu_nodes, sampler.cpu_nodes) == (0, 1)


@pytest.mark.parametrize(
    ("preparation", "reason"),
    [
        ("sys.modules['onnxruntime_ep_webgpu'] = None", "needs the `gpu` extra"),
        ("import onnxruntime; onnxruntime.get_ep_devices = list", "found no WebGPU adapter"),
    ],
)
def test_gpu_says_why_it_is_unavailable(preparation, reason):
    if "adapter" in reason:
        pytest.importorskip("onnxruntime_ep_webgpu")
    script = f"import sys, runtime; {preparation}; runtime.create_worker(runtime.load(sys.argv[1]), 'gpu')"
    done = subprocess.run([sys.executable, "-c", script, FOLDER / "continuous.nn"], capture_output=True, text=True)
    assert f"BackendUnavailableError: the gpu backend {reason}" in done.stderr


@pytest.mark.parametrize("backend", CPU_BACKENDS)
@pytest.mark.parametrize("file", [file for file in FILES if file != "recurrent_v2.onnx"])
def test_a_batch_of_no_agents_gives_no_rows_or_a_model_error(file, backend):
    model = runtime.load(FOLDER / file)
    try:
        got = runtime.create_worker(model, backend).run(seeded_feed(model, batch=0))
    except runtime.ModelError as refusal:
        assert "[0, " in refusal.reason or ", 0, " in refusal.reason
    else:
        assert {len(value) for name, value in got.items() if name.endswith(("action", "actions"))} == {0}


@pytest.mark.parametrize("backend", CPU_BACKENDS)
@pytest.mark.parametrize(
    ("op", "constants", "reason"),
    [("Dropout", (np.float32(0.5), True), "training mode"), ("Pad", (ints(0, -3, 0, -2),), "cuts more values")],
)
def test_what_cannot_be_computed_is_refused_by_every_backend(op, constants, reason, backend):
    with pytest.raises(runtime.ModelError, match=reason):
        runtime.create_worker(one_node(op, floats(2, 4), *constants), backend).run({"x": floats(2, 4)})
