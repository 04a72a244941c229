import numpy as np
import pytest
from onnx import TensorProto, helper

from fixtures.make_models import onnx_policy
from tests.migrator.models.graphs import (
    faults,
    fixture,
    messages,
    network,
    policy,
    proto_of,
    verdict,
    with_constant,
    without_output,
)

MISSING, SHAPE, TYPE = "model-tensor-missing", "model-shape-mismatch", "model-type-mismatch"


@pytest.mark.parametrize(
    ("name", "version", "cause", "target"),
    [
        ("continuous_05.bytes", "0.6", "no version_number", "4.1.0"),
        ("continuous_06.bytes", "1.8.0", "TensorFlow graph", "1.8.0-preview"),
        ("recurrent_05.bytes", "1.8.0", "TensorFlow graph", "4.1.0"),
        ("recurrent.nn", "2.0.1", "recurrent model of version 2", "2.0.1"),
        ("discrete.nn", "3.0.0", "Barracuda .nn file", "3.0.0"),
        ("discrete_action_only.onnx", "4.0.0", "is_continuous_control", "4.0.0"),
    ],
)
def test_an_old_model_names_the_command_that_converts_it(name, version, cause, target):
    found = verdict(fixture(name), version).findings[0]
    assert (found.code, found.severity, found.path) == ("model-too-old", "error", f"Assets/{name}")
    assert cause in found.message
    assert f"`migrate PROJECT --to {target}` converts it" in found.help


def test_a_new_model_names_the_lowest_release_that_loads_it():
    assert "The lowest release that loads it is 2.0.0-exp.1." in messages(verdict(fixture("hybrid.onnx"), "1.9.1"))
    hybrid = verdict(onnx_policy(continuous=2, branches=(3,), version=2), "1.6.0")
    assert faults(hybrid) == [("error", "model-too-new")]
    assert "is 1.7.0-preview." in messages(hybrid)
    assert "No known release" in messages(verdict(with_constant(proto_of("hybrid.onnx"), "version_number", [4])))


def test_the_failures_of_tensorflow_are_explained():
    def codes(name):
        return [finding.code for finding in verdict(fixture(name), "0.5").findings]

    assert codes("discrete_05.bytes") == ["tensorflow-multinomial", "tensorflow-ios"]
    assert codes("continuous_05.bytes") == ["tensorflow-ios"]


@pytest.mark.parametrize(
    ("name", "output", "version", "severity"),
    [
        ("hybrid.onnx", "version_number", "4.0.0", "error"),
        ("hybrid.onnx", "memory_size", "2.0.1", "error"),
        ("hybrid.onnx", "memory_size", "3.0.0-exp.1", "error"),
        ("hybrid.onnx", "memory_size", "3.0.0", "warning"),
        ("recurrent.onnx", "memory_size", "3.0.0", "error"),
        ("hybrid.onnx", "discrete_action_output_shape", "2.0.1", "error"),
        ("recurrent.onnx", "recurrent_out", "4.0.0", "error"),
        ("discrete_action_only.onnx", "is_continuous_control", "1.8.0", "error"),
        ("discrete_v2.onnx", "action_output_shape", "1.6.0", "error"),
        ("discrete_v2.onnx", "action_output_shape", "1.7.0", None),
    ],
)
def test_a_missing_tensor(name, output, version, severity):
    result = verdict(without_output(proto_of(name), output), version, is_policy=True)
    assert faults(result) == ([(severity, MISSING)] if severity else [])
    assert (output in messages(result)) == bool(severity)


def test_a_constant_that_is_no_output_is_found_by_barracuda_alone():
    model = without_output(proto_of("hybrid.onnx"), "version_number")
    (stored,) = (tensor for tensor in model.graph.initializer if tensor.name == "version_number")
    model.graph.node.append(helper.make_node("Constant", [], ["version_number"], value=stored))
    model.graph.initializer.remove(stored)
    assert faults(verdict(model, "2.0.1")) == []
    assert faults(verdict(model, "4.0.0")) == [("error", MISSING)]


def test_what_only_the_inspector_minds():
    assert faults(verdict(with_constant(proto_of("hybrid.onnx"), "memory_size", [-1]))) == [("warning", MISSING)]
    forgetful = verdict(with_constant(proto_of("discrete_v2.onnx"), "memory_size", [8]), "1.8.0")
    assert faults(forgetful) == [("warning", MISSING)]


def test_a_network_needs_actions_only_where_an_agent_uses_it():
    model = network(lambda w, x: w.add("Relu", x))
    assert [finding.code for finding in verdict(model).findings] == ["model-not-a-policy"]
    assert faults(verdict(model, is_policy=True)) == [("error", MISSING)]


def with_input(name, width, dtype=TensorProto.FLOAT):
    model = proto_of("hybrid.onnx")
    model.graph.input.append(helper.make_tensor_value_info(name, dtype, ["batch", width]))
    return model


@pytest.mark.parametrize(
    ("model", "version", "code"),
    [
        (with_input("speed", 1), "2.0.1", "model-input-unknown"),
        (with_input("vector_observation", 1), "2.0.1", "model-input-unknown"),
        (with_input("epsilon", 2), "4.0.0", None),
        (with_input("epsilon", 3), "4.0.0", SHAPE),
        (with_input("obs_1", "open"), "4.0.0", SHAPE),
        (with_input("prev_action", 2), "2.0.1", None),
        (with_input("prev_action", 2), "4.0.0", TYPE),
        (with_input("obs_1", 2, TensorProto.INT64), "4.0.0", TYPE),
        (with_constant(proto_of("hybrid.onnx"), "memory_size", [0], np.int64), "2.0.1", None),
        (with_constant(proto_of("hybrid.onnx"), "memory_size", [0], np.int64), "3.0.0-exp.1", TYPE),
        (with_constant(proto_of("hybrid.onnx"), "continuous_action_output_shape", [3]), "2.0.1", SHAPE),
        (with_constant(proto_of("hybrid.onnx"), "discrete_action_output_shape", [[3, 3]]), "2.0.1", SHAPE),
        (with_constant(proto_of("hybrid.onnx"), "discrete_action_output_shape", [[5]]), "2.0.1", SHAPE),
        (with_constant(proto_of("recurrent.onnx"), "memory_size", [8]), "2.0.1", SHAPE),
    ],
)
def test_inputs_shapes_and_types(model, version, code):
    errors = {code for severity, code in faults(verdict(model, version, ["cpu"])) if severity == "error"}
    assert errors == ({code} if code else set())


def test_discrete_actions_must_be_integers_from_3_0():
    def build(w, x):
        return {"discrete_actions": w.add("Cast", w.add("ArgMax", "action_masks", axis=1), to=TensorProto.FLOAT)}

    model = policy(build, branches=(3,))
    assert faults(verdict(model, "2.3.0")) == []
    assert "discrete_actions must be of an integer type" in messages(verdict(model, "3.0.0"))


def test_memory_must_have_three_axes():
    def build(w, x):
        return {"continuous_actions": x, "recurrent_out": w.add("Squeeze", "recurrent_in", axes=[1])}

    assert faults(verdict(policy(build, continuous=8, memory=4), "2.0.1")) == [("error", SHAPE)]


@pytest.mark.parametrize(
    ("size", "version", "severity"), [(1, "2.3.0", None), (1, "3.0.0", "warning"), (3, "4.0", "error")]
)
def test_a_fixed_batch(size, version, severity):
    model = proto_of("continuous.onnx")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = size
    assert faults(verdict(model, version, ["cpu"])) == ([(severity, "model-fixed-batch")] if severity else [])


@pytest.mark.parametrize(
    ("name", "constant", "value", "code"),
    [
        ("continuous.onnx", "continuous_action_output_shape", 0, MISSING),
        ("recurrent.onnx", "memory_size", 0, SHAPE),
        ("continuous.onnx", "version_number", 2, "model-input-unknown"),
    ],
)
def test_a_constant_that_leaves_part_of_the_graph_unused(name, constant, value, code):
    assert faults(verdict(with_constant(proto_of(name), constant, [value]))) == [("error", code)]
