"""SIMD vectors for compiled code.

A vector is one row of an array, with a lane for each problem of a batch. Numba does not vectorise
such short rows reliably, so `SimdVector` is LLVM's own vector type, which LLVM lowers to the
processor's instructions. Arrays must be C-contiguous, and float32 or float64.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

CACHE_LINE = 64

Width = tuple[int, ...]
"""A tuple whose length is the number of lanes, which makes that number a compile-time constant."""


def aligned_empty(shape: int | tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return `np.empty(shape, dtype)` aligned so that no SIMD vector straddles two cache lines."""
    return _aligned(np.empty, shape, dtype)


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Return `np.zeros(shape, dtype)`, aligned as by `aligned_empty`."""
    return _aligned(np.zeros, shape, dtype)


def _aligned(
    allocate: Callable[..., np.ndarray], shape: int | tuple[int, ...], dtype: DTypeLike
) -> np.ndarray:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = allocate(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


class SimdVector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"SimdVector({dtype}, {count})")


@register_model(SimdVector)
class _SimdVectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: SimdVector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.count))


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any, vector: SimdVector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, context.get_value_type(vector).as_pointer()), [row])


def _broadcast(builder: Any, scalar: Any, count: int) -> Any:
    values = ir.VectorType(scalar.type, count)(ir.Undefined)
    for lane in range(count):
        values = builder.insert_element(values, scalar, cgutils.int32_t(lane))
    return values


@intrinsic
def load(typing: Any, array: Any, row: Any, width: Any) -> Any:
    """Load `array[row]` as a vector of `len(width)` lanes, which must be a power of two.

    From a 1-D array, the one value goes in every lane.
    """
    vector = SimdVector(array.dtype, width.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = vector if array.ndim > 1 else SimdVector(array.dtype, 1)
        values = builder.load(_row_pointer(context, builder, signature, args, stored), align=4)
        if array.ndim > 1:
            return values
        value = builder.extract_element(values, cgutils.int32_t(0))
        return _broadcast(builder, value, width.count)

    if array.layout != "C" or width.count.bit_count() != 1:
        return None
    return vector(array, row, width), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, values: Any) -> Any:
    """Store the vector `values` in `array[row]`, rounding it if the array is float32."""
    vector = SimdVector(array.dtype, values.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.fptrunc(args[2], context.get_value_type(vector))
        builder.store(stored, _row_pointer(context, builder, signature, args, vector), align=4)

    return (types.none(array, row, values), emit) if array.layout == "C" else None


@intrinsic
def to_double(typing: Any, values: Any) -> Any:
    """Convert a vector to float64."""
    wide = SimdVector(types.float64, values.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fpext(args[0], context.get_value_type(wide))

    return wide(values), emit


@intrinsic
def full_like(typing: Any, like: Any, value: Any) -> Any:
    """Return a vector of the same type as `like`, with `value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, context.cast(builder, args[1], value, like.dtype), like.count)

    return like(like, value), emit


def _select(comparison: str) -> Any:
    @intrinsic
    def choose(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            chosen = builder.select(builder.fcmp_ordered(comparison, *args[:2]), *args[2:])
            # Without a fence, LLVM fuses a select and a store into a masked store, which is very
            # slow on AMD.
            name = f"llvm.arithmetic.fence.v{then.count}f{then.dtype.bitwidth}"
            kind = ir.FunctionType(chosen.type, [chosen.type])
            fence = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(fence, [chosen])

        return then(left, left, then, then), emit

    return choose


# Each takes (left, right, then, otherwise) and selects lane by lane.
where_greater = _select(">")
where_equal = _select("==")


def _reduction(name: str) -> Any:
    @intrinsic
    def reduce(typing: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(args[0].type.element, [args[0].type])
            symbol = f"llvm.vector.reduce.{name}.v{values.count}f{values.dtype.bitwidth}"
            function = cgutils.get_or_insert_function(builder.module, kind, symbol)
            return builder.call(function, args, fastmath=("nnan",))

        return values.dtype(values), emit

    return reduce


# Each reduces a vector to a scalar. No lane may be NaN.
reduce_min = _reduction("fmin")
reduce_max = _reduction("fmax")


def _define_operator(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=("contract",))

        return left(left, right), emit

    @overload(symbol, strict=False)
    def implementation(left: Any, right: Any) -> Any:
        if isinstance(left, SimdVector) and left == right:
            return lambda left, right: apply(left, right)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
