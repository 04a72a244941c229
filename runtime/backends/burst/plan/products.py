"""The step behind dense layers, convolutions and batched matrix products."""

import math
from dataclasses import dataclass

import numpy as np

from runtime.backends.burst.kernels.abi import BLOCK, FLOAT, PANEL, RUN, TILE_ROWS
from runtime.backends.burst.plan.memory import (
    FLOAT32,
    FLOAT64,
    INT64,
    Shape,
    Step,
    View,
    aligned_zeros,
    ceil_div,
    merged_axes,
    storage_of,
)
from runtime.backends.burst.plan.reductions import reduce
from runtime.backends.burst.plan.tensor import Tensor, apply, opcode_of, promoted, real, where
from runtime.limits import check_shape

_BAND_ROWS = 8 * TILE_ROWS  # a band's inputs and results stay in the cache while the weights pass by
_MULTIPLY_ADDS_PER_NANOSECOND = 48


@dataclass(frozen=True)
class Activation:
    function: str
    slope: float = 0.0

    def __call__(self, x: Tensor) -> Tensor:
        if self.function == "relu":
            return apply("maximum", x, 0)
        if self.function == "leaky_relu":
            return apply("leaky_relu", x, self.slope) if x.dtype == FLOAT32 else where(x < 0, x * self.slope, x)
        if self.function != "tanh" and np.promote_types(x.dtype, FLOAT32) == FLOAT64:
            return real("divide", x if self.function == "swish" else 1, real("exp", -x) + 1)
        return real(self.function, x)


def product(
    left: Tensor, right: Tensor, term_axes: int = 1, bias: Tensor | None = None, activation: Activation | None = None
) -> Tensor:
    """(*batch, *rows, *terms) by (*batch, terms, columns) gives (*batch, *rows, columns).

    The left side is read through tables of offsets, so it may have any strides: an image's windows are never copied.
    """
    left, right = promoted(left, right)
    *batch, terms, columns = right.shape
    rows = left.shape[: left.ndim - term_axes]
    if math.prod(left.shape[len(rows) :]) != terms or rows[: len(batch)] != tuple(batch):
        raise ValueError(f"shapes {list(left.shape)} and {list(right.shape)} cannot be multiplied")
    check_shape((*rows, columns))
    if storage_of(left.dtype) != FLOAT32:
        spread = right.reshape(*batch, *[1] * (len(rows) - len(batch)), terms, columns)
        result = reduce("add", left.reshape(*rows, terms, 1) * spread, [-2]).reshape(*rows, columns)
    elif left.dtype == FLOAT32 and (bias is None or _is_constant_row(bias, columns, len(rows))):
        return Tensor.at(_multiply(left.view(), len(rows), right, bias, activation), FLOAT32)
    else:
        result = Tensor.at(_multiply(left.view(), len(rows), right, None, None), FLOAT32).astype(left.dtype)
    return finished(result, bias, activation)


def finished(x: Tensor, bias: Tensor | None, activation: Activation | None) -> Tensor:
    """For a bias or an activation that the product's own step cannot take."""
    x = x if bias is None else x + bias
    return activation(x) if activation else x


def _is_constant_row(bias: Tensor, columns: int, row_axes: int) -> bool:
    fits = bias.shape[-1:] == (columns,) and bias.size == columns and bias.ndim <= row_axes + 1
    return fits and bias.dtype == FLOAT32 and bias.view().buffer.data is not None


def _multiply(left: View, row_axes: int, right: Tensor, bias: Tensor | None, activation: Activation | None) -> View:
    *batch, terms, columns = right.shape
    panels, rows = ceil_div(columns, PANEL), left.shape[:row_axes]
    result = View.allocate((*rows, panels * PANEL), FLOAT32)
    if result.size:
        weights = _in_panels(right)
        biases = np.zeros(panels * PANEL, FLOAT32)
        if bias is not None:
            biases[:columns] = bias.view().values().ravel()
        height = math.prod(rows[len(batch) :])
        bands = ceil_div(height, _BAND_ROWS)
        term_shape, term_strides = left.shape[row_axes:], left.strides[row_axes:]
        fields: list[int | str | View] = [
            *(left, _offsets(rows, left.strides[:row_axes])),
            *(_offsets(term_shape, term_strides), terms, _terms_in_runs(term_shape, term_strides)),
            *(weights, _offsets(weights.shape[:-3], weights.strides[:-3]), panels),
            *(View.of(biases), result, height, _BAND_ROWS, bands, "apply"),
            opcode_of(activation.function, FLOAT32) if activation else -1,
            View.of(np.full(BLOCK, activation.slope, FLOAT32)) if activation else 0,
        ]
        cost = result.size * terms // _MULTIPLY_ADDS_PER_NANOSECOND
        result.buffer.writers.append(Step("product", fields, math.prod(batch) * bands, cost))
    return result.sliced(-1, slice(columns))


def _terms_in_runs(shape: Shape, strides: Shape) -> int:
    """How many of the first terms come in runs of RUN that are adjacent in memory."""
    length, (stride,) = (merged_axes(shape, [strides]) or [(1, (1,))])[-1]
    if stride != 1 or 0 in shape:
        return 0
    return length - length % RUN if length % RUN else math.prod(shape)


def _offsets(shape: Shape, strides: Shape) -> View:
    """The distance in bytes to each element, in C order."""
    check_shape(shape)
    table = np.zeros((), INT64)
    for size, stride in zip(shape, strides, strict=True):
        table = table[..., None] + np.arange(size) * (stride * FLOAT)
    return View.of(table)


def _in_panels(right: Tensor) -> View:
    """Each matrix as dense (panels, terms, PANEL), with zeros in the columns that fill the last panel."""
    *batch, terms, columns = right.shape
    shape, (whole, rest) = (*batch, ceil_div(columns, PANEL), terms, PANEL), divmod(columns, PANEL)
    if right.view().buffer.data is not None:
        return _packed(right.view()).broadcast(shape)
    panels = View.allocate(shape, FLOAT32)
    in_whole = right.slice(-1, 0, whole * PANEL).reshape(*batch, terms, whole, PANEL)
    in_whole.move_axis(-2, -3).write_to(panels.sliced(-3, slice(whole)))
    if rest:
        last = panels.sliced(-3, slice(whole, None))
        Tensor.constant(0, FLOAT32).write_to(last)
        right.slice(-1, -rest, None).reshape(*batch, 1, terms, rest).write_to(last.sliced(-1, slice(rest)))
    return panels


def _packed(weights: View) -> View:
    for axis, stride in enumerate(weights.strides[:-2]):
        weights = weights if stride else weights.sliced(axis, slice(1))
    key = ("panels", weights.offset, weights.shape, weights.strides)
    if key not in weights.buffer.derived:
        *batch, terms, columns = weights.shape
        shape = (*batch, ceil_div(columns, PANEL), terms, PANEL)
        check_shape(shape)
        packed, values = aligned_zeros(math.prod(shape), FLOAT32).reshape(shape), weights.values()
        for panel, start in enumerate(range(0, columns, PANEL)):
            packed[..., panel, :, : columns - start] = values[..., start : start + PANEL]
        weights.buffer.derived[key] = View.of(packed)
    return weights.buffer.derived[key]
