"""An independent second opinion: onnxruntime's CPU provider."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike

from runtime.errors import RunError
from runtime.formats.onnx_file import to_proto
from runtime.graph import Array, Graph
from runtime.operators import RANDOM_OPERATORS
from runtime.worker import Worker

_FATAL_ONLY = 4


class SessionWorker(Worker):
    def __init__(self, graph: Graph, seed: int, options: onnxruntime.SessionOptions) -> None:
        super().__init__(graph)
        self._outputs = list(graph.outputs)
        try:
            model = to_proto(_with_any_batch(_seeded(graph, seed))).SerializeToString()
            self.session = onnxruntime.InferenceSession(model, options, enable_fallback=False)
        except Exception as error:  # onnxruntime's errors share no base class
            raise RunError(f"onnxruntime refuses the graph: {error}") from error

    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        inputs = self.checked_feed(feed)
        try:
            return dict(zip(self._outputs, self.session.run(self._outputs, inputs), strict=True))
        except Exception as error:
            raise RunError(f"onnxruntime cannot run the graph: {error}") from error


def create(graph: Graph, seed: int, threads: int | None) -> Worker:
    return SessionWorker(graph, seed, session_options(threads))


def session_options(threads: int | None) -> onnxruntime.SessionOptions:
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = threads or 0
    return options


def _seeded(graph: Graph, seed: int) -> Graph:
    """Gives each random node a seed of its own: with a shared one, the branches of a policy would draw alike."""
    random = np.random.default_rng(seed)
    nodes = [
        replace(node, attributes={**node.attributes, "seed": float(random.integers(1, 2**24))})
        if node.op in RANDOM_OPERATORS
        else node
        for node in graph.nodes
    ]
    return replace(graph, nodes=tuple(nodes))


def _with_any_batch(graph: Graph) -> Graph:
    inputs = {
        name: replace(spec, shape=(None, *spec.shape[1:])) if spec.shape else spec
        for name, spec in graph.inputs.items()
    }
    return replace(graph, inputs=inputs)
