from dataclasses import replace

import numpy as np
import pytest
from onnx import TensorProto, helper

import runtime
from fixtures.builders.nn_models import NnWriter
from fixtures.make_models import FOLDER
from migrator.findings import MigrateError
from migrator.mlagents.releases import release
from migrator.models import ModelFile, examine, resolve_backends
from runtime.backends import burst, cpu, gpu, onnxruntime
from tests.migrator.models.graphs import faults, fixture, ints, messages, network, policy, proto_of, verdict

MODELS = sorted(file.name for file in FOLDER.iterdir() if file.suffix in (".onnx", ".nn", ".bytes"))


@pytest.fixture
def no_adapter(monkeypatch):
    monkeypatch.setattr(gpu, "_working_device", lambda: None)


@pytest.fixture
def miscompute(monkeypatch):
    """Makes the onnxruntime backend run each node as `change` returns it."""

    def install(change):
        def create(graph, seed, threads):
            return cpu.create(replace(graph, nodes=tuple(map(change, graph.nodes))), seed + 1, threads)

        monkeypatch.setattr(onnxruntime, "create", create)

    return install


@pytest.mark.parametrize("name", MODELS)
def test_every_generation_runs_and_agrees(name):
    results = verdict(fixture(name), backends=["burst", "cpu", "onnxruntime"]).backends
    assert [result.status for result in results.values()] == ["ok"] * 3
    assert results["cpu"].largest_difference is None
    assert 0 <= results["burst"].largest_difference < 1e-4


@pytest.mark.parametrize("name", ["continuous_v2.onnx", "hybrid.onnx"])
def test_a_disagreement_names_the_first_node_that_differs(name, miscompute):
    miscompute(lambda node: replace(node, op="Tanh") if node.op == "Sigmoid" else node)
    result = verdict(fixture(name), backends=["cpu", "onnxruntime"])
    assert [run.status for run in result.backends.values()] == ["ok", "failed"]
    assert faults(result) == [("error", "backend-disagrees")]
    assert "The first to differ is Sigmoid node Sigmoid_4," in messages(result)
    assert result.findings[0].help.startswith("burst agrees with cpu")


def test_a_model_on_which_a_third_backend_differs_too_is_blamed_itself(miscompute, monkeypatch):
    miscompute(lambda node: replace(node, op="Tanh") if node.op == "Sigmoid" else node)
    monkeypatch.setattr(burst, "create", onnxruntime.create)
    (finding,) = verdict(fixture("hybrid.onnx"), backends=["burst"]).findings
    assert finding.help.startswith("onnxruntime differs too, so the model")


@pytest.mark.parametrize(("row", "status"), [([1, 1, 0], "ok"), ([1, 2, 0], "failed")])
def test_backends_may_break_a_tie_either_way(row, status, miscompute):
    miscompute(lambda node: replace(node, op="ArgMin") if node.op == "ArgMax" else node)
    model = network(lambda w, x: w.add("ArgMax", w.add("Max", x, w.constant(np.add(row, 1))), axis=1), (3,))
    assert verdict(model, backends=["onnxruntime"]).backends["onnxruntime"].status == status


def test_sharpened_log_probabilities_are_compared_before_they_are_sharpened(miscompute):
    model, sharpened = proto_of("discrete_v2.onnx"), "deterministic_discrete_actions"
    model.graph.node.append(helper.make_node("Identity", ["discrete_actions"], [sharpened]))
    model.graph.output.append(helper.make_empty_tensor_value_info(sharpened))
    miscompute(lambda node: replace(node, op="Floor") if sharpened in node.outputs else node)
    assert faults(verdict(model, backends=["onnxruntime"])) == []


def test_nan_weights_are_reported_once():
    model = network(lambda w, x: w.add("Mul", x, w.constant([np.nan] + [1] * 7)))
    result = verdict(model, backends=["cpu", "onnxruntime"])
    assert faults(result) == [("error", "model-not-finite")]
    assert "NaN in the weights w0." in messages(result)
    assert {run.status for run in result.backends.values()} == {"failed"}


def test_an_output_that_is_not_finite_names_where_it_starts():
    result = verdict(network(lambda w, x: w.add("Neg", w.add("Log", x))), backends=["cpu"])
    assert "The output y is not finite, from Log node Log_0 on." in messages(result)


def test_an_infinite_bound_is_no_fault():
    assert faults(verdict(network(lambda w, x: w.add("Min", x, w.constant(np.inf))), backends=["cpu"])) == []


def test_a_graph_that_contradicts_itself_fails():
    result = verdict(network(lambda w, x: w.add("Reshape", x, ints(w, 1, 8))), backends=["cpu", "burst"])
    assert faults(result) == [("error", "model-run-failed")]
    assert "Reshape_0" in messages(result)


def test_a_failure_on_guessed_sizes_proves_nothing():
    result = verdict(network(lambda w, x: w.dense(x, 8, 2), ("open",)), backends=["cpu"])
    assert faults(result) == [("warning", "model-unverified")]


def test_an_output_of_another_shape_than_declared():
    model = proto_of("continuous.onnx")
    (output,) = (output for output in model.graph.output if output.name == "continuous_actions")
    output.type.tensor_type.shape.dim[1].dim_value = 7
    assert "declared as [any, 7], but has shape [2, 2]" in messages(verdict(model, backends=["cpu"]))


def test_an_operator_that_we_lack_is_unverified_and_not_the_engines_fault():
    result = verdict(network(lambda w, x: w.add("Acosh", x)), backends=["burst"])
    assert (result.format, result.backends["burst"].status) == ("onnx", "not-run")
    assert faults(result) == [("warning", "model-unverified")]
    assert "Acosh" in messages(result)


def sampled(w, logits):
    return {"discrete_actions": w.add("Multinomial", logits, dtype=TensorProto.INT64)}


@pytest.mark.parametrize("size", [2, 8])
def test_a_model_that_ignores_its_masks(size):
    result = verdict(policy(lambda w, x: sampled(w, w.dense(x, 8, size)), branches=(size,)), backends=["cpu"])
    assert faults(result) == [("error", "model-action-invalid")]
    assert "branch 0 chooses a masked action" in messages(result)


def test_masks_that_give_way_rarely_are_a_warning(monkeypatch):
    decide, calls = runtime.ModelRunner.decide, []

    def slip_once(runner, agents, observations, masks):
        actions = decide(runner, agents, observations, masks)
        if not calls and not masks[0, :3].all():
            calls.append(agents)
            actions.discrete[0, 0] = masks[0, :3].argmin()
        return actions

    monkeypatch.setattr(runtime.ModelRunner, "decide", slip_once)
    result = verdict(fixture("discrete.onnx"), backends=["cpu"])
    assert (faults(result), result.backends["cpu"].status) == ([("warning", "model-action-invalid")], "ok")
    assert "in 1 of 110 decisions" in messages(result)


def test_an_action_outside_its_branch():
    model = policy(lambda w, x: sampled(w, w.add("Add", x, w.constant([0] * 7 + [99]))), branches=(3,))
    assert "branch 0 of 3 actions gives the action 7." in messages(verdict(model, backends=["cpu"]))


def test_memory_that_blows_up_shows_only_when_fed_back():
    def build(w, x):
        grown = w.add("Mul", w.add("Add", "recurrent_in", w.constant(2)), w.constant(1e15))
        return {"continuous_actions": w.add("Tanh", x), "recurrent_out": grown}

    result = verdict(policy(build, continuous=8, memory=4), backends=["cpu"])
    assert faults(result) == [("error", "model-not-finite")]
    assert "In a trial on cpu" in messages(result)


def test_unclipped_actions_are_a_warning():
    model = policy(lambda w, x: {"continuous_actions": w.add("Mul", x, w.constant(5))}, continuous=8)
    assert faults(verdict(model, backends=["cpu"])) == [("warning", "model-action-invalid")]


def test_names_of_backends():
    assert resolve_backends([]) == resolve_backends(["agent"]) == ("burst",)
    assert resolve_backends(["cpu", "all"]) == ("cpu", "burst", "onnxruntime", "gpu")
    assert resolve_backends(["agent", "cpu"], ["gpu", "cpu", "gpu"]) == ("gpu", "cpu")
    with pytest.raises(MigrateError, match="no backend 'tpu'"):
        resolve_backends(["tpu"])


@pytest.mark.usefixtures("no_adapter")
def test_a_missing_adapter_is_an_error_only_when_asked_for_by_name():
    with pytest.raises(MigrateError, match="no WebGPU adapter"):
        resolve_backends(["gpu"])
    result = verdict(fixture("hybrid.onnx"), backends=resolve_backends(["all"]))
    assert [run.status for run in result.backends.values()] == ["ok", "ok", "ok", "not-run"]
    assert [finding.code for finding in result.findings] == ["backend-not-run"]
    assert faults(verdict(fixture("hybrid.onnx"), backends=["gpu"])) == [("warning", "model-unverified")]


def test_the_adapter_is_reported_and_never_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(gpu, "create", cpu.create)
    monkeypatch.setattr(cpu.CpuWorker, "cpu_nodes", 3)
    for adapter in ("first", "second"):
        monkeypatch.setattr(cpu.CpuWorker, "adapter", adapter)
        result = verdict(fixture("hybrid.onnx"), backends=["gpu"], use_cache=True).backends["gpu"]
        assert (result.status, result.adapter, result.nodes_on_cpu) == ("ok", adapter, 3)


def test_extra_values_behind_the_log_probabilities_of_an_early_nn_file_are_no_fault():
    writer = NnWriter(0)
    for name, value in {
        "version_number": 2,
        "memory_size": 0,
        "is_continuous_control": 0,
        "action_output_shape": 3,
    }.items():
        writer.constant(value, name)
    chances = writer.activation("Softmax", writer.dense(writer.input("vector_observation", 8), 8, 3))
    logs = writer.activation("Log", writer.add("Mul", chances, writer.input("action_masks", 3)))
    content = writer.to_bytes(
        [writer.add("Concat", *[writer.add("Max", logs, writer.constant(-50))] * 2, name="action")]
    )
    result = examine(ModelFile("Early.nn", content), release("1.8.0"), ["cpu"], use_cache=False)
    assert (result.findings, result.backends["cpu"].status) == ((), "ok")
