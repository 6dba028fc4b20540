"""A numba type of 16 floats with ordinary arithmetic, which compiles to the CPU's vector code.

Left to itself the compiler keeps a sum over neighbours in memory; as `Lanes` it stays in a
register.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from cardio_ib_app.core.arrays import Array

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ALIGNMENT_BYTES = 4 * WIDTH
_FAST = ("fast",)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def aligned_zeros(size: int) -> Array:
    """Returns a float32 array in which no load straddles two cache lines."""
    buffer = np.zeros(size + WIDTH, np.float32)
    start = -buffer.ctypes.data % _ALIGNMENT_BYTES // 4
    return buffer[start : start + size]


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == _LANES:
        return value
    number = context.cast(builder, value, value_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row], source_etype=_VECTOR)


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Loads values `16 row` to `16 row + 15` of a flat float32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4, typ=_VECTOR)

    return _LANES(array, types.intp), emit


@intrinsic
def load_from(typing: Any, array: Any, start: Any) -> Any:
    """Loads values `start` to `start + 15` of a flat float32 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        first = builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())
        return builder.load(first, align=4, typ=_VECTOR)

    return _LANES(array, types.intp), emit


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """Returns the sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = [builder.extract_element(arguments[0], ir.IntType(32)(n)) for n in range(WIDTH)]
        return reduce(partial(builder.fadd, flags=_FAST), lanes)

    return types.float32(_LANES), emit


@intrinsic
def store(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def gather(typing: Any, array: Any, indices: Any, row: Any) -> Any:
    """Loads the values of `array` at the 16 indices in one row of `indices`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = context.make_array(array)(context, builder, arguments[0]).data
        places = context.make_array(indices)(context, builder, arguments[1]).data
        first = builder.mul(arguments[2], arguments[2].type(WIDTH))
        lanes = _VECTOR(ir.Undefined)
        for lane in range(WIDTH):
            place = builder.load(builder.gep(places, [builder.add(first, first.type(lane))]))
            value = builder.load(builder.gep(values, [place]))
            lanes = builder.insert_element(lanes, value, ir.IntType(32)(lane))
        return lanes

    return _LANES(array, indices, types.intp), emit


def _overload_binary(
    function: Callable[..., Any], instruction: Callable[[Any, Any, Any], Any]
) -> None:
    """Overloads a function of two numbers to take lanes for either or both."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            typed = zip(arguments, signature.args, strict=True)
            return instruction(builder, *(_broadcast(context, builder, *pair) for pair in typed))

        return _LANES(left, right), emit

    @overload(function)
    def choose(left, right):  # type: ignore[no-untyped-def]
        # numba requires this signature and the lambda's to be the same, annotations included.
        return (lambda left, right: apply(left, right)) if _LANES in (left, right) else None


@intrinsic
def _vector_abs(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        name = f"llvm.fabs.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return _LANES(_LANES), emit


@overload(abs)
def _overload_abs(value):  # type: ignore[no-untyped-def]
    return (lambda value: _vector_abs(value)) if value == _LANES else None


def larger(left: Any, right: Any) -> Any:
    return max(left, right)


def smaller(left: Any, right: Any) -> Any:
    return min(left, right)


_overload_binary(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_overload_binary(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_overload_binary(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_overload_binary(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=_FAST))
_overload_binary(
    larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
)
_overload_binary(
    smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b)
)
