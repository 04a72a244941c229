"""Defines the dense, convolution, pooling and normalisation layers. Images have their channels first."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.lib.stride_tricks import sliding_window_view

from runtime.graph import Array
from runtime.limits import check_shape
from runtime.operators.call import Call, Operator


def matmul(a: Array, b: Array) -> Any:
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) if b.ndim > 2 else a.shape[:-2]
    check_shape((*batch, *rows, *columns))
    if a.ndim > 2 and b.ndim == 2:  # one large product, where NumPy would make many small ones
        return (a.reshape(-1, a.shape[-1]) @ b).reshape(*a.shape[:-1], *columns)
    return a @ b


def _gemm(call: Call, a: Array, b: Array, c: Array | None = None) -> Any:
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError("it takes two matrices")
    product = call.get("alpha", 1) * matmul(a.T if call.get("transA") else a, b.T if call.get("transB") else b)
    return product if c is None else product + call.get("beta", 1) * np.broadcast_to(c, product.shape)


def _einsum(call: Call, *operands: Array) -> Any:
    equation = call["equation"].replace(" ", "")
    terms, arrow, result = equation.partition("->")
    sizes: dict[str, int] = {}
    unnamed: tuple[int, ...] = ()
    for term, operand in zip(terms.split(","), operands, strict=True):
        head, _, tail = term.partition("...")
        end = operand.ndim - len(tail)
        unnamed = np.broadcast_shapes(unnamed, operand.shape[len(head) : end])
        for letter, size in zip(head + tail, operand.shape[: len(head)] + operand.shape[end:], strict=True):
            sizes[letter] = max(size, sizes.get(letter, 0))
    kept = [size for letter, size in sizes.items() if (letter in result if arrow else terms.count(letter) == 1)]
    check_shape((*unnamed, *kept))
    return np.einsum(equation, *operands)


def window_padding(call: Call, sizes: Sequence[int], kernel: Sequence[int]) -> list[tuple[int, int]]:
    """Counts the cells that a convolution or pool adds before and after each axis, `ceil_mode` aside."""
    mode, rank = call.get("auto_pad", "NOTSET"), len(sizes)
    if not mode.startswith("SAME"):
        pads = call.get("pads", [0] * 2 * rank)
        return list(zip(pads[:rank], pads[rank:], strict=True))
    totals = [
        max(span - (size % stride or stride), 0)
        for size, span, stride in zip(sizes, _spans(call, kernel), call.get("strides", [1] * rank), strict=True)
    ]
    halves = [(total // 2, total - total // 2) for total in totals]
    return halves if mode == "SAME_UPPER" else [(after, before) for before, after in halves]


def _spans(call: Call, kernel: Sequence[int]) -> list[int]:
    return [(size - 1) * gap + 1 for size, gap in zip(kernel, call.get("dilations", [1] * len(kernel)), strict=True)]


def _padded(x: Array, padding: Sequence[tuple[int, int]], fill: float) -> Array:
    widths = [(0, 0), (0, 0), *padding]
    check_shape(size + sum(width) for size, width in zip(x.shape, widths, strict=True))
    return np.pad(x, widths, constant_values=fill) if any(map(any, padding)) else x


def _windows(call: Call, x: Array, kernel: Sequence[int], padding: Sequence[tuple[int, int]], fill: float) -> Array:
    """Returns a view that is shaped (batch, channels, *output positions, *kernel)."""
    rank, spans = len(kernel), _spans(call, kernel)
    strides, dilations = call.get("strides", [1] * rank), call.get("dilations", [1] * rank)
    if min(*strides, *dilations, *kernel) < 1:
        raise ValueError("kernel sizes, strides and dilations must be positive")
    if call.get("ceil_mode"):
        padding = [_rounded_up(*axis) for axis in zip(x.shape[2:], spans, strides, padding, strict=True)]
    view: Any = sliding_window_view(_padded(x, padding, fill), tuple(spans), _spatial(x))
    windows: Array = view[(..., *(slice(None, None, step) for step in (*strides, *dilations)))]
    check_shape(windows.shape[1:])
    return windows


def _rounded_up(size: int, span: int, stride: int, padding: tuple[int, int]) -> tuple[int, int]:
    """Makes room for a last, partial window, unless that would start in the padding."""
    before, after = padding
    last_start = math.ceil((before + size + after - span) / stride) * stride
    return padding if last_start >= before + size else (before, last_start + span - before - size)


def _conv(call: Call, x: Array, weights: Array, bias: Array | None = None) -> Array:
    kernel, groups = weights.shape[2:], call.get("group", 1)
    if x.shape[1] != weights.shape[1] * groups:
        raise ValueError(f"it takes {weights.shape[1] * groups} channels")
    windows = _windows(call, x, kernel, window_padding(call, x.shape[2:], kernel), 0)
    positions = windows.shape[2 : x.ndim]
    check_shape((len(x), len(weights), *positions))
    filters = weights.reshape(groups, len(weights) // groups, -1)
    result = np.empty((len(x), len(weights), *positions), x.dtype)
    for row, image in enumerate(windows):
        patches = np.moveaxis(image, range(1, x.ndim - 1), range(-len(kernel), 0))  # channels, *kernel, *positions
        result[row] = (filters @ patches.reshape(groups, filters.shape[2], -1)).reshape(result.shape[1:])
    return result if bias is None else result + _per_channel(bias, x)


def _max_pool(call: Call, x: Array) -> Any:
    kernel = call["kernel_shape"]
    windows = _windows(call, x, kernel, window_padding(call, x.shape[2:], kernel), -np.inf)
    return windows.max(tuple(range(x.ndim, windows.ndim)))


def _average_pool(call: Call, x: Array) -> Any:
    kernel = call["kernel_shape"]
    padding = window_padding(call, x.shape[2:], kernel)
    windows = _windows(call, x, kernel, padding, 0)
    counted = _padded(np.ones_like(x[:1, :1]), padding, call.get("count_include_pad", 0))
    counts = _windows(call, counted, kernel, [(0, 0)] * len(kernel), 0)
    if call.get("count_include_pad") and not counts.all():  # ONNX's reference counts such cells, and PyTorch does not.
        raise ValueError("count_include_pad with a window that ceil_mode moves past the padding is not supported")
    inside = tuple(range(x.ndim, windows.ndim))
    return windows.sum(inside) / counts.sum(inside)[(..., *map(slice, windows.shape[2 : x.ndim]))]


def _per_channel(values: Array, x: Array) -> Array:
    return values.reshape(-1, *[1] * (x.ndim - 2))


def _spatial(x: Array) -> tuple[int, ...]:
    return tuple(range(2, x.ndim))


def _scaled(x: Array, scale: Array, bias: Array | None) -> Any:
    scaled = x * np.broadcast_to(scale, x.shape)
    return scaled if bias is None else scaled + np.broadcast_to(bias, x.shape)


def _standardised(call: Call, x: Array, axes: tuple[int, ...]) -> Any:
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + call.get("epsilon", 1e-5))


def _batch_normalization(call: Call, x: Array, scale: Array, bias: Array, mean: Array, variance: Array) -> Any:
    factor = scale.ravel() / np.sqrt(variance.reshape(scale.size) + call.get("epsilon", 1e-5))
    return _scaled(x, _per_channel(factor, x), _per_channel(bias.ravel() - mean.ravel() * factor, x))


def _instance_normalization(call: Call, x: Array, scale: Array, bias: Array) -> Any:
    return _scaled(_standardised(call, x, _spatial(x)), _per_channel(scale, x), _per_channel(bias, x))


def _layer_normalization(call: Call, x: Array, scale: Array, bias: Array | None = None) -> Any:
    axes = tuple(range(normalize_axis_index(call.get("axis", -1), x.ndim), x.ndim))
    return _scaled(_standardised(call, x, axes), scale, bias)


OPERATORS: dict[str, Operator] = {
    "MatMul": lambda call, a, b: matmul(a, b),
    "Gemm": _gemm,
    "Einsum": _einsum,
    "Conv": _conv,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
    "GlobalMaxPool": lambda call, x: x.max(_spatial(x), keepdims=True),
    "GlobalAveragePool": lambda call, x: x.mean(_spatial(x), keepdims=True),
    "BatchNormalization": _batch_normalization,
    "InstanceNormalization": _instance_normalization,
    "LayerNormalization": _layer_normalization,
}
