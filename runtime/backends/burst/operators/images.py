"""Convolution, pooling and normalisation. Results keep their channels last in memory, as the next layer likes them."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from runtime.backends.burst.fusion import ACTIVATION
from runtime.backends.burst.operators.reductions import mean
from runtime.backends.burst.plan.memory import View, ceil_div
from runtime.backends.burst.plan.movement import pad
from runtime.backends.burst.plan.products import finished, product
from runtime.backends.burst.plan.reductions import reduce
from runtime.backends.burst.plan.tensor import Tensor, apply, real
from runtime.limits import check_shape
from runtime.operators.call import Call, Operator
from runtime.operators.layers import window_padding

Padding = Sequence[tuple[int, int]]

_SMALL_WINDOW = 25  # up to here, a pool is a chain over shifted views of the image, and copies no window


def _padded(x: Tensor, padding: Padding, fill: float) -> Tensor:
    return pad(x, [(0, 0), (0, 0), *padding], Tensor.constant(fill, x.dtype))


def _windows(call: Call, x: Tensor, kernel: Sequence[int], padding: Padding, fill: float) -> Tensor:
    """A view shaped (batch, *output positions, channels, *kernel)."""
    strides, dilations = call.get("strides", [1] * len(kernel)), call.get("dilations", [1] * len(kernel))
    if min(*strides, *dilations, *kernel) < 1:
        raise ValueError("kernel sizes, strides and dilations must be positive")
    positions, widths = [], []
    for size, width, stride, gap, (before, after) in zip(x.shape[2:], kernel, strides, dilations, padding, strict=True):
        room = before + size + after - (width - 1) * gap - 1
        if call.get("ceil_mode") and (last_start := ceil_div(room, stride) * stride) < before + size:
            after, room = after + last_start - room, last_start
        if room < 0:
            raise ValueError("its window is larger than the image")
        positions.append(room // stride + 1)
        widths.append((before, after))
    check_shape((x.shape[1], *positions, *kernel))
    image = _padded(x, widths, fill).view()
    batch_stride, channel_stride, *steps = image.strides
    between = [step * stride * (count > 1) for step, stride, count in zip(steps, strides, positions, strict=True)]
    within = [step * gap * (count > 1) for step, gap, count in zip(steps, dilations, kernel, strict=True)]
    shape, steps = (x.shape[0], *positions, x.shape[1], *kernel), [batch_stride, *between, channel_stride, *within]
    return Tensor.at(View(image.buffer, shape, tuple(steps), image.offset), x.dtype)


def _conv(call: Call, x: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    (filters, channels, *kernel), groups = weights.shape, call.get("group", 1)
    if x.shape[1] != channels * groups:
        raise ValueError(f"it takes {channels * groups} channels")
    windows = _windows(call, x, kernel, window_padding(call, x.shape[2:], kernel), 0)
    places, terms, term_axes = windows.shape[: x.ndim - 1], channels * math.prod(kernel), 1 + len(kernel)
    windows = windows.reshape(*places, groups, channels, *kernel).move_axis(len(places), 0)
    if windows.view().strides[-term_axes] == 1:  # the terms are summed in the order that they have in memory
        windows, weights = windows.move_axis(-term_axes, -1), weights.move_axis(1, -1)
    matrices = weights.reshape(groups, filters // groups, terms).transpose([0, 2, 1])
    bias, activation = bias and bias.reshape(bias.size), call.get(ACTIVATION)
    if groups == 1:
        result = product(windows, matrices, term_axes, bias, activation).reshape(*places, filters)
    else:
        result = product(windows, matrices, term_axes).move_axis(0, -2).reshape(*places, filters)
        result = finished(result, bias, activation)
    return result.move_axis(-1, 1)


def _pool(function: str, call: Call, x: Tensor, padding: Padding, fill: float) -> Tensor:
    windows = _windows(call, x, call["kernel_shape"], padding, fill)
    layers = windows.transpose([*range(x.ndim, windows.ndim), *range(x.ndim)])
    kernel, shape = windows.shape[x.ndim :], windows.shape[: x.ndim]
    if math.prod(kernel) > _SMALL_WINDOW:
        return reduce(function, layers, range(len(kernel))).reshape(*shape).move_axis(-1, 1)
    cells = [layers]
    for axis, size in enumerate(kernel):
        cells = [each.slice(axis, n, n + 1) for each in cells for n in range(size)]
    return functools.reduce(functools.partial(apply, function), [each.reshape(*shape) for each in cells]).move_axis(
        -1, 1
    )


def _max_pool(call: Call, x: Tensor) -> Tensor:
    lowest = -math.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return _pool("maximum", call, x, window_padding(call, x.shape[2:], call["kernel_shape"]), lowest)


def _average_pool(call: Call, x: Tensor) -> Tensor:
    padding = window_padding(call, x.shape[2:], call["kernel_shape"])
    sums = _pool("add", call, x, padding, 0)
    ones = Tensor.constant(1, x.dtype).broadcast((1, 1, *x.shape[2:]))
    counts = _pool("add", call, _padded(ones, padding, call.get("count_include_pad", 0)), [(0, 0)] * len(padding), 0)
    for axis in range(2, x.ndim):
        counts = counts.slice(axis, 0, sums.shape[axis])
    return sums / counts


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    return values.reshape(values.size, *[1] * (x.ndim - 2))


def _scaled(x: Tensor, scale: Tensor, bias: Tensor | None) -> Tensor:
    scaled = x * scale.broadcast(x.shape)
    return scaled if bias is None else scaled + bias.broadcast(x.shape)


def _standardised(call: Call, x: Tensor, axes: Sequence[int]) -> Tensor:
    centred = x - mean(x, axes)
    return centred / real("sqrt", mean(centred * centred, axes) + call.get("epsilon", 1e-5))


def _batch_normalization(call: Call, x: Tensor, *parameters: Tensor) -> Tensor:
    scale, bias, centre, variance = (_per_channel(each, x) for each in parameters)
    factor = scale / real("sqrt", variance + call.get("epsilon", 1e-5))
    return _scaled(x, factor, bias - centre * factor)


def _instance_normalization(call: Call, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    return _scaled(_standardised(call, x, range(2, x.ndim)), _per_channel(scale, x), _per_channel(bias, x))


def _layer_normalization(call: Call, x: Tensor, scale: Tensor, bias: Tensor | None = None) -> Tensor:
    axes = range(normalize_axis_index(call.get("axis", -1), x.ndim), x.ndim)
    return _scaled(_standardised(call, x, axes), scale, bias)


OPERATORS: dict[str, Operator] = {
    "Conv": _conv,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
    "GlobalMaxPool": lambda call, x: reduce("maximum", x, range(2, x.ndim)),
    "GlobalAveragePool": lambda call, x: mean(x, range(2, x.ndim)),
    "BatchNormalization": _batch_normalization,
    "InstanceNormalization": _instance_normalization,
    "LayerNormalization": _layer_normalization,
}
