"""Turns a graph into tensors and steps, for inputs of given shapes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from runtime.backends.burst.fusion import SHAPE_READERS, fused, readers_of
from runtime.backends.burst.operators import FUSED_OPERATORS, OPERATORS, SHAPING_OPERANDS
from runtime.backends.burst.plan.memory import Buffer, View, storage_of
from runtime.backends.burst.plan.tensor import Tensor
from runtime.errors import LimitError, RunError, UnsupportedModelError
from runtime.graph import Array, Graph, Node
from runtime.limits import check_live_bytes
from runtime.operators import RANDOM_OPERATORS, evaluate
from runtime.operators.call import Call

_LOWERINGS = OPERATORS | FUSED_OPERATORS


class Planner:
    """Holds what all plans of one graph share."""

    def __init__(self, graph: Graph) -> None:
        self.shaping = _shaping_tensors(graph)
        self.shaping_inputs = [name for name in graph.inputs if name in self.shaping]
        """Inputs whose values decide shapes, such as `sequence_length`. A plan holds for one value of each."""
        self.graph = fused(graph, self.shaping)
        self.readers = readers_of(self.graph)
        self.weights: dict[str, Tensor] = {}

    def plan(self, feed: Mapping[str, Array]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The inputs and the outputs."""
        inputs = {name: Tensor.at(View.allocate(x.shape, storage_of(x.dtype)), x.dtype) for name, x in feed.items()}
        walk = _Walk(self, inputs, {name: feed[name] for name in self.shaping_inputs})
        for node in self.graph.nodes:
            walk.visit(node)
        return inputs, {name: walk.tensor(name) for name in self.graph.outputs}


class _Walk:
    """`known` has the values of constants, and of the tensors that decide shapes; `computed` has what kernels make."""

    def __init__(self, planner: Planner, inputs: Mapping[str, Tensor], shaping_inputs: Mapping[str, Array]) -> None:
        self._planner, self._opset = planner, planner.graph.opset
        self._known = {**planner.graph.constants, **shaping_inputs}
        self._computed = {name: replace(tensor) for name, tensor in inputs.items()}
        self._constant_bytes = 0
        self._counted: set[Buffer] = set()

    def visit(self, node: Node) -> None:
        if node.op in SHAPE_READERS:
            self._fold(node, [self.tensor(name).stand_in() if name else None for name in node.inputs])
            return
        varies = node.op in RANDOM_OPERATORS or any(name in self._computed for name in node.inputs)
        if not varies or not self._planner.shaping.isdisjoint(node.outputs):
            self._fold(node, [self._known.get(name) for name in node.inputs])
        if varies:
            self._lower(node)

    def tensor(self, name: str) -> Tensor:
        if name in self._computed:
            return self._computed[name]
        if name not in self._planner.graph.constants:
            return Tensor.constant(self._known[name])
        if name not in self._planner.weights:
            self._planner.weights[name] = Tensor.constant(self._known[name])
        return self._planner.weights[name]

    def _fold(self, node: Node, inputs: list[Array | None]) -> None:
        for name, value in zip(node.outputs, evaluate(node, inputs, self._opset), strict=False):
            if name:
                self._known[name] = value
                self._constant_bytes += value.nbytes
        check_live_bytes(self._constant_bytes)

    def _lower(self, node: Node) -> None:
        shaping = SHAPING_OPERANDS.get(node.op, ())
        inputs = [
            None if not name else self._known[name] if place in shaping else self.tensor(name)
            for place, name in enumerate(node.inputs)
        ]
        label = f"{node.op} node {node.name!r}"
        try:
            with np.errstate(all="ignore"):
                result = _LOWERINGS[node.op](Call(node, self._opset, None), *inputs)
            results = result if isinstance(result, tuple) else (result,)
            if any(node.outputs[len(results) :]):
                raise ValueError("this form of the operator is not supported")
            for name, tensor in zip(node.outputs, results, strict=False):
                if name:
                    self._computed[name] = tensor
                    if self._planner.readers[name] > 1:  # or each reader would compute it again
                        tensor.view()
                    self._count_constants(tensor)
        except (LimitError, MemoryError) as error:
            raise LimitError(f"{label}: {error}") from error
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            sizes = ", ".join(str(list(value.shape)) for value in inputs if value is not None)
            raise RunError(f"{label} fails on inputs of shape {sizes}: {error}") from error

    def _count_constants(self, tensor: Tensor) -> None:
        """Tables of offsets and packed weights take memory at once, long before the plan is linked."""
        pending = [tensor.stored.buffer] if tensor.stored else []
        while pending:
            if (buffer := pending.pop()) not in self._counted:
                self._counted.add(buffer)
                self._constant_bytes += 0 if buffer.data is None else buffer.data.nbytes
                pending += [each for step in buffer.writers for each in step.buffers()]
        check_live_bytes(self._constant_bytes)


def _shaping_tensors(graph: Graph) -> set[str]:
    """The tensors whose values must be known before a plan can be made."""
    shaping: set[str] = set()
    for node in reversed(graph.nodes):
        if not shaping.isdisjoint(node.outputs) and node.op not in SHAPE_READERS:
            if node.op in RANDOM_OPERATORS:
                reason = f"the burst backend cannot plan a shape that depends on the random node {node.name!r}"
                raise UnsupportedModelError(reason, "Choose the cpu backend.")
            shaping.update(node.inputs)
        shaping.update(name for place, name in enumerate(node.inputs) if place in SHAPING_OPERANDS.get(node.op, ()))
        shaping.discard("")
    return shaping
