"""Operators that work along axes."""

import functools
import math
from collections.abc import Callable, Sequence

from numpy.lib.array_utils import normalize_axis_tuple

from runtime.backends.burst.plan.memory import INT64
from runtime.backends.burst.plan.reductions import first_maximum, reduce
from runtime.backends.burst.plan.tensor import Tensor, real, where
from runtime.graph import Array
from runtime.operators.call import Call, Operator

Reduction = Callable[[Tensor, Sequence[int]], Tensor]


def _sum(x: Tensor, axes: Sequence[int]) -> Tensor:
    return reduce("add", x if x.dtype.kind == "f" else x.astype(INT64), axes)


def mean(x: Tensor, axes: Sequence[int]) -> Tensor:
    return _sum(x, axes) / math.prod(x.shape[axis] for axis in axes)


def _log_sum_exp(x: Tensor, axes: Sequence[int]) -> Tensor:
    largest = reduce("maximum", x, axes)
    shift = where(abs(largest) < math.inf, largest, 0)
    return real("log", _sum(real("exp", x - shift), axes)) + shift


def _reduction(function: Reduction) -> Operator:
    def operator(call: Call, x: Tensor, axes: Array | None = None) -> Tensor:
        chosen = call.ints("axes", axes)
        if not chosen and call.get("noop_with_empty_axes"):
            return x
        along = normalize_axis_tuple(chosen or range(x.ndim), x.ndim)
        result = function(x, along).astype(x.dtype)
        if call.get("keepdims", 1):
            return result
        return result.reshape(*(size for axis, size in enumerate(x.shape) if axis not in along))

    return operator


def _index_of_largest(call: Call, x: Tensor) -> Tensor:
    axis: int = call.get("axis", 0)
    rows = x.move_axis(axis, -1)
    if call.get("select_last_index"):
        index = x.shape[axis] - 1 - first_maximum(rows.slice(-1, None, None, -1))
    else:
        index = first_maximum(rows)
    return index.reshape(*index.shape, 1).move_axis(-1, axis) if call.get("keepdims", 1) else index


def _index_of_smallest(call: Call, x: Tensor) -> Tensor:
    return _index_of_largest(call, -x if x.dtype.kind == "f" else -1 - x.astype(INT64))  # -x could overflow


def _softmax(x: Tensor, axis: int) -> Tensor:
    weights = real("exp", x - reduce("maximum", x, [axis]))
    return weights / _sum(weights, [axis])


def _log_softmax(x: Tensor, axis: int) -> Tensor:
    shifted = x - reduce("maximum", x, [axis])
    return shifted - real("log", _sum(real("exp", shifted), [axis]))


def _normalising(function: Callable[[Tensor, int], Tensor]) -> Operator:
    def operator(call: Call, x: Tensor) -> Tensor:
        if call.opset >= 13:
            return function(x, call.get("axis", -1))
        axis = call.get("axis", 1)
        if axis in (-1, x.ndim - 1):
            return function(x, -1)
        return function(x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:])), 1).reshape(*x.shape)

    return operator


_REDUCTIONS: dict[str, Reduction] = {
    "ReduceSum": _sum,
    "ReduceMean": mean,
    "ReduceMax": functools.partial(reduce, "maximum"),
    "ReduceMin": functools.partial(reduce, "minimum"),
    "ReduceProd": functools.partial(reduce, "multiply"),
    "ReduceL1": lambda x, axes: _sum(abs(x), axes),
    "ReduceL2": lambda x, axes: real("sqrt", _sum(x * x, axes)),
    "ReduceSumSquare": lambda x, axes: _sum(x * x, axes),
    "ReduceLogSumExp": _log_sum_exp,
}
OPERATORS: dict[str, Operator] = {
    **{name: _reduction(function) for name, function in _REDUCTIONS.items()},
    "ArgMax": _index_of_largest,
    "ArgMin": _index_of_smallest,
    "Softmax": _normalising(_softmax),
    "LogSoftmax": _normalising(_log_softmax),
}
SHAPING_OPERANDS = dict.fromkeys(_REDUCTIONS, (1,))
