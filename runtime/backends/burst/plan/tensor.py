"""Tensors at plan time. Arithmetic on them builds a formula, which becomes one fused step when it is stored."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from runtime.backends.burst.kernels.abi import OPCODES, REGISTERS
from runtime.backends.burst.plan.chains import Instruction, write_chain
from runtime.backends.burst.plan.memory import BOOL, FLOAT32, FLOAT64, INT64, DType, Shape, View, storage_of
from runtime.graph import Array
from runtime.limits import check_shape

_KINDS: dict[DType, str] = {dtype: dtype.name for dtype in (FLOAT32, FLOAT64, INT64)}
_FLOAT16 = np.dtype(np.float16)


@dataclass(eq=False, slots=True)
class Tensor:
    """Either `stored` in a buffer, or still a function of its `arguments`. Types are promoted as in NumPy."""

    shape: Shape
    dtype: DType
    stored: View | None = None
    opcode: int = 0
    arguments: Sequence["Tensor"] = ()
    registers: int = 1

    @classmethod
    def at(cls, view: View, dtype: DType) -> "Tensor":
        return cls(view.shape, dtype, view)

    @classmethod
    def constant(cls, values: Any, dtype: DType | None = None) -> "Tensor":
        array = np.asarray(values, dtype)
        return cls.at(View.of(array), array.dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def stand_in(self) -> Array:
        """An array of this shape and type that takes no memory."""
        return np.ndarray(self.shape, self.dtype, bytes(8), 0, (0,) * self.ndim)

    def view(self) -> View:
        if self.stored is None:
            sources, instructions = self._chain()
            # Following a source's layout keeps the channels-last result of a convolution from being transposed.
            like = next((each.strides for each in sources if each.shape == self.shape and all(each.strides)), None)
            order = like and sorted(range(self.ndim), key=lambda axis: -abs(like[axis]))
            self._store(View.allocate(self.shape, storage_of(self.dtype), order), sources, instructions)
        assert self.stored is not None
        return self.stored

    def dense(self) -> View:
        """A view in C order, without gaps."""
        if self.stored is not None:
            if self.stored.is_dense:
                return self.stored
            if self.stored.buffer.data is not None and self.size <= self.stored.buffer.size:
                return self.stored.dense_constant()
        self._store(View.allocate(self.shape, storage_of(self.dtype)), *self._chain())
        return self.view()

    def write_to(self, target: View) -> None:
        write_chain(*self.astype(target.buffer.dtype)._chain(), target)

    def _store(self, target: View, sources: Sequence[View], instructions: Sequence[Instruction]) -> None:
        write_chain(sources, instructions, target)
        self.stored, self.arguments, self.registers = target, (), 1

    def _chain(self) -> tuple[list[View], list[Instruction]]:
        sources: dict[Tensor, View] = {}
        results: list[Tensor] = []

        def visit(tensor: Tensor) -> None:
            if tensor.stored is not None:
                sources[tensor] = tensor.stored
            elif tensor not in results:
                for argument in tensor.arguments:
                    visit(argument)
                results.append(tensor)

        visit(self)
        register = {tensor: number for number, tensor in enumerate((*sources, *results))}
        assert len(register) <= REGISTERS
        return [*sources.values()], [(each.opcode, [register[used] for used in each.arguments]) for each in results]

    def reshape(self, *shape: int) -> "Tensor":
        if shape == self.shape:
            return self
        view = (self.stored and self.stored.reshaped(shape)) or self.dense().reshaped(shape)
        assert view is not None
        return Tensor.at(view, self.dtype)

    def transpose(self, axes: Sequence[int]) -> "Tensor":
        order = normalize_axis_tuple(tuple(axes), self.ndim)
        if len(order) != self.ndim:
            raise ValueError(f"{list(axes)} is not an order of its axes")
        return Tensor.at(self.view().transposed(order), self.dtype)

    def move_axis(self, source: int, destination: int) -> "Tensor":
        axes = list(range(self.ndim))
        axes.insert(normalize_axis_index(destination, self.ndim), axes.pop(source))
        return self.transpose(axes)

    def slice(self, axis: int, start: int | None, stop: int | None, step: int = 1) -> "Tensor":
        return Tensor.at(self.view().sliced(axis, slice(start, stop, step)), self.dtype)

    def broadcast(self, shape: Shape) -> "Tensor":
        check_shape(shape)
        return self if shape == self.shape else Tensor.at(self.view().broadcast(shape), self.dtype)

    def astype(self, dtype: DType) -> "Tensor":
        if dtype == self.dtype:
            return self
        if dtype == BOOL:
            return ~self.equals(0)
        storage = storage_of(dtype)
        same = storage == storage_of(self.dtype)
        converted = replace(self, dtype=storage) if same else _formula(f"to_{_KINDS[storage]}", storage, self)
        return replace(converted, dtype=dtype) if np.can_cast(self.dtype, dtype) else narrowed(converted, dtype)

    def equals(self, other: "Operand") -> "Tensor":
        return compare("equal", self, other)

    def __add__(self, other: "Operand") -> "Tensor":
        return apply("add", self, other)

    def __sub__(self, other: "Operand") -> "Tensor":
        return apply("subtract", self, other)

    def __rsub__(self, other: float) -> "Tensor":
        return apply("subtract", other, self)

    def __mul__(self, other: "Operand") -> "Tensor":
        return apply("multiply", self, other)

    def __truediv__(self, other: "Operand") -> "Tensor":
        return real("divide", self, other)

    def __neg__(self) -> "Tensor":
        return apply("negative", self)

    def __abs__(self) -> "Tensor":
        return apply("absolute", self)

    def __invert__(self) -> "Tensor":
        return self.equals(False)

    def __lt__(self, other: "Operand") -> "Tensor":
        return compare("less", self, other)

    def __gt__(self, other: "Operand") -> "Tensor":
        return compare("less", other, self)


Operand = Tensor | float


def apply(function: str, *operands: Operand) -> Tensor:
    arguments = promoted(*operands)
    dtype = arguments[0].dtype
    storage = storage_of(dtype)
    if (_KINDS[storage], function) not in OPCODES and storage == FLOAT32:  # a rare function, from the C library
        return apply(function, *(each.astype(FLOAT64) for each in arguments)).astype(dtype)
    return narrowed(_formula(function, storage, *arguments), dtype)


def real(function: str, *operands: Operand) -> Tensor:
    """A function that gives floats, even for integers."""
    return apply(function, *(each.astype(np.promote_types(each.dtype, _FLOAT16)) for each in promoted(*operands)))


def compare(relation: str, a: Operand, b: Operand) -> Tensor:
    arguments = promoted(a, b)
    return replace(_formula(relation, storage_of(arguments[0].dtype), *arguments).astype(FLOAT32), dtype=BOOL)


def where(condition: Tensor, yes: Operand, no: Operand) -> Tensor:
    choices = promoted(yes, no)
    dtype = choices[0].dtype
    return _formula("select", dtype, condition.astype(BOOL).astype(storage_of(dtype)), *choices)


def promoted(*operands: Operand) -> list[Tensor]:
    dtype = np.result_type(*[each.dtype if isinstance(each, Tensor) else each for each in operands])
    return [each.astype(dtype) if isinstance(each, Tensor) else Tensor.constant(each, dtype) for each in operands]


def narrowed(x: Tensor, dtype: DType) -> Tensor:
    """Rounds or wraps values of the type's storage to the type itself."""
    if dtype == x.dtype:
        return x
    if dtype == BOOL:
        return x.astype(BOOL)
    if dtype == _FLOAT16:
        return _formula("half", dtype, x)
    limits = np.iinfo(dtype)
    return replace(apply("bitwise_and", x - limits.min, limits.max - limits.min) + limits.min, dtype=dtype)


def opcode_of(function: str, dtype: DType) -> int:
    return OPCODES[_KINDS[storage_of(dtype)], function]


def _formula(function: str, dtype: DType, *arguments: Tensor) -> Tensor:
    shape = functools.reduce(broadcast_shapes, [each.shape for each in arguments])
    size = math.prod(shape)
    for each in arguments:
        if each.stored is None and each.size < size:  # or it would be computed anew for each place it is broadcast to
            each.view()
    while (registers := 1 + sum([each.registers for each in arguments])) > REGISTERS:
        max(arguments, key=lambda each: each.registers).view()
    return Tensor(shape, dtype, None, opcode_of(function, arguments[0].dtype), arguments, registers)


def broadcast_shapes(a: Shape, b: Shape) -> Shape:
    if a == b or not b:
        return a
    shape = np.broadcast_shapes(a, b)
    check_shape(shape)
    return shape
