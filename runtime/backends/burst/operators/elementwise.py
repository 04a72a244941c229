"""Operators that work value by value."""

import functools
import math
import operator
from collections.abc import Callable

from runtime.backends.burst.fusion import activation_of
from runtime.backends.burst.plan.memory import BOOL
from runtime.backends.burst.plan.movement import unless
from runtime.backends.burst.plan.tensor import Operand, Tensor, apply, compare, promoted, real, where
from runtime.operators.call import DTYPES, Call, Operator


def activate(call: Call, x: Tensor) -> Tensor:
    return activation_of(call.node)(x)


def refusal(call: Call, reason: str) -> str:
    return f"{call.node.op} node {call.node.name!r} fails: {reason}"


def _clamp(x: Tensor, low: Operand, high: Operand) -> Tensor:
    return apply("minimum", apply("maximum", x, low), high)


def _clip(call: Call, x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    for function, bound in (("maximum", call.get("min", low)), ("minimum", call.get("max", high))):
        if bound is not None:
            limit = bound.astype(x.dtype) if isinstance(bound, Tensor) else Tensor.constant(bound, x.dtype)
            x = apply(function, x, limit.reshape())
    return x


def _divide(call: Call, a: Tensor, b: Tensor) -> Tensor:
    a, b = promoted(a, b)
    if a.dtype.kind == "f":
        return a / b
    return apply("divide", a, unless(b.equals(0), b, refusal(call, "integer division by zero")))


def _power(call: Call, base: Tensor, exponent: Tensor) -> Tensor:
    stored = exponent.stored
    if stored and stored.buffer.data is not None and stored.size == 1 and stored.values().item() == 2:
        return (base * base).reshape(*[1] * (exponent.ndim - base.ndim), *base.shape)
    if base.dtype.kind != "f" and exponent.dtype.kind != "f":
        exponent = unless(exponent < 0, exponent, refusal(call, "an integer has no negative power"))
    return apply("pow", base, exponent).astype(base.dtype)


def _elu(x: Tensor, alpha: float) -> Tensor:
    return where(x > 0, x, real("expm1", x) * alpha)


def _gelu(call: Call, x: Tensor) -> Tensor:
    if call.get("approximate") == "tanh":
        return x / 2 * (real("tanh", (x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1)
    return x / 2 * (real("erf", x / math.sqrt(2)) + 1)


def _unary(function: Callable[[Tensor], Tensor]) -> Operator:
    return lambda call, x: function(x)


def _binary(function: Callable[[Tensor, Tensor], Tensor]) -> Operator:
    return lambda call, a, b: function(a, b)


def _real(function: str) -> Operator:
    return lambda call, x: real(function, x)


def _rounding(function: str) -> Operator:
    return lambda call, x: apply(function, x) if x.dtype.kind == "f" else x


def _variadic(function: str) -> Operator:
    return lambda call, *operands: functools.reduce(functools.partial(apply, function), operands)


def _logical(function: Callable[[Tensor, Tensor], Tensor]) -> Operator:
    return lambda call, a, b: function(a.astype(BOOL), b.astype(BOOL))


OPERATORS: dict[str, Operator] = {
    "Identity": lambda call, x: x,
    "Dropout": lambda call, x, *training_only: x,
    "Cast": lambda call, x: x.astype(DTYPES[call["to"]]),
    "CastLike": lambda call, x, like: x.astype(like.dtype),
    "Clip": _clip,
    "Abs": _unary(abs),
    "Neg": _unary(operator.neg),
    "Sign": lambda call, x: where(x > 0, 1, where(x < 0, -1, abs(x))) if x.dtype.kind != "u" else _clamp(x, 0, 1),
    "Ceil": _rounding("ceil"),
    "Floor": _rounding("floor"),
    "Round": _rounding("rint"),
    "Reciprocal": lambda call, x: apply("divide", 1, x),
    "Sqrt": _real("sqrt"),
    "Exp": _real("exp"),
    "Log": _real("log"),
    "Sin": _real("sin"),
    "Cos": _real("cos"),
    "Erf": lambda call, x: real("erf", x).astype(x.dtype),
    "Not": _unary(operator.invert),
    **dict.fromkeys(("Tanh", "Sigmoid", "Relu", "LeakyRelu"), activate),
    "PRelu": lambda call, x, slope: where(x < 0, slope * x, x),
    "Elu": lambda call, x: _elu(x, call.get("alpha", 1.0)),
    "Selu": lambda call, x: _elu(x, call.get("alpha", 1.67326319)) * call.get("gamma", 1.05070102),
    "Softplus": lambda call, x: apply("maximum", x, 0) + real("log1p", real("exp", -abs(x))),
    "Softsign": lambda call, x: x / (abs(x) + 1),
    "HardSigmoid": lambda call, x: _clamp(x * call.get("alpha", 0.2) + call.get("beta", 0.5), 0, 1),
    "HardSwish": lambda call, x: x * _clamp(x / 6 + 0.5, 0, 1),
    "Gelu": _gelu,
    "Add": _binary(operator.add),
    "Sub": _binary(operator.sub),
    "Mul": _binary(operator.mul),
    "Div": _divide,
    "Pow": _power,
    "Min": _variadic("minimum"),
    "Max": _variadic("maximum"),
    "Sum": _variadic("add"),
    "Mean": lambda call, *operands: functools.reduce(operator.add, operands) / len(operands),
    "Equal": _binary(Tensor.equals),
    "Less": _binary(operator.lt),
    "LessOrEqual": lambda call, a, b: compare("less_equal", a, b),
    "Greater": _binary(operator.gt),
    "GreaterOrEqual": lambda call, a, b: compare("less_equal", b, a),
    "And": _logical(lambda a, b: where(a, b, a)),
    "Or": _logical(lambda a, b: where(a, a, b)),
    "Xor": _logical(lambda a, b: ~a.equals(b)),
    "Where": lambda call, condition, a, b: where(condition, a, b),
}
