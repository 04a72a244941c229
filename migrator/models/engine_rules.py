"""Finds where an engine refuses a graph, throws on it or computes it wrongly, by the rules that engines share."""

from collections.abc import Iterable, Iterator
from typing import Any

from migrator.findings import Finding, error, note
from migrator.mlagents.engines import Engine, engine_of
from migrator.mlagents.releases import RELEASES
from migrator.models import barracuda_rules
from migrator.models.advice import UNPLACED
from migrator.models.loaded import Fault, LoadedModel
from runtime.graph import Node

_NODES_NAMED = 3


def check_engine(loaded: LoadedModel, engine: Engine) -> Iterator[Finding]:
    """Yields one finding for each kind of fault, however many nodes have it."""
    places: dict[tuple[str, str], list[str]] = {}
    try:
        for fault in _faults(loaded, engine):
            places.setdefault((fault.what, fault.help), []).append(fault.place)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        message = "A node lacks an input or has an attribute of the wrong kind, so the file is not valid ONNX."
        yield error("model-unreadable", UNPLACED, message, "Restore the file, or export the model again.")
    for (what, help), nodes in places.items():
        more = f" and {len(nodes) - _NODES_NAMED} more" if len(nodes) > _NODES_NAMED else ""
        yield error(
            "engine-unsupported", UNPLACED, f"{engine} {what} (at {', '.join(nodes[:_NODES_NAMED])}{more}).", help
        )
    if not engine.is_known:
        yield note(
            "engine-assumed",
            UNPLACED,
            f"The source of {engine} was not read; the model is judged by the nearest, {engine.known_version}.",
            "Import the model in the editor to be sure.",
        )


def _faults(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
    if loaded.model.format == "onnx":
        yield from _unknown_operators(loaded.model.graph.nodes, engine)
        yield from _ranks(loaded, engine)
        for node in loaded.graph.nodes:
            yield from _ignored_attributes(node, loaded, engine)
            if node.op in ("Softmax", "LogSoftmax"):
                yield from _softmax_axes(node, loaded, engine)
    if engine.is_barracuda:
        yield from barracuda_rules.faults(loaded, engine)


def _unknown_operators(nodes: Iterable[Node], engine: Engine) -> Iterator[Fault]:
    """An importer visits every node, also those that no output depends on, and looks at no domain."""
    known = engine.operators()
    unknown = [(node, operator) for node in nodes if (operator := node.op.rpartition(".")[2]) not in known]
    helps = {operator: _operator_help(operator, engine) for operator in {operator for _, operator in unknown}}
    for node, operator in unknown:
        yield Fault(node.name, f"cannot import the operator {operator}", helps[operator])


def _operator_help(operator: str, engine: Engine) -> str:
    export = f"Export the model without {operator}, at opset 9"
    for release in sorted(RELEASES):
        later = engine_of(release)
        if later and operator in later.operators():
            return f"{export}, or move to ML-Agents {release}, whose {later} has it."
    return f"{export}."


def _ranks(loaded: LoadedModel, engine: Engine) -> Iterator[Fault]:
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
    """Exporters set some attributes where they make no difference."""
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
    """Before opset 13 ONNX normalises over `axis` and all later ones together; engines differ, whatever the opset."""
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
