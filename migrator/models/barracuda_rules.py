"""Finds the faults that only Barracuda has. Each rule names the place in Barracuda's source that it restates."""

import math
from collections.abc import Callable, Iterator

from migrator.mlagents.engines import Engine
from migrator.models.loaded import Fault, LoadedModel
from runtime import tensor_names as names
from runtime.graph import Node

_OPSET_9 = "Export the model at opset 9, as the ML-Agents trainers do."
_REDUCTIONS = ("ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum")
_CHANNELS_FIRST = ("Conv", "ConvTranspose", "DepthToSpace", "SpaceToDepth")
_FOLDED_AT_IMPORT = ("Gather", "NonZero", "Range", "Reshape", "Squeeze", "Transpose", "Unsqueeze")

# Inputs that are read at import time. Without a constant, the first kind fails the import and the second is left out.
_CONSTANT_INPUTS = {
    "BatchNormalization": ((4,), (1, 2, 3)),
    "Clip": ((), (1, 2)),
    "Conv": ((1,), (2,)),
    "ConvTranspose": ((1,), (2,)),
    "Gemm": ((1,), (2,)),
    "InstanceNormalization": ((1,), (2,)),
    "OneHot": ((1,), (2,)),
}


class _ImportedModel:
    """A model as the importer of one Barracuda version sees it."""

    def __init__(self, loaded: LoadedModel, engine: Engine) -> None:
        self.loaded, self.engine = loaded, engine
        self.is_legacy = not engine.since("1.3.0") or self._falls_back_to_legacy()
        self.constants = set(loaded.model.graph.constants)
        for node in loaded.model.graph.nodes:
            is_foldable = self.is_legacy or node.op in _FOLDED_AT_IMPORT
            if is_foldable and self.constants.issuperset(filter(None, node.inputs)):
                self.constants.update(node.outputs)

    def _falls_back_to_legacy(self) -> bool:
        """Tells whether `IsLegacyMLAgentsLSTMNetwork` picks the old importer, for LSTM exports of ML-Agents 1.x."""
        if self.loaded.producer == "tf2onnx":
            return self.engine.since("1.3.3") and self.loaded.tensor(names.MEMORY_IN) is not None
        return self.engine.since("1.4.0") and self.loaded.is_old_lstm_export


def faults(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    if loaded.model.format == "nn":
        yield from _one_hot_at_batch_one(loaded, engine)
    if loaded.model.format != "onnx":
        return
    imported = _ImportedModel(loaded, engine)
    if loaded.has_external_data:
        yield Fault("its initializers", "cannot read weights from a second file", "Export the model as a single file.")
    for node in loaded.model.graph.nodes:
        yield from _import_failures(node, imported)
    for node in loaded.graph.nodes:
        yield from _dropped_inputs(node, imported)
        if rule := _RULES.get(node.op):
            yield from rule(node, imported)
    if not imported.is_legacy:
        yield from _layout_guesses(imported)
    elif engine.since("1.2.0"):  # `Validate` asserts that nothing is missing
        for name in loaded.model.missing_outputs:
            yield Fault(name, "cannot import an output that nothing produces", "Take the output out of the graph.")


def _one_hot_at_batch_one(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    """Finds the OneHot layers of a .nn file, which fail for a single agent from 2.4 on.

    The file stores no rank for them, so `GenericWorker` takes the number of sizes above 1.
    """
    if engine.since("2.4.0"):
        for layer in loaded.model.source_layers:
            if layer.op == "OneHot":
                yield Fault(
                    layer.name,
                    "gives a .nn file's OneHot the wrong shape, and throws, whenever a single agent decides",
                    "`migrate-model convert FILE OUT` writes an ONNX file with the same policy and without OneHot.",
                )


def _import_failures(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds the nodes on which a handler in `ONNXModelConverter` throws."""
    engine, constants = imported.engine, imported.constants
    if node.op == "Split" and engine.since("1.2.0") and "split" not in node.attributes:
        yield Fault(node.name, "cannot import a Split whose sizes are not in the attribute split", _OPSET_9)
    if node.op in ("Squeeze", "Unsqueeze") and "axes" not in node.attributes and not _reads_axes_input(node, imported):
        yield Fault(node.name, f"cannot import {node.op} without the attribute axes", _OPSET_9)
    if node.op in ("ArgMax", "ArgMin") and engine.between("1.3.0", "1.3.1"):
        yield Fault(node.name, f"cannot infer the shape of {node.op}, so the import fails", "Use Barracuda 1.3.1.")
    if node.op == "Gemm" and engine.since("2.3.0") and not imported.is_legacy:
        if constants.issuperset(node.inputs[1:2]) and not any(node.inputs[2:]):
            yield Fault(node.name, "cannot import a Gemm without a bias", "Give it a bias of zeros, or use MatMul.")
        return
    required, _ = _CONSTANT_INPUTS.get(node.op, ((), ()))
    if node.op == "MatMul" and not engine.since("1.1.0"):
        required = (1,)
    if any(name not in constants for position, name in enumerate(node.inputs) if position in required):
        yield Fault(node.name, f"cannot import {node.op} with computed weights", "Store the weights as initializers.")


def _reads_axes_input(node: Node, imported: _ImportedModel) -> bool:
    if imported.is_legacy or not any(node.inputs[1:]):
        return False
    if imported.engine.since("2.4.0"):
        return node.inputs[1] in imported.constants
    return imported.engine.since("2.3.0") and node.inputs[0] not in imported.constants


def _dropped_inputs(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds the optional inputs that the importer silently replaces with a default.

    `Input2ConstantOptional` and the like do that to anything but a stored constant, even one behind an Identity.
    """
    _, optional = _CONSTANT_INPUTS.get(node.op, ((), ()))
    # From 2.3 a Gemm with computed weights becomes a MatMul, and nothing reads the sum with its bias.
    is_product = node.op == "Gemm" and not imported.constants.issuperset(node.inputs[1:2])
    for position, name in enumerate(node.inputs):
        if name and position in optional and (is_product or name not in imported.constants):
            value = imported.loaded.tensors.get(name)
            is_zero_bias = position == 2 and node.op != "Clip" and value is not None and not value.any()
            if not is_zero_bias:
                yield Fault(
                    node.name,
                    f"leaves out input {position} of {node.op} unless the node's parameters are stored constants",
                    "Store them as initializers, with no Identity in between.",
                )


def _reduction(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds a reduction that runs over the wrong axes.

    `ReduceNCHW` takes one axis at a time: axis 0 if it finds none, and each one lower once an axis is gone.
    """
    shape, axes = imported.loaded.shape(node.inputs[0]), node.attributes.get("axes")
    if axes is None and any(node.inputs[1:]):
        axes = imported.loaded.integers(node.inputs[1])
        if imported.is_legacy or not imported.engine.since("2.4.0"):
            if axes != [0]:
                yield Fault(node.name, f"does not read the axes input of {node.op}, and reduces the batch", _OPSET_9)
            return
    if not shape:
        return
    if not axes:
        if math.prod(shape[1:]) > 1:
            yield Fault(node.name, f"reduces only the batch where {node.op} names no axes", "Give the axes explicitly.")
    elif not node.attributes.get("keepdims", 1) and not imported.is_legacy:
        left = list(range(len(shape)))
        for axis in (axes[0], *(axis - 1 for axis in axes[1:])):
            if -len(left) <= axis < len(left):
                del left[axis]
        if set(range(len(shape))) - set(left) != {axis % len(shape) for axis in axes}:
            yield Fault(node.name, f"reduces other axes than {axes} in {node.op}", "Reduce one axis at a time.")


def _stepped_slice(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds a Slice with a step that gives the wrong number of values.

    `ApplyStridedSlice` divides the span by the step: rounded down, then up from 1.3.3, then to nearest from 2.1.
    """
    shape, engine = imported.loaded.shape(node.inputs[0]), imported.engine
    if not shape or not any(node.inputs[4:]):
        return
    starts, ends, axes, steps = map(imported.loaded.integers, node.inputs[1:5])
    for start, end, axis, step in zip(starts, ends, axes or range(len(starts)), steps, strict=False):
        span = len(range(shape[axis])[start:end])
        if step <= 1 or not span:
            continue
        wanted = math.ceil(span / step)
        if engine.since("2.1.0"):
            taken = max(math.floor(span / step + 0.5), 1)
        else:
            taken = wanted if engine.since("1.3.3") else max(span // step, 1)
        if taken != wanted:
            yield Fault(
                node.name,
                f"takes {taken} values instead of {wanted} for a Slice of {span} with step {step}",
                "Make the slice's length a multiple of its step, or use Gather.",
            )


def _convolution(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds a grouped Conv that throws, and wrong padding.

    Any group above 1 is imported as `DepthwiseConv2D`, which wants one filter for each channel.
    """
    group, weights = node.attributes.get("group", 1), imported.loaded.shape(node.inputs[1])
    if weights and group != 1 and weights[:2] != (group, 1):
        yield Fault(node.name, "throws on a grouped Conv that is not depthwise", "Use one Conv for each group.")
    yield from _same_padding(node, imported)


def _same_padding(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds `auto_pad` that pads the height wrongly. From 1.3, `AdjustPadToPool` pads every axis as the width needs."""
    shape = imported.loaded.shape(node.inputs[0])
    is_same = node.attributes.get("auto_pad", "").startswith("SAME")
    if not (is_same and shape and len(shape) == 4 and imported.engine.since("1.3.0")):
        return
    kernel = (node.attributes.get("kernel_shape") or imported.loaded.tensors[node.inputs[1]].shape[2:])[0]
    reach = (kernel - 1) * node.attributes.get("dilations", [1])[0] + 1
    stride = node.attributes.get("strides", [1])[0]
    by_height, by_width = (max(reach - (size % stride or stride), 0) for size in shape[2:])
    if by_height != by_width:
        yield Fault(
            node.name,
            f"pads the height of a {shape[2]} x {shape[3]} image by what its width needs, under auto_pad",
            "Export the padding as explicit pads.",
        )


def _dense_after_concat(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds a Gemm whose weights are reordered, because until 1.1.2 a Concat on the last axis counts as an image."""
    joined = imported.loaded.producers.get(node.inputs[0])
    if imported.engine.since("1.1.2") or joined is None or joined.op != "Concat" or not joined.inputs[1:]:
        return
    if imported.loaded.producer != "tf2onnx" and joined.attributes.get("axis") == -1:
        what = "cannot import a Gemm after a Concat on the last axis, or reorders its weights"
        yield Fault(node.name, what, "Move to ML-Agents 1.6 or later.")


def _transpose(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    if "perm" not in node.attributes and node.inputs[0] not in imported.constants and not imported.is_legacy:
        yield Fault(node.name, "leaves the axes as they are where Transpose has no perm", "Give perm explicitly.")


def _noise_of_fixed_shape(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds random values of two axes that get the wrong shape, which `ConvertNormal` permutes as if it had four."""
    shape = node.attributes.get("shape", ())
    if len(shape) == 2 and shape[1] > 1 and not imported.is_legacy:
        yield Fault(node.name, f"gives {node.op} of two axes the wrong shape", f"Use {node.op}Like.")


def _lstm(node: Node, imported: _ImportedModel) -> Iterator[Fault]:
    """Finds an LSTM that loses its state.

    Until 1.3.3 the importer made memories of its own, which fit only the exports of ML-Agents 1.x.
    """
    is_old_export = imported.loaded.is_old_lstm_export or imported.loaded.producer == "tf2onnx"
    is_followed_back = is_old_export or bool(imported.loaded.roles.lstm_state_inputs)
    if any(node.inputs[5:7]) and not is_followed_back and not imported.engine.since("1.3.3"):
        yield Fault(node.name, "does not take an LSTM's initial state from the graph", "Use Barracuda 1.4 or later.")
    if imported.loaded.is_old_lstm_export and imported.engine.between("1.3.3", "1.4.0"):
        yield Fault(node.name, "breaks the LSTM exports of ML-Agents 1.x", "Use Barracuda 1.3.2 or 1.4.")


def _layout_guesses(imported: _ImportedModel) -> Iterator[Fault]:
    """Finds where the importer guesses the order of an image's axes wrongly.

    `LayoutTransposeRemovalHelper` drops what looks like a move to channels-last, and lays out the rest anew.
    """
    loaded, engine = imported.loaded, imported.engine
    memory = loaded.tensor(names.MEMORY_IN)
    images: set[str] = set()
    for node in loaded.graph.nodes:
        shape = loaded.shape(node.inputs[0]) if node.inputs else None
        is_image = node.op in _CHANNELS_FIRST or not images.isdisjoint(node.inputs)
        if not shape:
            continue
        if node.op == "Flatten" and node.inputs[0] == memory and len(shape) == 3 and engine.between("1.4.0", "2.1.0"):
            yield Fault(node.name, "cannot import a Flatten of recurrent_in", "Use Reshape or Squeeze.")
        if not is_image or len(shape) != 4:
            continue
        is_flatten = node.op == "Flatten" and engine.between("1.3.3", "2.3.0")
        if not is_flatten and node.attributes.get("perm") != [0, 2, 3, 1]:
            images.update(node.outputs)
            continue
        help = "Flatten images channels first, with a Reshape to [-1, n]."
        if is_flatten and shape[1] > 1 and shape[2] * shape[3] > 1:
            yield Fault(node.name, "flattens a convolution's result channels last, which scrambles it", help)
        elif memory and len(loaded.shape(memory) or ()) == 3:
            yield Fault(node.name, "takes this graph for channels-last, and then carries one value of its memory", help)


_RULES: dict[str, Callable[[Node, _ImportedModel], Iterator[Fault]]] = {
    **dict.fromkeys(_REDUCTIONS, _reduction),
    "AveragePool": _same_padding,
    "Conv": _convolution,
    "Gemm": _dense_after_concat,
    "LSTM": _lstm,
    "MaxPool": _same_padding,
    "RandomNormal": _noise_of_fixed_shape,
    "RandomUniform": _noise_of_fixed_shape,
    "Slice": _stepped_slice,
    "Transpose": _transpose,
}
