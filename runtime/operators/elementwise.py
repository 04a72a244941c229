"""Defines the operators that work value by value, with broadcasting."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from runtime.graph import Array
from runtime.operators.call import DTYPES, Call, Operator, check_broadcast


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def _erf(x: Array) -> Array:
    return np.fromiter(map(math.erf, x.flat), x.dtype, x.size).reshape(x.shape)


def _gelu(call: Call, x: Array) -> Any:
    if call.get("approximate") == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + _erf(x / math.sqrt(2)))


def _elu(x: Array, alpha: float) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x))


def _divide(a: Array, b: Array) -> Any:
    if a.dtype.kind == "f":
        return a / b
    if not np.all(b):
        raise ZeroDivisionError("integer division by zero")
    return (a - np.fmod(a, b)) // b  # towards zero


def _clip(call: Call, x: Array, low: Array | None = None, high: Array | None = None) -> Array:
    for limit, bound in ((np.maximum, call.get("min", low)), (np.minimum, call.get("max", high))):
        if bound is not None:
            x = limit(x, np.asarray(bound, x.dtype).reshape(()))
    return x


def _cast(call: Call, x: Array) -> Array:
    if call["to"] not in DTYPES:
        raise ValueError(f"tensors of ONNX type {call['to']} are not supported")
    return x.astype(DTYPES[call["to"]])


def _dropout(call: Call, x: Array, ratio: Array | None = None, training_mode: Array | None = None) -> Array:
    if training_mode is not None and training_mode.any() and (ratio is None or ratio.any()):
        raise ValueError("it is in training mode, which is not supported")
    return x


def _broadcasting(function: Callable[..., Any]) -> Operator:
    def operator(call: Call, *operands: Array) -> Any:
        check_broadcast(*operands)
        return function(*operands)

    return operator


def _unary(function: Callable[[Array], Any]) -> Operator:
    return lambda call, x: function(x)


def _binary(function: Callable[[Array, Array], Any]) -> Operator:
    # A ufunc would take a third operand as the place for its result.
    return _broadcasting(lambda a, b: function(a, b))


def _variadic(function: Callable[[Array, Array], Any]) -> Operator:
    return _broadcasting(lambda *operands: reduce(function, operands))


OPERATORS: dict[str, Operator] = {
    "Identity": lambda call, x: x,
    "Dropout": _dropout,
    "Cast": _cast,
    "CastLike": lambda call, x, like: x.astype(like.dtype),
    "Clip": _clip,
    "Abs": _unary(np.abs),
    "Neg": _unary(np.negative),
    "Sign": _unary(np.sign),
    "Ceil": _unary(np.ceil),
    "Floor": _unary(np.floor),
    "Round": _unary(np.rint),
    "Reciprocal": _unary(np.reciprocal),
    "Sqrt": _unary(np.sqrt),
    "Exp": _unary(np.exp),
    "Log": _unary(np.log),
    "Sin": _unary(np.sin),
    "Cos": _unary(np.cos),
    "Erf": _unary(_erf),
    "Not": _unary(np.logical_not),
    "Tanh": _unary(np.tanh),
    "Sigmoid": _unary(sigmoid),
    "Relu": lambda call, x: np.maximum(x, 0),
    "LeakyRelu": lambda call, x: np.where(x < 0, call.get("alpha", 0.01) * x, x),
    "PRelu": _binary(lambda x, slope: np.where(x < 0, slope * x, x)),
    "Elu": lambda call, x: _elu(x, call.get("alpha", 1.0)),
    "Selu": lambda call, x: call.get("gamma", 1.05070102) * _elu(x, call.get("alpha", 1.67326319)),
    "Softplus": lambda call, x: np.logaddexp(x, 0),
    "Softsign": lambda call, x: x / (1 + np.abs(x)),
    "HardSigmoid": lambda call, x: np.clip(call.get("alpha", 0.2) * x + call.get("beta", 0.5), 0, 1),
    "HardSwish": lambda call, x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Gelu": _gelu,
    "Add": _binary(np.add),
    "Sub": _binary(np.subtract),
    "Mul": _binary(np.multiply),
    "Div": _binary(_divide),
    "Pow": _binary(lambda base, exponent: np.power(base, exponent).astype(base.dtype)),
    "Min": _variadic(np.minimum),
    "Max": _variadic(np.maximum),
    "Sum": _variadic(np.add),
    "Mean": _broadcasting(lambda *operands: reduce(np.add, operands) / len(operands)),
    "Equal": _binary(np.equal),
    "Less": _binary(np.less),
    "LessOrEqual": _binary(np.less_equal),
    "Greater": _binary(np.greater),
    "GreaterOrEqual": _binary(np.greater_equal),
    "And": _binary(np.logical_and),
    "Or": _binary(np.logical_or),
    "Xor": _binary(np.logical_xor),
    "Where": _broadcasting(lambda condition, a, b: np.where(condition, a, b)),
}
