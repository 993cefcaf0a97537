"""Vectors of sixteen numbers for numba's loops, which LLVM maps onto any processor's registers.

LLVM vectorises a plain loop badly when it is as short as ours. A vector has +, -, * and /, with
another vector or a number. No function here checks bounds, so rows are padded to whole vectors.
"""

import operator
from collections.abc import Callable
from math import factorial, log, prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 16
_CACHE_LINE = 64

#: It exists only inside compiled code.
type Vector = Any


def padded(size: int) -> int:
    """The size, rounded up to whole vectors."""
    return size + -size % LANES


def aligned(shape: tuple[int, int], dtype: Any) -> NDArray[Any]:
    """An empty array that starts on a cache line. A vector across two loads half as fast."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


class _VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, type_: _VectorType) -> None:
        lane = manager.lookup(type_.dtype).get_data_type()
        super().__init__(manager, type_, ir.VectorType(lane, LANES))


def _instruction(typer: Callable[..., Any]) -> Any:
    """numba's `intrinsic`, which a type checker would otherwise ask for a typing context."""
    return intrinsic(typer)


@_instruction
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`. The last axis must be contiguous."""

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
        type_ = context.get_value_type(signature.return_type).as_pointer()
        return code.load(code.bitcast(_pointer(context, code, signature, values), type_), align=1)

    return _VectorType(array.dtype)(array, index), codegen


@_instruction
def item(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without the test for a negative index."""

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
        return context.unpack_value(code, array.dtype, _pointer(context, code, signature, values))

    return array.dtype(array, index), codegen


@_instruction
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Writes a vector from `array[index]` on. Floats are rounded for an array of integers."""

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> None:
        vector = _convert(context, code, values[2], value, array.dtype)
        pointer = _pointer(context, code, signature, values)
        code.store(vector, code.bitcast(pointer, vector.type.as_pointer()), align=1)

    return types.void(array, index, value), codegen


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts to fetch `array[index]` from memory, without waiting for it."""

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> None:
        pointer = code.bitcast(_pointer(context, code, signature, values), cgutils.voidptr_t)
        # To read, into the second cache, as data.
        args = [pointer, *map(cgutils.int32_t, (0, 2, 1))]
        type_ = ir.FunctionType(ir.VoidType(), [each.type for each in args])
        code.call(cgutils.get_or_insert_function(code.module, type_, "llvm.prefetch.p0"), args)

    return types.void(array, index), codegen


@_instruction
def zeros_like(_: Any, array: Any) -> Any:
    def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _VectorType(array.dtype)(array), codegen


def _elementwise(emit: Callable[..., Any], *args: Any) -> Any:
    """An operation on floats, to whose widest vector's type the other arguments are converted."""
    is_double = _VectorType(types.float64) in args
    dtype = types.float64 if is_double else types.float32

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(code, *(_convert(context, code, *pair, dtype) for pair in pairs))

    return _VectorType(dtype)(*args), codegen


@_instruction
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _elementwise(lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b), a, b)


@_instruction
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _elementwise(lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b), a, b)


@_instruction
def if_positive(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def emit(code: Any, test: Any, *choices: Any) -> Any:
        return code.select(code.fcmp_ordered(">", test, test.type(None)), *choices)

    return _elementwise(emit, test, then, otherwise)


def _define_operator(symbol: Any, name: str) -> None:
    @_instruction
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _elementwise(
            lambda code, *both: getattr(code, name)(*both, flags=["contract"]), a, b
        )

    def implementation(a: Any, b: Any) -> Any:
        return apply(a, b)

    @overload(symbol)
    def _(a: Any, b: Any) -> Any:
        return implementation if _VectorType in (type(a), type(b)) else None


for _name, _symbol in {"fadd": "add", "fsub": "sub", "fmul": "mul", "fdiv": "truediv"}.items():
    _define_operator(getattr(operator, _symbol), _name)


def _reduction(name: str) -> Any:
    def typer(_: Any, vector: Any) -> Any:
        def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
            lane = values[0].type.element
            start = [lane(0)] if name == "fadd" else []
            flags = ["reassoc", "nnan", "nsz"]
            return _call(code, f"vector.reduce.{name}", lane, *start, *values, fastmath=flags)

        return vector.dtype(vector), codegen

    return _instruction(typer)


reduce_sum, reduce_max = _reduction("fadd"), _reduction("fmax")


@_instruction
def multiply_add(_: Any, total: Any, number: Any, vector: Any) -> Any:
    """total + number × vector. An int32 factor holds two int16s, whose products are both added."""

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
        factors = _convert(context, code, values[1], number, total.dtype), values[2]
        if isinstance(total.dtype, types.Float):
            return _call(code, "fmuladd", values[0].type, *factors, values[0])
        narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        terms = code.mul(*(code.sext(code.bitcast(each, narrow), wide) for each in factors))
        even, odd = (_shuffle(code, terms, range(first, 2 * LANES, 2)) for first in range(2))
        return code.add(values[0], code.add(even, odd))

    return total(total, number, vector), codegen


@_instruction
def exp(_: Any, vector: Any) -> Any:
    """eˣ, to 4 parts in 10⁶ in float32 and 1 in 10¹¹ in float64. It must not overflow or vanish.

    It is 2ⁿ × eʳ, with n written into a float's exponent and a Taylor series for the small r.
    """
    info = np.finfo(vector.dtype.name)
    degree = 5 if info.bits == 32 else 9

    def codegen(context: Any, code: Any, signature: Any, values: Any) -> Any:
        x, floats = values[0], values[0].type
        integers = ir.VectorType(ir.IntType(info.bits), LANES)
        # Adding this rounds to a whole number, and leaves 2ⁿ's exponent in the lowest bits.
        shift = floats(1.5 * 2.0**info.nmant + info.maxexp - 1)
        shifted = _call(code, "fmuladd", floats, x, floats(1 / log(2)), shift)
        rest = _call(code, "fmuladd", floats, code.fsub(shifted, shift), floats(-log(2)), x)
        series = floats(1 / factorial(degree))
        for power in reversed(range(degree)):
            series = _call(code, "fmuladd", floats, series, rest, floats(1 / factorial(power)))
        scale = code.shl(code.bitcast(shifted, integers), integers(int(info.nmant)))
        return code.fmul(series, code.bitcast(scale, floats))

    return vector(vector), codegen


def _pointer(context: Any, code: Any, signature: Any, values: Any) -> Any:
    type_, index_type = signature.args[:2]
    indices = [(values[1], index_type)]
    if hasattr(index_type, "types"):
        indices = [*zip(cgutils.unpack_tuple(code, values[1]), index_type.types, strict=True)]
    array = context.make_array(type_)(context, code, values[0])
    offsets = [context.cast(code, *each, types.intp) for each in indices]
    return cgutils.get_item_pointer(context, code, type_, array, offsets)


def _convert(context: Any, code: Any, value: Any, type_: Any, dtype: Any) -> Any:
    """A number or a vector, as a vector of `dtype`."""
    wanted = context.get_value_type(_VectorType(dtype))
    if not isinstance(type_, _VectorType):
        number = context.cast(code, value, type_, dtype)
        return _shuffle(
            code, code.insert_element(wanted(None), number, ir.IntType(32)(0)), [0] * LANES
        )
    if type_.dtype == dtype:
        return value
    if isinstance(type_.dtype, types.Integer):
        return code.sitofp(value, wanted)
    if isinstance(dtype, types.Integer):
        return code.fptosi(_call(code, "rint", value.type, value), wanted)
    return code.fpext(value, wanted) if dtype == types.float64 else code.fptrunc(value, wanted)


def _shuffle(code: Any, vector: Any, lanes: Any) -> Any:
    return code.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(list(lanes)))


def _call(code: Any, name: str, result: Any, *args: Any, fastmath: Any = ()) -> Any:
    """Calls one of LLVM's own functions, whose last argument is a vector of floats."""
    name = f"llvm.{name}.v{LANES}{args[-1].type.element.intrinsic_name}"
    type_ = ir.FunctionType(result, [each.type for each in args])
    return code.call(
        cgutils.get_or_insert_function(code.module, type_, name), args, fastmath=fastmath
    )
