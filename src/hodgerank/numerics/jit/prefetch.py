"""Software prefetching, for compiled loops that read a large array in random order."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hodgerank.numerics.jit.simd import CACHE_LINE

LOOKAHEAD = 16  # edges


@intrinsic
def peek(typing: Any, indices: Any, at: Any) -> Any:
    """Return `indices[at]`, or `indices[0]` if `at` is past the end."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        held = context.make_array(indices)(context, builder, args[0])
        place = context.cast(builder, args[1], at, types.intp)
        is_inside = builder.icmp_signed("<", place, held.nitems)
        place = builder.select(is_inside, place, cgutils.intp_t(0))
        return builder.load(builder.gep(held.data, [place]))

    return (indices.dtype(indices, at), emit) if indices.layout == "C" else None


@intrinsic
def prefetch(typing: Any, array: Any, row: Any, width: Any) -> Any:
    """Prefetch `array[row]`, which has `len(width)` elements. A row out of bounds is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        row_number = context.cast(builder, args[1], row, types.intp)
        first = builder.mul(row_number, cgutils.intp_t(width.count))
        start = builder.bitcast(builder.gep(data, [first]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, all_caches, as_data = map(cgutils.int32_t, (0, 3, 1))
        for offset in range(0, width.count * array.dtype.bitwidth // 8, CACHE_LINE):
            address = builder.gep(start, [cgutils.intp_t(offset)])
            builder.call(fetch, [address, for_reading, all_caches, as_data])

    return types.none(array, row, width), emit
