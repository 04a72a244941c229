"""Implements the reference backend, which makes one NumPy call for each node."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from runtime.graph import Array, Graph
from runtime.limits import check_live_bytes
from runtime.operators import evaluate
from runtime.worker import Worker


class CpuWorker(Worker):
    def __init__(self, graph: Graph, seed: int) -> None:
        super().__init__(graph)
        self._random = np.random.default_rng(seed)
        kept = set(graph.outputs)
        self._last_reader = {name: node for node in graph.nodes for name in node.inputs if name not in kept}

    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        given = {**self.graph.constants, **self.checked_feed(feed)}
        computed: dict[str, Array] = {}
        live_bytes = 0
        for node in self.graph.nodes:
            inputs = [computed.get(name, given.get(name)) for name in node.inputs]
            for name, value in zip(node.outputs, evaluate(node, inputs, self.graph.opset, self._random), strict=False):
                if name:
                    computed[name] = value
                    live_bytes += value.nbytes
            check_live_bytes(live_bytes)
            for name in node.inputs:
                if name in computed and self._last_reader.get(name) is node:
                    live_bytes -= computed.pop(name).nbytes
        tensors = given | computed
        return {name: tensors[name].copy() for name in self.graph.outputs}


def create(graph: Graph, seed: int, threads: int | None) -> Worker:
    return CpuWorker(graph, seed)
