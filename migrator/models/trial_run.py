"""Runs a model on one backend, and checks its outputs, its agreement with `cpu` and a short rollout."""

from collections.abc import Iterator

import numpy as np

import runtime
from migrator.findings import Finding, error, warning
from migrator.mlagents.agent_shape import Actions
from migrator.mlagents.model_facts import ModelFacts
from migrator.models.advice import UNPLACED
from migrator.models.difference import TOLERANCE, relative_difference
from migrator.models.loaded import LoadedModel
from migrator.models.rollout import roll_out
from migrator.results import BackendResult
from runtime import tensor_names as names
from runtime.errors import UnsupportedModelError
from runtime.graph import Node
from runtime.operators import RANDOM_OPERATORS

Run = tuple[BackendResult, list[Finding]]

_EXPORT_AGAIN = "Export the model again, with the batch as a dynamic axis in every layer."
_RETRAIN = "Training diverged or the file is damaged. Export an earlier checkpoint, or restore the file."
_NOT_RUN_ERRORS = (UnsupportedModelError, runtime.BackendUnavailableError, runtime.LimitError)


def execute(loaded: LoadedModel, facts: ModelFacts, backend: str, actions: Actions | None) -> Run:
    """Runs the model. `actions` are those of the rollout, or None for a model that cannot act for an agent."""
    findings = list(_check_weights(loaded))
    try:
        findings = findings or list(_check_reference_run(loaded))
        if _first_error(findings):
            return _failed(findings), findings
        worker, difference, faulty_output = _compare_with_cpu(loaded, backend)
        if faulty_output:
            message = f"On {backend}, the output {faulty_output} is not finite or has another shape than on cpu."
            findings.append(_disagreement(loaded, backend, message))
        else:
            findings += _check_agreement(loaded, backend, difference)
        if actions and not _first_error(findings):
            findings += roll_out(loaded, facts, actions, backend)
    except runtime.ModelError as fault:
        if isinstance(fault, _NOT_RUN_ERRORS) or (fault is loaded.failure and _has_dynamic_inputs(loaded)):
            return BackendResult("not-run", fault.reason), []
        where = "" if fault is loaded.failure else f" on {backend}"
        help = _EXPORT_AGAIN if isinstance(fault, runtime.RunError) else fault.help
        findings.append(error("model-run-failed", UNPLACED, f"The model fails{where}: {fault.reason}.", help))
        return _failed(findings), findings
    if _first_error(findings):
        return _failed(findings), findings
    return BackendResult("ok", "", None if backend == "cpu" else difference, worker.adapter, worker.cpu_nodes), findings


def _first_error(findings: list[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.severity == "error"), None)


def _failed(findings: list[Finding]) -> BackendResult:
    message = next(finding.message for finding in findings if finding.severity == "error")
    return BackendResult("failed", message[:-1])  # without the full stop


def _has_dynamic_inputs(loaded: LoadedModel) -> bool:
    """Tells whether the sizes of the inputs had to be guessed, in which case a failure proves nothing."""
    return any(spec.shape is None or None in spec.shape[1:] for spec in loaded.graph.inputs.values())


def _check_weights(loaded: LoadedModel) -> Iterator[Finding]:
    """Reports NaN in the weights.

    An infinity may be meant, as a bound or a mask. One that does harm shows in the outputs.
    """
    if broken := [name for name, value in loaded.graph.constants.items() if np.isnan(value).any()]:
        more = f" and {len(broken) - 1} more" if len(broken) > 1 else ""
        yield error("model-not-finite", UNPLACED, f"There is NaN in the weights {broken[0]}{more}.", _RETRAIN)


def _check_reference_run(loaded: LoadedModel) -> Iterator[Finding]:
    """Reports outputs of the `cpu` run that are not finite or not of their declared shape, or raises its failure."""
    tensors, graph = loaded.tensors, loaded.graph
    if loaded.failure:
        raise loaded.failure
    if broken := [name for name in graph.outputs if not np.isfinite(tensors[name]).all()]:
        nodes = graph.pruned_to(broken[:1]).nodes
        first = next((node for node in nodes if not np.isfinite(tensors.get(node.outputs[0], 0)).all()), None)
        since = f", from {_title(first)} on" if first else ""
        yield error("model-not-finite", UNPLACED, f"The output {broken[0]} is not finite{since}.", _RETRAIN)
    proto = loaded.model.source_proto
    if not proto:
        return
    for output in proto.graph.output:
        declared = [size.dim_value for size in output.type.tensor_type.shape.dim]
        real = loaded.shape(output.name)
        if real is not None and declared[1:] and not _fits_declared_shape(real, declared):
            sizes = ", ".join(str(size) if size > 0 else "any" for size in declared)
            yield warning(
                "model-shape-mismatch",
                UNPLACED,
                f"The output {output.name} is declared as [{sizes}], but has shape {list(real)}.",
                "Unity's engines go by the real shape. Export the model again if other tools read it too.",
            )


def _fits_declared_shape(real: tuple[int, ...], declared: list[int]) -> bool:
    """Compares the shapes without their first size, where exporters write the batch that they traced with."""
    sizes = zip(real[1:], declared[1:], strict=False)
    return len(real) == len(declared) and all(size <= 0 or size == found for found, size in sizes)


def _nondeterministic_tensors(loaded: LoadedModel) -> set[str]:
    """Returns the tensors on which correct backends may differ: those after a random draw, or after a tie."""
    return loaded.downstream_of(
        node for node in loaded.graph.nodes if node.op in RANDOM_OPERATORS or _is_tie(node, loaded)
    )


def _is_tie(node: Node, loaded: LoadedModel) -> bool:
    if node.op not in ("ArgMax", "ArgMin"):
        return False
    values = np.moveaxis(loaded.tensors[node.inputs[0]].astype(np.float64), node.attributes.get("axis", 0), 0)
    best = values.max(axis=0) if node.op == "ArgMax" else values.min(axis=0)
    return bool((np.isclose(values, best, rtol=2 * TOLERANCE, atol=2 * TOLERANCE).sum(axis=0) > 1).any())


def _compared_tensors(loaded: LoadedModel) -> list[str]:
    """Lists the outputs on which all backends must agree, and what feeds the others."""
    graph, may_differ = loaded.graph, _nondeterministic_tensors(loaded)
    feeding = [name for node in graph.nodes if not may_differ.isdisjoint(node.outputs) for name in node.inputs]
    deterministic = loaded.producers.keys() - may_differ
    if loaded.roles.number(names.VERSION) == 2:
        # In version 2, this is discrete_actions sharpened until one action is certain, which magnifies rounding.
        deterministic.discard(names.DETERMINISTIC_DISCRETE)
    return [name for name in dict.fromkeys([*graph.outputs, *feeding]) if name in deterministic]


def _compare_with_cpu(loaded: LoadedModel, backend: str) -> tuple[runtime.Worker, float, str | None]:
    """Runs the model once, and returns the worker and its largest difference from `cpu`.

    The third value names an output whose values are not compared, if it is not finite or has another shape.
    """
    compared = _compared_tensors(loaded)
    worker = runtime.create_worker(loaded.model, backend, [*loaded.graph.outputs, *compared])
    got = worker.run(loaded.feed)
    difference = max((relative_difference(got[name], loaded.tensors[name]) for name in compared), default=0.0)
    others = (name for name in loaded.graph.outputs if name not in compared)
    faulty = (name for name in others if got[name].shape != loaded.shape(name) or not np.isfinite(got[name]).all())
    return worker, difference, next(faulty, None)


def _check_agreement(loaded: LoadedModel, backend: str, difference: float) -> list[Finding]:
    """Reports a difference from `cpu` that is over the tolerance, and names the first node that has it."""
    if difference <= TOLERANCE:
        return []
    may_differ = _nondeterministic_tensors(loaded)
    steps = [(node, name) for node in loaded.graph.nodes for name in node.outputs if name and name not in may_differ]
    got = runtime.create_worker(loaded.model, backend, [name for _, name in steps]).run(loaded.feed)
    message = f"{backend} differs from cpu by {difference:.1e}, where the limit is {TOLERANCE:.0e}"
    for node, name in steps:
        if (step := relative_difference(got[name], loaded.tensors[name])) > TOLERANCE:
            return [_disagreement(loaded, backend, f"{message}. The first to differ is {_title(node)}, by {step:.1e}.")]
    return [_disagreement(loaded, backend, f"{message}, but only when it fuses nodes.")]


def _disagreement(loaded: LoadedModel, backend: str, message: str) -> Finding:
    """Returns the error, with help that a run on a third backend decides."""
    third = "burst" if backend == "onnxruntime" else "onnxruntime"
    try:
        _, difference, faulty_output = _compare_with_cpu(loaded, third)
    except runtime.ModelError as fault:
        help = f"{third} gives no second opinion: {fault.reason}. Export an earlier checkpoint."
    else:
        if faulty_output or difference > TOLERANCE:
            help = f"{third} differs too, so the model is too sensitive to rounding. Export an earlier checkpoint."
        else:
            help = f"{third} agrees with cpu, which points to this tool's {backend} backend. Use `--backend {third}`."
    return error("backend-disagrees", UNPLACED, message, help)


def _title(node: Node) -> str:
    return f"{node.op} node {node.name}"
