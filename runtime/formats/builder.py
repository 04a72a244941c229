"""Collects the ONNX nodes that a .nn file or a TensorFlow graph is translated into."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from runtime.errors import DamagedModelError
from runtime.graph import Array, Graph, Node, TensorSpec
from runtime.limits import check_live_bytes, check_node_count
from runtime.operators import RANDOM_OPERATORS, evaluate

OPSET = 13
TO_CHANNELS_FIRST, TO_CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


class GraphBuilder:
    """Builds a graph, and computes at once each node of constants. A layer's inner tensors are named `layer#k`."""

    def __init__(self) -> None:
        self.inputs: dict[str, TensorSpec] = {}
        self.constants: dict[str, Array] = {}
        self.nodes: list[Node] = []
        self.defined: set[str] = set()
        self._computed_bytes = 0
        self._inner_names: Iterator[str] = (f"#{k}" for k in count())

    @contextmanager
    def layer(self, op: str, name: str) -> Iterator[None]:
        """Translates one layer of the file, whose operands and settings may be anything."""
        self._inner_names = (f"{name}#{k}" for k in count())
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DamagedModelError(f"the {op} layer {name!r} has operands or settings that it cannot take") from error

    def input(self, spec: TensorSpec) -> None:
        self.inputs[self._define(spec.name)] = spec

    def constant(self, value: Any, name: str | None = None) -> str:
        name = self._define(name or next(self._inner_names))
        self.constants[name] = np.asarray(value)
        return name

    def ints(self, values: Any) -> str:
        return self.constant(np.array(values, np.int64))

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.add_node(op, inputs, [next(self._inner_names)], attributes)

    def add_node(self, op: str, inputs: Sequence[str], outputs: Sequence[str], attributes: dict[str, Any]) -> str:
        """Adds a node and returns the name of its first output."""
        if undefined := [name for name in inputs if name not in self.defined]:
            raise DamagedModelError(f"{outputs[0].partition('#')[0]!r} reads {undefined[0]!r}, which nothing produces")
        node = Node(outputs[0], op, tuple(inputs), tuple(map(self._define, outputs)), attributes)
        if op not in RANDOM_OPERATORS and all(name in self.constants for name in inputs):
            self.constants.update(self.evaluated(node, self.constants))
        else:
            self.nodes.append(node)
            check_node_count(len(self.nodes))
        return outputs[0]

    def evaluated(self, node: Node, values: Any) -> dict[str, Array]:
        results = evaluate(node, [values[name] for name in node.inputs], OPSET)
        self._computed_bytes += sum(result.nbytes for result in results)
        check_live_bytes(self._computed_bytes)
        return dict(zip(node.outputs, results, strict=True))

    def publish(self, tensor: str, name: str) -> None:
        """Gives a layer's result the layer's name."""
        if self.nodes and self.nodes[-1].outputs == (tensor,) and tensor.startswith(f"{name}#"):
            last = self.nodes.pop()
            self.add_node(last.op, last.inputs, [name], dict(last.attributes))
        elif tensor != name:
            self.add_node("Identity", [tensor], [name], {})

    def on_image(self, op: str, image: str, *operands: str, **attributes: Any) -> str:
        """Applies one of ONNX's channels-first operators to a channels-last image."""
        result = self.add(op, self.add("Transpose", image, perm=TO_CHANNELS_FIRST), *operands, **attributes)
        return self.add("Transpose", result, perm=TO_CHANNELS_LAST)

    def slice(self, x: str, cuts: Sequence[tuple[int, int, int, int]]) -> str:
        """Each cut is a start, an end, an axis and a step."""
        return self.add("Slice", x, *map(self.ints, zip(*cuts, strict=True))) if cuts else x

    def graph(self, outputs: Iterable[str], named: Iterable[str]) -> Graph:
        """Returns the graph, with only the constants that are read or that are `named` in the file."""
        outputs = tuple(dict.fromkeys(outputs))
        kept = {*outputs, *named, *(name for node in self.nodes for name in node.inputs)}
        constants = {name: value for name, value in self.constants.items() if name in kept}
        return Graph(tuple(self.nodes), self.inputs, constants, outputs, OPSET)

    def _define(self, name: str) -> str:
        if name in self.defined:
            raise DamagedModelError(f"the tensor {name!r} is defined twice")
        self.defined.add(name)
        return name
