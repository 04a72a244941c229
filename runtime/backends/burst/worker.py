"""Runs plans. The path of a repeated call is kept short, as a small policy takes only a microsecond or two."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from runtime.backends.burst.kernels.library import library
from runtime.backends.burst.plan.program import Program
from runtime.backends.burst.planner import Planner
from runtime.backends.burst.threads import Team
from runtime.errors import LimitError
from runtime.graph import Array, Graph
from runtime.worker import Worker

_KEPT_PROGRAMS = 64
_KEPT_BYTES = 256 * 2**20
_SHARED_NANOSECONDS = 400_000  # waking a thread takes about a tenth of this


class BurstWorker(Worker):
    def __init__(self, graph: Graph, seed: int, threads: int | None) -> None:
        super().__init__(graph)
        self._planner = Planner(graph)
        self._kernels = library()
        self._team = Team(self._kernels, threads)
        self._random_state = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        self._programs: dict[object, Program] = {}
        self._latest: Program | None = None
        self._lock = threading.Lock()  # a program's memory serves one call at a time

    def run(self, feed: Mapping[str, ArrayLike]) -> dict[str, Array]:
        with self._lock:
            program = self._latest
            if program is None or not _accepts(program, feed):
                checked = self.checked_feed(feed)
                program = self._program_for(checked)
                for name, _, _, slot in program.inputs:
                    slot[...] = checked[name]
            if program.cost < _SHARED_NANOSECONDS:
                refused = self._kernels.run(program.address)
            else:
                refused = self._team.run(program)
            for borrowed in program.borrowed.values():
                borrowed.held = None
            if refused:
                raise program.refusal(refused)
            return {name: array.astype(dtype, "C") for name, array, dtype in program.outputs}

    def _program_for(self, feed: Mapping[str, Array]) -> Program:
        shaping = tuple(feed[name].tobytes() for name in self._planner.shaping_inputs)
        key = (*(array.shape for array in feed.values()), shaping)
        if key not in self._programs:
            kept = self._programs
            while len(kept) >= _KEPT_PROGRAMS or sum(program.bytes for program in kept.values()) > _KEPT_BYTES:
                del kept[next(iter(kept))]
            try:
                kept[key] = Program(*self._planner.plan(feed), self._kernels, self._random_state)
            except MemoryError as error:
                raise LimitError("there is not enough memory for the model's tensors") from error
        self._latest = None if shaping else self._programs[key]
        return self._programs[key]


def _accepts(program: Program, feed: Mapping[str, Any]) -> bool:
    """Hands the feed to the program, if it is made of just the arrays that the program was planned for."""
    for name, shape, dtype, slot in program.inputs:
        array = feed.get(name)
        if type(array) is not np.ndarray or array.shape != shape or array.dtype != dtype:
            return False
        slot[...] = array
    return True
