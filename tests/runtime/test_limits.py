"""A small file cannot make us allocate without bound, and a damaged one is only ever a ModelError."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runtime
from fixtures.builders.nn_models import NnWriter
from fixtures.builders.onnx_models import OnnxWriter
from fixtures.builders.tensorflow_models import TensorFlowWriter
from fixtures.make_models import FOLDER, MODELS
from runtime import limits
from tests.fuzz.fuzz_models import exercise
from tests.fuzz.mutations import rewired
from tests.runtime.support import CPU_BACKENDS, floats, ints, one_node, run

HUGE = 2**20
COLUMN, IMAGE = np.zeros((2**15, 1), np.float32), floats(1, 1, 2, 2)


@pytest.mark.parametrize("backend", CPU_BACKENDS)
@pytest.mark.parametrize(
    ("op", "x", "constants", "attributes"),
    [
        ("Expand", floats(1, 1), [ints(HUGE, HUGE)], {}),
        ("Tile", floats(1, 1), [ints(HUGE, HUGE)], {}),
        ("Pad", floats(1, 1), [ints(0, 0, HUGE, HUGE)], {}),
        ("ConstantOfShape", ints(HUGE, HUGE), [], {}),
        ("Range", np.array(0), [np.array(HUGE**2), np.array(1)], {}),
        ("OneHot", ints(1), [np.array(HUGE**2), floats(2)], {}),
        ("Multinomial", floats(1, 2), [], {"sample_size": HUGE**2}),
        ("Add", COLUMN, [COLUMN.T], {}),
        ("MatMul", COLUMN, [COLUMN.T], {}),
        ("Einsum", COLUMN, [COLUMN], {"equation": "ai,bi->ab"}),
        ("Gather", COLUMN.T, [np.zeros(2**15, np.int64)], {}),
        ("Conv", IMAGE, [IMAGE], {"pads": [HUGE] * 4}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_huge_result_is_refused(op, x, constants, attributes, backend):
    with pytest.raises(runtime.LimitError, match="over the limit"):
        runtime.create_worker(one_node(op, x, *constants, **attributes), backend).run({"x": x})


@pytest.mark.parametrize("backend", CPU_BACKENDS)
def test_a_huge_constant_is_not_folded(backend):
    model = one_node("ConstantOfShape", ints(1))
    model = replace(model, graph=replace(model.graph, inputs={}, constants={"x": ints(HUGE, HUGE)}))
    with pytest.raises(runtime.LimitError):
        runtime.create_worker(model, backend).run({})


def test_an_empty_tensor_with_a_huge_shape_is_refused():
    limits.check_size(np.empty((0, 5)))
    with pytest.raises(runtime.LimitError):
        limits.check_size(np.empty((0, 2**20, 2**20)))


def test_huge_declared_shapes_are_refused_at_load():
    onnx, nn, tensorflow = OnnxWriter(), NnWriter(), TensorFlowWriter()
    onnx.output("y", onnx.input("x", HUGE, HUGE), None)
    nn.input("x", HUGE, HUGE)
    tensorflow.constant(1.0)
    tensorflow.graph.node[0].attr[1].value.tensor.tensor_shape.dim.add(size=HUGE**2)
    for data in (onnx.to_bytes(), nn.to_bytes(["x"]), tensorflow.to_bytes()):
        with pytest.raises(runtime.LimitError):
            runtime.load_bytes(data)


@pytest.mark.parametrize("file", ["continuous.onnx", "continuous.nn", "continuous_05.bytes"])
@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_NODES"])
def test_files_and_graphs_have_a_limit(monkeypatch, file, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(runtime.LimitError):
        runtime.load(FOLDER / file)


def test_only_tensors_alive_together_count_towards_the_memory_limit(monkeypatch):
    writer = OnnxWriter()
    chain = [writer.input("x", 100)]
    for _ in range(3000):  # also deeper than Python's recursion limit
        chain.append(writer.add("Neg", chain[-1]))
    writer.output("y", chain[-1], None)
    monkeypatch.setattr(limits, "MAX_LIVE_BYTES", 1000)
    feed = {"x": floats(1, 100)}
    np.testing.assert_array_equal(run(writer.to_bytes(), feed)["y"], feed["x"])
    with pytest.raises(runtime.LimitError, match="together"):
        run(writer.to_bytes(), feed, chain)


@pytest.mark.parametrize("file", [file for file in MODELS if file.startswith(("recurrent.", "camera", "recurrent_05"))])
@given(changes=st.lists(st.tuples(st.randoms(use_true_random=True), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_runs_or_is_a_model_error(file, changes):
    data = bytearray((FOLDER / file).read_bytes())
    for random, value in changes:
        data[random.randrange(len(data))] = value
    error = exercise(bytes(data), ["cpu", "onnxruntime"])
    assert error is None or (error.reason and error.help)


@pytest.mark.parametrize("file", ["camera.onnx", "recurrent.onnx", "camera_06.bytes", "recurrent_05.bytes"])
@given(random=st.randoms(use_true_random=True))
def test_a_miswired_graph_runs_or_is_a_model_error(file, random):
    error = exercise(rewired((FOLDER / file).read_bytes(), random), ["cpu", "onnxruntime"])
    assert error is None or (error.reason and error.help)
