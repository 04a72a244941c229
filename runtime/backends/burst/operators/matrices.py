"""Matrix products."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from runtime.backends.burst.fusion import ACTIVATION
from runtime.backends.burst.plan.memory import View
from runtime.backends.burst.plan.products import Activation, finished, product
from runtime.backends.burst.plan.reductions import reduce
from runtime.backends.burst.plan.tensor import Tensor, broadcast_shapes
from runtime.operators.call import Call, Operator

Labels = list[str]


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None, activation: Activation | None = None) -> Tensor:
    if not a.ndim or not b.ndim:
        raise ValueError("a scalar is not a matrix")
    if b.ndim == 2:
        return product(a, b, 1, bias, activation)
    left = a.reshape(1, a.size) if a.ndim == 1 else a
    right = b.reshape(b.size, 1) if b.ndim == 1 else b
    batch = broadcast_shapes(left.shape[:-2], right.shape[:-2])
    result = product(left.broadcast(batch + left.shape[-2:]), right.broadcast(batch + right.shape[-2:]))
    result = result.reshape(*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ()))
    return finished(result, bias, activation)


def biased_matmul(call: Call, a: Tensor, b: Tensor, bias: Tensor) -> Tensor:
    return matmul(a, b, bias, call.get(ACTIVATION))


def _gemm(call: Call, a: Tensor, b: Tensor, c: Tensor | None = None) -> Tensor:
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError("it takes two matrices")
    a, b = a.transpose([1, 0]) if call.get("transA") else a, b.transpose([1, 0]) if call.get("transB") else b
    if c is not None:
        c.broadcast((a.shape[0], b.shape[1]))  # refuses a bias that would enlarge the result
        c = c if call.get("beta", 1) == 1 else c * call["beta"]
    if call.get("alpha", 1) == 1:
        return product(a, b, 1, c, call.get(ACTIVATION))
    return finished(product(a, b) * call["alpha"], c, call.get(ACTIVATION))


def _einsum(call: Call, *operands: Tensor) -> Tensor:
    """Contracts the operands from left to right, each pair as a batch of matrix products."""
    equation = call["equation"].replace(" ", "")
    # On operands of one value each, NumPy checks the equation at no cost.
    np.einsum(equation, *(np.zeros((1,) * operand.ndim) for operand in operands))
    terms, wanted = _parse(equation, [operand.ndim for operand in operands])
    sizes: dict[str, int] = {}
    for labels, operand in zip(terms, operands, strict=True):
        for label, size in zip(labels, operand.shape, strict=True):
            (sizes[label],) = broadcast_shapes((size,), (sizes.get(label, 1),))

    result, held = _diagonal(operands[0], terms[0], sizes)
    for number in range(1, len(operands)):
        needed = {label for labels in (wanted, *terms[number + 1 :]) for label in labels}
        result, held = _contract(result, held, *_diagonal(operands[number], terms[number], sizes), needed)
    summed = [label for label in held if label not in wanted]
    result = reduce("add", _arranged(result, held, wanted + summed), range(len(wanted), len(held)))
    return result.reshape(*result.shape[: len(wanted)])


def _parse(equation: str, ranks: Sequence[int]) -> tuple[list[Labels], Labels]:
    """The axes that an ellipsis stands for are labelled by their distance from its end."""
    inputs, arrow, output = equation.partition("->")
    texts = inputs.split(",")
    unnamed = [rank - len(text.replace("...", "")) for text, rank in zip(texts, ranks, strict=True)]
    if not arrow:
        output = "..." + "".join(sorted(each for each in inputs if each.isalpha() and inputs.count(each) == 1))

    def labels(text: str, count: int) -> Labels:
        head, _, tail = text.partition("...")
        return [*head, *map(str, range(count, 0, -1)), *tail]

    return list(map(labels, texts, unnamed)), labels(output, max(unnamed))


def _diagonal(x: Tensor, labels: Labels, sizes: dict[str, int]) -> tuple[Tensor, Labels]:
    """One axis, of its full size, for each distinct label."""
    view = x.broadcast(tuple(sizes[label] for label in labels)).view()
    strides = dict.fromkeys(labels, 0)
    for label, stride in zip(labels, view.strides, strict=True):
        strides[label] += stride
    shape = tuple(sizes[label] for label in strides)
    return Tensor.at(View(view.buffer, shape, tuple(strides.values()), view.offset), x.dtype), list(strides)


def _contract(a: Tensor, in_a: Labels, b: Tensor, in_b: Labels, needed: Collection[str]) -> tuple[Tensor, Labels]:
    batch = [label for label in in_a if label in in_b and label in needed]
    terms = [label for label in in_a if label in in_b and label not in needed]
    rows, columns = [label for label in in_a if label not in in_b], [label for label in in_b if label not in in_a]
    b = _arranged(b, in_b, batch + terms + columns)
    split = len(batch) + len(terms)
    matrices = b.reshape(*b.shape[: len(batch)], math.prod(b.shape[len(batch) : split]), math.prod(b.shape[split:]))
    result = product(_arranged(a, in_a, batch + rows + terms), matrices, len(terms))
    return result.reshape(*result.shape[:-1], *b.shape[split:]), batch + rows + columns


def _arranged(x: Tensor, labels: Labels, order: Labels) -> Tensor:
    return x.transpose([labels.index(label) for label in order])


OPERATORS: dict[str, Operator] = {
    "MatMul": lambda call, a, b: matmul(a, b, None, call.get(ACTIVATION)),
    "Gemm": _gemm,
    "Einsum": _einsum,
}
