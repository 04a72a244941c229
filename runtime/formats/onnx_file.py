"""Reads an ONNX file into a Graph, and writes a Graph as ONNX."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import AttributeProto, helper, numpy_helper

from runtime.errors import DamagedModelError, UnsupportedModelError, UnsupportedOperatorError
from runtime.formats.onnx_tensors import TensorReader, dtype_of, widened
from runtime.formats.ordering import dependencies_first
from runtime.graph import Array, Graph, Node, TensorSpec
from runtime.limits import check_node_count, check_shape
from runtime.model import Model
from runtime.operators import require_supported
from runtime.operators.call import DTYPE_CODES

_STANDARD_DOMAINS = ("", "ai.onnx")
_OLDEST_OPSET = 7  # before it, broadcasting was not NumPy's


def read(data: bytes, name: str, folder: Path | None) -> Model:
    """Reads an ONNX file, and looks for its external data in `folder`."""
    try:
        proto = onnx.ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError) as error:
        raise DamagedModelError("the ONNX file is cut off or damaged") from error
    check_node_count(len(proto.graph.node))
    opset = _opset(proto)
    graph = _graph(proto.graph, opset, TensorReader(folder))
    produced = set(graph.outputs)
    missing = tuple(_text(output.name) for output in proto.graph.output if output.name not in produced)
    model = Model(name, "onnx", graph, source_proto=proto, missing_outputs=missing)
    try:
        require_supported(graph)
    except UnsupportedOperatorError as error:
        error.model = model
        raise
    return model


def to_proto(graph: Graph) -> onnx.ModelProto:
    """Returns the graph as an ONNX model. The types and shapes of its outputs are left to inference."""
    nodes = [helper.make_node(node.op, node.inputs, node.outputs, node.name) for node in _named_apart(graph.nodes)]
    for proto, node in zip(nodes, graph.nodes, strict=True):
        proto.attribute.extend(_attribute_proto(key, value) for key, value in node.attributes.items())
    inputs = [
        helper.make_tensor_value_info(spec.name, DTYPE_CODES[spec.dtype], _dimensions(spec))
        for spec in graph.inputs.values()
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in graph.outputs]
    constants = [numpy_helper.from_array(np.asarray(value), name) for name, value in graph.constants.items()]
    opsets = [helper.make_opsetid("", graph.opset)]
    return helper.make_model(
        helper.make_graph(nodes, "policy", inputs, outputs, constants),
        opset_imports=opsets,
        ir_version=max(helper.find_min_ir_version_for(opsets), 4),
        producer_name="mlagents-migrate",
    )


def _named_apart(nodes: tuple[Node, ...]) -> list[Node]:
    """onnxruntime refuses two nodes of one name, which Unity's engines accept."""
    if len({node.name for node in nodes}) == len(nodes):
        return list(nodes)
    return [Node(f"{node.name}#{k}", node.op, node.inputs, node.outputs, {}) for k, node in enumerate(nodes)]


def _dimensions(spec: TensorSpec) -> list[int | str | None] | None:
    if spec.shape is None:
        return None
    return ["batch" if axis == 0 and size is None else size for axis, size in enumerate(spec.shape)]


def _attribute_proto(key: str, value: Any) -> AttributeProto:
    if isinstance(value, np.ndarray):
        return helper.make_attribute(key, numpy_helper.from_array(value))
    return helper.make_attribute(key, value, attr_type=AttributeProto.INTS if value in ([], ()) else None)


def _opset(proto: onnx.ModelProto) -> int:
    versions = [entry.version for entry in proto.opset_import if entry.domain in _STANDARD_DOMAINS]
    if not versions or not proto.graph.output:
        raise DamagedModelError("the ONNX file is cut off or damaged: it has no outputs or no opset")
    if versions[0] < _OLDEST_OPSET:
        raise UnsupportedModelError(f"the model has opset {versions[0]}; the oldest supported is {_OLDEST_OPSET}")
    return int(versions[0])


def _graph(proto: onnx.GraphProto, opset: int, tensors: TensorReader) -> Graph:
    constants = {_text(tensor.name): tensors.read(tensor) for tensor in proto.initializer}
    inputs = {_text(value.name): _spec(value) for value in proto.input if value.name not in constants}
    defined, nodes = {*constants, *inputs}, []
    for node in (_node(node, tensors) for node in proto.node):
        for name in filter(None, node.outputs):
            if name in defined:
                raise DamagedModelError(f"the tensor {name!r} is defined twice")
            defined.add(name)
        if node.op == "Constant":
            constants[node.outputs[0]] = _constant(node)
        else:
            nodes.append(node)
    for node in nodes:
        if undefined := [name for name in node.inputs if name and name not in defined]:
            raise DamagedModelError(f"{node.op} node {node.name!r} reads {undefined[0]!r}, which nothing produces")
    outputs = tuple(dict.fromkeys(output.name for output in proto.output if output.name in defined))
    read = {*outputs, *(name for node in nodes for name in node.inputs)}
    return Graph(_in_order([_without_unread_mask(node, read) for node in nodes]), inputs, constants, outputs, opset)


def _without_unread_mask(node: Node, read: set[str]) -> Node:
    """Drops the second output of a Dropout, which exporters declare although only training needs it."""
    is_unread = node.op == "Dropout" and node.outputs[0] and read.isdisjoint(filter(None, node.outputs[1:]))
    return replace(node, outputs=node.outputs[:1]) if is_unread else node


def _in_order(nodes: list[Node]) -> tuple[Node, ...]:
    producers = {name: index for index, node in enumerate(nodes) for name in node.outputs if name}
    order = dependencies_first(
        range(len(nodes)), lambda index: [producers[name] for name in nodes[index].inputs if name in producers]
    )
    return tuple(nodes[index] for index in order)


def _spec(value: onnx.ValueInfoProto) -> TensorSpec:
    declared = value.type.tensor_type
    shape = tuple(size.dim_value if size.dim_value > 0 else None for size in declared.shape.dim)
    check_shape(size or 1 for size in shape)
    return TensorSpec(value.name, shape if declared.HasField("shape") else None, dtype_of(widened(declared.elem_type)))


def _node(proto: onnx.NodeProto, tensors: TensorReader) -> Node:
    inputs, outputs = tuple(map(_text, proto.input)), tuple(map(_text, proto.output))
    op = _text(proto.op_type) if proto.domain in _STANDARD_DOMAINS else f"{proto.domain}.{proto.op_type}"
    if not any(outputs):
        raise DamagedModelError(f"{op} node {proto.name!r} has no output")
    attributes = {
        _text(attribute.name): _attribute(attribute, tensors)
        for attribute in proto.attribute
        if attribute.type != AttributeProto.GRAPH  # only operators that are refused by name have a body
    }
    return Node(_text(proto.name) or outputs[0], op, inputs, outputs, attributes)


def _attribute(proto: AttributeProto, tensors: TensorReader) -> Any:
    match proto.type:
        case AttributeProto.INT:
            return widened(proto.i) if proto.name in ("to", "dtype") else proto.i
        case AttributeProto.FLOAT:
            return proto.f
        case AttributeProto.STRING:
            return _text(proto.s)
        case AttributeProto.TENSOR:
            return tensors.read(proto.t)
        case AttributeProto.INTS:
            return list(proto.ints)
        case AttributeProto.FLOATS:
            return list(proto.floats)
        case AttributeProto.STRINGS:
            return [_text(item) for item in proto.strings]
    raise UnsupportedModelError(f"the attribute {proto.name!r} is of a kind that is not supported")


def _constant(node: Node) -> Array:
    match list(node.attributes.items()):
        case [("value", np.ndarray() as value)]:
            return value
        case [("value_float" | "value_floats", float() | [] | [float(), *_] as value)]:
            return np.array(value, np.float32)
        case [("value_int" | "value_ints", int() | [] | [int(), *_] as value)]:
            return np.array(value, np.int64)
    raise UnsupportedModelError(f"Constant node {node.name!r} holds no numbers")


def _text(value: str | bytes) -> str:
    """Protobuf hands back bytes for a name that is not UTF-8."""
    try:
        return value if isinstance(value, str) else value.decode()
    except UnicodeDecodeError as error:
        raise DamagedModelError(f"the name {value[:80]!r} is not text") from error
