"""Runs models on onnxruntime's CPU provider, as an independent second opinion.

onnxruntime has no limit on sizes and aborts the whole process on some malformed graphs. So the reference backend
rehearses whatever it is about to see for the first time: the constant part of a graph, and each new input shape.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike

from runtime.backends.cpu import CpuWorker
from runtime.errors import RunError, UnsupportedModelError
from runtime.formats.onnx_file import to_proto
from runtime.graph import Array, Graph, Node
from runtime.operators import RANDOM_OPERATORS
from runtime.operators.call import DTYPES
from runtime.worker import Worker

_FATAL_ONLY = 4


class SessionWorker(Worker):
    def __init__(self, graph: Graph, seed: int, options: onnxruntime.SessionOptions) -> None:
        super().__init__(graph)
        self._outputs = list(graph.outputs)
        self._rehearsed: set[tuple[tuple[int, ...], ...]] = set()
        if wrong := next(filter(_is_padded_wrongly, graph.nodes), None):
            reason = f"onnxruntime ignores dilations when it works out auto_pad, as in {wrong.op} node {wrong.name!r}"
            raise UnsupportedModelError(reason, "Choose another backend.")
        CpuWorker(_constant_part(graph), seed).run({})
        try:
            model = to_proto(_with_any_batch(_seeded(graph, seed))).SerializeToString()
            self.session = onnxruntime.InferenceSession(model, options, enable_fallback=False)
        except Exception as error:  # onnxruntime's errors share no base class
            raise RunError(f"onnxruntime refuses the graph: {error}") from error

    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        inputs = self.checked_feed(feed)
        if not all(value.size for value in inputs.values()):  # Some of onnxruntime's kernels abort on an empty batch.
            return CpuWorker(self.graph, 0).run(inputs)
        if (shapes := tuple(value.shape for value in inputs.values())) not in self._rehearsed:
            CpuWorker(self.graph, 0).run(inputs)
            self._rehearsed.add(shapes)
        try:
            outputs = dict(zip(self._outputs, self.session.run(self._outputs, inputs), strict=True))
        except Exception as error:
            raise RunError(f"onnxruntime cannot run the graph: {error}") from error
        return outputs | {name: value.copy() for name, value in inputs.items() if name in outputs}


def create(graph: Graph, seed: int, threads: int | None) -> Worker:
    return SessionWorker(graph, seed, session_options(threads))


def silence_logs() -> None:
    """Turns onnxruntime's log off. Whatever matters in it also comes back as an exception."""
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)


def session_options(threads: int | None) -> onnxruntime.SessionOptions:
    silence_logs()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = threads or 0
    return options


def _is_padded_wrongly(node: Node) -> bool:
    is_automatic = str(node.attributes.get("auto_pad", "")).startswith("SAME")
    return (
        node.op.endswith("Pool") and is_automatic and bool(np.any(np.not_equal(node.attributes.get("dilations", 1), 1)))
    )


def _constant_part(graph: Graph) -> Graph:
    known, nodes = {"", *graph.constants}, []
    for node in graph.nodes:
        if known.issuperset(node.inputs):
            known.update(node.outputs)
            nodes.append(node)
    return replace(graph, nodes=tuple(nodes), inputs={}, outputs=())


def _seeded(graph: Graph, seed: int) -> Graph:
    """Gives each random node a seed of its own: with a shared one, the branches of a policy would draw alike."""
    random, constants, nodes = np.random.default_rng(seed), dict(graph.constants), []
    for node in graph.nodes:
        if node.op in RANDOM_OPERATORS:
            seeded = replace(node, attributes={**node.attributes, "seed": float(random.integers(1, 2**24))})
            nodes += _with_positive_spread(seeded, constants)
        else:
            nodes.append(node)
    return replace(graph, nodes=tuple(nodes), constants=constants)


def _with_positive_spread(node: Node, constants: dict[str, Array]) -> list[Node]:
    """onnxruntime aborts on a distribution with no spread; that one is drawn in its standard form, and scaled."""
    attributes, name = dict(node.attributes), node.outputs[0]
    if "Normal" in node.op:
        offset, spread = attributes.pop("mean", 0.0), attributes.pop("scale", 1.0)
    else:
        offset = attributes.pop("low", 0.0)
        spread = attributes.pop("high", 1.0) - offset
    if spread > 0:
        return [node]
    dtype = DTYPES[attributes.setdefault("dtype", 1)]
    constants.update({f"{name}#spread": np.array(spread, dtype), f"{name}#offset": np.array(offset, dtype)})
    return [
        replace(node, outputs=(f"{name}#standard",), attributes=attributes),
        Node(f"{name}#scaled", "Mul", (f"{name}#standard", f"{name}#spread"), (f"{name}#scaled",), {}),
        Node(f"{name}#moved", "Add", (f"{name}#scaled", f"{name}#offset"), (name,), {}),
    ]


def _with_any_batch(graph: Graph) -> Graph:
    inputs = {
        name: replace(spec, shape=(None, *spec.shape[1:])) if spec.shape else spec
        for name, spec in graph.inputs.items()
    }
    return replace(graph, inputs=inputs)
