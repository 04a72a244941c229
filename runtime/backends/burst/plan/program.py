"""A plan linked to real memory, ready to run."""

from collections.abc import Mapping

import numpy as np

from runtime.backends.burst.kernels.abi import SCRATCH_BYTES, STEP_WORDS, WORD
from runtime.backends.burst.kernels.library import Library
from runtime.backends.burst.plan.arena import place, schedule
from runtime.backends.burst.plan.memory import INT64, Buffer, Step, View, aligned_zeros, ceil_div
from runtime.backends.burst.plan.movement import RANDOM_STATE
from runtime.backends.burst.plan.tensor import Tensor
from runtime.errors import RunError
from runtime.graph import Array
from runtime.limits import check_live_bytes

_BYTES = np.dtype(np.uint8)
_HEADER_WORDS = 3
_COPIED_INPUT_BYTES = 32 * 1024  # up to here, copying an input is quicker than asking NumPy for its address
_SHARE_NANOSECONDS = 10_000


class BorrowedInput:
    """A large input, which the kernels read where the caller has it. It is assigned to like an array."""

    def __init__(self, dtype: np.dtype[np.generic]) -> None:
        self._dtype = dtype
        self.held: Array | None = None
        self.words = memoryview(b"")
        self.references: list[tuple[int, int]] = []

    def __setitem__(self, _: object, array: Array) -> None:
        self.held = array.astype(self._dtype, order="C", copy=not array.flags.aligned)
        address = self.held.ctypes.data
        for place_in_plan, offset in self.references:
            self.words[place_in_plan] = address + offset


class Program:
    def __init__(
        self, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor], kernels: Library, random_state: Array
    ) -> None:
        results = {name: tensor.view() for name, tensor in outputs.items()}
        result_buffers = [view.buffer for view in results.values()]
        self._steps = schedule(result_buffers)
        self._kernels = kernels
        self.cost = sum(step.cost for step in self._steps)

        offsets, self.bytes = place(self._steps, result_buffers)
        check_live_bytes(self.bytes + sum(view.size * view.itemsize for view in results.values()))
        self._arena = aligned_zeros(SCRATCH_BYTES + self.bytes, _BYTES)
        self._memory = {buffer: self._arena[SCRATCH_BYTES + offset :] for buffer, offset in offsets.items()}
        self._memory[RANDOM_STATE.buffer] = random_state
        self.borrowed: dict[Buffer, BorrowedInput] = {}

        self.inputs = [(name, x.shape, x.dtype, self._slot(x.view(), result_buffers)) for name, x in inputs.items()]
        self.outputs = [(name, self._array(view), outputs[name].dtype) for name, view in results.items()]
        self._words = self._link(scratch=self._arena.ctypes.data)
        self.address: int = self._words.ctypes.data

    def __len__(self) -> int:
        return len(self._steps)

    def refusal(self, number: int) -> RunError:
        return RunError(self._steps[number - 1].refusal)

    def _slot(self, view: View, results: list[Buffer]) -> Array | BorrowedInput:
        if view.size * view.itemsize > _COPIED_INPUT_BYTES and view.buffer not in results:
            return self.borrowed.setdefault(view.buffer, BorrowedInput(view.buffer.dtype))
        return self._array(view)

    def _array(self, view: View) -> Array:
        return view.array(self._memory_of(view.buffer))

    def _memory_of(self, buffer: Buffer) -> Array:
        if buffer not in self._memory:
            self._memory[buffer] = np.zeros(buffer.size, buffer.dtype) if buffer.data is None else buffer.data
        return self._memory[buffer]

    def _link(self, scratch: int) -> Array:
        """A header, the table of steps, and then each step's fields."""
        start = _HEADER_WORDS + STEP_WORDS * len(self._steps)
        words = np.empty(start + sum(len(step.fields) for step in self._steps), INT64)
        base = words.ctypes.data
        table, fields = [base + _HEADER_WORDS * WORD, len(self._steps), scratch], list[int]()
        for step in self._steps:
            table += [self._kernels.address(step.kernel), base + (start + len(fields)) * WORD, step.units, _share(step)]
            for field in step.fields:
                fields.append(self._address(field, start + len(fields)) if isinstance(field, str | View) else field)
        words[:] = table + fields
        for borrowed in self.borrowed.values():
            borrowed.words = words.data
        return words

    def _address(self, field: str | View, place_in_plan: int) -> int:
        if isinstance(field, str):
            return self._kernels.address(field)
        offset = field.offset * field.itemsize
        if field.buffer in self.borrowed:
            self.borrowed[field.buffer].references.append((place_in_plan, offset))
            return 0
        return self._memory_of(field.buffer).ctypes.data + offset


def _share(step: Step) -> int:
    """How many units a thread takes at once."""
    return max(1, min(step.units, ceil_div(step.units * _SHARE_NANOSECONDS, step.cost + 1)))
