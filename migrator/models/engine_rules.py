"""Finds where an engine refuses a graph, throws on it or computes it wrongly, by the rules that engines share."""

from collections.abc import Iterator
from typing import Any

from onnx import TensorProto

from migrator.findings import Finding, error, note
from migrator.mlagents.engines import Engine, engine_of
from migrator.mlagents.releases import RELEASES
from migrator.models import barracuda_rules
from migrator.models.advice import ANY_UPGRADE, EQUAL_OUTPUTS, SCRAMBLED_BUFFER, UNPLACED
from migrator.models.graph_patterns import buffer_inputs, equal_outputs
from migrator.models.loaded import Fault, LoadedModel
from runtime import tensor_names as names
from runtime.graph import Node

_MAX_NODES_NAMED = 3
_CONVERT_HELP = f"An upgrade (`{ANY_UPGRADE}`) or `migrate-model convert` writes a copy that works."
_INLINE_HELP = (
    "Export the model with torch 2.8 or earlier and without dynamo=True, "
    "or flatten this file with `onnx.inliner.inline_local_functions`."
)


def check_engine(loaded: LoadedModel, engine: Engine) -> Iterator[Finding]:
    """Yields one finding for each kind of fault, however many nodes have it."""
    places: dict[tuple[str, str, str], list[str]] = {}
    try:
        for fault in _faults(loaded, engine):
            places.setdefault((fault.what, fault.help, fault.subject), []).append(fault.place)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        message = "A node lacks an input or has an attribute of the wrong kind, so the file is not valid ONNX."
        yield error("model-unreadable", UNPLACED, message, "Restore the file, or export the model again.")
    for (what, help, subject), nodes in places.items():
        more = f" and {len(nodes) - _MAX_NODES_NAMED} more" if len(nodes) > _MAX_NODES_NAMED else ""
        message = f"{engine} {what} (at {', '.join(nodes[:_MAX_NODES_NAMED])}{more})."
        yield error("engine-unsupported", UNPLACED, message, help, subject)
    if not engine.is_known:
        yield note(
            "engine-assumed",
            UNPLACED,
            f"The source of {engine} was not read; the model is judged by the nearest, {engine.known_version}.",
            "Import the model in the editor to be sure.",
        )


def _faults(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    if loaded.model.format == "onnx":
        yield from _unknown_operators(loaded, engine)
        yield from _too_many_axes(loaded, engine)
        for node in loaded.graph.nodes:
            yield from _ignored_attributes(node, loaded, engine)
            if node.op in ("Softmax", "LogSoftmax"):
                yield from _softmax_axes(node, loaded, engine)
            if node.op == "Cast" and node.attributes.get("to") == TensorProto.BOOL:
                yield from _cast_to_bool(node, loaded)
        yield from _buffer_order(loaded, engine)
        if not engine.is_barracuda:
            yield from _sentis_faults(loaded, engine)
    if engine.is_barracuda:
        yield from barracuda_rules.faults(loaded, engine)


def _buffer_order(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    """Finds a Buffer Sensor input whose order the model and the engine disagree on.

    ML-Agents fills a buffer's tensor column by column under Barracuda, and row by row under later engines.
    """
    if not loaded.tensor(names.VERSION):
        return
    for buffer in buffer_inputs(loaded):
        if buffer.reordered and not engine.is_barracuda:
            what = "scrambles the rows of a Buffer Sensor for this model, which a trainer of 0.25 to 0.30 exported"
            yield Fault(buffer.name, what, _CONVERT_HELP, SCRAMBLED_BUFFER)
        elif not buffer.reordered and engine.is_barracuda:
            what = "scrambles the rows of a Buffer Sensor for this model, which was exported for ML-Agents 3.0 or later"
            yield Fault(buffer.name, what, "Upgrade the project to 3.0 or later, or train with mlagents 0.25 to 0.30.")


def _sentis_faults(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    graph = loaded.model.graph
    if engine.between("2.1.0", "2.1.1"):
        help = f"{_CONVERT_HELP} Or put com.unity.sentis 2.1.1 or later into Packages/manifest.json."
        for group in equal_outputs(graph):
            yield Fault(" and ".join(group), "cannot import a model with two equal outputs", help, EQUAL_OUTPUTS)
    for node in graph.nodes:
        if node.op == "LayerNormalization" and not any(node.inputs[2:]):
            yield Fault(node.name, "cannot import a LayerNormalization without a bias", "Give it a bias of zeros.")
        is_constant = node.op == "Identity" and names.role_of(node.outputs[0]) in names.CONSTANTS
        if is_constant and loaded.model.missing_outputs and not engine.since("1.3.0"):
            what = f"finds no constant behind an Identity, since nothing produces {loaded.model.missing_outputs[0]}"
            yield Fault(node.outputs[0], what, "Take that output out of the graph, or move to ML-Agents 3.0.0.")


def _cast_to_bool(node: Node, loaded: LoadedModel) -> Iterator[Fault]:
    """Finds a Cast to bool whose result is used as a number again.

    No engine has a type for truth values, so the number passes through unchanged.
    """
    value = loaded.tensors.get(node.inputs[0])
    is_number_again = any(other.op == "Cast" and node.outputs[0] in other.inputs for other in loaded.graph.nodes)
    if is_number_again and value is not None and ((value != 0) & (value != 1)).any():
        yield Fault(node.name, "does not turn a number into 0 or 1 in a Cast to bool", "Compare it with 0 instead.")


def _unknown_operators(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    """Finds the nodes whose operator the engine cannot import.

    An importer visits every node, also those that no output depends on, and ignores the operator's domain.
    """
    known, nodes, proto = engine.operators(), loaded.model.graph.nodes, loaded.model.source_proto
    functions = {f"{function.domain}.{function.name}" for function in proto.functions} if proto else set()
    unknown = [(node, operator) for node in nodes if (operator := node.op.rpartition(".")[2]) not in known]
    helps = {operator: _operator_help(operator, engine) for operator in {operator for _, operator in unknown}}
    for node, operator in unknown:
        if node.op in functions:
            yield Fault(node.name, "cannot import a layer that the exporter has wrapped in a function", _INLINE_HELP)
        else:
            yield Fault(node.name, f"cannot import the operator {operator}", helps[operator])


def _operator_help(operator: str, engine: Engine) -> str:
    export = f"Export the model without {operator}, at opset 9"
    for release in sorted(RELEASES):
        later = engine_of(release)
        if later and operator in later.operators():
            return f"{export}, or move to ML-Agents {release}, whose {later} has it."
    return f"{export}."


def _too_many_axes(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    for name, value in loaded.tensors.items():
        if value.ndim > engine.highest_rank:
            yield Fault(name, f"holds no tensor of more than {engine.highest_rank} axes", "Merge axes in the export.")


def _ignored_attributes(node: Node, loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    for name, used in engine.ignored_attributes(node.op).items():
        value = node.attributes.get(name, used)
        entries = value if isinstance(value, list) and isinstance(used, int) else [value]
        if any(entry != used for entry in entries) and _changes_result(node, name, value, loaded):
            yield Fault(
                node.name,
                f"ignores {name} = {value} on {node.op}, and computes something else",
                f"Export the model without {name} on {node.op}.",
            )
    if node.op in ("Resize", "Upsample"):
        if node.attributes.get("mode") == "cubic":
            yield Fault(node.name, "has no cubic resizing, and takes the nearest value", "Resize in linear mode.")
        if engine.is_barracuda and node.attributes.get("coordinate_transformation_mode") == "align_corners":
            yield Fault(node.name, "ignores align_corners on Resize", "Resize without aligning the corners.")


def _changes_result(node: Node, name: str, value: Any, loaded: LoadedModel) -> bool:
    """Tells whether an ignored attribute changes the node's result. Exporters set some where they do not."""
    source, result = loaded.shape(node.inputs[0]), loaded.shape(node.outputs[0])
    pads = node.attributes.get("pads", ())
    match name:
        case "count_include_pad":
            return any(pads) or node.attributes.get("auto_pad", "").startswith("SAME")
        case "beta":
            return any(node.inputs[2:])
        case "ceil_mode" if source and result:
            kernel = node.attributes["kernel_shape"]
            strides, pads = node.attributes.get("strides", [1] * len(kernel)), pads or [0] * 2 * len(kernel)
            spans = [size + sum(pads[axis :: len(kernel)]) - kernel[axis] for axis, size in enumerate(source[2:])]
            rounded_down = tuple(span // stride + 1 for span, stride in zip(spans, strides, strict=False))
            return rounded_down != result[2:] and not node.attributes.get("auto_pad", "").startswith("SAME")
        case "axis" if source and result and node.op == "Flatten":
            return result[0] != source[0]
        case "axis" if result:
            return bool(value != len(result) - 1)
    return True


def _softmax_axes(node: Node, loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    """Finds a Softmax that the engine takes over other axes than the model means.

    Before opset 13, ONNX normalises over `axis` and all later ones together. Engines differ, whatever the opset.
    """
    shape, opset = loaded.shape(node.inputs[0]), loaded.graph.opset
    if not shape:
        return

    def axes(axis: int, onward: bool) -> set[int]:
        first = axis % len(shape)
        return {k for k in range(first, len(shape) if onward else first + 1) if shape[k] > 1}

    wanted = axes(node.attributes.get("axis", 1 if opset < 13 else -1), onward=opset < 13)
    if not engine.is_barracuda:
        default = 1 if opset < 12 and not engine.since("1.5.0") else -1
        used = axes(node.attributes.get("axis", default), onward=False)
    elif not engine.since("1.2.0" if node.op == "Softmax" else "2.2.0"):
        used = axes(1, onward=True)
    else:
        # Until 2.1 it went on to the last axis of its own layout, in which axis 1 comes last.
        axis = node.attributes.get("axis", 1)
        used = axes(axis, onward=not engine.since("2.1.0") and axis % len(shape) != 1)
    if used != wanted:
        yield Fault(
            node.name,
            f"takes {node.op} over the axes {sorted(used)} where the model means {sorted(wanted)}",
            f"Export {node.op} over the last axis, and give that axis explicitly.",
        )
