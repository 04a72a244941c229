"""Defines the random operators. They draw from the worker's seed, and ignore a node's own `seed`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from runtime.graph import Array
from runtime.limits import check_shape
from runtime.operators.call import DTYPES, Call, Operator


def draw_indices(log_probabilities: Array, samples: int, random: np.random.Generator) -> Array:
    """Draws `samples` column numbers for each row. The rows need not be normalised."""
    rows, classes = log_probabilities.shape
    check_shape((rows, samples, classes))
    logits = log_probabilities.astype(np.float64)
    bounds = np.cumsum(np.exp(logits - logits.max(1, keepdims=True)), axis=1)
    draws = random.random((rows, samples)) * bounds[:, -1:]
    return np.asarray((bounds[:, None, :-1] <= draws[:, :, None]).sum(2))


def _generator(call: Call) -> np.random.Generator:
    return call.random or np.random.default_rng(0)


def _normal(call: Call, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    check_shape(shape)
    draws = _generator(call).normal(call.get("mean", 0.0), call.get("scale", 1.0), tuple(shape))
    return draws.astype(DTYPES.get(call.get("dtype"), dtype))


def _uniform(call: Call, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    check_shape(shape)
    draws = _generator(call).uniform(call.get("low", 0.0), call.get("high", 1.0), tuple(shape))
    return draws.astype(DTYPES.get(call.get("dtype"), dtype))


def _multinomial(call: Call, x: Array) -> Array:
    return draw_indices(x, call.get("sample_size", 1), _generator(call)).astype(DTYPES[call.get("dtype", 6)])


OPERATORS: dict[str, Operator] = {
    "RandomNormal": lambda call: _normal(call, call["shape"], np.dtype(np.float32)),
    "RandomNormalLike": lambda call, x: _normal(call, x.shape, x.dtype),
    "RandomUniform": lambda call: _uniform(call, call["shape"], np.dtype(np.float32)),
    "RandomUniformLike": lambda call, x: _uniform(call, x.shape, x.dtype),
    "Multinomial": _multinomial,
}
