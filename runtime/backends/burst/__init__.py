"""The stand-in for Unity's Burst device: a graph becomes a plan, which a fixed set of Numba kernels runs."""

from runtime.backends.burst.worker import BurstWorker
from runtime.graph import Graph
from runtime.worker import Worker

__all__ = ["create"]


def create(graph: Graph, seed: int, threads: int | None) -> Worker:
    return BurstWorker(graph, seed, threads)
