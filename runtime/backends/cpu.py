"""Implements the reference backend, which makes one NumPy call for each node."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from runtime.graph import Array, Graph
from runtime.limits import check_live_bytes
from runtime.operators import evaluate_call
from runtime.operators.call import Call
from runtime.worker import Worker


class CpuWorker(Worker):
    def __init__(self, graph: Graph, seed: int) -> None:
        super().__init__(graph)
        random = np.random.default_rng(seed)
        passing = {name for node in graph.nodes for name in node.outputs} - {"", *graph.outputs}
        last_readers = {name: place for place, node in enumerate(graph.nodes) for name in node.inputs}
        self._calls = [Call(node, graph.opset, random) for node in graph.nodes]
        self._freed_after = [
            {name for name in node.inputs if name in passing and last_readers[name] == place}
            for place, node in enumerate(graph.nodes)
        ]

    @np.errstate(all="ignore")
    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        tensors, live_bytes = {**self.graph.constants, **self.checked_feed(feed)}, 0
        for call, freed in zip(self._calls, self._freed_after, strict=True):
            results = evaluate_call(call, list(map(tensors.get, call.node.inputs)))
            for name, value in zip(call.node.outputs, results, strict=False):
                if name:
                    tensors[name] = value
                    live_bytes += value.nbytes
            check_live_bytes(live_bytes)
            for name in freed:
                live_bytes -= tensors.pop(name).nbytes
        return {name: tensors[name].copy() for name in self.graph.outputs}


def create(graph: Graph, seed: int, threads: int | None) -> Worker:
    return CpuWorker(graph, seed)
