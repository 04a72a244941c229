"""The inner loops, as Numba intrinsics on LLVM vectors."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from runtime.backends.burst.kernels.abi import FLOAT, LANES, OPCODES, PANEL, RUN, TILE_ROWS, WORD
from runtime.backends.burst.kernels.functions import function_for, maximum
from runtime.backends.burst.kernels.intrinsics import on_words
from runtime.backends.burst.kernels.machine import host
from runtime.backends.burst.kernels.vectors import FLOAT32, FLOAT64, INT64, Vector, pointer

# A tile's sums must fit the vector registers. LLVM splits a panel's row over two with AVX2, and over four on Arm.
TILE_PANELS = 2 if host().has_avx512 else 1
ROW_PANELS = 4
VECTOR_BYTES = LANES * FLOAT

_ELEMENTS = {"float32": (FLOAT32, FLOAT), "float64": (FLOAT64, WORD), "int64": (INT64, WORD)}


def _apply_function(builder: Any, opcode: Any, count: Any, target: Any, *sources: Any) -> None:
    """Works in whole vectors, so every array must have room for `count` rounded up to LANES."""
    done = builder.append_basic_block()
    switch = builder.switch(opcode, done)
    for (kind, name), case in OPCODES.items():
        block = builder.append_basic_block()
        switch.add_case(INT64(case), block)
        builder.position_at_end(block)
        (element, size), converts = _ELEMENTS[kind], name.startswith("to_")
        target_size = _ELEMENTS[name.removeprefix("to_")][1] if converts else size
        lanes = LANES if size == target_size == FLOAT else 1
        with cgutils.for_range_slice(builder, INT64(0), count, INT64(lanes)) as (index, _):
            offset = builder.mul(index, INT64(size))
            arguments = [Vector.load(builder, element, lanes, source, offset) for source in sources]
            function_for(kind, name)(*arguments).store(target, builder.mul(index, INT64(target_size)))
        _keep_rolled(builder, block)
        builder.branch(done)
    builder.position_at_end(done)


def _keep_rolled(builder: Any, before_loop: Any) -> None:
    """These loops are wide already; unrolling them would only add to the time to compile."""
    module, (header,) = builder.module, before_loop.terminator.operands
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [hint], name=str(len(module.metadata)))
    loop.operands = (loop, hint)  # a loop's metadata starts with itself
    for block in builder.function.blocks:
        if block is not before_loop and block.is_terminated and list(block.terminator.operands) == [header]:
            block.terminator.set_metadata("llvm.loop", loop)


def _write_vectors(builder: Any, target: Any, size: Any, vector_at: Callable[[Any], Vector]) -> None:
    """`size` is at least VECTOR_BYTES; the last vector overlaps the one before."""
    last, before_loop = builder.sub(size, INT64(VECTOR_BYTES)), builder.block
    with cgutils.for_range_slice(builder, INT64(0), last, INT64(VECTOR_BYTES)) as (offset, _):
        vector_at(offset).store(target, offset)
    _keep_rolled(builder, before_loop)
    vector_at(last).store(target, last)


def _fill_vectors(builder: Any, target: Any, source: Any, size: Any) -> None:
    vector = Vector.repeat(builder, builder.load(pointer(builder, source, to=FLOAT32)), LANES)
    _write_vectors(builder, target, size, lambda offset: vector)


def _copy_vectors(builder: Any, target: Any, source: Any, size: Any) -> None:
    _write_vectors(builder, target, size, functools.partial(Vector.load, builder, FLOAT32, LANES, source))


def _reduce_row(combine: Callable[[Vector, Vector], Vector], start: float, builder: Any, row: Any, count: Any) -> Any:
    def fold(total: Vector, first: Any, last: Any) -> Vector:
        slot = cgutils.alloca_once_value(builder, total.value)
        with cgutils.for_range_slice(builder, first, last, INT64(total.lanes)) as (index, _):
            values = Vector.load(builder, FLOAT32, total.lanes, row, builder.mul(index, INT64(FLOAT)))
            builder.store(combine(values, Vector(builder, builder.load(slot))).value, slot)
        return Vector(builder, builder.load(slot))

    lanes = LANES // 2  # most rows are short
    in_vectors = builder.and_(count, INT64(-lanes))
    total = fold(Vector.repeat(builder, FLOAT32(start), lanes), INT64(0), in_vectors)
    while total.lanes > 1:
        half = total.lanes // 2
        total = combine(total.pick(range(half)), total.pick(range(half, total.lanes)))
    return fold(total, in_vectors, count).first()


def _multiply_tile(height: int, panels: int, builder: Any, *tile: Any) -> None:
    """target[r, c] = bias[c] + the sum over t of left[row_offsets[r] + term_offsets[t]] * right[t, c].

    The sums stay in registers. With fewer than `height` rows left, the last one is computed several times over.
    """
    left, row_offsets, rows, term_offsets, terms, terms_in_runs, right, bias, target, target_stride = tile

    def entry(table: Any, index: Any) -> Any:
        return builder.load(pointer(builder, table, builder.mul(index, INT64(WORD)), INT64))

    last = builder.sub(rows, INT64(1))
    indices = [builder.select(builder.icmp_signed("<", INT64(n), last), INT64(n), last) for n in range(height)]
    starts = [builder.add(left, entry(row_offsets, index)) for index in indices]
    columns = [INT64(n * PANEL * FLOAT) for n in range(panels)]
    panel_starts = [builder.add(right, builder.mul(terms, column)) for column in columns]
    biases = [Vector.load(builder, FLOAT32, PANEL, bias, column) for column in columns]
    sums = [[cgutils.alloca_once_value(builder, each.value) for each in biases] for _ in indices]

    for first, stop, run in ((INT64(0), terms_in_runs, RUN), (terms_in_runs, terms, 1)):
        before_loop = builder.block
        with cgutils.for_range_slice(builder, first, stop, INT64(run)) as (term, _):
            run_offset, run_weights = entry(term_offsets, term), builder.mul(term, INT64(PANEL * FLOAT))
            for n in range(run):
                offset = builder.add(run_offset, INT64(n * FLOAT))
                weight_offset = builder.add(run_weights, INT64(n * PANEL * FLOAT))
                weights = [Vector.load(builder, FLOAT32, PANEL, start, weight_offset) for start in panel_starts]
                for start, slots in zip(starts, sums, strict=True):
                    factor = Vector.repeat(builder, builder.load(pointer(builder, start, offset, FLOAT32)), PANEL)
                    for weight, slot in zip(weights, slots, strict=True):
                        builder.store(factor.multiply_add(weight, Vector(builder, builder.load(slot))).value, slot)
        _keep_rolled(builder, before_loop)

    for index, slots in zip(indices, sums, strict=True):
        row = builder.add(target, builder.mul(index, target_stride))
        for column, slot in zip(columns, slots, strict=True):
            Vector(builder, builder.load(slot)).store(row, column)


apply_function = on_words(_apply_function)
fill_vectors = on_words(_fill_vectors)
copy_vectors = on_words(_copy_vectors)
sum_of_row = on_words(functools.partial(_reduce_row, operator.add, 0.0), types.float32)
max_of_row = on_words(functools.partial(_reduce_row, maximum, float("-inf")), types.float32)
multiply_wide_tile = on_words(functools.partial(_multiply_tile, TILE_ROWS, TILE_PANELS))
multiply_tile = on_words(functools.partial(_multiply_tile, TILE_ROWS, 1))
multiply_wide_row = on_words(functools.partial(_multiply_tile, 1, ROW_PANELS))
multiply_row = on_words(functools.partial(_multiply_tile, 1, 1))
