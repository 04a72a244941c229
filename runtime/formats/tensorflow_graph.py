"""Translates a frozen TensorFlow graph into ONNX, keeping its node names and channels-last images."""

from collections.abc import Mapping
from dataclasses import replace

from runtime.errors import DamagedModelError, UnsupportedOperatorError
from runtime.formats.builder import GraphBuilder
from runtime.formats.ordering import dependencies_first
from runtime.formats.tensorflow_loops import node_of, straightened
from runtime.formats.tensorflow_ops import TRANSLATIONS, Site
from runtime.formats.tensorflow_proto import decode
from runtime.model import Model, SourceLayer

# A frozen graph declares no outputs. These are what ML-Agents fetches, under any scope.
_FETCHED = frozenset(
    {
        "action",
        "action_probs",
        "value_estimate",
        "recurrent_out",
        "version_number",
        "memory_size",
        "is_continuous_control",
        "action_output_shape",
    }
)


def read(data: bytes, name: str) -> Model:
    layers = decode(data)
    wired = _wired(layers)
    outputs = _outputs(layers)
    nodes = straightened(wired)
    needed = [nodes[key] for key in dependencies_first(outputs, lambda key: map(node_of, nodes[key].inputs))]
    if unknown := tuple(sorted({node.op for node in needed} - TRANSLATIONS.keys())):
        raise UnsupportedOperatorError(f"unsupported operator {', '.join(unknown)} (TensorFlow)", unknown)
    builder = GraphBuilder()
    for node in needed:
        with builder.layer(node.op, node.name):
            builder.publish(TRANSLATIONS[node.op](Site(builder, node, nodes), *node.inputs), node.name)
    if not builder.inputs:
        raise DamagedModelError("the TensorFlow graph is cut off or damaged: it has no inputs")
    return Model(name, "tensorflow", builder.graph(outputs, nodes), source_layers=layers)


def _wired(layers: tuple[SourceLayer, ...]) -> Mapping[str, SourceLayer]:
    """Returns the nodes by name, with only the inputs that carry a value, each in one spelling."""
    nodes = {
        node.name: replace(node, inputs=tuple(name.removesuffix(":0") for name in node.inputs if name[0] != "^"))
        for node in layers
    }
    if len(nodes) < len(layers):
        raise DamagedModelError("two nodes of the TensorFlow graph have the same name")
    for node in nodes.values():
        if undefined := [name for name in node.inputs if node_of(name) not in nodes]:
            raise DamagedModelError(f"the node {node.name!r} reads {undefined[0]!r}, which nothing produces")
    return nodes


def _outputs(layers: tuple[SourceLayer, ...]) -> list[str]:
    read = {node_of(name.removeprefix("^")) for node in layers for name in node.inputs}
    return [
        node.name
        for node in layers
        if node.name.rpartition("/")[2] in _FETCHED or (node.name not in read and node.op not in ("NoOp", "Assert"))
    ]
