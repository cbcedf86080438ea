"""Explicit vectors for Numba kernels.

Numba vectorises simple loops only, and cannot keep an array in registers across an outer loop.
These operations are plain LLVM vector code, which LLVM maps to whatever the processor has. They
never fuse a multiply with an add, so a result is the same, bit for bit, on every machine.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, njit, types
from numba.extending import models, register_model

from skerry_engine.kernels.caching import KernelCache

LANES = 32  # float32 values in a vector
DOUBLES = 4  # float64 values in a vector
WORDS = 8  # 64-bit words in a bitmap

# Kernels call an intrinsic without its first argument, which a type checker cannot know.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


class _Vector(types.Type):
    def __init__(self, element: ir.Type, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(f"Vector({element}, {count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


_floats, _bits = _Vector(ir.FloatType(), LANES), _Vector(ir.IntType(64), WORDS)
_doubles = _Vector(ir.DoubleType(), DOUBLES)
_VECTOR_OF = {types.float32: _floats, types.uint64: _bits, types.float64: _doubles}


def given(dtype: Any, ndim: int) -> types.Array:
    """The type of an input array. Read-only, since that is how Ray delivers arrays."""
    return types.Array(dtype, ndim, "C", readonly=True)


def kernel(
    *argument_types: Any, **options: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile on import, so that a warm process never compiles in the middle of a job."""

    def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
        dispatcher: Any = njit(nogil=True, error_model="numpy", **options)(function)
        if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
            dispatcher._cache = KernelCache(function)
            dispatcher.compile(argument_types)
            dispatcher.disable_compile()
        return dispatcher

    return compiled


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = _VECTOR_OF[array_type.dtype].llvm
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The vector that starts `offset` elements into a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return _VECTOR_OF[array.dtype](array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Starts bringing an element of a contiguous array into the cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(8).as_pointer())
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, to keep, of data

    return types.void(array, types.intp), emit


@intrinsic
def doubles(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Three float64 values and a zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _doubles.llvm(None)
        for lane, value in enumerate(args):
            vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
        return vector

    return _doubles(types.float64, types.float64, types.float64), emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """A float32 or a uint64 in every lane."""
    vector = _VECTOR_OF[value]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lane = ir.IntType(32)
        first = builder.insert_element(vector.llvm(ir.Undefined), args[0], lane(0))
        return builder.shuffle_vector(first, first, ir.VectorType(lane, vector.llvm.count)(None))

    return vector(value), emit


def _lanewise(instruction: str) -> Any:
    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return a(a, b), emit

    return operation


def _where(comparison: str) -> Any:
    @intrinsic
    def operation(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *args[:2]), *args[2:])

        return then(a, b, then, otherwise), emit

    return operation


add, subtract, multiply = _lanewise("fadd"), _lanewise("fsub"), _lanewise("fmul")
both, differ = _lanewise("and_"), _lanewise("xor")
where_less, where_equal = _where("<"), _where("==")


def _any_lane(builder: Any, flags: Any) -> Any:
    packed = builder.bitcast(flags, ir.IntType(flags.type.count))
    return builder.icmp_unsigned("!=", packed, packed.type(0))


@intrinsic
def any_bit(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _any_lane(builder, builder.icmp_unsigned("!=", args[0], bits.llvm(None)))

    return types.boolean(bits), emit


@intrinsic
def any_less(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _any_lane(builder, builder.fcmp_ordered("<", *args))

    return types.boolean(a, b), emit


@intrinsic
def count_less(_: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(LANES))
        return builder.ctpop(flags)

    return types.int32(a, b), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.uint64), emit
