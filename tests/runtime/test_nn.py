"""Barracuda's .nn format, and what its layers compute."""

import numpy as np
import pytest

import runtime
from fixtures.builders.nn_models import NnWriter
from fixtures.make_models import FOLDER
from runtime import errors
from runtime.model import Memory
from tests.runtime.support import floats, run


def layer_result(kind, x, *constants, **settings):
    x = np.asarray(x, np.float32)
    x = x.reshape(len(x), 1, 1, -1) if x.ndim == 2 else x
    writer = NnWriter()
    writer.add(kind, writer.input("x", *x.shape[1:]), *map(writer.constant, constants), name="y", **settings)
    got, second_opinion = (run(writer.to_bytes(["y"]), {"x": x}, backend=b)["y"] for b in ("cpu", "onnxruntime"))
    np.testing.assert_allclose(got, second_opinion, atol=1e-5, strict=True)
    assert (got.ndim, got.dtype) == (4, np.float32)
    return got


def rows(values):
    return values.reshape(len(values), -1).tolist()


def test_names_shapes_constants_memories_and_layers_are_kept():
    model = runtime.load(FOLDER / "recurrent.nn")
    assert model.graph.inputs["vector_observation"].shape == (None, 1, 1, 8)
    assert model.graph.constants["memory_size"].item() == 16
    assert model.memories == tuple(Memory(f"recurrent_in_{x}", f"recurrent_out_{x}", (1, 1, 1, 8)) for x in "ch")
    assert model.graph.outputs == ("action", "recurrent_out_c", "recurrent_out_h")
    assert [layer.attributes["pool"] for layer in model.source_layers if layer.op == "OneHot"] == [(3,), (2,)]


def test_dense_flattens_in_height_width_channel_order():
    x, kernel, bias = floats(2, 2, 3, 2), floats(12, 1, 1, 4), floats(4)
    got = layer_result("Dense", x, tensors=(kernel, bias), activation="Relu")
    np.testing.assert_allclose(rows(got), np.maximum(x.reshape(2, 12) @ kernel[:, 0, 0] + bias, 0), atol=1e-5)


def test_convolution_settings_give_x_before_y():
    x, kernel = np.arange(12).reshape(1, 3, 4, 1), np.ones((1, 2, 1, 1))
    got = layer_result("Conv2D", x, tensors=(kernel, [100]), stride=[2, 1], pad=[1, 0, 0, 0])
    assert got[0, :, :, 0].tolist() == [[100, 103], [104, 111], [108, 119]]


@pytest.mark.parametrize(("pad", "wanted"), [(-1, [-1, -2, -3]), (-2, [-1, -1, -2])])
def test_same_padding_goes_after_or_before_and_is_never_the_maximum(pad, wanted):
    x = np.reshape([-1, -2, -3], (1, 1, 3, 1))
    assert rows(layer_result("MaxPool2D", x, pool=[2, 1], stride=[1, 1], pad=[pad] * 4)) == [wanted]


@pytest.mark.parametrize(
    ("start", "end", "step", "wanted"),
    [
        (0, 0, 1, [0, 1, 2, 3, 4, 5, 6]),
        (2, 99, 1, [2, 3, 4, 5, 6]),
        (-3, -1, 1, [4, 5]),
        (3, 0, 1, [3]),
        (9, 9, 1, [6]),
        (1, 2, 0, [1]),
        (0, 7, 3, [0, 3]),
    ],
)
def test_slices_follow_barracudas_rules(start, end, step, wanted):
    settings = {"pad": [0, 0, 0, start], "pool": [0, 0, 0, end], "stride": [1, 1, 1, step]}
    assert rows(layer_result("StridedSlice", [range(7)], **settings)) == [wanted]


@pytest.mark.parametrize(
    ("kind", "constants", "settings", "wanted"),
    [
        ("Sub", [1, [10, 20]], {}, [-13, -18]),
        ("ReduceSum", [1], {}, [1]),
        ("ReduceMax", [], {}, [3]),
        ("Mean", [1], {}, [-0.5, 2]),
        ("ScaleBias", [], {"tensors": ([2, 3], [1, 1])}, [-3, 10]),
        ("Concat", [[7]], {"axis": 3}, [-2, 3, 7]),
        ("Reshape", [], {"pool": [0, 2, 1, -1]}, [-2, 3]),
        ("Dropout", [], {}, [-2, 3]),
        ("Activation", [], {"activation": "Swish"}, [-0.238406, 2.857722]),
        ("Activation", [], {"activation": "Softmax"}, [0.006693, 0.993307]),
        ("Activation", [], {"activation": "LeakyRelu", "alpha": 0.25}, [-0.5, 3]),
        ("Activation", [], {"activation": "Clip", "alpha": -1, "beta": 2}, [-1, 2]),
        ("Activation", [], {"activation": "Pow", "alpha": 2}, [4, 9]),
        ("Nop", [], {"activation": "Elu", "alpha": 5}, [-0.864665, 3]),  # a fused activation ignores alpha
    ],
)
def test_layers(kind, constants, settings, wanted):
    assert rows(layer_result(kind, [[-2, 3]], *constants, **settings))[0] == pytest.approx(wanted, abs=1e-5)


def test_one_hot_truncates_and_is_off_out_of_range():
    assert rows(layer_result("OneHot", [[1.9], [3]], pool=[3], alpha=5, beta=-1)) == [[-1, 5, -1], [-1, -1, -1]]


def test_multinomial_gives_indices_as_floats():
    assert rows(layer_result("Multinomial", [[-1e8, 0], [0, -1e8]], pool=[1])) == [[1], [0]]


def test_a_lone_constant_takes_its_layers_name_which_need_not_be_ascii():
    writer = NnWriter()
    writer.add("Add", writer.input("x", 1), writer.add("Load", name="сдвиг🙂", tensors=[[4]]), name="y")
    model = runtime.load_bytes(writer.to_bytes(["y", "leftover"]))
    assert runtime.create_worker(model, "cpu").run({"x": np.ones((1, 1, 1, 1))})["y"].item() == 5
    assert model.missing_outputs == ("leftover",)


@pytest.mark.parametrize("version", [15, 17, 20])
def test_other_formats_are_refused_by_number(version):
    with pytest.raises(errors.UnsupportedModelError, match=f"Barracuda format {version}; only format 16"):
        runtime.load_bytes(NnWriter().to_bytes([], version))


@pytest.mark.parametrize(
    ("kind", "settings", "name"),
    [("Upsample2D", {}, "Upsample2D"), (77, {}, "type 77"), ("Activation", {"activation": 99}, "activation 99")],
)
def test_unknown_layers_are_named(kind, settings, name):
    with pytest.raises(runtime.UnsupportedOperatorError, match=f"{name} .* in layer 'y'"):
        layer_result(kind, [[1]], **settings)
