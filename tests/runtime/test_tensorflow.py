"""Frozen TensorFlow graphs."""

import numpy as np
import pytest

import runtime
from fixtures.builders.tensorflow_models import FLOAT, TensorFlowWriter
from fixtures.make_models import FOLDER, tensorflow_policy
from runtime import errors
from tests.runtime.support import floats, run, seeded_feed

X = floats(2, 3, 4)


def node_result(op, *constants, x=X, **attributes):
    writer = TensorFlowWriter()
    writer.add(
        "Identity", writer.add(op, writer.input("x", *x.shape[1:]) + ":0", *constants, **attributes), name="action"
    )
    got, second_opinion = (run(writer.to_bytes(), {"x": x}, backend=b)["action"] for b in ("cpu", "onnxruntime"))
    np.testing.assert_allclose(got, second_opinion, atol=1e-5, strict=True)
    return got


@pytest.mark.parametrize(
    ("op", "constants", "attributes", "wanted"),
    [
        ("StridedSlice", [[9, 1], [9, 3], [1, 1]], {"begin_mask": 1, "end_mask": 1}, X[:, 1:3]),
        ("StridedSlice", [[0, -1], [2, 0], [1, 1]], {"shrink_axis_mask": 2}, X[:, -1]),
        ("StridedSlice", [[0], [0], [-1]], {"begin_mask": 1, "end_mask": 1}, X[::-1]),
        ("Slice", [[0, 1, 1], [-1, 1, 2]], {}, X[:, 1:2, 1:3]),
        ("Sum", [1], {}, X.sum(1)),
        ("Mean", [[0, 2]], {"keep_dims": True}, X.mean((0, 2), keepdims=True)),
        ("ArgMax", [2], {}, X.argmax(2)),
        ("Square", [], {}, X * X),
        ("ClipByValue", [-0.5, 0.5], {}, X.clip(-0.5, 0.5)),
        ("ExpandDims", [-1], {}, X[..., None]),
        ("Pack", [X], {"axis": 1}, np.stack([X, X], 1)),
        ("GatherV2", [[2, 0], 1], {}, X[:, [2, 0]]),
        ("Tile", [[1, 2, 1]], {}, np.tile(X, (1, 2, 1))),
        ("Softmax", [], {}, np.exp(X) / np.exp(X).sum(2, keepdims=True)),
    ],
)
def test_operators(op, constants, attributes, wanted):
    np.testing.assert_allclose(node_result(op, *constants, **attributes), wanted, atol=1e-5, strict=True)


def test_convolution_is_channels_last():
    x, kernel = floats(2, 3, 5, 2), floats(3, 2, 2, 4)
    got = node_result("Conv2D", kernel, x=x, strides=[1, 1, 3, 1], padding="VALID")
    np.testing.assert_allclose(got[:, 0, 1], np.einsum("bhwc,hwco->bo", x[:, :, 3:], kernel), atol=1e-5)


def test_a_short_list_of_values_repeats_its_last():
    writer = TensorFlowWriter()
    writer.constant(0.0, "bias")
    tensor = writer.graph.node[0].attr[1].value.tensor
    tensor.tensor_shape.dim.add(size=4)
    tensor.float_val.append(7)
    writer.add("Add", writer.add("Placeholder", name="x", dtype=FLOAT, shape=()), "bias", name="action")
    assert run(writer.to_bytes(), {"x": np.zeros((1, 4))})["action"].tolist() == [[0, 7, 7, 7]]


def test_the_while_loop_is_one_lstm_step():
    def sigmoid(values):
        return 1 / (1 + np.exp(-values))

    model = runtime.load(FOLDER / "recurrent_05.bytes")
    assert "sequence_length" not in model.graph.inputs
    layers = {layer.name: layer for layer in model.source_layers}
    biased = layers[next(layer for layer in layers.values() if layer.op == "Split").inputs[1]]
    kernel, bias = layers[biased.inputs[0]].inputs[1], biased.inputs[1]
    x, encoded = (layer.inputs[0] for layer in layers.values() if layer.op == "Reshape")
    feed = seeded_feed(model)
    got = runtime.create_worker(model, "cpu", [x, kernel, bias, encoded, "recurrent_out"]).run(feed)

    c, h = np.split(feed["recurrent_in"], 2, axis=1)
    i, j, f, o = np.split(np.hstack([got[x], h]) @ got[kernel] + got[bias], 4, axis=1)
    c = c * sigmoid(f + 1) + sigmoid(i) * np.tanh(j)
    h = np.tanh(c) * sigmoid(o)
    np.testing.assert_allclose(got["recurrent_out"], np.hstack([c, h]), atol=1e-5)
    np.testing.assert_allclose(got[encoded], h[:, None], atol=1e-5)


def test_a_scope_runs_without_the_other_brains_inputs():
    x = floats(2, 8)
    scoped = run((FOLDER / "scoped_05.bytes").read_bytes(), {"Striker/vector_observation": x}, ["Striker/mu"])
    alone = run((FOLDER / "continuous_05.bytes").read_bytes(), {"vector_observation": x}, ["mu"])
    np.testing.assert_array_equal(scoped["Striker/mu"], alone["mu"])


@pytest.mark.parametrize("written", [True, False])
def test_multinomials_output_dtype_stays_visible(written):
    model = runtime.load_bytes(tensorflow_policy(branches=(3,), output_dtype=written))
    assert ["output_dtype" in x.attributes for x in model.source_layers if x.op == "Multinomial"] == [written]
    assert runtime.create_worker(model, "cpu").run(seeded_feed(model))["action"].dtype == np.int64


@pytest.mark.parametrize(
    ("op", "constants", "attributes", "reason"),
    [
        ("Cumsum", [0], {}, r"Cumsum \(TensorFlow\)"),
        ("Switch", [1], {}, "Switch"),
        ("BiasAdd", [1.0], {"data_format": "NCHW"}, "BiasAdd on channels-first images"),
    ],
)
def test_what_is_not_supported_is_named(op, constants, attributes, reason):
    with pytest.raises(runtime.UnsupportedOperatorError, match=reason):
        node_result(op, *constants, **attributes)


def test_a_dangling_input_is_named():
    with pytest.raises(errors.DamagedModelError, match="reads 'nowhere'"):
        node_result("Add", "nowhere")
