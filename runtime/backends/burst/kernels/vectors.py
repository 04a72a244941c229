"""LLVM vectors with Python's operators, for writing SIMD code as formulas. No instruction has a fast-math flag."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

BYTE, INT32, INT64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
FLOAT32, FLOAT64 = ir.FloatType(), ir.DoubleType()


def pointer(builder: Any, address: Any, offset: Any = None, to: Any = BYTE) -> Any:
    start = builder.inttoptr(address, BYTE.as_pointer())
    return builder.bitcast(start if offset is None else builder.gep(start, [offset]), to.as_pointer())


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    function = builder.module.globals.get(name)
    if function is None:
        function = ir.Function(builder.module, ir.FunctionType(result, [each.type for each in arguments]), name)
    return builder.call(function, arguments)


@dataclass(frozen=True)
class Vector:
    builder: Any
    value: Any

    @classmethod
    def load(cls, builder: Any, element: Any, lanes: int, address: Any, offset: Any = None) -> "Vector":
        return cls(builder, builder.load(pointer(builder, address, offset, ir.VectorType(element, lanes)), align=1))

    @classmethod
    def repeat(cls, builder: Any, scalar: Any, lanes: int) -> "Vector":
        single = builder.insert_element(ir.VectorType(scalar.type, 1)(ir.Undefined), scalar, INT32(0))
        return cls(builder, single).pick([0] * lanes)

    def store(self, address: Any, offset: Any = None) -> None:
        self.builder.store(self.value, pointer(self.builder, address, offset, self.value.type), align=1)

    @property
    def lanes(self) -> int:
        return int(self.value.type.count)

    @property
    def is_integer(self) -> bool:
        return isinstance(self.value.type.element, ir.IntType)

    @property
    def type_suffix(self) -> str:
        return f"v{self.lanes}{self.value.type.element.intrinsic_name}"

    def first(self) -> Any:
        return self.builder.extract_element(self.value, INT32(0))

    def pick(self, lanes: Sequence[int]) -> "Vector":
        return self.emit("shuffle_vector", self.value, self.value, ir.VectorType(INT32, len(lanes))(list(lanes)))

    def like(self, other: "Operand") -> "Vector":
        if isinstance(other, Vector):
            return other
        return Vector(self.builder, self.value.type([other if self.is_integer else float(other)] * self.lanes))

    def emit(self, instruction: str, *arguments: Any) -> "Vector":
        return Vector(self.builder, getattr(self.builder, instruction)(*arguments))

    def binary(self, instruction: str, other: "Operand") -> "Vector":
        return self.emit(instruction, self.value, self.like(other).value)

    def convert(self, instruction: str, element: Any) -> "Vector":
        return self.emit(instruction, self.value, ir.VectorType(element, self.lanes))

    def intrinsic(self, name: str, *others: "Operand") -> "Vector":
        arguments = [self.like(each).value for each in (self, *others)]
        return Vector(self.builder, call(self.builder, f"llvm.{name}.{self.type_suffix}", self.value.type, *arguments))

    def multiply_add(self, factor: "Operand", addend: "Operand") -> "Vector":
        return self.intrinsic("fmuladd", factor, addend)

    def compare(self, relation: str, other: "Operand") -> "Vector":
        """False in the lanes where either side is NaN."""
        return self.emit(
            "icmp_signed" if self.is_integer else "fcmp_ordered", relation, self.value, self.like(other).value
        )

    def is_nan(self) -> "Vector":
        return self.emit("fcmp_unordered", "uno", self.value, self.value)

    def replace(self, where: "Vector", by: "Operand") -> "Vector":
        return self.emit("select", where.value, self.like(by).value, self.value)

    def __add__(self, other: "Operand") -> "Vector":
        return self.binary("add" if self.is_integer else "fadd", other)

    def __sub__(self, other: "Operand") -> "Vector":
        return self.binary("sub" if self.is_integer else "fsub", other)

    def __mul__(self, other: "Operand") -> "Vector":
        return self.binary("mul" if self.is_integer else "fmul", other)

    def __truediv__(self, other: "Operand") -> "Vector":
        return self.binary("fdiv", other)

    def __neg__(self) -> "Vector":
        return self.like(0) - self if self.is_integer else self.emit("fneg", self.value)

    def __abs__(self) -> "Vector":
        return self.replace(self < 0, -self) if self.is_integer else self.intrinsic("fabs")

    def __lt__(self, other: "Operand") -> "Vector":
        return self.compare("<", other)

    def __gt__(self, other: "Operand") -> "Vector":
        return self.compare(">", other)


Operand = Vector | float
