"""Rewrites of a graph that fold a layer's bias and activation into its product. They do not depend on shapes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from runtime.backends.burst.plan.products import Activation
from runtime.graph import Graph, Node

ACTIVATION = "fused activation"
"""The attribute in which a product carries its Activation."""
BIASED_MATMUL, SWISH = "MatMul+Add", "Sigmoid+Mul"

SHAPE_READERS = ("Shape", "Size")
_PRODUCTS = ("Conv", "Gemm", "MatMul", BIASED_MATMUL)
_ACTIVATIONS = {"Relu": "relu", "LeakyRelu": "leaky_relu", "Sigmoid": "sigmoid", "Tanh": "tanh", SWISH: "swish"}

Rewrite = Callable[[Graph, Node, Node], Node | None]
"""Given a node and the only reader of its result, one node that does the work of both."""


def fused(graph: Graph, shaping: set[str]) -> Graph:
    """Leaves alone the nodes that are folded: those that make constants, or the `shaping` tensors."""
    varying = set(graph.inputs)
    for node in graph.nodes:
        if node.op not in SHAPE_READERS and not varying.isdisjoint(node.inputs):
            varying.update(filter(None, node.outputs))
    for rewrite in (_skip_identity, _swish, _bias, _activation):
        graph = _merge_pairs(graph, rewrite, varying - shaping)
    return graph


def activation_of(node: Node) -> Activation:
    return Activation(_ACTIVATIONS[node.op], node.attributes.get("alpha", 0.01))


def readers_of(graph: Graph) -> Counter[str]:
    return Counter([*graph.outputs, *(name for node in graph.nodes for name in node.inputs)])


def _merge_pairs(graph: Graph, rewrite: Rewrite, fusable: set[str]) -> Graph:
    readers = readers_of(graph)
    nodes: dict[int, Node] = {}
    made_by: dict[str, int] = {}
    for number, node in enumerate(graph.nodes):
        for name in node.inputs:
            if name in made_by and readers[name] == 1 and (both := rewrite(graph, nodes[made_by[name]], node)):
                del nodes[made_by.pop(name)]
                node = both
                break
        nodes[number] = node
        if len(node.outputs) == 1 and node.outputs[0] in fusable:
            made_by[node.outputs[0]] = number
    return replace(graph, nodes=tuple(nodes.values()))


def _skip_identity(graph: Graph, first: Node, second: Node) -> Node | None:
    is_identity = second.op == "Identity" and len(second.inputs) == 1
    return replace(first, outputs=second.outputs) if is_identity else None


def _swish(graph: Graph, first: Node, second: Node) -> Node | None:
    if (first.op, second.op) == ("Sigmoid", "Mul") and sorted(second.inputs) == sorted(first.inputs + first.outputs):
        return replace(second, op=SWISH, inputs=first.inputs)
    return None


def _bias(graph: Graph, first: Node, second: Node) -> Node | None:
    biases = tuple(name for name in second.inputs if name in graph.constants)
    if (first.op, second.op) == ("MatMul", "Add") and biases and len(first.inputs) == len(second.inputs) == 2:
        return replace(first, op=BIASED_MATMUL, inputs=first.inputs + biases, outputs=second.outputs)
    return None


def _activation(graph: Graph, first: Node, second: Node) -> Node | None:
    is_plain_product = first.op in _PRODUCTS and ACTIVATION not in first.attributes
    if is_plain_product and second.op in _ACTIVATIONS and len(second.inputs) == 1:
        return replace(
            first, outputs=second.outputs, attributes={**first.attributes, ACTIVATION: activation_of(second)}
        )
    return None
