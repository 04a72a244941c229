"""Measures how long a model's decisions take on each backend."""

import functools
import re
import statistics
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from runtime.backends import create_worker
from runtime.graph import Array, Graph, TensorSpec
from runtime.limits import check_shape
from runtime.model import Model
from runtime.policy import TensorRoles
from runtime.tensor_names import role_of

_DECISION = re.compile(r"action|(continuous|discrete)_actions|recurrent_out")
_ROUNDS = 7
_ROUND_SECONDS = 0.02


@dataclass(frozen=True)
class Timing:
    backend: str
    batch: int
    latency: float
    """This is the median of the seconds that a whole batch takes."""

    @property
    def decisions_per_second(self) -> float:
        return self.batch / self.latency


def bench(model: Model, backends: Iterable[str], batches: Iterable[int], threads: int | None = None) -> list[Timing]:
    """Returns the timings by backend, then by batch. Loading, planning and compiling are not timed."""
    timings, sizes = [], tuple(batches)
    for backend in backends:
        worker = create_worker(model, backend, decision_outputs(model), threads=threads)
        for batch in sizes:
            # A graph with a batch of 1 built in has to run once for each agent.
            rows, runs = (1, batch) if TensorRoles.of(model, "").takes_one_row else (batch, 1)
            decide = functools.partial(worker.run, sample_feed(worker.graph, rows))
            timings.append(Timing(backend, batch, runs * _latency(decide)))
    return timings


def decision_outputs(model: Model) -> list[str]:
    """Lists the actions and the memories, or every output of a model that is not a policy."""
    actions = [name for name in model.graph.outputs if _DECISION.fullmatch(role_of(name))]
    return [*actions, *(memory.output for memory in model.memories)] if actions else list(model.graph.outputs)


def sample_feed(graph: Graph, batch: int) -> dict[str, Array]:
    random = np.random.default_rng(0)
    return {name: _sample(spec, batch, random) for name, spec in graph.inputs.items()}


def _sample(spec: TensorSpec, batch: int, random: np.random.Generator) -> Array:
    role, shape = role_of(spec.name), [size or 1 for size in spec.shape or ()]
    if role in ("sequence_length", "batch_size"):
        return np.full(shape, batch if role == "batch_size" else 1, spec.dtype)
    shape[:1] = [batch] if shape else []
    check_shape(shape)
    # Cast to integers, values below 1 are valid indices.
    return np.asarray(np.ones(shape) if role == "action_masks" else random.random(shape, np.float32), spec.dtype)


def _latency(work: Callable[[], object]) -> float:
    work()
    calls = max(1, int(_ROUND_SECONDS / max(timeit.timeit(work, number=1), 1e-6)))
    return statistics.median(timeit.repeat(work, number=calls, repeat=_ROUNDS)) / calls
