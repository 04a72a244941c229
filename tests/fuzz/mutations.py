"""Damage that keeps a file well formed, and so reaches further than changed bytes do."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from runtime.formats.tensorflow_ops import TRANSLATIONS
from runtime.formats.tensorflow_proto import graph_message
from runtime.operators import OPERATORS

NUMBERS = (-2, -1, 0, 0, 1, 1, 2, 3, 7, 9, 2**31, -(2**63))
ATTRIBUTES = (
    "axis axes keepdims to dtype perm pads strides dilations group kernel_shape auto_pad ceil_mode starts ends split "
    "shape sample_size scale low alpha min transB hidden_size mode value equation"
)


def rewired(data, random):
    """An ONNX file or TensorFlow graph with a few operators, wires, attributes or constants changed."""
    is_onnx = data.startswith(b"\x08")
    message = (onnx.ModelProto if is_onnx else graph_message()).FromString(data)
    for _ in range(random.randint(1, 2)):
        (_change_onnx if is_onnx else _change_tensorflow)(message, random)
    return message.SerializeToString()


def _numbers(random):
    return random.choices(NUMBERS, k=random.randint(1, 4))


def _rewire(node, names, random):
    place = random.randint(0, len(node.input))
    inputs = list(node.input)
    inputs[place : place + 1] = random.choices(names, k=random.randint(0, 2))
    node.input[:] = inputs


def _change_onnx(model, random):
    graph = model.graph
    node = graph.node[index := random.randrange(len(graph.node))]
    match random.randrange(5):
        case 0:
            node.op_type = random.choice(sorted(OPERATORS))
            del node.attribute[random.randint(0, 3) :]
        case 1:
            earlier = [name for other in graph.node[:index] for name in other.output]
            _rewire(node, ["", *earlier, *(value.name for value in (*graph.input, *graph.initializer))], random)
        case 2:
            name = random.choice([*ATTRIBUTES.split(), *(attribute.name for attribute in node.attribute)])
            array = numpy_helper.from_array(np.array(_numbers(random)))
            value = random.choice([random.choice(NUMBERS), _numbers(random), -1.5, float("nan"), "SAME_UPPER", array])
            node.attribute.append(helper.make_attribute(name, value))
        case 3:
            tensor = random.choice(graph.initializer)
            shape = random.choice([tensor.dims, random.choices((0, 1, 2, 16), k=random.randint(0, 4))])
            values = np.resize(_numbers(random), shape).astype(random.choice(["f4", "f8", "i8", "?"]))
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
        case 4:
            model.opset_import[0].version = random.choice([7, 11, 13, 18, 999])


def _change_tensorflow(graph, random):
    node = graph.node[index := random.randrange(1, len(graph.node))]
    match random.randrange(3):
        case 0:
            node.op = random.choice([*TRANSLATIONS, "Enter", "Exit", "Merge", "Switch", "TensorArrayReadV3"])
        case 1:
            _rewire(node, [other.name + port for other in graph.node[:index] for port in ("", "", ":1")], random)
        case 2 if node.attr:
            numbers = _numbers(random)
            tensor = {"dtype": 9, "int64_val": numbers, "tensor_shape": {"dim": [{"size": len(numbers)}]}}
            value = random.choice([{"i": numbers[0]}, {"list": {"i": numbers}}, {"s": b"SAME"}, {"tensor": tensor}])
            node.attr.add(key=random.choice(node.attr).key, value=value)
