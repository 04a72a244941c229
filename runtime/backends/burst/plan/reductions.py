"""The steps that work along axes."""

import math
from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_tuple

from runtime.backends.burst.kernels.abi import BLOCK, FLOAT, ROW_FIRST_MAX, ROW_MAX, ROW_SUM
from runtime.backends.burst.plan.memory import FLOAT32, INT64, DType, Shape, Step, View, ceil_div, storage_of
from runtime.backends.burst.plan.tensor import Tensor, narrowed, opcode_of, where

_OF_NOTHING = {"add": 0, "multiply": 1}
_ROW_KINDS = {"add": ROW_SUM, "maximum": ROW_MAX}


def reduce(function: str, x: Tensor, axes: Sequence[int]) -> Tensor:
    """Keeps the axes, with size 1."""
    along = sorted(normalize_axis_tuple(tuple(axes), x.ndim))
    shape = tuple(1 if axis in along else size for axis, size in enumerate(x.shape))
    length, storage = math.prod(x.shape[axis] for axis in along), storage_of(x.dtype)
    if length == 1:
        return x
    if length == 0:
        if function not in _OF_NOTHING:
            raise ValueError(f"there is no {function} of no values")
        return Tensor.constant(_OF_NOTHING[function], x.dtype).broadcast(shape)
    if along[-1] - along[0] >= len(along):
        x, along = x.transpose([*along, *(axis for axis in range(x.ndim) if axis not in along)]), [0, len(along) - 1]
    outer, inner = math.prod(x.shape[: along[0]]), math.prod(x.shape[along[-1] + 1 :])
    if inner == 1 and storage == FLOAT32 and function in _ROW_KINDS:
        result = _reduce_rows(_ROW_KINDS[function], x.reshape(outer, length), shape, FLOAT32)
    else:
        result, blocks = View.allocate(shape, storage), ceil_div(inner, BLOCK)
        opcode = opcode_of(function, storage)
        fields: list[int | str | View] = ["apply", opcode, storage.itemsize, x.dense(), length, inner, blocks, result]
        result.buffer.writers.append(Step("fold", fields, outer * blocks, x.size // 4))
    return narrowed(Tensor.at(result, storage), x.dtype)


def first_maximum(x: Tensor) -> Tensor:
    """Its place along the last axis, which is dropped. NaN counts as the largest, as in NumPy."""
    *shape, length = x.shape
    if not length:
        raise ValueError("there is no maximum of no values")
    if storage_of(x.dtype) != FLOAT32:
        x = where(x.equals(x), x.equals(reduce("maximum", x, [-1])), True)
    return Tensor.at(_reduce_rows(ROW_FIRST_MAX, x.reshape(math.prod(shape), length), tuple(shape), INT64), INT64)


def _reduce_rows(kind: int, x: Tensor, shape: Shape, dtype: DType) -> View:
    rows = x.stored if x.stored is not None and x.stored.strides[1] == 1 else x.dense()
    (count, length), result = rows.shape, View.allocate(shape, dtype)
    fields: list[int | View] = [kind, rows, rows.strides[0] * FLOAT, length, result]
    result.buffer.writers.append(Step("reduce_rows", fields, count, 4 * count + rows.size // 8))
    return result
