"""Keeps a model's outputs apart, because Sentis 2.1.0 cannot import a model with two equal ones."""

import itertools

import onnx
from onnx import helper

import runtime
from migrator.models.graph_patterns import equal_outputs


def with_distinct_outputs(proto: onnx.ModelProto) -> bytes:
    """Serializes the model so that Sentis 2.1.0 can import it. Negating an output twice keeps every bit of it."""
    content = bytes(proto.SerializeToString())
    groups = equal_outputs(runtime.load_bytes(content, "the converted model").graph)
    negation_pairs = {name: number for number, name in enumerate((name for group in groups for name in group[1:]), 1)}
    nodes = []
    for node in proto.graph.node:
        nodes.append(node)
        for position, name in enumerate(node.output):
            if name in negation_pairs:
                chain = [*(f"{name}_step_{step}" for step in range(2 * negation_pairs[name])), name]
                node.output[position] = chain[0]
                nodes += (helper.make_node("Neg", [a], [b], f"Neg_{b}") for a, b in itertools.pairwise(chain))
    set_nodes(proto, nodes)
    return bytes(proto.SerializeToString()) if negation_pairs else content


def set_nodes(proto: onnx.ModelProto, nodes: list[onnx.NodeProto]) -> None:
    copies = onnx.GraphProto(node=nodes)
    del proto.graph.node[:]
    proto.graph.node.extend(copies.node)
