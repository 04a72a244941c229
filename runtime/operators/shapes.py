"""Defines the operators that move values or make tensors from shapes."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from runtime.graph import Array
from runtime.limits import check_shape
from runtime.operators.call import Call, Operator, integers


def _reshape(call: Call, x: Array, shape: Array) -> Array:
    sizes = integers(shape)
    if not call.get("allowzero"):
        sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
    return x.reshape(sizes)


def _flatten(call: Call, x: Array) -> Array:
    axis = call.get("axis", 1)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def _concat(call: Call, *parts: Array) -> Array:
    check_shape([sum(part.size for part in parts)])
    return np.concatenate(parts, call["axis"])


def _split(call: Call, x: Array, split: Array | None = None) -> tuple[Array, ...]:
    axis, count = call.get("axis", 0), len(call.node.outputs)
    sizes = call.ints("split", split)
    if sizes and sum(sizes) != x.shape[axis]:
        raise ValueError(f"the parts {sizes} do not add up to {x.shape[axis]}")
    sizes = sizes or [math.ceil(x.shape[axis] / count)] * count
    return tuple(np.split(x, np.cumsum(sizes[:-1], dtype=int), axis))


def _slice(
    call: Call,
    x: Array,
    starts: Array | None = None,
    ends: Array | None = None,
    axes: Array | None = None,
    steps: Array | None = None,
) -> Any:
    first, last = call.ints("starts", starts), call.ints("ends", ends)
    along = call.ints("axes", axes) or list(range(len(first)))
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(along, first, last, call.ints("steps", steps) or [1] * len(first), strict=True):
        index[axis] = slice(start, end, step)
    return x[tuple(index)]


def _gather(call: Call, x: Array, indices: Array) -> Any:
    axis = normalize_axis_index(call.get("axis", 0), x.ndim)
    check_shape((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))
    return np.take(x, indices, axis)


def _gather_elements(call: Call, x: Array, indices: Array) -> Any:
    index: list[Array] = list(np.indices(indices.shape, sparse=True))
    index[call.get("axis", 0)] = indices
    return x[tuple(index)]


def _expand(call: Call, x: Array, shape: Array) -> Array:
    sizes = np.broadcast_shapes(x.shape, tuple(integers(shape)))
    check_shape(sizes)
    return np.broadcast_to(x, sizes)


def _tile(call: Call, x: Array, repeats: Array) -> Array:
    check_shape(size * count for size, count in zip(x.shape, integers(repeats), strict=True))
    return np.tile(x, integers(repeats))


def _pad(call: Call, x: Array, pads: Array | None = None, value: Array | None = None, axes: Array | None = None) -> Any:
    amounts = call.ints("pads", pads)
    along = call.ints("axes", axes) or list(range(x.ndim))
    widths = [(0, 0)] * x.ndim
    for axis, before, after in zip(along, amounts[: len(along)], amounts[len(along) :], strict=True):
        if max(-before, 0) + max(-after, 0) > x.shape[axis]:
            raise ValueError(f"it cuts more values from axis {axis} than there are, which is not supported")
        widths[axis] = (before, after)
    # A negative amount cuts.
    x = x[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in widths)]
    widths = [(max(before, 0), max(after, 0)) for before, after in widths]
    check_shape(size + sum(width) for size, width in zip(x.shape, widths, strict=True))
    if (mode := call.get("mode", "constant")) != "constant":
        return np.pad(x, widths, mode)
    return np.pad(x, widths, constant_values=call.get("value", 0) if value is None else value.item())


def _constant_of_shape(call: Call, shape: Array) -> Array:
    value = np.asarray(call.get("value", np.float32(0)))
    check_shape(integers(shape))
    return np.full(integers(shape), value.item(), value.dtype)


def _range(call: Call, start: Array, limit: Array, delta: Array) -> Array:
    count = max(math.ceil((limit.item() - start.item()) / delta.item()), 0)
    check_shape([count])
    return np.asarray(start.item() + np.arange(count) * delta.item(), start.dtype)


def _one_hot(call: Call, x: Array, depth: Array, values: Array) -> Any:
    classes = int(depth.item())
    check_shape((*x.shape, classes))
    indices = x.astype(np.int64)
    hot = np.where(indices < 0, indices + classes, indices)[..., None] == np.arange(classes)
    off, on = values
    return np.moveaxis(np.where(hot, on, off), -1, call.get("axis", -1))


OPERATORS: dict[str, Operator] = {
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": lambda call, x, axes=None: np.squeeze(x, tuple(call.ints("axes", axes)) or None),
    "Unsqueeze": lambda call, x, axes=None: np.expand_dims(x, tuple(call.ints("axes", axes))),
    "Transpose": lambda call, x: np.transpose(x, call.get("perm")),
    "Concat": _concat,
    "Split": _split,
    "Slice": _slice,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "Expand": _expand,
    "Tile": _tile,
    "Pad": _pad,
    "Shape": lambda call, x: np.array(x.shape[call.get("start") : call.get("end")], np.int64),
    "Size": lambda call, x: np.array(x.size, np.int64),
    "ConstantOfShape": _constant_of_shape,
    "Range": _range,
    "OneHot": _one_hot,
}
