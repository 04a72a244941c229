"""The order of the steps, and the sharing of memory between buffers that are never needed at once."""

import bisect
from collections.abc import Iterable, Iterator, Sequence

from runtime.backends.burst.kernels.abi import CACHE_LINE
from runtime.backends.burst.plan.memory import Buffer, Step, ceil_div


def schedule(results: Iterable[Buffer]) -> list[Step]:
    """Only the steps that the results need, each after those that it reads from."""
    steps: list[Step] = []
    seen: set[Buffer] = set()
    stack: list[tuple[Sequence[Step], Iterator[Buffer]]] = [((), iter(results))]
    while stack:
        writers, needed = stack[-1]
        buffer = next((each for each in needed if each.writers and each not in seen), None)
        if buffer is None:
            steps += writers
            stack.pop()
        else:
            seen.add(buffer)
            stack.append((buffer.writers, iter([each for step in buffer.writers for each in step.buffers()])))
    return steps


def place(steps: Sequence[Step], results: Iterable[Buffer]) -> tuple[dict[Buffer, int], int]:
    """The offset of each intermediate buffer, and the bytes that all take."""
    touched = [dict.fromkeys(each for each in step.buffers() if each.writers) for step in steps]
    last_use = {buffer: number for number, buffers in enumerate(touched) for buffer in buffers}
    last_use |= dict.fromkeys(results, len(steps))
    blocks: dict[Buffer, tuple[int, int]] = {}
    free: list[tuple[int, int]] = []  # (size, offset), smallest first
    total = 0
    for number, buffers in enumerate(touched):
        for buffer in buffers:
            if buffer not in blocks:
                size = ceil_div(buffer.size * buffer.dtype.itemsize, CACHE_LINE) * CACHE_LINE
                if (fit := bisect.bisect_left(free, (size, 0))) < len(free):
                    blocks[buffer] = free.pop(fit)
                else:
                    blocks[buffer], total = (size, total), total + size
        for buffer in buffers:
            if last_use[buffer] == number:
                bisect.insort(free, blocks[buffer])
    return {buffer: offset for buffer, (_, offset) in blocks.items()}, total
