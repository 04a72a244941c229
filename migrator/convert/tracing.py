"""Follows one agent's values through an old graph, and builds the same arithmetic from portable operators.

At a batch of one every shape is known, so an exporter's nodes for layouts, sequences and sizes become constants.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from migrator.convert.builder import Builder, Operand, Tensor
from migrator.convert.inputs import ConversionError
from runtime.graph import Array, Graph, Node
from runtime.operators import evaluate
from runtime.operators.call import Call
from runtime.operators.layers import window_padding


@dataclass(frozen=True)
class Traced:
    """A tensor of the old graph that depends on the inputs. It holds the new graph's cell for each element."""

    cells: Array


Value = Traced | Array
Noise = Callable[[Node, Value], Value]
"""A function that returns the standard normal draws of a node, shaped like the value."""

_COPIES = ("Identity", "Dropout", "Cast", "CastLike")
_MOVES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Split", "Gather", "Expand", "Tile")
_UNARY = ("Abs", "Neg", "Exp", "Log", "Sqrt", "Reciprocal", "Relu", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Tanh")
_BINARY = ("Add", "Sub", "Mul", "Div", "Pow", "Min", "Max", "Sum")
_REDUCTIONS = ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin")
_WINDOWS = ("Conv", "MaxPool", "AveragePool")
_FLOAT_LIMIT = float(np.finfo(np.float32).max)


class Tracer:
    def __init__(self, builder: Builder, graph: Graph) -> None:
        self._builder, self._graph = builder, graph
        self._rewrites: dict[str, Callable[..., Any]] = {
            **dict.fromkeys(_COPIES, lambda node, x, *_: x),
            **dict.fromkeys(("Shape", "Size"), lambda node, x: self._evaluate(node, x)),
            **dict.fromkeys(_MOVES, self._move),
            **dict.fromkeys(_UNARY, lambda node, x: self.unary(node.op, x, **node.attributes)),
            **dict.fromkeys(_BINARY, self._chain_binary),
            **dict.fromkeys(_REDUCTIONS, self._reduce),
            **dict.fromkeys(("Softmax", "LogSoftmax"), self._softmax),
            **dict.fromkeys(_WINDOWS, self._window),
            "Clip": self._clip,
            "Concat": self._concat,
            "Gemm": self._gemm,
            "LSTM": self._lstm,
            "MatMul": self._product,
            "OneHot": self._one_hot,
        }

    def run(self, inputs: Mapping[str, Value], noise: Noise) -> dict[str, Value]:
        values: dict[str, Value] = {**self._graph.constants, **inputs}
        results: Value | tuple[Value, ...]
        for node in self._graph.nodes:
            operands = [values[name] if name else None for name in node.inputs]
            if node.op in ("RandomNormal", "RandomNormalLike"):
                results = self._normal(node, noise, *operands)
            elif not any(isinstance(operand, Traced) for operand in operands):
                results = self._fold_constants(node, operands)
            elif node.op in self._rewrites:
                if node.op not in _MOVES:
                    self._evaluate(node, *operands)  # a node that contradicts its operands fails as it would in a run
                results = self._rewrites[node.op](node, *operands)
            else:
                raise _unsupported(node)
            values.update(zip(node.outputs, results if isinstance(results, tuple) else (results,), strict=False))
        return values

    def cells_of(self, value: Value) -> Array:
        return value.cells if isinstance(value, Traced) else self._builder.batched(value).cells.reshape(value.shape)

    def unary(self, op: str, x: Value, **attributes: Any) -> Traced:
        return self._elementwise([x], lambda a, shape: self._builder.node(op, a, shape, **attributes))

    def binary(self, op: str, a: Value, b: Value) -> Value:
        if not isinstance(a, Traced) and not isinstance(b, Traced):
            return self._fold_constants(Node(op, op, ("a", "b"), ("y",), {}), [a, b])[0]
        if op in ("Add", "Mul") and not isinstance(a, Traced):
            a, b = b, a
        if isinstance(a, Traced) and not isinstance(b, Traced):
            shape = np.broadcast_shapes(a.cells.shape, b.shape)
            if op == "Mul" and not b.any():
                return np.zeros(shape, np.float32)
            if (op in ("Add", "Sub") and not b.any()) or (op in ("Mul", "Div") and (b == 1).all()):
                return Traced(np.broadcast_to(a.cells, shape))
            if op == "Add":
                return self._elementwise([a, b], self._plus)
        return self._elementwise([a, b], lambda operands, shape: self._builder.node(op, operands, shape))

    def _plus(self, operands: list[Any], shape: tuple[int, ...]) -> Tensor:
        tensor, constant = operands
        return (
            self._builder.plus(tensor, constant)
            if tensor.shape == shape
            else self._builder.node("Add", operands, shape)
        )

    def _elementwise(self, values: list[Value], build: Callable[[list[Any], tuple[int, ...]], Tensor]) -> Traced:
        """Builds an elementwise operation, in the order of the widest operand's cells so that an image stays one."""
        shape = np.broadcast_shapes(*(_array(value).shape for value in values))
        widest = max((value.cells for value in values if isinstance(value, Traced)), key=np.size)
        order = np.argsort(np.broadcast_to(widest, shape).ravel(), kind="stable")
        spread = [np.broadcast_to(_array(value), shape).ravel()[order] for value in values]
        images = [self._builder.image_of(flat) for v, flat in zip(values, spread, strict=True) if isinstance(v, Traced)]
        is_image = images[0] is not None and all(image and image.shape == images[0].shape for image in images)
        new_shape = images[0].shape if is_image and images[0] else (order.size,)
        result = build([self._operand(*pair, new_shape) for pair in zip(values, spread, strict=True)], new_shape)
        cells = np.empty(order.size, np.int64)
        cells[order] = result.cells.ravel()
        return Traced(cells.reshape(shape))

    def _operand(self, value: Value, spread: Array, shape: tuple[int, ...]) -> Operand:
        if isinstance(value, Traced):
            image = self._builder.image_of(spread) if len(shape) == 3 else None
            return image or self._builder.row(spread[:1] if value.cells.size == 1 else spread)
        if value.size == 1:
            return value.astype(np.float32).reshape(1)
        constant = spread.astype(np.float32).reshape(1, *shape)
        is_per_channel = len(shape) == 3 and (constant == constant[..., :1, :1]).all()
        return constant[..., :1, :1] if is_per_channel else constant

    def _chain_binary(self, node: Node, *operands: Value) -> Value:
        return functools.reduce(functools.partial(self.binary, "Add" if node.op == "Sum" else node.op), operands)

    def _evaluate(self, node: Node, *operands: Value | None) -> tuple[Array, ...]:
        """Computes the node's results for inputs of zero, which have the right shapes."""
        blanks = [np.zeros(v.cells.shape, np.float32) if isinstance(v, Traced) else v for v in operands]
        return evaluate(node, blanks, self._graph.opset)

    def _fold_constants(self, node: Node, operands: list[Any]) -> tuple[Array, ...]:
        """Computes in double precision and rounds, since processors differ in the last bit of a float Exp or Log."""
        if node.op not in (*_UNARY, "Pow") or operands[0].dtype != np.float32:
            return evaluate(node, operands, self._graph.opset)
        (result,) = evaluate(node, [operand.astype(np.float64) for operand in operands], self._graph.opset)
        with np.errstate(over="ignore"):
            return (result.astype(np.float32),)

    def _normal(self, node: Node, noise: Noise, like: Value | None = None) -> Value:
        draws = noise(node, evaluate(node, [], self._graph.opset)[0] if like is None else like)
        scaled = self.binary("Mul", draws, np.array(node.attributes.get("scale", 1), np.float32))
        return self.binary("Add", scaled, np.array(node.attributes.get("mean", 0), np.float32))

    def _move(self, node: Node, x: Value, *settings: Any) -> tuple[Traced, ...]:
        if node.op == "Gather" and not isinstance(x, Traced) and x.ndim == 2 and not node.attributes.get("axis"):
            return (self._product(node, Traced(self._one_hot_rows(settings[0], len(x))), x),)
        if not isinstance(x, Traced) or any(isinstance(setting, Traced) for setting in settings):
            raise _unsupported(node)
        return tuple(map(Traced, evaluate(node, [x.cells, *settings], self._graph.opset)))

    def _concat(self, node: Node, *parts: Value) -> Traced:
        filled = [self.cells_of(part) for part in parts if _array(part).size]
        return Traced(evaluate(node, filled, self._graph.opset)[0])

    def _clip(self, node: Node, x: Value, low: Any = None, high: Any = None) -> Traced:
        if isinstance(low, Traced) or isinstance(high, Traced):
            raise _unsupported(node)
        low = node.attributes.get("min", -_FLOAT_LIMIT) if low is None else low.item()
        high = node.attributes.get("max", _FLOAT_LIMIT) if high is None else high.item()
        return self.unary("Clip", x, min=float(low), max=float(high))

    def _product(self, node: Node, x: Value, weights: Value) -> Traced:
        if not isinstance(x, Traced) or isinstance(weights, Traced) or weights.shape[:-1] != (x.cells.size,):
            raise _unsupported(node)
        return Traced(self._builder.dense(x.cells, weights).cells.reshape(*x.cells.shape[:-1], -1))

    def _gemm(self, node: Node, x: Value, weights: Value, bias: Value | None = None) -> Value:
        if isinstance(weights, Traced) or node.attributes.get("transA"):
            raise _unsupported(node)
        alpha, beta = (np.array(node.attributes.get(name, 1), np.float32) for name in ("alpha", "beta"))
        product = self._product(node, x, alpha * (weights.T if node.attributes.get("transB") else weights))
        return product if bias is None else self.binary("Add", product, self.binary("Mul", bias, beta))

    def _reduce(self, node: Node, x: Traced, *settings: Any) -> Traced:
        (blank,) = self._evaluate(node, x, *settings)
        if blank.size == x.cells.size:
            return Traced(x.cells.reshape(blank.shape))
        if blank.size != 1:
            raise _unsupported(node)
        total = self._builder.node(node.op, [self._builder.row(x.cells)], (1,), axes=[1], keepdims=1)
        return Traced(total.cells.reshape(blank.shape))

    def _softmax(self, node: Node, x: Traced) -> Traced:
        shares = self._evaluate(node, x)[0]
        if not np.isclose((shares if node.op == "Softmax" else np.exp(shares)).sum(), 1):
            raise _unsupported(node)
        result = self._builder.node(node.op, [self._builder.row(x.cells)], (x.cells.size,), axis=1)
        return Traced(result.cells.reshape(x.cells.shape))

    def _window(self, node: Node, x: Value, *weights: Any) -> Traced:
        """Adds a convolution or pool with explicit padding, since Barracuda gets `auto_pad` wrong on oblong images."""
        image = self._image(x.cells) if isinstance(x, Traced) else None
        attributes = node.attributes
        is_plain = attributes.get("group", 1) == 1 and set(attributes.get("dilations", [1])) == {1}
        if not image or not is_plain or attributes.get("ceil_mode"):
            raise _unsupported(node)
        if any(isinstance(operand, Traced) for operand in weights):
            raise _unsupported(node)
        (blank,) = self._evaluate(node, x, *weights)
        kernel = list(weights[0].shape[2:] if weights else attributes["kernel_shape"])
        before, after = zip(*window_padding(Call(node, self._graph.opset, None), image.shape[1:], kernel), strict=True)
        operands = [operand.astype(np.float32) for operand in weights if operand is not None]
        if len(operands) == 1:
            operands.append(np.zeros(blank.shape[1], np.float32))
        settings: dict[str, Any] = {"kernel_shape": kernel, "strides": list(attributes.get("strides", [1, 1]))}
        result = self._builder.node(node.op, [image, *operands], blank.shape[1:], pads=[*before, *after], **settings)
        return Traced(result.cells[None])

    def _image(self, cells: Array) -> Tensor | None:
        """Returns the cells as an image tensor, or None.

        Values that are no image yet can become one only with one channel, where the engines' layouts are the same.
        """
        image = self._builder.image_of(cells)
        if image and (1, *image.shape) == cells.shape:
            return image
        if cells.ndim != 4 or cells.shape[:2] != (1, 1):
            return None
        shape = cells.shape[1:]
        return self._builder.node("Reshape", [self._builder.row(cells), np.array([-1, *shape], np.int64)], shape)

    def _one_hot_rows(self, indices: Traced, depth: int) -> Array:
        """Builds one-hot rows as Relu(1 - |index - column|), which needs no integers and no OneHot operator."""
        rows = []
        for cell in indices.cells.ravel():
            distance = self.binary("Sub", Traced(np.array([cell])), np.arange(depth, dtype=np.float32))
            nearness = self.binary("Sub", np.ones(1, np.float32), self.unary("Abs", distance))
            rows.append(self.unary("Relu", nearness).cells)
        return np.array(rows).reshape(*indices.cells.shape, depth)

    def _one_hot(self, node: Node, indices: Value, depth: Value, values: Value) -> Value:
        if not isinstance(indices, Traced) or isinstance(depth, Traced) or isinstance(values, Traced):
            raise _unsupported(node)
        off, on = values.astype(np.float32).reshape(2, 1)
        hot = Traced(np.moveaxis(self._one_hot_rows(indices, int(depth.item())), -1, node.attributes.get("axis", -1)))
        return self.binary("Add", self.binary("Mul", hot, on - off), off)

    def _lstm(self, node: Node, *operands: Any) -> tuple[Value, ...]:
        """Builds one step from dense layers. ONNX orders the gates as input, output, forget and cell."""
        padded: list[Any] = [*operands, *[None] * 5]
        x, weights, recurrence, biases, _, hidden, cell, peepholes = padded[:8]
        is_constant = not any(isinstance(operand, Traced) for operand in (weights, recurrence, biases))
        if not is_constant or hidden is None or cell is None or peepholes is not None:
            raise _unsupported(node)
        row = Traced(np.concatenate([self.cells_of(x).ravel(), self.cells_of(hidden).ravel()]))
        gates: Value = self._product(node, row, np.hstack([weights[0], recurrence[0]]).T)
        if biases is not None:
            gates = self.binary("Add", gates, biases.reshape(2, -1).sum(0))
        input_gate, output_gate, forget_gate, candidate = (
            self.unary(op, Traced(part.reshape(1, 1, -1)))
            for op, part in zip(("Sigmoid",) * 3 + ("Tanh",), np.split(self.cells_of(gates), 4), strict=True)
        )
        cell = self.binary("Add", self.binary("Mul", forget_gate, cell), self.binary("Mul", input_gate, candidate))
        output = self.cells_of(self.binary("Mul", output_gate, self.unary("Tanh", cell)))
        return Traced(output[None]), Traced(output), cell


def _array(value: Value) -> Array:
    return value.cells if isinstance(value, Traced) else value


def _unsupported(node: Node) -> ConversionError:
    return ConversionError(f"its {node.op} node {node.name!r} has no form that all of Unity's engines compute alike")
