"""Translates each TensorFlow operator into ONNX nodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from runtime.errors import UnsupportedOperatorError
from runtime.formats.builder import GraphBuilder
from runtime.formats.tensorflow_proto import dtype_of
from runtime.graph import TensorSpec
from runtime.limits import check_node_count, check_shape
from runtime.model import SourceLayer
from runtime.operators.call import DTYPE_CODES, integers

_INT32, _INT64 = 3, 9  # TensorFlow's numbers
_OPEN_END = 2**63 - 1
Translation = Callable[..., str]


@dataclass(frozen=True)
class Site:
    """Holds the node that is being translated, and the other nodes of its graph."""

    builder: GraphBuilder
    node: SourceLayer
    nodes: Mapping[str, SourceLayer]

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.builder.add(op, *inputs, **attributes)

    def get(self, attribute: str, default: Any = 0) -> Any:
        value = self.node.attributes.get(attribute, default)
        if not isinstance(value, type(default)):
            raise TypeError(attribute)
        return value

    def cast(self, x: str, tensorflow_type: int) -> str:
        return self.add("Cast", x, to=DTYPE_CODES[dtype_of(tensorflow_type)])

    def known(self, tensor: str) -> list[int]:
        self.require(tensor in self.builder.constants, "with an operand that is not constant")
        return integers(self.builder.constants[tensor])

    def require(self, supported: bool, otherwise: str) -> None:
        if not supported:
            reason = f"unsupported operator {self.node.op} {otherwise} (TensorFlow) in node {self.node.name!r}"
            raise UnsupportedOperatorError(reason, (self.node.op,))


def _placeholder(site: Site) -> str:
    # In graphs this old, an empty shape means an unknown one.
    shape = site.get("shape", ()) or None
    check_shape(size or 1 for size in shape or ())
    site.builder.input(TensorSpec(site.node.name, shape, dtype_of(site.get("dtype"))))
    return site.node.name


def _const(site: Site) -> str:
    site.require(isinstance(site.node.attributes["value"], np.ndarray), "that holds no numbers")
    return site.builder.constant(site.node.attributes["value"], site.node.name)


def _matmul(site: Site, a: str, b: str) -> str:
    a, b = (
        site.add("Transpose", x, perm=[1, 0]) if site.get(flag) else x
        for x, flag in ((a, "transpose_a"), (b, "transpose_b"))
    )
    return site.add("MatMul", a, b)


def _require_channels_last(site: Site) -> None:
    site.require(site.get("data_format", "NHWC") == "NHWC", "on channels-first images")


def _bias_add(site: Site, x: str, bias: str) -> str:
    _require_channels_last(site)
    return site.add("Add", x, bias)


def _window(site: Site) -> dict[str, Any]:
    _require_channels_last(site)
    site.require(site.get("padding", "") in ("SAME", "VALID"), "with explicit padding")
    site.require(set(site.get("dilations", [1])) == {1}, "with dilations")
    padding = {"auto_pad": "SAME_UPPER"} if site.get("padding", "") == "SAME" else {}
    return {"strides": site.get("strides", [])[1:3], **padding}


def _conv(site: Site, x: str, kernel: str) -> str:
    return site.builder.on_image("Conv", x, site.add("Transpose", kernel, perm=[3, 2, 0, 1]), **_window(site))


def _pool(op: str) -> Translation:
    return lambda site, x: site.builder.on_image(op, x, kernel_shape=site.get("ksize", [])[1:3], **_window(site))


def _reduction(op: str) -> Translation:
    def translate(site: Site, x: str, axes: str) -> str:
        along, keepdims = site.known(axes), int(site.get("keep_dims"))
        if not along:
            return x
        if op == "ReduceSum":
            return site.add(op, x, site.builder.ints(along), keepdims=keepdims)
        return site.add(op, x, axes=along, keepdims=keepdims)

    return translate


def _arg_max(site: Site, x: str, axis: str) -> str:
    return site.cast(site.add("ArgMax", x, axis=site.known(axis)[0], keepdims=0), site.get("output_type", _INT64))


def _strided_slice(site: Site, x: str, begin: str, end: str, strides: str) -> str:
    site.require(not site.get("ellipsis_mask") and not site.get("new_axis_mask"), "with an ellipsis or a new axis")
    cuts, dropped = [], []
    for axis, (start, stop, step) in enumerate(zip(*map(site.known, (begin, end, strides)), strict=True)):
        if site.get("shrink_axis_mask") >> axis & 1:
            stop, step = start + 1 or _OPEN_END, 1
            dropped.append(axis)
        else:
            if site.get("begin_mask") >> axis & 1:
                start = 0 if step > 0 else -1
            if site.get("end_mask") >> axis & 1:
                stop = _OPEN_END if step > 0 else -_OPEN_END
        if (start, stop, step) != (0, _OPEN_END, 1):
            cuts.append((start, stop, axis, step))
    result = site.builder.slice(x, cuts)
    return site.add("Squeeze", result, site.builder.ints(dropped)) if dropped else result


def _slice(site: Site, x: str, begin: str, size: str) -> str:
    spans = enumerate(zip(site.known(begin), site.known(size), strict=True))
    return site.builder.slice(x, [(start, start + n if n >= 0 else _OPEN_END, axis, 1) for axis, (start, n) in spans])


def _split(site: Site, axis: str, x: str) -> str:
    name, count = site.node.name, site.get("num_split")
    check_node_count(count)
    outputs = [name, *(f"{name}:{k}" for k in range(1, count))]
    return site.builder.add_node("Split", [x], outputs, {"axis": site.known(axis)[0]})


def _pack(site: Site, *parts: str) -> str:
    axis = site.get("axis")
    rows = [site.add("Unsqueeze", part, site.builder.ints([axis])) for part in parts]
    return site.add("Concat", *rows, axis=axis) if rows[1:] else rows[0]


def _squeeze(site: Site, x: str) -> str:
    axes = site.get("squeeze_dims", [])
    return site.add("Squeeze", x, site.builder.ints(axes)) if axes else site.add("Squeeze", x)


def _one_hot(site: Site, indices: str, depth: str, on: str, off: str) -> str:
    values = site.builder.constant(np.stack([site.builder.constants[value] for value in (off, on)]))
    classes = site.builder.ints(site.known(depth)[0])
    return site.add("OneHot", site.cast(indices, _INT64), classes, values, axis=site.get("axis", -1))


def _random(op: str) -> Translation:
    def translate(site: Site, shape: str) -> str:
        dtype = DTYPE_CODES[dtype_of(site.get("dtype", 1))]
        if shape in site.builder.constants:
            return site.add(op, shape=site.known(shape), dtype=dtype)
        source = site.nodes[shape]
        like = source.inputs[0] if source.op == "Shape" else site.add("ConstantOfShape", site.cast(shape, _INT64))
        return site.add(f"{op}Like", like, dtype=dtype)

    return translate


def _multinomial(site: Site, logits: str, samples: str) -> str:
    dtype = DTYPE_CODES[dtype_of(site.get("output_dtype", _INT64))]
    return site.add("Multinomial", logits, sample_size=site.known(samples)[0], dtype=dtype)


def _as(op: str, **attributes: Any) -> Translation:
    return lambda site, *inputs: site.add(op, *inputs, **attributes)


_SAME_NAME = (
    *("Abs", "Add", "Ceil", "Elu", "Equal", "Exp", "Floor", "Greater", "Identity", "Less", "Log", "Mul", "Neg", "Pow"),
    *("Range", "Reciprocal", "Relu", "Selu", "Sigmoid", "Sign", "Softplus", "Softsign", "Sqrt", "Sub", "Tanh"),
)
_OTHER_NAME = {
    "AddN": "Sum",
    "AddV2": "Add",
    "ClipByValue": "Clip",
    "GreaterEqual": "GreaterOrEqual",
    "LessEqual": "LessOrEqual",
    "LogicalAnd": "And",
    "LogicalNot": "Not",
    "LogicalOr": "Or",
    "Maximum": "Max",
    "Minimum": "Min",
    "RealDiv": "Div",
    "StopGradient": "Identity",
}
TRANSLATIONS: dict[str, Translation] = {
    **{op: _as(op) for op in _SAME_NAME},
    **{op: _as(onnx_op) for op, onnx_op in _OTHER_NAME.items()},
    **{op: _reduction(f"Reduce{op}") for op in ("Sum", "Mean", "Max", "Min", "Prod")},
    "Placeholder": _placeholder,
    "Const": _const,
    "Cast": lambda site, x: site.cast(x, site.get("DstT")),
    "Square": lambda site, x: site.add("Mul", x, x),
    "Rsqrt": lambda site, x: site.add("Reciprocal", site.add("Sqrt", x)),
    "LeakyRelu": lambda site, x: site.add("LeakyRelu", x, alpha=site.get("alpha", 0.2)),
    "Softmax": _as("Softmax", axis=-1),
    "LogSoftmax": _as("LogSoftmax", axis=-1),
    "ArgMax": _arg_max,
    "MatMul": _matmul,
    "BiasAdd": _bias_add,
    "Conv2D": _conv,
    "MaxPool": _pool("MaxPool"),
    "AvgPool": _pool("AveragePool"),
    "Shape": lambda site, x: site.cast(site.add("Shape", x), site.get("out_type", _INT32)),
    "Reshape": lambda site, x, shape: site.add("Reshape", x, site.cast(shape, _INT64)),
    "Transpose": lambda site, x, order: site.add("Transpose", x, perm=site.known(order)),
    "ExpandDims": lambda site, x, axis: site.add("Unsqueeze", x, site.builder.ints(site.known(axis))),
    "Squeeze": _squeeze,
    "ConcatV2": lambda site, *inputs: site.add("Concat", *inputs[:-1], axis=site.known(inputs[-1])[0]),
    "Pack": _pack,
    "Split": _split,
    "Slice": _slice,
    "StridedSlice": _strided_slice,
    "GatherV2": lambda site, x, indices, axis: site.add("Gather", x, indices, axis=site.known(axis)[0]),
    "Tile": lambda site, x, repeats: site.add("Tile", x, site.cast(repeats, _INT64)),
    "Fill": lambda site, shape, value: site.add("Expand", value, site.cast(shape, _INT64)),
    "OneHot": _one_hot,
    "RandomStandardNormal": _random("RandomNormal"),
    "RandomUniform": _random("RandomUniform"),
    "Multinomial": _multinomial,
}
