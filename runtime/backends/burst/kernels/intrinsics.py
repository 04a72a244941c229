"""What kernels need and Numba's Python lacks: raw memory, calls by address, and atomic counters."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from runtime.backends.burst.kernels.abi import WORD
from runtime.backends.burst.kernels.vectors import INT64, pointer


def on_words(emit: Callable[..., Any], result: Any = types.int64) -> Any:
    """An intrinsic that takes integers. `emit(builder, *integers)` writes its code; its result defaults to 0."""

    def typer(typing_context: Any, *words: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = emit(builder, *cgutils.unpack_tuple(builder, arguments[0]))
            return INT64(0) if value is None else value

        return result(types.StarArgTuple.from_types([types.int64] * len(words))), generate

    return intrinsic(typer)


def _pointer_to(element: Any, llvm_element: Any) -> Any:
    return on_words(lambda builder, address: pointer(builder, address, to=llvm_element), types.CPointer(element))


words = _pointer_to(types.int64, INT64)
half_words = _pointer_to(types.int32, ir.IntType(32))
floats = _pointer_to(types.float32, ir.FloatType())


def _read(typing_context: Any, address: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = [pointer(builder, arguments[0], INT64(WORD * n), INT64) for n in range(count.literal_value)]
        return context.make_tuple(builder, signature.return_type, [builder.load(place) for place in places])

    if not isinstance(count, types.IntegerLiteral):
        return None
    return types.UniTuple(types.int64, count.literal_value)(types.int64, count), generate


def _call(builder: Any, address: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(INT64, [INT64] * len(arguments))
    return builder.call(builder.inttoptr(address, signature.as_pointer()), arguments)


def _copy_bytes(builder: Any, target: Any, source: Any, count: Any) -> None:
    cgutils.raw_memcpy(builder, pointer(builder, target), pointer(builder, source), count, 1)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def _block_extent(builder: Any, unit: Any, inner_blocks: Any, blocks: Any, extent: Any, size: Any) -> Any:
    """A unit's length along an axis of `size` that is cut into `blocks`: the full `extent`, or less at the end."""
    index = builder.urem(builder.udiv(unit, inner_blocks), blocks)
    return _smaller(builder, extent, builder.sub(size, builder.mul(index, extent)))


def _atomic_add(builder: Any, address: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", pointer(builder, address, to=INT64), amount, "seq_cst")


read: Any = intrinsic(prefer_literal=True)(_read)
call = on_words(_call)
copy_bytes = on_words(_copy_bytes)
smaller = on_words(_smaller)
block_extent = on_words(_block_extent)
quotient = on_words(lambda builder, a, b: builder.udiv(a, b))
shift_right = on_words(lambda builder, value, bits: builder.lshr(value, bits))
wrapping_product = on_words(lambda builder, a, b: builder.mul(a, b))
atomic_add = on_words(_atomic_add)
atomic_read = on_words(lambda builder, at: builder.load_atomic(pointer(builder, at, to=INT64), "seq_cst", WORD))
