"""LSTM and GRU, unrolled over their steps."""

from runtime.backends.burst.plan.movement import concatenate
from runtime.backends.burst.plan.products import Activation, product
from runtime.backends.burst.plan.tensor import Tensor
from runtime.graph import Array
from runtime.limits import check_node_count
from runtime.operators.call import Call, Operator
from runtime.operators.recurrent import require_plain

_sigmoid, _tanh = Activation("sigmoid"), Activation("tanh")


def _lstm(
    call: Call,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None = None,
    lengths: Array | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    peepholes: Tensor | None = None,
) -> tuple[Tensor, ...]:
    _require_unrollable(call, x, lengths, ["Sigmoid", "Tanh", "Tanh"])
    if peepholes is not None:
        raise ValueError("peepholes are not supported")
    h, c = _state(initial_h, x, r), _state(initial_c, x, r)
    input_bias, hidden_bias = _biases(bias, w)
    from_inputs, recurrence = product(x, _matrix(w), 1, input_bias), _matrix(r)
    steps = []
    for step in range(x.shape[0]):
        parts = _gates(from_inputs.slice(0, step, step + 1), 4), _gates(product(h, recurrence, 1, hidden_bias), 4)
        i, o, f, candidate = (a + b for a, b in zip(*parts, strict=True))
        c = _sigmoid(f) * c + _sigmoid(i) * _tanh(candidate)
        c.view()  # it is read twice
        h = _sigmoid(o) * _tanh(c)
        steps.append(h)
    return _sequence(steps), h, c


def _gru(
    call: Call,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    bias: Tensor | None = None,
    lengths: Array | None = None,
    initial_h: Tensor | None = None,
) -> tuple[Tensor, ...]:
    _require_unrollable(call, x, lengths, ["Sigmoid", "Tanh"])
    h = _state(initial_h, x, r)
    input_bias, hidden_bias = _biases(bias, w)
    from_inputs = product(x, _matrix(w), 1, input_bias)
    (rz, rr, rh), (bz, br, bh) = _gates(_matrix(r), 3), _gates(hidden_bias, 3)
    steps = []
    for step in range(x.shape[0]):
        xz, xr, xh = _gates(from_inputs.slice(0, step, step + 1), 3)
        update, reset = _sigmoid(xz + product(h, rz, 1, bz)), _sigmoid(xr + product(h, rr, 1, br))
        recalled = reset * product(h, rh, 1, bh) if call.get("linear_before_reset") else product(reset * h, rh, 1, bh)
        h = (1 - update) * _tanh(xh + recalled) + update * h
        steps.append(h)
    return _sequence(steps), h


def _require_unrollable(call: Call, x: Tensor, lengths: Array | None, activations: list[str]) -> None:
    require_plain(call, x.shape[0], lengths, activations)
    check_node_count(x.shape[0])


def _state(initial: Tensor | None, x: Tensor, r: Tensor) -> Tensor:
    (_, batch, _), (_, _, hidden) = x.shape, r.shape
    if initial is None:
        return Tensor.constant(0, x.dtype).broadcast((1, batch, hidden))
    if initial.shape != (1, batch, hidden):
        raise ValueError(f"its initial state must have shape {[1, batch, hidden]}")
    return initial


def _matrix(weights: Tensor) -> Tensor:
    _, width, features = weights.shape
    return weights.reshape(width, features).transpose([1, 0])


def _biases(bias: Tensor | None, w: Tensor) -> list[Tensor]:
    size = 2 * w.shape[1]
    return _gates(Tensor.constant(0, w.dtype).broadcast((size,)) if bias is None else bias.reshape(size), 2)


def _gates(x: Tensor, count: int) -> list[Tensor]:
    width, rest = divmod(x.shape[-1], count)
    if rest:
        raise ValueError(f"its weights do not make {count} equal gates")
    return [x.slice(-1, gate * width, (gate + 1) * width) for gate in range(count)]


def _sequence(steps: list[Tensor]) -> Tensor:
    return concatenate(steps, 0).reshape(len(steps), *steps[0].shape)


OPERATORS: dict[str, Operator] = {"LSTM": _lstm, "GRU": _gru}
SHAPING_OPERANDS = dict.fromkeys(OPERATORS, (4,))
