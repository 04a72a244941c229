"""Each operator, held to the reference backend."""

from dataclasses import replace

import numpy as np
import pytest

import runtime
from runtime.backends.burst.operators import OPERATORS
from runtime.graph import TensorSpec
from runtime.operators import OPERATORS as REFERENCE
from runtime.operators.call import DTYPE_CODES
from tests.runtime.burst.support import assert_agrees, model_of, node, run
from tests.runtime.support import floats, ints, one_node
from tests.runtime.test_operators import BINARY, CASES, IMAGE, REDUCTIONS, UNARY, X, case

MORE_CASES = [
    case("MatMul", floats(6), floats(6, 5)),
    case("MatMul", floats(6), floats(2, 6, 5)),
    case("MatMul", floats(3, 1, 7, 6), floats(2, 6, 37)),
    case("MatMul", floats(3, 0), floats(0, 2)),
    case("Gemm", X, floats(4, 2), floats(3, 1)),
    case("Gemm", X, floats(4, 2), np.float32(2)),
    case("Einsum", IMAGE, floats(2, 4, 5, 6), equation="bhqd,bhkd->bhqk"),
    case("Einsum", X, floats(4, 5), floats(5, 3), equation="ij,jk,ki"),
    case("Einsum", floats(3, 3, 2), equation="iij->ji"),
    case("Einsum", X, floats(1, 4), equation="Ba,Ba->B"),
    case("Einsum", X, floats(5), equation="ij,k"),
    case("Conv", floats(1, 2, 4, 5, 6), floats(17, 2, 2, 3, 4), floats(17)),
    case("Conv", IMAGE, floats(4, 1, 3, 3), floats(4), group=4, pads=[1, 1, 1, 1]),
    case("MaxPool", IMAGE, kernel_shape=[2, 2], dilations=[2, 3]),
    case("MaxPool", IMAGE, kernel_shape=[6, 5], pads=[1, 0, 0, 1]),
    case("AveragePool", IMAGE, kernel_shape=[6, 5]),
    case("ReduceSum", floats(3, 2, 1100), ints(1)),
    case("ReduceSum", floats(3, 0), ints(1)),
    case("ReduceMax", IMAGE, opset=11, axes=[0, 2], keepdims=0),
    case("ArgMax", IMAGE, axis=2),
    case("LogSoftmax", IMAGE, opset=11, axis=2),
    case("Gather", IMAGE, np.array(-2), axis=2),
    case("GatherElements", IMAGE, np.ones((1, 3, 9, 2), np.int32), axis=2),
    case("OneHot", np.float32([[0, 2], [1, 7]]), np.float32(3), ints(0, 1), axis=1),
    case("Pad", IMAGE, ints(3, 1, 0, 9), None, ints(-1, 1), mode="edge", opset=18),
    case("Pad", X, ints(1, 0, 0, 9), mode="wrap"),
    case("Pad", X, ints(1, 0, 0, 2), np.float32(7)),
    case("Slice", X, ints(3), ints(1)),
    case("Pow", ints(2, -3, 0, 7), ints(62, 3, 0, 1)),
]
TYPES = [dtype for dtype in DTYPE_CODES if dtype != np.uint64]
SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1e-42, 1e-30, 3e38, -3e38, 88.5, 89, -88, -103, -105, 0.5, -1])


@pytest.mark.parametrize(("op", "x", "constants", "settings"), CASES + MORE_CASES)
class TestEachOperator:
    def test_with_constant_operands(self, op, x, constants, settings):
        assert_agrees(one_node(op, x, *constants, **settings), {"x": x})

    def test_with_every_operand_fed(self, op, x, constants, settings):
        model = one_node(op, x, *constants, **settings)
        feed = {"x": x, **model.graph.constants}
        inputs = {name: TensorSpec(name, value.shape, value.dtype) for name, value in feed.items()}
        assert_agrees(replace(model, graph=replace(model.graph, inputs=inputs, constants={})), feed)

    def test_in_double_precision(self, op, x, constants, settings):
        x, *constants = (a.astype(np.float64) if a is not None and a.dtype.kind == "f" else a for a in (x, *constants))
        assert_agrees(one_node(op, x, *constants, **settings), {"x": x}, 1e-10, 1e-12)

    @pytest.mark.parametrize("special", [np.nan, np.inf, -np.inf])
    def test_nan_and_infinity_reach_the_same_places(self, op, x, constants, settings, special):
        if x.dtype.kind == "f" and x.size and op not in ("Cast", "CastLike", "OneHot"):  # no integer stands for them
            x = x.copy()
            x.flat[1] = special
        assert_agrees(one_node(op, x, *constants, **settings), {"x": x})


def test_it_has_the_operators_of_the_reference():
    assert OPERATORS.keys() == REFERENCE.keys()


@pytest.mark.parametrize("op", UNARY.split())
def test_extreme_values_through_one_operand(op):
    x = SPECIAL.reshape(-1, 1)
    assert_agrees(one_node(op, x, opset=20), {"x": x}, atol=1e-37)


@pytest.mark.parametrize("op", [*BINARY.split(), "Pow"])
def test_extreme_values_through_two_operands(op):
    assert_agrees(one_node(op, SPECIAL, SPECIAL[:, None]), {"x": SPECIAL}, atol=1e-37)


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "ArgMax", "ArgMin", "ReduceMax", "ReduceMin", "ReduceSum"])
@pytest.mark.parametrize("place", [0, 9, 18])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extreme_values_anywhere_in_a_row(op, place, dtype):
    x = floats(len(SPECIAL), 19).astype(dtype)
    x[:, place] = SPECIAL
    assert_agrees(one_node(op, x, opset=11, axis=1, axes=[1]), {"x": x})


@pytest.mark.parametrize("bounds", [(-1, 1), (np.nan, 1), (-np.inf, np.inf), (1, -1)])
def test_extreme_values_through_clip(bounds):
    assert_agrees(one_node("Clip", SPECIAL, *np.float32(bounds)), {"x": SPECIAL}, 0, 0)


@pytest.mark.parametrize("activation", ["Relu", "LeakyRelu", "Sigmoid", "Tanh", "Swish"])
def test_extreme_values_through_a_fused_activation(activation):
    tail = [node("Sigmoid", "h", "s"), node("Mul", "s h", "y")] if activation == "Swish" else []
    nodes, feed = [node("MatMul", "x w", "h"), *(tail or [node(activation, "h", "y")])], {"x": SPECIAL[:, None]}
    assert_agrees(model_of(nodes, feed, w=np.float32([[1, -1]])), feed, atol=1e-35)


@pytest.mark.parametrize(
    ("op", "exact"), [("Exp", np.exp), ("Log", np.log), ("Tanh", np.tanh), ("Sigmoid", lambda x: 1 / (1 + np.exp(-x)))]
)
def test_the_polynomials_are_right_to_a_few_bits(op, exact):
    sizes = np.concatenate([np.geomspace(1e-30, 80, 20_000), np.linspace(0.01, 4, 20_000)])
    x = np.float32([sizes, 1 / sizes if op == "Log" else -sizes])
    np.testing.assert_allclose(run(one_node(op, x), {"x": x})["y0"], exact(x.astype(np.float64)), rtol=1e-6)


@pytest.mark.parametrize("source", TYPES, ids=str)
def test_casts_between_all_types(source):
    x = np.array([0, 1, 2.75, 100, 127], source)
    nodes = [node("Cast", "x", str(dtype), to=DTYPE_CODES[dtype]) for dtype in TYPES]
    assert_agrees(model_of(nodes, {"x": x}, tuple(map(str, TYPES))), {"x": x}, 0, 0)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_a_narrow_type_rounds_or_wraps_inside_a_chain(dtype):
    x = np.concatenate([ints(-1, 128, 255, 256, 2049, 65519, 65520, -40000, 2**31, 2**32 + 5), np.arange(40)])
    nodes = [node("Cast", "x", "a", to=DTYPE_CODES[dtype]), node("Mul", "a a", "b"), node("Cast", "b", "y", to=11)]
    assert_agrees(model_of(nodes, {"x": x}), {"x": x}, 0, 0)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64])
def test_integers_are_exact(dtype):
    limits = np.iinfo(dtype)
    feed = {
        "x": np.array([[limits.max, limits.min, 3], [limits.max - 1, 7, 0]], dtype),
        "z": ints(1, -1, 2).astype(dtype),
    }
    nodes = [node(op, "x z", op) for op in BINARY.split() if op != "Mean"]
    nodes += [node(op, "x", op) for op in ("Abs", "Neg", "Sign", "Relu", "ArgMax", "ArgMin", "Floor")]
    nodes += [node(f"Reduce{op}", "x", f"r{op}", axes=[1]) for op in REDUCTIONS.split() if op in "Sum Max Min Prod L1"]
    nodes += [node("MatMul", "x z", "product")]
    assert_agrees(model_of(nodes, feed, tuple(each.name for each in nodes)), feed)


def test_a_type_that_the_kernels_cannot_hold_is_named():
    x = np.uint64([2**63])
    with pytest.raises(runtime.ModelError, match="cannot compute with uint64"):
        run(one_node("Abs", x), {"x": x})


@pytest.mark.parametrize(("op", "mean", "fourth_moment"), [("RandomNormal", 0, 3), ("RandomUniform", 0.5, 0.2)])
def test_draws_have_their_distribution_and_are_independent(op, mean, fourth_moment):
    model = model_of([node(op, "", name, shape=[200_000]) for name in "ab"], {}, ("a", "b"))
    a, b = run(model, {}).values()
    assert (a.mean(), np.mean(a**4)) == pytest.approx((mean, fourth_moment), rel=0.03, abs=0.01)
    assert np.abs(np.corrcoef([a[1:], a[:-1], b[1:]]) - np.eye(3)).max() < 0.01


def test_multinomial_draws_several_times_even_from_very_low_logits():
    x = np.float32([[-1e8, -1e8, -np.inf], [0, np.log(3), -1e8]])
    drawn = run(one_node("Multinomial", x, sample_size=20_000), {"x": x})["y0"]
    assert (drawn.shape, drawn.dtype, drawn.max()) == ((2, 20_000), np.int32, 1)
    assert drawn.mean(1) == pytest.approx([0.5, 0.75], abs=0.015)
