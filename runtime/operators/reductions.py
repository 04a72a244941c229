"""Defines the operators that work along axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from runtime.graph import Array
from runtime.operators.call import Call, Operator


def _reduction(function: Callable[..., Any]) -> Operator:
    def operator(call: Call, x: Array, axes: Array | None = None) -> Array:
        axis = tuple(call.ints("axes", axes))
        if not axis and call.get("noop_with_empty_axes"):
            return x
        return np.asarray(function(x, axis=axis or None, keepdims=bool(call.get("keepdims", 1))), x.dtype)

    return operator


def _mean(x: Array, **along: Any) -> Any:
    total = np.sum(x, **along)
    return total / (x.size // max(total.size, 1))


def _index_of(function: Callable[..., Any]) -> Operator:
    def operator(call: Call, x: Array) -> Array:
        axis, keepdims = call.get("axis", 0), bool(call.get("keepdims", 1))
        if call.get("select_last_index"):
            return np.asarray(x.shape[axis] - 1 - function(np.flip(x, axis), axis, keepdims=keepdims), np.int64)
        return np.asarray(function(x, axis, keepdims=keepdims), np.int64)

    return operator


def _log_softmax(x: Array, axis: int) -> Any:
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def _softmax(x: Array, axis: int) -> Any:
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def _normalising(function: Callable[[Array, int], Any]) -> Operator:
    def operator(call: Call, x: Array) -> Any:
        if call.opset >= 13:
            return function(x, call.get("axis", -1))
        # Earlier opsets normalise over the axis and all that follow it.
        return function(x.reshape(-1, math.prod(x.shape[call.get("axis", 1) :])), 1).reshape(x.shape)

    return operator


OPERATORS: dict[str, Operator] = {
    "ReduceSum": _reduction(np.sum),
    "ReduceMean": _reduction(_mean),
    "ReduceMax": _reduction(np.max),
    "ReduceMin": _reduction(np.min),
    "ReduceProd": _reduction(np.prod),
    "ReduceL1": _reduction(lambda x, **along: np.sum(np.abs(x), **along)),
    "ReduceL2": _reduction(lambda x, **along: np.sqrt(np.sum(x * x, **along))),
    "ReduceSumSquare": _reduction(lambda x, **along: np.sum(x * x, **along)),
    "ReduceLogSumExp": _reduction(np.logaddexp.reduce),
    "ArgMax": _index_of(np.argmax),
    "ArgMin": _index_of(np.argmin),
    "Softmax": _normalising(_softmax),
    "LogSoftmax": _normalising(_log_softmax),
}
