"""The element-wise functions on vectors. Each gives NaN and infinity where NumPy does."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

from llvmlite import ir
from numba.core import cgutils

from runtime.backends.burst.kernels.abi import C_FUNCTIONS
from runtime.backends.burst.kernels.vectors import FLOAT32, FLOAT64, INT32, INT64, Vector, call

Function = Callable[[Vector, Vector, Vector], Vector]

_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_LN2_HIGH = 355 / 512  # few enough bits that its product with an exponent is exact
_LN2_LOW = math.log(2) - _LN2_HIGH


def function_for(kind: str, name: str) -> Function:
    """The function of three vectors; it ignores those that it has no use for."""
    if kind == "float64" and name in C_FUNCTIONS:
        return lambda a, b, _: _from_c(name, *((a, b) if name == "pow" else (a,)))
    if kind == "int64" and name in _INTEGER:
        return lambda a, b, _: _INTEGER[name](a, b)
    if name == "select":
        return lambda condition, yes, no: yes.replace(condition.compare("==", 0), no)
    if name in _BINARY:
        return lambda a, b, _: _BINARY[name](a, b)
    return lambda a, _, __: _UNARY[name](a)


def maximum(a: Vector, b: Vector) -> Vector:
    larger = b.replace(a > b, a)
    return larger if a.is_integer else larger.replace(a.is_nan(), a)


def _minimum(a: Vector, b: Vector) -> Vector:
    smaller = b.replace(a < b, a)
    return smaller if a.is_integer else smaller.replace(a.is_nan(), a)


def _clamp(x: Vector, low: float, high: float) -> Vector:
    x = x.replace(x < low, low)
    return x.replace(x > high, high)


def _truth(relation: str, a: Vector, b: Vector) -> Vector:
    return a.like(0).replace(a.compare(relation, b), 1)


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.multiply_add(x, coefficient)
    return total


def _split_exp(x: Vector) -> tuple[Vector, Vector]:
    """exp(x) as a factor near 1 and a power of two."""
    rounder = 1.5 * 2**_MANTISSA_BITS  # a sum with it holds the nearest integer in its low bits
    shifted = x.multiply_add(1 / math.log(2), rounder)
    power = shifted - rounder
    rest = power.multiply_add(-_LN2_LOW, power.multiply_add(-_LN2_HIGH, x))
    factor = _polynomial(rest, [1 / math.factorial(n) for n in range(7)])
    return factor, shifted.convert("bitcast", INT32) - x.like(rounder).convert("bitcast", INT32)


def _power_of_two(power: Vector) -> Vector:
    return (power + _EXPONENT_BIAS).binary("shl", _MANTISSA_BITS).convert("bitcast", FLOAT32)


def _exp(x: Vector) -> Vector:
    vanishes = x < -104  # masked logits: computing their underflow is very slow on some processors
    factor, power = _split_exp(x.replace(x > 89, 89).replace(vanishes, 0))
    half = power.binary("ashr", 1)  # two steps reach both the subnormal numbers and infinity
    return (factor * _power_of_two(half) * _power_of_two(power - half)).replace(vanishes, 0)


def _one_plus_exp(x: Vector) -> Vector:
    factor, power = _split_exp(_clamp(x, -80, 89))
    return factor.multiply_add(_power_of_two(power), 1)


def _tanh(x: Vector) -> Vector:
    far = (x.like(1) - x.like(2) / _one_plus_exp(abs(x) * 2)).intrinsic("copysign", x)
    return far.replace(abs(x) < 0.25, x * _polynomial(x * x, [1, -1 / 3, 2 / 15, -17 / 315, 62 / 2835]))


def _log(x: Vector) -> Vector:
    subnormal = x < 2.0 ** (1 - _EXPONENT_BIAS)
    bits = x.replace(subnormal, x * 2**_MANTISSA_BITS).convert("bitcast", INT32)
    power = (bits - x.like(math.sqrt(0.5)).convert("bitcast", INT32)).binary("ashr", _MANTISSA_BITS)
    near_one = (bits - power.binary("shl", _MANTISSA_BITS)).convert("bitcast", FLOAT32)
    ratio = (near_one - 1) / (near_one + 1)
    series = ratio * _polynomial(ratio * ratio, [2 / n for n in range(1, 11, 2)])
    exponent = power.replace(subnormal, power - _MANTISSA_BITS).convert("sitofp", FLOAT32)
    finite = exponent.multiply_add(_LN2_HIGH, exponent.multiply_add(_LN2_LOW, series))
    return x.replace(x < math.inf, finite).replace(x.compare("==", 0), -math.inf).replace(x < 0, math.nan)


def _box_muller(radial: Vector, angular: Vector) -> Vector:
    """A normal draw from two uniform ones. Half a turn's sine is distributed as a whole turn's."""
    angle = (angular - 0.5) * math.pi
    sine = angle * _polynomial(angle * angle, [(-1) ** n / math.factorial(2 * n + 1) for n in range(6)])
    return (_log(radial) * -2).intrinsic("sqrt") * sine


def _half(x: Vector) -> Vector:
    """The nearest float16: a sum with a power of two 13 bits larger has just its precision."""
    exponent = x.convert("bitcast", INT32).binary("and_", 0xFF << _MANTISSA_BITS).convert("bitcast", FLOAT32)
    rounder = _clamp(exponent, 2**-14, 2**16) * 2**13
    rounded = abs(x) + rounder - rounder
    return rounded.replace(rounded > 65504, math.inf).intrinsic("copysign", x)


def _from_c(name: str, *arguments: Vector) -> Vector:
    builder = arguments[0].builder
    return Vector.repeat(builder, call(builder, name, FLOAT64, *(each.first() for each in arguments)), 1)


def _to_int64(x: Vector) -> Vector:
    # Saturating, as the plain conversion of NaN or of a number out of range is undefined.
    name = f"llvm.fptosi.sat.v{x.lanes}i64.{x.type_suffix}"
    return Vector(x.builder, call(x.builder, name, ir.VectorType(INT64, x.lanes), x.value))


def _integer_quotient(a: Vector, b: Vector) -> Vector:
    """Rounded toward zero. The processor would trap on a divisor of 0, and can on one of -1."""
    by_zero, by_minus_one = b.compare("==", 0), b.compare("==", -1)
    quotient = a.binary("sdiv", b.replace(by_zero, 1).replace(by_minus_one, 1))
    return quotient.replace(by_minus_one, -a).replace(by_zero, 0)


def _integer_power(base: Vector, exponent: Vector) -> Vector:
    builder = base.builder
    slot = cgutils.alloca_once_value(builder, base.like(1).value)
    with cgutils.for_range(builder, INT64(64)) as loop:
        bit = exponent.binary("shl", Vector.repeat(builder, loop.index, 1)) < 0
        so_far = Vector(builder, builder.load(slot))
        builder.store((so_far * so_far * base.like(1).replace(bit, base)).value, slot)
    return Vector(builder, builder.load(slot))


_UNARY: dict[str, Callable[[Vector], Vector]] = {
    "negative": operator.neg,
    "absolute": abs,
    "sqrt": lambda x: x.intrinsic("sqrt"),
    "floor": lambda x: x.intrinsic("floor"),
    "ceil": lambda x: x.intrinsic("ceil"),
    "rint": lambda x: x.intrinsic("rint"),
    "exp": _exp,
    "log": _log,
    "tanh": _tanh,
    "relu": lambda x: x.replace(x < 0, 0),
    "sigmoid": lambda x: x.like(1) / _one_plus_exp(-x),
    "swish": lambda x: x / _one_plus_exp(-x),
    "half": _half,
    "to_float32": lambda x: x.convert("sitofp" if x.is_integer else "fptrunc", FLOAT32),
    "to_float64": lambda x: x.convert("sitofp" if x.is_integer else "fpext", FLOAT64),
    "to_int64": _to_int64,
}
_BINARY: dict[str, Callable[[Vector, Vector], Vector]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "maximum": maximum,
    "minimum": _minimum,
    "less": functools.partial(_truth, "<"),
    "less_equal": functools.partial(_truth, "<="),
    "equal": functools.partial(_truth, "=="),
    "leaky_relu": lambda x, slope: x.replace(x < 0, x * slope),
    "box_muller": _box_muller,
    "bitwise_and": lambda a, b: a.binary("and_", b),
}
_INTEGER = {"divide": _integer_quotient, "pow": _integer_power}
