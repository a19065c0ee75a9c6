"""A SIMD number for compiled code: one row of an array, with a lane for each of several problems solved in step.

Numba does not vectorise such short rows reliably, so `Lanes` is LLVM's own vector type, which LLVM lowers to whatever
the processor has. Arrays must be C-contiguous, and float32 or float64.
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
"""Carries the number of lanes as its length, which Numba knows when it compiles."""


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line, so that no row of lanes straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def _row_pointer(context: Any, builder: Any, signature: Any, args: Any, lanes: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, context.get_value_type(lanes).as_pointer()), [row])


def _repeated(builder: Any, scalar: Any, count: int) -> Any:
    values = ir.VectorType(scalar.type, count)(ir.Undefined)
    for lane in range(count):
        values = builder.insert_element(values, scalar, cgutils.int32_t(lane))
    return values


@intrinsic
def load(typing: Any, array: Any, row: Any, width: Any) -> Any:
    """`array[row]`; from a vector, that one value in every lane. The width must be a power of two."""
    lanes = Lanes(array.dtype, width.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = lanes if array.ndim > 1 else Lanes(array.dtype, 1)
        values = builder.load(_row_pointer(context, builder, signature, args, stored), align=4)
        return (
            values
            if array.ndim > 1
            else _repeated(builder, builder.extract_element(values, cgutils.int32_t(0)), width.count)
        )

    return (lanes(array, row, width), emit) if array.layout == "C" and width.count.bit_count() == 1 else None


@intrinsic
def store(typing: Any, array: Any, row: Any, values: Any) -> Any:
    """`array[row] = values`, rounding float64 lanes where the array is float32."""
    lanes = Lanes(array.dtype, values.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.fptrunc(args[2], context.get_value_type(lanes))
        builder.store(stored, _row_pointer(context, builder, signature, args, lanes), align=4)

    return (types.none(array, row, values), emit) if array.layout == "C" else None


@intrinsic
def widened(typing: Any, values: Any) -> Any:
    """The same lanes as float64."""
    wide = Lanes(types.float64, values.count)
    return wide(values), lambda context, builder, signature, args: builder.fpext(args[0], context.get_value_type(wide))


@intrinsic
def filled(typing: Any, like: Any, value: Any) -> Any:
    """Lanes of the type of `like`, all holding `value`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeated(builder, context.cast(builder, args[1], value, like.dtype), like.count)

    return like(like, value), emit


def _choice(comparison: str) -> Any:
    @intrinsic
    def choose(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            chosen = builder.select(builder.fcmp_ordered(comparison, *args[:2]), *args[2:])
            # Unfenced, LLVM turns a choice that is stored into a masked store, which is very slow on AMD processors.
            name = f"llvm.arithmetic.fence.v{then.count}f{then.dtype.bitwidth}"
            fence = cgutils.get_or_insert_function(builder.module, ir.FunctionType(chosen.type, [chosen.type]), name)
            return builder.call(fence, [chosen])

        return then(left, left, then, then), emit

    return choose


# Each takes (left, right, then, otherwise) and chooses lane by lane.
if_above, if_same = _choice(">"), _choice("==")


def _extreme(name: str) -> Any:
    @intrinsic
    def reduce(typing: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            kind = ir.FunctionType(args[0].type.element, [args[0].type])
            symbol = f"llvm.vector.reduce.{name}.v{values.count}f{values.dtype.bitwidth}"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), args, fastmath=("nnan",))

        return values.dtype(values), emit

    return reduce


# Each gives the value of one lane. None may be NaN.
lowest, highest = _extreme("fmin"), _extreme("fmax")


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=("contract",))

        return left(left, right), emit

    @overload(symbol, strict=False)
    def implementation(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) and left == right else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
