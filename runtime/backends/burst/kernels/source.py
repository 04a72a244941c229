"""The kernels, in Numba's Python. All arguments are 64-bit integers; `plan.steps` writes the fields that they read.

Kernels call each other by address, so that each is compiled just once.
"""

from runtime.backends.burst.kernels import simd
from runtime.backends.burst.kernels.abi import (
    BLOCK,
    FLOAT,
    LANES,
    OPERAND_WORDS,
    PANEL,
    REGISTER_BYTES,
    REGISTERS,
    ROW_MAX,
    ROW_SUM,
    STEP_WORDS,
    TILE_ROWS,
    WORD,
)
from runtime.backends.burst.kernels.intrinsics import (
    atomic_add,
    atomic_read,
    block_extent,
    call,
    copy_bytes,
    floats,
    half_words,
    quotient,
    read,
    shift_right,
    smaller,
    words,
    wrapping_product,
)
from runtime.backends.burst.kernels.simd import ROW_PANELS, TILE_PANELS, VECTOR_BYTES

# About as long as a share of work. Pausing sooner would lose a whole time slice on a busy machine.
_PATIENT_SPINS = 1_000_000
# SplitMix64's constants, as signed numbers.
_GAMMA, _MIX_1, _MIX_2 = (n - 2**64 for n in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


def run(plan: int) -> int:
    """Runs a plan on this thread. Returns 0, or the number from 1 of the step that refused its data."""
    table, steps, scratch = read(plan, 3)
    for step in range(steps):
        kernel, fields, units = read(table + step * STEP_WORDS * WORD, 3)
        if call(kernel, fields, scratch, 0, units):
            return step + 1
    return 0


def run_shared(plan: int, scratch: int, progress: int, pause: int) -> int:
    """Runs a plan with whichever other threads call this too. `progress` counts each step's units taken and done.

    A thread waits only for work that another has begun, so one that starts late, or never, holds nobody up.
    """
    table, steps = read(plan, 2)
    for step in range(steps):
        kernel, fields, units, share = read(table + step * STEP_WORDS * WORD, 4)
        taken = progress + (2 * step + 1) * WORD
        while True:
            first = atomic_add(taken, share)
            if first >= units:
                break
            if call(kernel, fields, scratch, first, smaller(first + share, units)):
                words(progress)[0] = step + 1
            atomic_add(taken + WORD, share)
        total, spins = share * quotient(units + share - 1, share), 0
        while atomic_read(taken + WORD) < total:
            spins += 1
            if spins > _PATIENT_SPINS:
                call(pause)
    refused: int = words(progress)[0]
    return refused


def apply(opcode: int, count: int, target: int, a: int, b: int, c: int) -> int:
    simd.apply_function(opcode, count, target, a, b, c)
    return 0


def move(
    size: int, rows: int, columns: int, target: int, to_row: int, to_column: int, source: int, row: int, column: int
) -> int:
    """Copies a block of elements of `size` bytes, with a row and a column stride on each side."""
    if to_row == to_column * columns and row == column * columns:
        rows, columns = 1, rows * columns
    elif columns < 8 and rows > columns:
        rows, columns, to_row, to_column, row, column = columns, rows, to_column, to_row, column, row
    length = columns * size
    for _ in range(rows):
        if to_column == size and column == size and length >= VECTOR_BYTES:
            simd.copy_vectors(target, source, length)
        elif to_column == size and column == size:
            copy_bytes(target, source, length)
        elif size == WORD:
            for n in range(columns):
                words(target + n * to_column)[0] = words(source + n * column)[0]
        elif to_column == size and column == 0 and length >= VECTOR_BYTES:
            simd.fill_vectors(target, source, length)
        else:
            for n in range(columns):
                half_words(target + n * to_column)[0] = half_words(source + n * column)[0]
        target += to_row
        source += row
    return 0


def locate(operand: int, grid: int, unit: int) -> int:
    """The address of an operand's block. `grid` has the number of blocks along each axis, innermost first."""
    address: int = words(operand)[0]
    axis = 0
    while unit:
        blocks = words(grid)[axis]
        outer = quotient(unit, blocks)
        address += (unit - outer * blocks) * words(operand)[OPERAND_WORDS + axis]
        unit, axis = outer, axis + 1
    return address


def copy(fields: int, scratch: int, first: int, last: int) -> int:
    """A chain of one source and no functions, which needs no registers."""
    locate, move, _, _, _, rank, height, width, tall, wide = read(fields, 10)
    grid = fields + 10 * WORD
    across, down = read(grid, 2)
    source = grid + rank * WORD
    target = source + (OPERAND_WORDS + rank) * WORD
    _, size, from_row, from_column = read(source, 4)
    _, _, row, column = read(target, 4)
    for unit in range(first, last):
        rows, columns = block_extent(unit, across, down, height, tall), block_extent(unit, 1, across, width, wide)
        origin, address = call(locate, source, grid, unit), call(locate, target, grid, unit)
        call(move, size, rows, columns, address, row, column, origin, from_row, from_column)
    return 0


def chain(fields: int, scratch: int, first: int, last: int) -> int:
    """Element-wise functions, fused: each in turn runs over a block that is small enough to stay in the cache."""
    locate, move, apply, sources, functions, rank, height, width, tall, wide = read(fields, 10)
    grid = fields + 10 * WORD
    across, down = read(grid, 2)
    places = words(scratch)  # where each value of the chain is: in its register, or in a source itself
    loaded, loaded_rows, loaded_columns = words(scratch + REGISTERS * WORD), 0, 0
    for unit in range(first, last):
        rows, columns = block_extent(unit, across, down, height, tall), block_extent(unit, 1, across, width, wide)
        count = rows * columns
        padded = (count + LANES - 1) & -LANES
        operand, register = grid + rank * WORD, scratch + REGISTER_BYTES
        for value in range(sources):
            start, size, row, column, room = read(operand, OPERAND_WORDS)
            address = call(locate, operand, grid, unit) if unit else start
            if column == size and (rows == 1 or row == columns * size) and address + padded * size <= start + room:
                places[value], loaded[value] = address, 0
            elif address != loaded[value] or rows != loaded_rows or columns != loaded_columns:
                call(move, size, rows, columns, register, columns * size, size, address, row, column)
                places[value], loaded[value] = register, address
            operand += (OPERAND_WORDS + rank) * WORD
            register += REGISTER_BYTES
        loaded_rows, loaded_columns = rows, columns

        start, size, row, column = read(operand, 4)
        address = call(locate, operand, grid, unit) if unit else start
        in_place = column == size and (rows == 1 or row == columns * size) and count == padded
        for function in range(functions):
            opcode, a, b, c = read(operand + (OPERAND_WORDS + rank + 4 * function) * WORD, 4)
            result = address if in_place and function == functions - 1 else register + function * REGISTER_BYTES
            call(apply, opcode, count, result, places[a], places[b], places[c])
            places[sources + function] = result
        if not in_place:
            call(move, size, rows, columns, address, row, column, places[sources + functions - 1], columns * size, size)
    return 0


def product(fields: int, scratch: int, first: int, last: int) -> int:
    """Dense layers, convolutions and batches of matrix products, with bias and activation. A unit is a band of rows."""
    left, row_table, term_table, terms, terms_in_runs, right, right_table, panels = read(fields, 8)
    bias, result, height, band, bands, apply, activation, parameter = read(fields + 8 * WORD, 8)
    stride = panels * PANEL * FLOAT
    for unit in range(first, last):
        matrix = quotient(unit, bands)
        top = (unit - matrix * bands) * band
        rows = smaller(band, height - top)
        offsets, target = row_table + (matrix * height + top) * WORD, result + (matrix * height + top) * stride
        weights = right + words(right_table)[matrix]
        spare = rows - quotient(rows, TILE_ROWS) * TILE_ROWS
        tiled = rows - spare if spare == 1 or (spare == 2 and panels >= ROW_PANELS) else rows
        for singly in range(2):
            step, group, start, stop = (1, ROW_PANELS, tiled, rows) if singly else (TILE_ROWS, TILE_PANELS, 0, tiled)
            panel = 0
            while panel < panels and start < stop:
                wide, column = group > 1 and panel + group <= panels, panel * PANEL * FLOAT
                row = start
                while row < stop:
                    tile = (
                        left, offsets + row * WORD, stop - row, term_table, terms, terms_in_runs,
                        weights + terms * column, bias + column, target + row * stride + column, stride,
                    )  # fmt: skip
                    if singly and wide:
                        simd.multiply_wide_row(*tile)
                    elif singly:
                        simd.multiply_row(*tile)
                    elif TILE_PANELS > 1 and wide:
                        simd.multiply_wide_tile(*tile)
                    else:
                        simd.multiply_tile(*tile)
                    row += step
                panel += group if wide else 1
        done, count = 0, rows * panels * PANEL
        while activation >= 0 and done < count:
            block = target + done * FLOAT
            call(apply, activation, smaller(BLOCK, count - done), block, block, parameter, parameter)
            done += BLOCK
    return 0


def reduce_rows(fields: int, scratch: int, first: int, last: int) -> int:
    """The sum, the maximum or the place of the first maximum in each row of floats. NaN counts as the largest."""
    kind, source, stride, length, target = read(fields, 5)
    for unit in range(first, last):
        row = source + unit * stride
        if kind == ROW_SUM:
            floats(target)[unit] = simd.sum_of_row(row, length)
            continue
        largest = simd.max_of_row(row, length)
        if kind == ROW_MAX:
            floats(target)[unit] = largest
            continue
        values, place = floats(row), 0
        while place + 1 < length and values[place] != largest and values[place] == values[place]:
            place += 1
        words(target)[unit] = place
    return 0


def fold(fields: int, scratch: int, first: int, last: int) -> int:
    """Combines the `length` layers of a contiguous array, a block of each at a time, by any binary function."""
    apply, opcode, size, source, length, inner, blocks, target = read(fields, 8)
    layer = scratch + REGISTER_BYTES
    for unit in range(first, last):
        outer = quotient(unit, blocks)
        start = (unit - outer * blocks) * BLOCK
        count = smaller(BLOCK, inner - start)
        top = source + (outer * length * inner + start) * size
        copy_bytes(scratch, top, count * size)
        for n in range(1, length):
            copy_bytes(layer, top + n * inner * size, count * size)
            call(apply, opcode, count, scratch, scratch, layer, layer)
        copy_bytes(target + (outer * inner + start) * size, scratch, count * size)
    return 0


def gather(fields: int, scratch: int, first: int, last: int) -> int:
    """Copies the slices that the indices choose, and refuses an index that is out of range."""
    source, length, slice_bytes, indices, count, target = read(fields, 6)
    for unit in range(first, last):
        outer = quotient(unit, count)
        index = words(indices)[unit - outer * count]
        if index < 0:
            index += length
        if index < 0 or index >= length:
            return 1
        copy_bytes(target + unit * slice_bytes, source + (outer * length + index) * slice_bytes, slice_bytes)
    return 0


def uniform(fields: int, scratch: int, first: int, last: int) -> int:
    """Draws from the open interval (0, 1) by SplitMix64. It is one unit, so that threads cannot reorder the draws."""
    state, count, target = read(fields, 3)
    position = words(state)[0]
    for n in range(count):
        mixed = wrapping_product(position + n, _GAMMA)
        mixed = wrapping_product(mixed ^ shift_right(mixed, 30), _MIX_1)
        mixed = wrapping_product(mixed ^ shift_right(mixed, 27), _MIX_2)
        floats(target)[n] = (shift_right(mixed, 40) | 1) * 2.0**-24
    words(state)[0] = position + count
    return 0


KERNELS = (run, run_shared, apply, move, locate, copy, chain, product, reduce_rows, fold, gather, uniform)
