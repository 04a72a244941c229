"""Makes every backend refuse what the reference backend refuses, where a backend would compute a wrong value."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from runtime.backends.cpu import CpuWorker
from runtime.graph import Array, Graph, Node
from runtime.worker import Worker


def guarded(worker: Worker, graph: Graph) -> Worker:
    """Returns the worker itself, unless the graph has a node that is valid only for some inputs."""
    doubtful = [node.outputs[0] for node in graph.nodes if _is_doubtful(node, graph)]
    return _GuardedWorker(worker, graph, doubtful) if doubtful else worker


def _is_doubtful(node: Node, graph: Graph) -> bool:
    """Tells whether the reference backend refuses this node for some inputs, which other backends would not notice."""
    if node.op == "AveragePool":
        return bool(node.attributes.get("ceil_mode") and node.attributes.get("count_include_pad"))
    if node.op == "Dropout" and any(node.inputs[2:]):
        training_mode = graph.constants.get(node.inputs[2])
        return training_mode is None or bool(training_mode.any())
    if node.op == "Pad":
        pads = graph.constants.get(node.inputs[1]) if node.inputs[1:] else node.attributes.get("pads")
        return pads is None or not all(isinstance(amount, np.integer) and amount >= 0 for amount in np.ravel(pads))
    return False


class _GuardedWorker(Worker):
    def __init__(self, worker: Worker, graph: Graph, doubtful: list[str]) -> None:
        super().__init__(graph)
        self._worker, self._reference = worker, CpuWorker(graph.pruned_to(doubtful), 0)
        self.adapter, self.cpu_nodes = worker.adapter, worker.cpu_nodes

    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        self._reference.run(feed)
        return self._worker.run(feed)
