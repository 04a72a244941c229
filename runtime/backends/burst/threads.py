"""Shares a long run among threads. The split of the work is fixed, so results do not depend on their number."""

import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from runtime.backends.burst.kernels.abi import SCRATCH_BYTES
from runtime.backends.burst.kernels.library import Library
from runtime.backends.burst.plan.memory import INT64, aligned_zeros
from runtime.backends.burst.plan.program import Program
from runtime.graph import Array

_MOST_BY_DEFAULT = 8
_NANOSECONDS_EACH = 200_000  # less work than this is not worth another thread


class Team:
    def __init__(self, kernels: Library, threads: int | None) -> None:
        self._kernels = kernels
        self._size = max(threads or min(_processors(), _MOST_BY_DEFAULT), 1)
        self._helpers = ThreadPoolExecutor(max(self._size - 1, 1), "burst")

    def run(self, program: Program) -> int:
        helpers = min(self._size, program.cost // _NANOSECONDS_EACH) - 1
        if helpers < 1:
            return self._kernels.run(program.address)
        # Fresh for each run: a helper that starts after the run has ended finds all work taken, and touches nothing.
        progress = np.zeros(1 + 2 * len(program), INT64)
        try:
            for _ in range(helpers):
                self._helpers.submit(_take_part, self._kernels, program, progress)
        finally:  # even after Ctrl-C, no helper may go on working once this returns
            refused = _take_part(self._kernels, program, progress)
        return refused


def _take_part(kernels: Library, program: Program, progress: Array) -> int:
    scratch = aligned_zeros(SCRATCH_BYTES // INT64.itemsize, INT64)
    return kernels.run_shared(program.address, scratch.ctypes.data, progress.ctypes.data, _PAUSE)


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


if sys.platform == "win32":
    _yield_processor = ctypes.windll.kernel32.SwitchToThread
else:
    _yield_processor = ctypes.CDLL(None).sched_yield
_PAUSE = ctypes.cast(_yield_processor, ctypes.c_void_p).value
