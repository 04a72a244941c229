"""The step that applies a chain of element-wise functions, or with none, copies."""

from collections.abc import Sequence

from runtime.backends.burst.kernels.abi import BLOCK
from runtime.backends.burst.plan.memory import Step, View, ceil_div, merged_axes

Instruction = tuple[int, Sequence[int]]
"""An opcode and the registers of its arguments. The sources fill the first registers, and each result the next."""

_COPY_BLOCK = 8 * BLOCK  # a copy needs no registers


def write_chain(sources: Sequence[View], instructions: Sequence[Instruction], target: View) -> None:
    if not target.size:
        return
    operands = [*(source.broadcast(target.shape) for source in sources), target]
    axes = merged_axes(target.shape, [operand.strides for operand in operands])
    axes.sort(key=lambda axis: axis[1][-1])
    (wide, columns), (tall, rows), *outer = axes + [(1, (1,) * len(operands))] * (2 - len(axes))
    block = BLOCK if instructions else _COPY_BLOCK
    width = min(wide, block)
    height = min(tall, block // width)
    grid = [ceil_div(wide, width), ceil_div(tall, height), *(size for size, _ in outer)]

    fields: list[int | str | View] = ["locate", "move", "apply", len(sources), len(instructions)]
    fields += [len(grid), height, width, tall, wide, *grid]
    for n, operand in enumerate(operands):
        size = operand.itemsize
        fields += [operand, size, rows[n] * size, columns[n] * size, (operand.buffer.size - operand.offset) * size]
        fields += [width * columns[n] * size, height * rows[n] * size]
        fields += [strides[n] * size for _, strides in outer]
    for opcode, registers in instructions:
        fields += [opcode, *registers, *[registers[0]] * (3 - len(registers))]
    units = grid[0] * grid[1] * (target.size // (wide * tall))
    cost = target.size * (len(operands) + len(instructions)) // 16
    target.buffer.writers.append(Step("chain" if instructions else "copy", fields, units, cost))
