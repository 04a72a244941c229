"""The reference operators, held to onnxruntime."""

import numpy as np
import onnxruntime
import pytest

import runtime
from runtime.operators import OPERATORS, RANDOM_OPERATORS
from tests.runtime.support import floats, ints, one_node

X, IMAGE, FLAGS = floats(3, 4), floats(2, 4, 7, 6), floats(3, 4) > 0
STEPS = floats(3, 2, 4)


def case(op, x, *constants, **settings):
    return pytest.param(op, x, constants, settings, id=f"{op}-{'-'.join(settings)}")


UNARY = (
    "Identity Dropout Abs Neg Sign Ceil Floor Round Reciprocal Sqrt Exp Log Sin Cos Erf Tanh Sigmoid Relu LeakyRelu "
    "Elu Selu Softplus Softsign HardSigmoid HardSwish Gelu Softmax LogSoftmax Flatten Transpose Shape Size"
)
BINARY = "Add Sub Mul Div Min Max Sum Mean Equal Less LessOrEqual Greater GreaterOrEqual PRelu"
REDUCTIONS = "Sum Mean Max Min Prod L1 L2 SumSquare LogSumExp"
CASES = [
    *(case(op, 3 * X, opset=20) for op in UNARY.split()),
    *(case(op, X, X[0]) for op in BINARY.split()),
    *(case(op, FLAGS, FLAGS[0]) for op in ("And", "Or", "Xor")),
    *(case(f"Reduce{op}", IMAGE, opset=11, axes=[1, -1]) for op in REDUCTIONS.split()),
    case("ReduceMean", IMAGE, ints(2), opset=18, keepdims=0),
    case("ReduceSum", X),
    case("ReduceSum", X, noop_with_empty_axes=1),
    case("Not", FLAGS),
    case("Where", FLAGS, X, np.float32(2)),
    case("Div", ints(7, -7, 7, -7), ints(2, 2, -2, -2)),
    case("Pow", X, np.float32(3)),
    case("Pow", X, ints(2), opset=15),
    case("Cast", 3 * X, to=7),
    case("CastLike", 3 * X, ints(1), opset=15),
    case("Clip", X, opset=9, min=-0.5, max=0.25),
    case("Clip", X, None, np.float32(0.25)),
    case("Gelu", X, opset=20, approximate="tanh"),
    case("Softmax", IMAGE, opset=9),
    case("Softmax", IMAGE, axis=1),
    case("ArgMax", X, axis=1),
    case("ArgMin", np.sign(X), axis=-1, keepdims=0, select_last_index=1),
    case("MatMul", IMAGE, floats(6, 5)),
    case("MatMul", IMAGE, floats(4, 6, 5)),
    case("MatMul", IMAGE, floats(6)),
    case("Gemm", X, floats(5, 4), floats(5), alpha=0.5, beta=2.0, transB=1),
    case("Gemm", X, floats(3, 2), transA=1),
    case("Einsum", IMAGE, floats(6, 2), equation="...i,ij->...j"),
    case("Conv", IMAGE, floats(5, 4, 3, 2), floats(5), strides=[2, 1], pads=[1, 0, 2, 1]),
    case("Conv", IMAGE, floats(6, 2, 2, 2), group=2, dilations=[2, 3]),
    case("Conv", IMAGE, floats(5, 4, 2, 3), auto_pad="SAME_UPPER", strides=[2, 2]),
    case("Conv", IMAGE, floats(5, 4, 2, 2), auto_pad="SAME_LOWER"),
    case("Conv", STEPS, floats(5, 2, 3)),
    case("MaxPool", IMAGE, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]),
    case("MaxPool", IMAGE, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1),
    case("AveragePool", IMAGE, kernel_shape=[3, 2], pads=[1, 1, 1, 0]),
    case("AveragePool", IMAGE, kernel_shape=[3, 2], pads=[1, 1, 1, 0], count_include_pad=1),
    case("AveragePool", IMAGE, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1),
    case("GlobalMaxPool", IMAGE),
    case("GlobalAveragePool", IMAGE),
    case("BatchNormalization", IMAGE, *X, np.abs(X[0])),
    case("InstanceNormalization", IMAGE, *X[:2]),
    case("LayerNormalization", IMAGE, floats(7, 6), floats(7, 6, seed=1), opset=17, axis=2),
    case("LSTM", STEPS, floats(1, 12, 4), floats(1, 12, 3), outputs=3, hidden_size=3),
    case(
        "LSTM",
        *(STEPS, floats(1, 12, 4), floats(1, 12, 3), floats(1, 24), None, *floats(2, 1, 2, 3)),
        outputs=3,
        hidden_size=3,
    ),
    case("GRU", STEPS, floats(1, 9, 4), floats(1, 9, 3), floats(1, 18), outputs=2, hidden_size=3),
    case("GRU", STEPS, floats(1, 9, 4), floats(1, 9, 3), floats(1, 18), hidden_size=3, linear_before_reset=1),
    case("Reshape", IMAGE, ints(0, -1, 3)),
    case("Squeeze", X[:, None], opset=9, axes=[1]),
    case("Unsqueeze", X, ints(1, -1)),
    case("Concat", X, X, axis=-1),
    case("Split", X, outputs=2, axis=1),
    case("Split", X, ints(1, 3), outputs=2, axis=1),
    case("Slice", X, opset=9, starts=[1], ends=[99], axes=[1]),
    case("Slice", IMAGE, ints(-1, 0), ints(-99, 6), ints(2, 3), ints(-2, 4)),
    case("Gather", X, ints(-1, 0), axis=1),
    case("GatherElements", X, ints(3, 0, 1)[:, None], axis=1),
    case("Expand", X[:, None], ints(1, 2, 1)),
    case("Tile", X, ints(1, 2)),
    case("Pad", X, opset=9, pads=[0, 1, 0, 2], value=5.0),
    case("Pad", X, ints(0, -1, 1, 2)),
    case("Pad", X, ints(0, 2, 0, 1), mode="reflect"),
    case("ConstantOfShape", ints(2, 3), value=ints(7)),
    case("Range", np.array(1), np.array(8), np.array(3)),
    case("OneHot", ints(0, 2, -1, 5), np.array(3), np.float32([0.5, 2])),
]


@pytest.mark.parametrize(("op", "x", "constants", "settings"), CASES)
def test_operator_agrees_with_onnxruntime(op, x, constants, settings):
    if "noop_with_empty_axes" in settings and onnxruntime.__version__.startswith("1.23."):
        pytest.skip("onnxruntime can run this only from 1.24 on")
    model = one_node(op, x, *constants, **settings)
    got, wanted = (runtime.create_worker(model, backend).run({"x": x}) for backend in ("cpu", "onnxruntime"))
    for name, value in wanted.items():
        np.testing.assert_allclose(got[name], value, rtol=1e-4, atol=1e-5, strict=True)


def test_every_operator_has_a_case():
    assert {parameters.values[0] for parameters in CASES} == OPERATORS.keys() - RANDOM_OPERATORS


@pytest.mark.parametrize("op", ["Relu", "LeakyRelu", "Elu", "Clip", "Softmax", "Sigmoid", "ReduceMax"])
def test_a_nan_is_never_hidden(op):
    x = np.float32([[np.nan, 1]])
    assert np.isnan(runtime.create_worker(one_node(op, x), "cpu").run({"x": x})["y0"][0, 0])


def test_a_recurrent_layer_that_runs_backwards_is_refused():
    model = one_node("LSTM", STEPS, floats(1, 12, 4), floats(1, 12, 3), direction="reverse")
    with pytest.raises(runtime.RunError, match="direction is not supported"):
        runtime.create_worker(model, "cpu").run({"x": STEPS})
