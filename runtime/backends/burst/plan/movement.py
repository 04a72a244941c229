"""The steps that put tensors together, pick from them, and draw them."""

import math
from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_index

from runtime.backends.burst.plan.memory import FLOAT32, INT64, Buffer, Shape, Step, View, storage_of
from runtime.backends.burst.plan.tensor import Tensor, promoted

RANDOM_STATE = View(Buffer(1, INT64), (), ())
"""Linked to the worker's own state, which all its plans share."""


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    first, *others = parts = promoted(*parts)
    axis = normalize_axis_index(axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    if any(part.shape != (*before, part.shape[axis], *after) for part in others):
        raise ValueError("the parts differ in shape")
    if not others:
        return first
    if first.shape[axis] == 1 and all(part is first for part in others):
        return first.broadcast((*before, len(parts), *after))
    result = View.allocate((*before, sum(part.shape[axis] for part in parts), *after), storage_of(first.dtype))
    start = 0
    for part in parts:
        part.write_to(result.sliced(axis, slice(start, start + part.shape[axis])))
        start += part.shape[axis]
    return Tensor.at(result, first.dtype)


def pad(x: Tensor, widths: Sequence[tuple[int, int]], fill: Tensor) -> Tensor:
    if not any(map(any, widths)):
        return x
    if min(map(min, widths)) < 0:
        raise ValueError("padding must not be negative")
    shape = tuple(before + size + after for size, (before, after) in zip(x.shape, widths, strict=True))
    strides = x.view().strides
    order = sorted(range(x.ndim), key=lambda axis: -abs(strides[axis]))
    inside = result = View.allocate(shape, storage_of(x.dtype), order)
    fill = fill.astype(x.dtype)
    for axis, (size, (before, _)) in enumerate(zip(x.shape, widths, strict=True)):
        for border in (slice(before), slice(before + size, None)):
            fill.write_to(inside.sliced(axis, border))
        inside = inside.sliced(axis, slice(before, before + size))
    x.write_to(inside)
    return Tensor.at(result, x.dtype)


def take(x: Tensor, indices: Tensor, axis: int, refusal: str) -> Tensor:
    """A run stops with the refusal if an index is out of range."""
    if indices.dtype.kind not in "iu":
        raise TypeError("indices must be integers")
    axis = normalize_axis_index(axis, x.ndim)
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    result = View.allocate((*before, *indices.shape, *after), storage_of(x.dtype))
    slice_bytes, units = math.prod(after) * result.itemsize, math.prod(before) * indices.size
    fields: list[int | View] = [x.dense(), x.shape[axis], slice_bytes, indices.dense(), indices.size, result]
    result.buffer.writers.append(Step("gather", fields, units, 5 * units + result.size // 8, refusal))
    return Tensor.at(result, x.dtype)


def unless(wrong: Tensor, x: Tensor, refusal: str) -> Tensor:
    """`x` itself, but a run stops with the refusal if `wrong` holds anywhere."""
    return x + take(Tensor.constant([0], x.dtype), wrong.astype(INT64), 0, refusal)


def uniform_draws(shape: Shape) -> Tensor:
    result = View.allocate(shape, FLOAT32)
    result.buffer.writers.append(Step("uniform", [RANDOM_STATE, result.size, result], 1, 2 * result.size))
    return Tensor.at(result, FLOAT32)
