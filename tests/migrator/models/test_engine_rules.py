import numpy as np
import onnx
import pytest

from tests.migrator.models.graphs import fixture, ints, messages, network, policy, proto_of, verdict

# A release for each engine; the engine's version is then replaced, as a lock file does.
BARRACUDA, SENTIS, INFERENCE = "2.0.1", "3.0.0", "4.0.0"
ENGINES = {
    **{f"b{version}": (BARRACUDA, version) for version in ("1.0.4", "1.3.1", "2.0.0", "2.3.1", "3.0.0")},
    "s1.2": (SENTIS, "1.2.0-exp.2"),
    "s2.1": (SENTIS, "2.1.0"),
    "i2.4": (INFERENCE, "2.4.0"),
}
EVERY_BARRACUDA = "b1.0.4 b1.3.1 b2.0.0 b2.3.1 b3.0.0"
EVERY_ENGINE = " ".join(ENGINES)
IMAGE = (4, 7, 9)


def refusals(model, version, engine=None):
    return [found for found in verdict(model, version, engine=engine).findings if found.code == "engine-unsupported"]


def conv(w, x, channels=4, **attributes):
    return w.add("Conv", x, w.constant(w.weights(4, channels, 3, 3)), **attributes)


def gemm(w, x, bias=None, **attributes):
    return w.add("Gemm", x, w.constant(w.weights(8, 3)), *([] if bias is None else [bias]), **attributes)


def sliced(step, end):
    return lambda w, x: w.add("Slice", x, ints(w, 0), ints(w, end), ints(w, 1), ints(w, step))


def pool(op, **attributes):
    return lambda w, x: w.add(op, x, kernel_shape=[2, 2], strides=[2, 2], **attributes)


def flattened_channels_last(w, x):
    return w.add("Flatten", w.add("Transpose", conv(w, x), perm=[0, 2, 3, 1]))


CASES = {
    "plain layer": (lambda w, x: gemm(w, x, w.constant([1, 2, 3])), (8,), 9, ""),
    "operator added in 2.2": (lambda w, x: w.add("Erf", x), (8,), 9, "b1.0.4 b1.3.1 b2.0.0"),
    "operator of Sentis": (lambda w, x: w.add("Softsign", x), (8,), 9, EVERY_BARRACUDA),
    "operator that we cannot run": (lambda w, x: w.add("Mish", x), (8,), 18, f"{EVERY_BARRACUDA} s1.2 s2.1"),
    "operator on a dead end": (lambda w, x: w.add("Det", x) and w.add("Relu", x), (8,), 11, EVERY_ENGINE),
    "scaled Gemm": (lambda w, x: gemm(w, x, w.constant([1, 2, 3]), alpha=2.0), (8,), 9, f"{EVERY_BARRACUDA} s1.2"),
    "Gemm without bias": (lambda w, x: gemm(w, x, beta=0.0), (8,), 11, "b2.3.1 b3.0.0"),
    "bias behind a copy": (
        lambda w, x: gemm(w, x, w.add("Identity", w.constant([1, 2, 3]))),
        (8,),
        9,
        "b1.3.1 b2.0.0 b2.3.1 b3.0.0",
    ),
    "zero bias behind a copy": (lambda w, x: gemm(w, x, w.add("Identity", w.constant([0, 0, 0]))), (8,), 9, ""),
    "computed bound": (
        lambda w, x: w.add("Clip", x, w.add("ReduceMin", w.add("ReduceMin", x, axes=[1], keepdims=0), axes=[0])),
        (8,),
        11,
        EVERY_BARRACUDA,
    ),
    "axes as an input": (lambda w, x: w.add("Unsqueeze", x, ints(w, 1)), (8,), 13, "b1.0.4 b1.3.1 b2.0.0"),
    "reduction axes as an input": (
        lambda w, x: w.add("ReduceSum", x, ints(w, 1)),
        (8,),
        13,
        "b1.0.4 b1.3.1 b2.0.0 b2.3.1",
    ),
    "reduction of everything": (lambda w, x: w.add("ReduceMax", x), (8,), 9, EVERY_BARRACUDA),
    "reduction of two axes": (lambda w, x: w.add("ReduceMean", x, axes=[2, 3], keepdims=0), IMAGE, 9, ""),
    "reduction of two axes backwards": (
        lambda w, x: w.add("ReduceMean", x, axes=[3, 2], keepdims=0),
        IMAGE,
        9,
        "b1.3.1 b2.0.0 b2.3.1 b3.0.0",
    ),
    "equal Split": (lambda w, x: w.add("Split", x, axis=1, outputs=2)[0], (8,), 11, EVERY_BARRACUDA),
    "sized Split": (lambda w, x: w.add("Split", x, axis=1, split=[3, 5], outputs=2)[0], (8,), 11, "b1.0.4"),
    "7 in steps of 3": (sliced(3, 7), (8,), 11, "b1.0.4 b1.3.1 b2.3.1 b3.0.0"),
    "8 in steps of 3": (sliced(3, 2**40), (8,), 11, "b1.0.4 b1.3.1"),
    "8 in steps of 2": (sliced(2, 8), (8,), 11, ""),
    "Softmax of a vector": (lambda w, x: w.add("Softmax", x), (8,), 13, ""),
    "Softmax by the new default": (lambda w, x: w.add("Softmax", x), (2, 4), 13, EVERY_BARRACUDA),
    "Softmax by the old default": (
        lambda w, x: w.add("Softmax", x),
        (2, 4),
        9,
        "b1.3.1 b2.0.0 b2.3.1 b3.0.0 s1.2 s2.1 i2.4",
    ),
    "Softmax of the last axis": (lambda w, x: w.add("Softmax", x, axis=2), (2, 4), 9, "b1.0.4"),
    "grouped Conv": (lambda w, x: conv(w, x, 2, group=2), IMAGE, 9, EVERY_BARRACUDA),
    "depthwise Conv": (lambda w, x: conv(w, x, 1, group=4), IMAGE, 9, ""),
    "same padding, odd by even": (
        lambda w, x: conv(w, x, auto_pad="SAME_LOWER", strides=[2, 2]),
        (4, 6, 9),
        9,
        "b1.3.1 b2.0.0 b2.3.1 b3.0.0",
    ),
    "same padding, odd by odd": (lambda w, x: conv(w, x, auto_pad="SAME_UPPER", strides=[2, 2]), IMAGE, 9, ""),
    "ceil_mode that adds a row": (pool("MaxPool", ceil_mode=1), IMAGE, 11, EVERY_ENGINE),
    "ceil_mode that adds nothing": (pool("MaxPool", ceil_mode=1), (4, 6, 8), 11, ""),
    "counted padding": (pool("AveragePool", count_include_pad=1, pads=[1] * 4), IMAGE, 9, EVERY_ENGINE),
    "no padding to count": (pool("AveragePool", count_include_pad=1), IMAGE, 9, ""),
    "Flatten after Conv": (lambda w, x: w.add("Flatten", w.add("Relu", conv(w, x))), IMAGE, 9, "b2.0.0"),
    "Flatten of one pixel": (lambda w, x: w.add("Flatten", conv(w, x)), (4, 3, 3), 9, ""),
    "Flatten with no Conv": (lambda w, x: w.add("Flatten", x), IMAGE, 9, ""),
    "Flatten channels last": (flattened_channels_last, IMAGE, 9, ""),
    "Transpose by default": (lambda w, x: w.add("Transpose", x), (8,), 9, "b1.3.1 b2.0.0 b2.3.1 b3.0.0"),
    "noise of a fixed shape": (
        lambda w, x: w.add("Add", x, w.add("RandomNormal", shape=[1, 8])),
        (8,),
        9,
        "b1.3.1 b2.0.0 b2.3.1 b3.0.0",
    ),
    "five axes": (lambda w, x: w.add("Relu", x), (2, 2, 2, 2), 9, "b1.0.4"),
}


@pytest.mark.parametrize("case", CASES)
def test_which_engines_get_a_pattern_wrong(case):
    build, shape, opset, expected = CASES[case]
    model = network(build, shape, opset)
    assert [name for name, engine in ENGINES.items() if refusals(model, *engine)] == expected.split()


@pytest.mark.parametrize("name", ["camera.onnx", "hybrid.onnx", "recurrent.onnx", "recurrent_v2.onnx"])
@pytest.mark.parametrize("version", ["2.0.1", "2.2.1", "2.3.0", "3.0.0-exp.1", "3.0.0", "4.0.0"])
def test_what_the_trainers_export_passes(name, version):
    expected = ["equal-outputs"] if (name, version) == ("recurrent_v2.onnx", "3.0.0") else []
    assert [finding.subject for finding in refusals(fixture(name), version)] == expected


def test_one_finding_names_the_nodes_and_a_release_that_has_the_operator():
    def five_times(w, x):
        for _ in range(5):
            x = w.add("Erf", x)
        return x

    (found,) = refusals(network(five_times), "2.0.1")
    assert found.message == "Barracuda 2.0.0 cannot import the operator Erf (at Erf_0, Erf_1, Erf_2 and 2 more)."
    assert "ML-Agents 2.2.1-exp.1, whose Barracuda 2.3.1-preview has it" in found.help


@pytest.mark.parametrize(("engine", "throws"), [("1.3.1", False), ("2.3.1", False), ("2.4.0", True), ("3.0.0", True)])
def test_one_hot_of_a_nn_file_throws_for_a_single_agent(engine, throws):
    assert bool(refusals(fixture("recurrent.nn"), "1.9.1", engine)) == throws
    assert refusals(fixture("discrete.nn"), "1.9.1", engine) == []


def test_each_kind_of_lstm_needs_its_importer():
    engines = ("1.3.2", "1.3.3", "1.4.0")
    assert [bool(refusals(fixture("recurrent_v2.onnx"), "1.9.1", e)) for e in engines] == [False, True, False]
    assert [bool(refusals(fixture("recurrent.onnx"), "1.9.1", e)) for e in engines] == [True, False, False]


@pytest.mark.parametrize(("name", "fails"), [("recurrent_v2.onnx", True), ("discrete_v2.onnx", False)])
def test_only_the_old_importer_minds_an_output_that_nothing_produces(name, fails):
    model = proto_of(name)
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("ghost"))
    assert bool(refusals(model, "2.0.1")) == fails


def test_a_camera_flattened_channels_last_loses_the_memory():
    def build(w, x):
        image = flattened_channels_last(w, w.input("obs_1", 4, 4, 4))
        return {"continuous_actions": w.dense(image, 16, 2), "recurrent_out": w.add("Relu", "recurrent_in")}

    model = policy(build, continuous=2, memory=4)
    assert "carries one value of its memory" in refusals(model, "2.3.0")[0].message
    assert refusals(model, "4.0.0") == []


def test_an_engine_whose_source_was_not_read_is_judged_by_the_nearest():
    model = network(lambda w, x: w.add("BitwiseNot", w.constant([1], np.int32)) and w.add("Relu", x), opset=18)
    assert "Inference Engine 2.6.1 was not read; the model is judged by the nearest, 2.4.0" in messages(
        verdict(model, "4.0.3")
    )
    assert refusals(model, "4.0.3") == []
    assert "engine-assumed" not in [finding.code for finding in verdict(model, "4.0.0").findings]
    assert len(refusals(model, "4.0.0")) == 1


def test_a_malformed_node_is_a_finding():
    result = verdict(network(lambda w, x: w.add("Add", x, w.add("Softmax"))), "2.0.1")
    assert "not valid ONNX" in messages(result)
