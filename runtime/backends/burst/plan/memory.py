"""Buffers, strided views of them, and the steps that fill them. Nothing here has an address until it is linked."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runtime.backends.burst.kernels.abi import CACHE_LINE
from runtime.errors import UnsupportedModelError
from runtime.graph import Array
from runtime.limits import check_shape

Shape = tuple[int, ...]
DType = np.dtype[Any]

FLOAT32, FLOAT64, INT64, BOOL = map(np.dtype, ("float32", "float64", "int64", "bool"))
_NUMPY_MAX_RANK = 64
_STORAGE: dict[DType, DType] = {
    **dict.fromkeys(map(np.dtype, ("bool", "float16", "float32")), FLOAT32),
    **dict.fromkeys(map(np.dtype, ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32")), INT64),
    FLOAT64: FLOAT64,
}


def storage_of(dtype: DType) -> DType:
    """Kernels know three types; each of the others is held in one that has all its values."""
    if dtype not in _STORAGE:
        raise UnsupportedModelError(f"the burst backend cannot compute with {dtype}", "Choose the cpu backend.")
    return _STORAGE[dtype]


def aligned_zeros(size: int, dtype: DType) -> Array:
    raw = np.zeros(size * dtype.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(size, dtype, raw, -raw.ctypes.data % CACHE_LINE)


@dataclass(eq=False, slots=True)
class Buffer:
    """A constant has `data`, an intermediate result has `writers`, and an input has neither."""

    size: int
    dtype: DType
    data: Array | None = None
    writers: list["Step"] = field(default_factory=list)
    derived: dict[object, "View"] = field(default_factory=dict)
    """A constant in other layouts, kept for the plans of every batch size."""


@dataclass(eq=False, slots=True)
class Step:
    """One call of a kernel. Among its fields, a view stands for its address, and a string for that kernel's."""

    kernel: str
    fields: Sequence["int | str | View"]
    units: int
    cost: int
    """Roughly in nanoseconds."""
    refusal: str = ""
    """What is wrong with the data if the kernel refuses it."""

    def buffers(self) -> list[Buffer]:
        return [each.buffer for each in self.fields if isinstance(each, View)]


@dataclass(eq=False, slots=True)
class View:
    """Offset and strides count elements. No view reaches outside its buffer, and kernels touch only views."""

    buffer: Buffer
    shape: Shape
    strides: Shape
    offset: int = 0

    def __post_init__(self) -> None:
        low = high = self.offset
        for size, stride in zip(self.shape, self.strides, strict=True):
            if size < 0:
                raise ValueError(f"{list(self.shape)} is not a shape")
            if stride < 0:
                low += (size - 1) * stride
            else:
                high += (size - 1) * stride
        low, high = operator.index(low), operator.index(high)  # a damaged attribute can be a float
        if len(self.shape) > _NUMPY_MAX_RANK:
            raise ValueError("a tensor has too many axes")
        if 0 in self.shape:
            self.offset = 0
        elif low < 0 or high >= self.buffer.size:
            raise ValueError("it reaches outside a tensor")

    @classmethod
    def allocate(cls, shape: Shape, dtype: DType, order: Sequence[int] | None = None) -> "View":
        """`order` lists the axes from the outermost in memory."""
        check_shape(shape)
        return cls(Buffer(math.prod(shape), dtype), shape, _dense_strides(shape, order))

    @classmethod
    def of(cls, array: Array) -> "View":
        data = array.astype(storage_of(array.dtype), order="C", copy=not array.flags.aligned)
        return cls(Buffer(data.size, data.dtype, data), data.shape, _dense_strides(data.shape))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.buffer.dtype.itemsize

    @property
    def is_dense(self) -> bool:
        flat = self.reshaped((self.size,))
        return flat is not None and (flat.strides == (1,) or self.size < 2)

    def array(self, memory: Array) -> Array:
        """This view of the buffer's bytes."""
        strides = tuple(stride * self.itemsize for stride in self.strides)
        return np.ndarray(self.shape, self.buffer.dtype, memory, self.offset * self.itemsize, strides)

    def values(self) -> Array:
        assert self.buffer.data is not None
        return self.array(self.buffer.data)

    def dense_constant(self) -> "View":
        key = ("dense", self.offset, self.shape, self.strides)
        if key not in self.buffer.derived:
            self.buffer.derived[key] = View.of(self.values())
        return self.buffer.derived[key]

    def transposed(self, axes: Sequence[int]) -> "View":
        shape, strides = tuple([self.shape[n] for n in axes]), tuple([self.strides[n] for n in axes])
        return View(self.buffer, shape, strides, self.offset)

    def sliced(self, axis: int, part: slice) -> "View":
        kept, shape, strides = range(self.shape[axis])[part], list(self.shape), list(self.strides)
        shape[axis] = len(kept)
        strides[axis] *= kept.step if len(kept) > 1 else 1
        return View(self.buffer, tuple(shape), tuple(strides), self.offset + kept.start * self.strides[axis])

    def broadcast(self, shape: Shape) -> "View":
        if shape == self.shape:
            return self
        added = len(shape) - len(self.shape)
        if added < 0 or any(size not in (1, wanted) for size, wanted in zip(self.shape, shape[added:], strict=True)):
            raise ValueError(f"shape {list(self.shape)} cannot be broadcast to {list(shape)}")
        strides = [0 if size == 1 else stride for size, stride in zip(self.shape, self.strides, strict=True)]
        return View(self.buffer, shape, (0,) * added + tuple(strides), self.offset)

    def reshaped(self, shape: Shape) -> "View | None":
        """None if the elements would have to move."""
        if math.prod(shape) != self.size:
            raise ValueError(f"shape {list(self.shape)} cannot become {list(shape)}")
        if not self.size:
            return View(self.buffer, shape, _dense_strides(shape))
        runs = merged_axes(self.shape, [self.strides])
        strides, left, stride = [], 1, 1
        for size in reversed(shape):
            if left == 1 and size > 1:
                left, (stride,) = runs.pop()
            if left % size:
                return None
            strides.append(stride)
            left, stride = left // size, stride * size
        return View(self.buffer, shape, tuple(reversed(strides)), self.offset)


def merged_axes(shape: Shape, strides: Sequence[Shape]) -> list[tuple[int, Shape]]:
    """The fewest axes that walk several views alike, each with its size and its stride in every view."""
    axes: list[tuple[int, Shape]] = []
    for size, steps in zip(shape, zip(*strides, strict=True), strict=True):
        if size == 1:
            continue
        if axes and axes[-1][1] == tuple([step * size for step in steps]):
            size *= axes.pop()[0]
        axes.append((size, steps))
    return axes


def _dense_strides(shape: Shape, order: Sequence[int] | None = None) -> Shape:
    strides, stride = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis] = stride
        stride *= shape[axis]
    return tuple(strides)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)
