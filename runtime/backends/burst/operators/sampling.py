"""Random operators."""

from collections.abc import Sequence

from runtime.backends.burst.plan.memory import FLOAT32, DType
from runtime.backends.burst.plan.movement import uniform_draws
from runtime.backends.burst.plan.reductions import first_maximum, reduce
from runtime.backends.burst.plan.tensor import Tensor, apply
from runtime.operators.call import DTYPES, Call, Operator, integers


def _normal(call: Call, shape: Sequence[int], dtype: DType) -> Tensor:
    pair = uniform_draws((2, *integers(shape)))
    radial, angular = (pair.slice(0, n, n + 1).reshape(*pair.shape[1:]) for n in range(2))
    return _spread(call, apply("box_muller", radial, angular), call.get("scale", 1.0), call.get("mean", 0.0), dtype)


def _uniform(call: Call, shape: Sequence[int], dtype: DType) -> Tensor:
    low = call.get("low", 0.0)
    return _spread(call, uniform_draws(tuple(integers(shape))), call.get("high", 1.0) - low, low, dtype)


def _spread(call: Call, draws: Tensor, scale: float, shift: float, dtype: DType) -> Tensor:
    if (scale, shift) != (1, 0):
        draws = draws * scale + shift
    return draws.astype(DTYPES.get(call.get("dtype"), dtype))


def _multinomial(call: Call, x: Tensor) -> Tensor:
    """The largest of the logits, once each has Gumbel noise added, is a draw from their softmax."""
    rows, classes = x.shape
    logits = (x - reduce("maximum", x, [1])).astype(FLOAT32)  # near 0, where the noise is not rounded away
    samples = int(call.get("sample_size", 1))
    noise = apply("log", -apply("log", uniform_draws((samples, rows, classes))))
    return first_maximum(logits - noise).transpose([1, 0]).astype(DTYPES[call.get("dtype", 6)])


OPERATORS: dict[str, Operator] = {
    "RandomNormal": lambda call: _normal(call, call["shape"], FLOAT32),
    "RandomNormalLike": lambda call, x: _normal(call, x.shape, x.dtype),
    "RandomUniform": lambda call: _uniform(call, call["shape"], FLOAT32),
    "RandomUniformLike": lambda call, x: _uniform(call, x.shape, x.dtype),
    "Multinomial": _multinomial,
}
