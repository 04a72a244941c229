"""Defines LSTM and GRU, running forward with their usual activations. Sequences are (steps, batch, features)."""

from typing import Any

import numpy as np

from runtime.graph import Array
from runtime.limits import check_shape
from runtime.operators.call import Call, Operator
from runtime.operators.elementwise import sigmoid
from runtime.operators.layers import matmul


def _lstm(
    call: Call,
    x: Array,
    w: Array,
    r: Array,
    bias: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    initial_c: Array | None = None,
    peepholes: Array | None = None,
) -> tuple[Array, ...]:
    require_plain(call, len(x), lengths, ["Sigmoid", "Tanh", "Tanh"])
    if peepholes is not None:
        raise ValueError("peepholes are not supported")
    h, c = _state(initial_h, x, r), _state(initial_c, x, r)
    input_bias, hidden_bias = _biases(bias, w)
    steps = []
    for from_input in matmul(x, w[0].T) + input_bias:
        i, o, f, candidate = np.split(from_input + h @ r[0].T + hidden_bias, 4, axis=1)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(candidate)
        h = sigmoid(o) * np.tanh(c)
        steps.append(h)
    return np.stack(steps)[:, None], h[None], c[None]


def _gru(
    call: Call,
    x: Array,
    w: Array,
    r: Array,
    bias: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
) -> tuple[Array, ...]:
    require_plain(call, len(x), lengths, ["Sigmoid", "Tanh"])
    h = _state(initial_h, x, r)
    input_bias, hidden_bias = _biases(bias, w)
    (rz, rr, rh), (bz, br, bh) = np.split(r[0].T, 3, axis=1), np.split(hidden_bias, 3)
    steps = []
    for from_input in matmul(x, w[0].T) + input_bias:
        xz, xr, xh = np.split(from_input, 3, axis=1)
        update, reset = sigmoid(xz + h @ rz + bz), sigmoid(xr + h @ rr + br)
        recalled = reset * (h @ rh + bh) if call.get("linear_before_reset") else (reset * h) @ rh + bh
        h = (1 - update) * np.tanh(xh + recalled) + update * h
        steps.append(h)
    return np.stack(steps)[:, None], h[None]


def require_plain(call: Call, steps: int, lengths: Array | None, activations: list[str]) -> None:
    usual = {"direction": "forward", "activations": activations, "clip": None, "input_forget": 0, "layout": 0}
    if unusual := [name for name, value in usual.items() if call.get(name, value) != value]:
        raise ValueError(f"this value of {', '.join(unusual)} is not supported")
    if lengths is not None and np.any(lengths != steps):
        raise ValueError("sequences of different lengths are not supported")


def _state(initial: Array | None, x: Array, r: Array) -> Any:
    (_, batch, _), (_, _, hidden) = x.shape, r.shape
    check_shape((batch, hidden))
    if initial is None:
        return np.zeros((batch, hidden), x.dtype)
    if initial.shape != (1, batch, hidden):
        raise ValueError(f"its initial state must have shape {[1, batch, hidden]}")
    return initial[0]


def _biases(bias: Array | None, w: Array) -> Array:
    _, width, _ = w.shape
    return np.zeros((2, width), w.dtype) if bias is None else bias.reshape(2, width)


OPERATORS: dict[str, Operator] = {"LSTM": _lstm, "GRU": _gru}
