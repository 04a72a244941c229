"""Operators that move values. Most only make another view of the same buffer."""

import itertools

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from runtime.backends.burst.operators.elementwise import refusal
from runtime.backends.burst.plan.memory import INT64, View
from runtime.backends.burst.plan.movement import concatenate, pad, take
from runtime.backends.burst.plan.tensor import Tensor, where
from runtime.graph import Array
from runtime.limits import check_shape
from runtime.operators import OPERATORS as REFERENCE
from runtime.operators.call import Call, Operator, integers

_OUT_OF_RANGE = "an index is out of range"


def _reference(call: Call, x: Tensor, *operands: Array | None) -> Array:
    """The reference's result for a stand-in, which has the right shape and costs nothing."""
    result: Array = REFERENCE[call.node.op](call, x.stand_in(), *operands)
    return result


def _reshape(call: Call, x: Tensor, *operands: Array | None) -> Tensor:
    return x.reshape(*_reference(call, x, *operands).shape)


def _from_shapes(call: Call, *operands: Array | None) -> Tensor:
    return Tensor.constant(REFERENCE[call.node.op](call, *operands))


def _split(call: Call, x: Tensor, split: Array | None = None) -> tuple[Tensor, ...]:
    axis = call.get("axis", 0)
    bounds = itertools.accumulate((part.shape[axis] for part in _reference(call, x, split)), initial=0)
    return tuple(x.slice(axis, start, stop) for start, stop in itertools.pairwise(bounds))


def _slice(
    call: Call,
    x: Tensor,
    starts: Array | None = None,
    ends: Array | None = None,
    axes: Array | None = None,
    steps: Array | None = None,
) -> Tensor:
    first, last = call.ints("starts", starts), call.ints("ends", ends)
    along = call.ints("axes", axes) or range(len(first))
    for cut in zip(along, first, last, call.ints("steps", steps) or [1] * len(first), strict=True):
        x = x.slice(*cut)
    return x


def _gather_elements(call: Call, x: Tensor, indices: Tensor) -> Tensor:
    axis, source = normalize_axis_index(call.get("axis", 0), x.ndim), x.dense()
    if any(count > size for n, (count, size) in enumerate(zip(indices.shape, x.shape, strict=True)) if n != axis):
        raise ValueError(_OUT_OF_RANGE)
    chosen = take(Tensor.constant(np.arange(x.shape[axis]), INT64), indices, 0, refusal(call, _OUT_OF_RANGE))
    grid = [
        chosen if n == axis else Tensor.constant(each) for n, each in enumerate(np.indices(indices.shape, sparse=True))
    ]
    first, *others = (index * stride for index, stride in zip(grid, source.strides, strict=True))
    return take(x.reshape(x.size), sum(others, first), 0, refusal(call, _OUT_OF_RANGE))


def _tile(call: Call, x: Tensor, repeats: Array) -> Tensor:
    view, counts = x.view(), integers(repeats)
    shape = [count * size for count, size in zip(counts, x.shape, strict=True)]
    check_shape(shape)
    sizes = tuple(itertools.chain(*zip(counts, x.shape, strict=True)))
    strides = tuple(each for stride in view.strides for each in (0, stride))
    return Tensor.at(View(view.buffer, sizes, strides, view.offset), x.dtype).reshape(*shape)


def _pad(
    call: Call, x: Tensor, pads: Array | None = None, value: Tensor | None = None, axes: Array | None = None
) -> Tensor:
    amounts, mode = call.ints("pads", pads), call.get("mode", "constant")
    along = call.ints("axes", axes) or range(x.ndim)
    widths = [(0, 0)] * x.ndim
    for axis, before, after in zip(along, amounts[: len(along)], amounts[len(along) :], strict=True):
        x = x.slice(axis, max(-before, 0), min(after, 0) or None)
        widths[axis] = (max(before, 0), max(after, 0))
    check_shape(size + sum(width) for size, width in zip(x.shape, widths, strict=True))
    if mode == "constant":
        return pad(x, widths, Tensor.constant(call.get("value", 0), x.dtype) if value is None else value.reshape())
    if mode not in ("edge", "reflect", "symmetric", "wrap"):
        raise ValueError(f"there is no mode {mode!r}")
    for axis, width in enumerate(widths):
        if any(width):
            sources = np.pad(np.arange(x.shape[axis]), width, mode)
            x = take(x, Tensor.constant(sources), axis, refusal(call, _OUT_OF_RANGE))
    return x


def _one_hot(call: Call, x: Tensor, depth: Array, values: Tensor) -> Tensor:
    classes = int(depth.item())
    check_shape((*x.shape, classes))
    indices = x.reshape(*x.shape, 1).astype(INT64)
    hot = where(indices < 0, indices + classes, indices).equals(Tensor.constant(np.arange(classes), INT64))
    off, on = (values.reshape(2).slice(0, n, n + 1) for n in range(2))
    return where(hot, on, off).move_axis(-1, call.get("axis", -1))


OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), _reshape),
    **dict.fromkeys(("Shape", "Size"), lambda call, x: Tensor.constant(_reference(call, x))),
    **dict.fromkeys(("ConstantOfShape", "Range"), _from_shapes),
    "Transpose": lambda call, x: x.transpose(call.get("perm", range(x.ndim)[::-1])),
    "Concat": lambda call, *parts: concatenate(parts, call["axis"]),
    "Split": _split,
    "Slice": _slice,
    "Gather": lambda call, x, indices: take(x, indices, call.get("axis", 0), refusal(call, _OUT_OF_RANGE)),
    "GatherElements": _gather_elements,
    "Expand": lambda call, x, shape: x.broadcast(_reference(call, x, shape).shape),
    "Tile": _tile,
    "Pad": _pad,
    "OneHot": _one_hot,
}
SHAPING_OPERANDS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("Reshape", "Squeeze", "Unsqueeze", "Split", "Expand", "Tile", "OneHot"), (1,)),
    "Slice": (1, 2, 3, 4),
    "Pad": (1, 3),
    "ConstantOfShape": (0,),
    "Range": (0, 1, 2),
}
