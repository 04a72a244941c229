"""Measures how long a model's decisions take on each backend."""

import functools
import re
import statistics
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from runtime.backends import create_worker
from runtime.model import Model
from runtime.policy import TensorRoles
from runtime.sample_inputs import sample_feed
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


def _latency(work: Callable[[], object]) -> float:
    work()
    calls = max(1, int(_ROUND_SECONDS / max(timeit.timeit(work, number=1), 1e-6)))
    return statistics.median(timeit.repeat(work, number=calls, repeat=_ROUNDS)) / calls
