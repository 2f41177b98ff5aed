"""Short vectors for kernels: `Lanes` add, multiply and compare lane by lane, in registers.

They are LLVM's portable vectors, so the same kernel compiles to AVX-512, AVX2 or NEON. Offsets
count elements from the start of a C-contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from oddrow.support.pool import run_blocks

Lanes: TypeAlias = Any


def _has(feature: str) -> bool:
    """Whether the processor that Numba compiles for has a feature."""
    if config.CPU_NAME:
        implied = "+avx2" if config.CPU_NAME == "haswell" else ""
        return f"+{feature}" in f"{implied},{config.CPU_FEATURES}"
    return bool(binding.get_host_cpu_features().get(feature, False))


HAS_AVX2, HAS_AVX512 = _has("avx2"), _has("avx512f")


def aligned(
    shape: tuple[int, ...], fill: float, dtype: DTypeLike = np.float64, n_jobs: int | None = 1
) -> NDArray[Any]:
    """A filled array that starts on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    array = memory[start : start + size].view(dtype).reshape(shape)
    # Touching fresh memory is slow enough to share among threads.
    run_blocks(
        lambda first, last: array[first:last].fill(fill),
        len(array),
        1 + (len(array) << 22) // max(size, 1),
        n_jobs,
    )
    return array


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


register_model(LanesType)(_LanesModel)


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Make an intrinsic of a function from argument types to a signature and its code."""
    defined: Callable[..., Any] = intrinsic(prefer_literal=True)(typer)
    return defined


def _positions(positions: list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), positions)


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    """Lanes as they are, or a scalar repeated in every lane."""
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, _positions([0] * lanes.width))


def _lanewise(
    given: tuple[Any, ...], emit: Callable[..., Any], *, gives_mask: bool = False
) -> tuple[Any, Callable[..., Any]]:
    """Type and emit an operation whose arguments are lanes or scalars."""
    vectors = [each for each in given if isinstance(each, LanesType)]
    lanes = vectors[-1]

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    outcome = LanesType(types.boolean, lanes.width) if gives_mask else lanes
    return outcome(*given), code


def _call(builder: Any, name: str, *values: Any) -> Any:
    vector = values[0].type
    bits = 64 if vector.element == ir.DoubleType() else 32
    shape = ir.FunctionType(vector, [vector] * len(values))
    full_name = f"llvm.{name}.v{vector.count}f{bits}"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), values)


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: LanesType) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    pointer = builder.gep(data, [values[1]])
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


@_primitive
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    lanes = LanesType(array.dtype, width.literal_value)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, lanes)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return lanes(array, types.intp, width), code


@_primitive
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=1)

    return types.void(array, types.intp, lanes), code


@_primitive
def at(_: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index that slows a hot loop."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.load(builder.gep(data, [values[1]]))

    return array.dtype(array, types.intp), code


@_primitive
def put(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write one element, as `at` reads it."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        builder.store(values[2], builder.gep(data, [values[1]]))

    return types.void(array, types.intp, array.dtype), code


@_primitive
def splat(_: Any, value: Any, width: Any) -> Any:
    lanes = LanesType(types.unliteral(value), width.literal_value)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], value, lanes)

    return lanes(value, width), code


@_primitive
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return _lanewise((mask, chosen, otherwise), lambda builder, *values: builder.select(*values))


@_primitive
def larger(_: Any, a: Any, b: Any) -> Any:
    return _lanewise((a, b), lambda on, x, y: on.select(_comparison(">")(on, x, y), x, y))


@_primitive
def smaller(_: Any, a: Any, b: Any) -> Any:
    return _lanewise((a, b), lambda on, x, y: on.select(on.fcmp_ordered("<", x, y), x, y))


@_primitive
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    return _lanewise((a, b, c), lambda builder, *values: _call(builder, "fmuladd", *values))


def _as_pairs(builder: Any, lanes: Any) -> Any:
    return builder.bitcast(lanes, ir.VectorType(ir.IntType(16), 2 * lanes.type.count))


def _pair_products(builder: Any, a: Any, b: Any) -> Any:
    count, halves = a.type.count, [_as_pairs(builder, each) for each in (a, b)]

    def pick(lanes: Any, positions: range) -> Any:
        return builder.shuffle_vector(lanes, lanes, _positions(list(positions)))

    if not (HAS_AVX2 and count == 16):
        wide = ir.VectorType(ir.IntType(32), 2 * count)
        products = builder.mul(*(builder.sext(each, wide) for each in halves))
        return builder.add(*(pick(products, range(side, 2 * count, 2)) for side in (0, 1)))
    # LLVM does not find this instruction by itself where one side is repeated.
    shape = ir.FunctionType(
        ir.VectorType(ir.IntType(32), 8), [ir.VectorType(ir.IntType(16), 16)] * 2
    )
    instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.avx2.pmadd.wd")
    low, high = (
        builder.call(instruction, [pick(each, range(start, start + 16)) for each in halves])
        for start in (0, 16)
    )
    return builder.shuffle_vector(low, high, _positions(list(range(count))))


@_primitive
def pair_products(_: Any, a: Any, b: Any) -> Any:
    """Each 32-bit lane holds two 16-bit integers: multiply those, and add the two products."""
    return _lanewise((a, b), _pair_products)


@_primitive
def pair_gaps(_: Any, lanes: Any, low: Any, high: Any) -> Any:
    """How far each of those 16-bit integers lies beyond its range."""

    def emit(on: Any, *given: Any) -> Any:
        value, least, most = (_as_pairs(on, each) for each in given)
        inside = on.select(on.icmp_signed(">", least, value), least, value)
        inside = on.select(on.icmp_signed(">", inside, most), most, inside)
        return on.bitcast(on.sub(value, inside), given[0].type)

    return _lanewise((lanes, low, high), emit)


@_primitive
def magnitude(_: Any, lanes: Any) -> Any:
    return _lanewise((lanes,), lambda builder, value: _call(builder, "fabs", value))


@_primitive
def root(_: Any, lanes: Any) -> Any:
    return _lanewise((lanes,), lambda builder, value: _call(builder, "sqrt", value))


@_primitive
def shift_in(_: Any, before: Any, lanes: Any) -> Any:
    """Move every lane up by one, taking the last lane of `before` as the first."""
    positions = _positions(list(range(lanes.width - 1, 2 * lanes.width - 1)))
    return _lanewise((before, lanes), lambda on, a, b: on.shuffle_vector(a, b, positions))


@_primitive
def bits(_: Any, mask: Any) -> Any:
    """A comparison's outcome as an integer, lane 0 in the lowest bit."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.width)), ir.IntType(64))

    return types.int64(mask), code


@_primitive
def lowest_bit(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda c, on, s, given: on.cttz(given[0], cgutils.true_bit)


@_primitive
def bit_count(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda c, on, s, given: on.ctpop(given[0])


def _define(symbol: Any, emit: Callable[..., Any], *, gives_mask: bool = False) -> None:
    """Give lanes an operator. Unlike an overload, this leaves no function to compile."""

    def typer(a: Any, b: Any) -> Any:
        if isinstance(a, LanesType) or isinstance(b, LanesType):
            return _lanewise((a, b), emit, gives_mask=gives_mask)[0].return_type
        return None

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(signature.args, emit)[1](context, builder, signature, values)

    type_callable(symbol)(lambda _: typer)
    for pair in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(symbol, *pair)(code)


def _is_whole(lanes: Any) -> bool:
    return isinstance(lanes.type.element, ir.IntType)


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return (builder.icmp_signed if _is_whole(a) else builder.fcmp_ordered)(sign, a, b)

    return emit


_define(operator.add, lambda on, a, b: (on.add if _is_whole(a) else on.fadd)(a, b))
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.le, _comparison("<="), gives_mask=True)
_define(operator.gt, _comparison(">"), gives_mask=True)
_define(operator.eq, _comparison("=="), gives_mask=True)
