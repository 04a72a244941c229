"""Translates a .nn file's layers into ONNX. Every tensor stays (batch, height, width, channels), and float."""

import math
from collections import ChainMap
from itertools import takewhile
from typing import Any

import numpy as np

from runtime.errors import UnsupportedModelError, UnsupportedOperatorError
from runtime.formats.builder import GraphBuilder
from runtime.formats.nn_file import FORMAT, Layer, NnFile, decode
from runtime.graph import Array, Node, TensorSpec
from runtime.model import Model, SourceLayer
from runtime.operators.call import DTYPE_CODES, Call
from runtime.operators.layers import window_padding


def _numbered(runs: dict[int, str]) -> dict[int, str]:
    return {first + k: name for first, names in runs.items() for k, name in enumerate(names.split())}


LAYER_TYPES = _numbered(
    {
        0: "Nop Dense MatMul Dense3",
        20: "Conv2D DepthwiseConv2D Conv2DTrans Upsample2D",
        25: "MaxPool2D AvgPool2D GlobalMaxPool2D GlobalAvgPool2D Border2D",
        50: "Activation ScaleBias Normalization LRN",
        60: "Dropout",
        64: "RandomNormal RandomUniform Multinomial OneHot TopKIndices TopKValues",
        100: "Add Sub Mul Div Pow",
        110: "Min Max Mean",
        124: "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum",
        140: "Greater GreaterEqual Less LessEqual Equal Or And Not Xor Where Sign",
        200: "Flatten Reshape Transpose Squeeze Unsqueeze Gather DepthToSpace SpaceToDepth Expand Resample2D",
        210: "Concat StridedSlice Tile Shape NonMaxSuppression LSTM",
        255: "Load",
    }
)
ACTIVATIONS = _numbered(
    {
        0: "None Relu Softmax Tanh Sigmoid Elu Relu6 LeakyRelu Selu Swish LogSoftmax Softplus",
        100: "Abs Neg Ceil Clip Floor Round",
        110: "Reciprocal Sqrt Pow Exp Log",
        206: "Cos",
        208: "Sin",
        211: "Erf",
    }
)
_ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Pow", "Min", "Max")
_FLOAT, _INT64 = np.dtype(np.float32), np.dtype(np.int64)
_SAME_PADDING = {-1: "SAME_UPPER", -2: "SAME_LOWER"}


def read(data: bytes, name: str) -> Model:
    file = decode(data)
    translator = _Translator(file)
    for layer in file.layers:
        translator.translate(layer)
    declared = [*file.outputs, *(memory.output for memory in file.memories)]
    defined = translator.builder.defined
    graph = translator.builder.graph(
        (output for output in declared if output in defined), (tensor for tensor in defined if "#" not in tensor)
    )
    return Model(
        name,
        "nn",
        graph,
        source_layers=tuple(map(_source_layer, file.layers)),
        memories=file.memories,
        missing_outputs=tuple(output for output in declared if output not in defined),
    )


def _type_name(layer: Layer) -> str:
    return LAYER_TYPES.get(layer.type, f"type {layer.type}")


def _activation_name(layer: Layer) -> str:
    return ACTIVATIONS.get(layer.activation, f"activation {layer.activation}")


def _source_layer(layer: Layer) -> SourceLayer:
    settings = {key: getattr(layer, key) for key in ("axis", "alpha", "beta", "pad", "stride", "pool")}
    return SourceLayer(layer.name, _type_name(layer), layer.inputs, {"activation": _activation_name(layer), **settings})


def _unsupported(operator: str, layer: Layer) -> UnsupportedOperatorError:
    reason = f"unsupported operator {operator} (Barracuda format {FORMAT}) in layer {layer.name!r}"
    return UnsupportedOperatorError(reason, (operator,))


class _Translator:
    def __init__(self, file: NnFile) -> None:
        self.file = file
        self.builder = GraphBuilder()
        self._samples: dict[str, Array] = {}
        shapes = dict(file.inputs) | {memory.input: memory.shape for memory in file.memories}
        for name, shape in shapes.items():
            self.builder.input(TensorSpec(name, (None, *shape[1:]), _FLOAT))
            self._samples[name] = np.broadcast_to(np.float32(0), (1, *shape[1:]))

    def translate(self, layer: Layer) -> None:
        kind, builder = _type_name(layer), self.builder
        with builder.layer(kind, layer.name):
            if kind == "Load":
                self._load(layer)
                return
            result = self._result(kind, layer, [*layer.inputs, *map(builder.constant, self._tensors(layer))])
            own_settings = (layer.alpha, layer.beta) if kind == "Activation" else (1.0, 0.0)
            builder.publish(self._activation(layer, result, *own_settings), layer.name)
            self._shape(layer.name)

    def _shape(self, tensor: str) -> tuple[int, ...]:
        """Finds the tensor's shape at batch 1, by running the nodes so far on zeros."""
        values = ChainMap(self._samples, self.builder.constants)
        pending = list(takewhile(lambda node: node.name not in self._samples, reversed(self.builder.nodes)))
        for node in reversed(pending):
            self._samples.update(self.builder.evaluated(node, values))
        shape: tuple[int, ...] = values[tensor].shape
        return shape

    def _tensors(self, layer: Layer) -> list[Array]:
        return [self.file.values(record) for record in layer.records]

    def _load(self, layer: Layer) -> None:
        for record in layer.records:
            for name in (record.name, layer.name) if len(layer.records) == 1 else (record.name,):
                if name not in self.builder.defined:
                    self.builder.constant(self.file.values(record), name)

    def _result(self, kind: str, layer: Layer, operands: list[str]) -> str:
        builder, x = self.builder, operands[0] if operands else ""
        match kind:
            case "Nop" | "Activation" | "Dropout":
                return x
            case "Dense":
                return self._dense(x, *self._tensors(layer))
            case "Conv2D":
                return self._conv(layer, x, *self._tensors(layer))
            case "MaxPool2D" | "AvgPool2D":
                op = "MaxPool" if kind == "MaxPool2D" else "AveragePool"
                return builder.on_image(op, x, **self._window(layer, x, [layer.pool[1], layer.pool[0]]))
            case "GlobalMaxPool2D" | "GlobalAvgPool2D":
                return builder.add("ReduceMax" if "Max" in kind else "ReduceMean", x, axes=[1, 2], keepdims=1)
            case "ScaleBias":
                return builder.add("Add", builder.add("Mul", x, operands[1]), operands[2])
            case _ if kind in _ARITHMETIC:
                for operand in operands[1:]:
                    x = builder.add(kind, x, operand)
                return x
            case "Mean":
                return builder.add("Mean", *operands)
            case "ReduceSum":
                return builder.add(kind, x, builder.ints([layer.axis]), keepdims=1)
            case "ReduceMax" | "ReduceMean" | "ReduceMin" | "ReduceProd":
                return builder.add(kind, x, axes=[layer.axis], keepdims=1)
            case "Concat":
                return builder.add("Concat", *operands, axis=layer.axis) if operands[1:] else x
            case "Flatten":
                return self._flattened(x)
            case "Reshape":
                return self._reshape(layer, *operands)
            case "StridedSlice":
                return builder.slice(x, _cuts(layer, self._shape(x)))
            case "OneHot":
                return self._one_hot(layer, x)
            case "RandomNormal":
                return self._random(kind, layer, x, mean=layer.beta, scale=layer.alpha)
            case "RandomUniform":
                return self._random(kind, layer, x, low=layer.beta, high=layer.beta + layer.alpha)
            case "Multinomial":
                return self._multinomial(x, layer.pool[0])
        raise _unsupported(kind, layer)

    def _activation(self, layer: Layer, x: str, alpha: float, beta: float) -> str:
        builder = self.builder
        match name := _activation_name(layer):
            case "None":
                return x
            case "Swish":
                return builder.add("Mul", x, builder.add("Sigmoid", x))
            case "Softmax" | "LogSoftmax":
                if layer.axis != -1 and self._shape(x)[1:3] != (1, 1):  # Barracuda's versions disagree on it
                    raise _unsupported(f"{name} along axis {layer.axis} of an image", layer)
                return builder.add(name, x, axis=-1)
            case "Elu" | "LeakyRelu":
                return builder.add(name, x, alpha=alpha)
            case "Selu":
                return builder.add(name, x, alpha=alpha, gamma=beta)
            case "Relu6" | "Clip":
                bounds = (0, 6) if name == "Relu6" else (alpha, beta)
                return builder.add("Clip", x, *(builder.constant(np.float32(bound)) for bound in bounds))
            case "Pow":
                return builder.add(name, x, builder.constant(np.float32(alpha)))
        if layer.activation not in ACTIVATIONS:
            raise _unsupported(name, layer)
        return builder.add(name, x)

    def _reshaped(self, x: str, *shape: int) -> str:
        return self.builder.add("Reshape", x, self.builder.ints(shape))

    def _flattened(self, x: str) -> str:
        _, height, width, channels = self._shape(x)
        return x if height == width == 1 else self._reshaped(x, -1, 1, 1, height * width * channels)

    def _dense(self, x: str, kernel: Array, bias: Array) -> str:
        builder = self.builder
        product = builder.add("MatMul", self._flattened(x), builder.constant(kernel.reshape(len(kernel), -1)))
        return builder.add("Add", product, builder.constant(bias.ravel()))

    def _conv(self, layer: Layer, x: str, kernel: Array, bias: Array) -> str:
        weights = np.ascontiguousarray(kernel.transpose(3, 2, 0, 1))
        operands = map(self.builder.constant, (weights, bias.ravel()))
        return self.builder.on_image("Conv", x, *operands, **self._window(layer, x, list(kernel.shape[:2])))

    def _window(self, layer: Layer, x: str, kernel: list[int]) -> dict[str, Any]:
        """Barracuda gives x before y, and ONNX y before x."""
        strides = [layer.stride[1], layer.stride[0]]
        if mode := _SAME_PADDING.get(layer.pad[0]):
            same = Call(Node("", "", (), (), {"auto_pad": mode, "strides": strides}), 0, None)
            (top, bottom), (left, right) = window_padding(same, self._shape(x)[1:3], kernel)
        else:
            left, top, right, bottom = layer.pad
        return {"kernel_shape": kernel, "strides": strides, "pads": [top, left, bottom, right]}

    def _reshape(self, layer: Layer, x: str, like: str = "") -> str:
        if not layer.pool and layer.axis == -1:
            return self._reshaped(x, -1, *self._shape(like)[1:])
        batch, height, width, channels = layer.pool or (int(size) for size in self.builder.constants[like].flat)
        return self._reshaped(x, batch, height, width, channels)

    def _one_hot(self, layer: Layer, x: str) -> str:
        builder, depth = self.builder, layer.pool[0]
        if self._shape(x)[1:] != (1, 1, 1):  # Barracuda's versions disagree on it
            raise _unsupported("OneHot of several indices", layer)
        indices = builder.add("Cast", x, to=DTYPE_CODES[_INT64])
        values = builder.constant(np.array([layer.beta, layer.alpha], _FLOAT))
        return self._reshaped(builder.add("OneHot", indices, builder.ints(depth), values, axis=-1), -1, 1, 1, depth)

    def _random(self, op: str, layer: Layer, x: str, **distribution: float) -> str:
        if not layer.pool:
            return self.builder.add(f"{op}Like", x, **distribution)
        return self.builder.add(op, shape=[max(layer.pool[axis], 1) for axis in range(4)], **distribution)

    def _multinomial(self, x: str, samples: int) -> str:
        rows = self._reshaped(x, -1, math.prod(self._shape(x)[1:]))
        drawn = self.builder.add("Multinomial", rows, sample_size=samples)
        return self._reshaped(self.builder.add("Cast", drawn, to=DTYPE_CODES[_FLOAT]), -1, 1, 1, samples)


def _cuts(layer: Layer, shape: tuple[int, ...]) -> list[tuple[int, int, int, int]]:
    """Reads a slice as Barracuda does: it is never empty, a step of 0 takes one value, and counts are rounded."""
    if (layer.pad[0], layer.pool[0], layer.stride[0]) != (0, 0, 1) or min(layer.stride) < 0:
        raise UnsupportedModelError(f"the slice {layer.name!r} cuts the batch or runs backwards")
    cuts = []
    for axis, size in list(enumerate(shape))[1:]:
        start, end = (min(bound, size) if bound >= 0 else bound % size for bound in (layer.pad[axis], layer.pool[axis]))
        if start == end == 0:
            end = size
        start, step = min(start, size - 1), layer.stride[axis]
        count = max(math.floor((end - start) / step + 0.5), 1) if step else 1
        if count < size:
            cuts.append((start, start + (count - 1) * step + 1, axis, step or 1))
    return cuts
