"""Finds two patterns in an ONNX graph that some engines get wrong, and that a conversion can take out."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from migrator.models.loaded import LoadedModel
from runtime import tensor_names as names
from runtime.graph import Graph, Node


@dataclass(frozen=True)
class BufferInput:
    name: str
    reordered: tuple[str, ...]
    """The tensors that hold the input after a Transpose and a Reshape back, which only Barracuda needs."""


def buffer_inputs(loaded: LoadedModel) -> Iterator[BufferInput]:
    """Yields each buffer sensor's input in which the order of values matters."""
    readers = defaultdict[str, list[Node]](list)
    for node in loaded.graph.nodes:
        for name in node.inputs[:1]:
            readers[name].append(node)

    def readers_of(name: str, operator: str) -> Iterator[Node]:
        for node in readers[name]:
            if node.op == "Identity":
                yield from readers_of(node.outputs[0], operator)
            elif node.op == operator:
                yield node

    for role, spec in loaded.roles.observations.items():
        shape = loaded.shape(spec.name)
        if role.startswith("obs_") and shape and len(shape) == 3 and min(shape[1:]) > 1:
            transposes = (
                node for node in readers_of(spec.name, "Transpose") if node.attributes.get("perm") == [0, 2, 1]
            )
            reshaped = (
                node.outputs[0] for transpose in transposes for node in readers_of(transpose.outputs[0], "Reshape")
            )
            yield BufferInput(spec.name, tuple(name for name in reshaped if loaded.shape(name) == shape))


def equal_outputs(graph: Graph) -> list[list[str]]:
    """Returns the groups of outputs whose last nodes Sentis 2.1.0 merges, after it has dropped what does nothing."""
    # Each distinct computation gets a number, so two tensors with the same number hold the same values.
    numbers: dict[Hashable, int] = {}
    values: dict[str, int] = {name: numbers.setdefault(name, len(numbers)) for name in graph.inputs}
    for name, array in graph.constants.items():
        content = array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).digest()
        values[name] = numbers.setdefault(content, len(numbers))
    varying, groups = set(graph.inputs), defaultdict[int, list[str]](list)
    for node in graph.nodes:
        is_random = node.op.startswith("Random") or node.op in ("Multinomial", "Bernoulli")
        operands = tuple(values.get(name) for name in node.inputs)
        for position, name in enumerate(node.outputs):
            signature = name if is_random else (node.op, repr(sorted(node.attributes.items())), operands, position)
            number = numbers.setdefault(("node", signature), len(numbers))
            values[name] = values.get(node.inputs[0], number) if _does_nothing(node, graph) else number
            if is_random or not varying.isdisjoint(node.inputs):
                varying.add(name)
                if name in graph.outputs and names.role_of(name) not in names.CONSTANTS:
                    groups[number].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _does_nothing(node: Node, graph: Graph) -> bool:
    if node.op in ("Mul", "Div", "Add", "Sub"):
        operand = graph.constants.get(node.inputs[1], np.empty(0))
        neutral = 1 if node.op in ("Mul", "Div") else 0
        return operand.size == 1 and operand.item() == neutral
    return node.op == "Identity" or (node.op == "Concat" and len(node.inputs) == 1)
