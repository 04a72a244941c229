"""Decodes a TensorFlow GraphDef without TensorFlow, from the few fields that a frozen policy uses."""

import math
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from runtime.errors import DamagedModelError, UnsupportedModelError
from runtime.graph import Array
from runtime.limits import check_live_bytes, check_node_count, check_shape
from runtime.model import SourceLayer

# Message: {field: (number, type)}; a star marks a repeated field.
_SCHEMA = {
    "Graph": {"node": (1, "*Node")},
    "Node": {"name": (1, "string"), "op": (2, "string"), "input": (3, "*string"), "attr": (5, "*Entry")},
    "Entry": {"key": (1, "string"), "value": (2, "Value")},
    "Value": {
        "list": (1, "List"),
        "s": (2, "bytes"),
        "i": (3, "int64"),
        "f": (4, "float"),
        "b": (5, "bool"),
        "type": (6, "int32"),
        "shape": (7, "Shape"),
        "tensor": (8, "Tensor"),
    },
    "List": {"i": (3, "*int64")},
    "Shape": {"dim": (2, "*Dimension")},
    "Dimension": {"size": (1, "int64")},
    "Tensor": {
        "dtype": (1, "int32"),
        "tensor_shape": (2, "Shape"),
        "tensor_content": (4, "bytes"),
        "float_val": (5, "*float"),
        "double_val": (6, "*double"),
        "int_val": (7, "*int32"),
        "int64_val": (10, "*int64"),
        "bool_val": (11, "*bool"),
    },
}
_TYPES = {
    1: ("float32", "float_val"),
    2: ("float64", "double_val"),
    3: ("int32", "int_val"),
    9: ("int64", "int64_val"),
    10: ("bool", "bool_val"),
}


@cache
def graph_message() -> Any:
    """Builds the protobuf class of a GraphDef."""
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="frozen_graph.proto")
    for message_name, fields in _SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, (number, kind) in fields.items():
            label = kinds.LABEL_REPEATED if kind.startswith("*") else kinds.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if (kind := kind.lstrip("*")) in _SCHEMA:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Graph"))


def dtype_of(code: int) -> np.dtype[Any]:
    if code not in _TYPES:
        raise UnsupportedModelError(f"tensors of TensorFlow type {code} are not supported")
    return np.dtype(_TYPES[code][0])


def decode(data: bytes) -> tuple[SourceLayer, ...]:
    """Returns the graph's nodes. A type is TensorFlow's number for it, and an unknown size is None."""
    try:
        graph = graph_message().FromString(data)
    except DecodeError as error:
        raise DamagedModelError("the TensorFlow graph is cut off or damaged") from error
    check_node_count(len(graph.node))
    nodes, constant_bytes = [], 0
    for node in graph.node:
        names = [node.name, node.op, *node.input, *(entry.key for entry in node.attr)]
        if not all(name and isinstance(name, str) for name in names):
            raise DamagedModelError("the TensorFlow graph is damaged: a name is empty or is not text")
        attributes = {}
        for entry in node.attr:
            value = attributes[entry.key] = _value(entry.value)
            constant_bytes += value.nbytes if isinstance(value, np.ndarray) else 0
            check_live_bytes(constant_bytes)
        nodes.append(SourceLayer(node.name, node.op, tuple(node.input), attributes))
    return tuple(nodes)


def _value(message: Any) -> Any:
    for field, value in message.ListFields():
        match field.name:
            case "list":
                return list(value.i)
            case "s":
                return value.decode(errors="replace")
            case "shape":
                return tuple(dim.size if dim.size > 0 else None for dim in value.dim)
            case "tensor":
                return _tensor(value)
        return value
    return None


def _tensor(tensor: Any) -> Array | None:
    """Decodes a tensor. It returns None for a type that no supported operator takes, such as text."""
    if tensor.dtype not in _TYPES:
        return None
    dtype, field = _TYPES[tensor.dtype]
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    check_shape(shape)
    try:
        if tensor.tensor_content:
            return np.frombuffer(tensor.tensor_content, dtype).reshape(shape)
        listed = list(getattr(tensor, field))
        values = np.full(math.prod(shape), listed[-1] if listed else 0, dtype)  # a short list repeats its last value
        values[: len(listed)] = listed
        return values.reshape(shape)
    except (ValueError, OverflowError) as error:
        raise DamagedModelError(f"a constant of the TensorFlow graph is damaged: {error}") from error
