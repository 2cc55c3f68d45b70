"""Processor instructions that numba does not offer: bit counts, and vector stores."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from scopa_env.engine.compiling.arrays import Flags, Floats


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    """A function of one integer that compiles to the instruction that `emit` builds."""

    def define(_context: Any, _value: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: emit(builder, args[0])

    return cast(Callable[[int], int], intrinsic(define))


_TRUE = ir.Constant(ir.IntType(1), 1)
count_ones = _instruction(lambda builder, bits: builder.ctpop(bits))
# These two need a number that is not 0.
lowest_bit = _instruction(lambda builder, bits: builder.cttz(bits, _TRUE))
highest_bit = _instruction(
    lambda builder, bits: builder.sub(bits.type(63), builder.ctlz(bits, _TRUE))
)


def _store_lanes(context: Any, builder: Any, row: Any, args: Any, width: int, values: Any) -> None:
    """Emit row[start + n] = values[n] (or 1) if bit n is set and 0 if not, eight to a store."""
    data = builder.gep(context.make_array(row)(context, builder, args[0]).data, [args[1]])
    lanes = ir.VectorType(context.get_data_type(row.dtype), 8)
    words = ir.VectorType(ir.IntType(32), 8)

    def eight(pointer: Any, first: int) -> Any:
        return builder.bitcast(builder.gep(pointer, [args[1].type(first)]), lanes.as_pointer())

    for first in range(0, width, 8):
        word = builder.trunc(builder.lshr(args[2], args[2].type(first // 32 * 32)), words.element)
        alone = builder.insert_element(words(None), word, words.element(0))
        tests = words([1 << (first + lane) % 32 for lane in range(8)])
        copies = builder.shuffle_vector(alone, alone, words(None))
        held = builder.icmp_unsigned("==", builder.and_(copies, tests), tests)
        wanted = lanes([1] * 8) if values is None else builder.load(eight(values, first), align=1)
        builder.store(builder.select(held, wanted, lanes([0] * 8)), eight(data, first), align=1)


def spreader(width: int) -> Callable[[Floats | Flags, int, int], None]:
    """A function (row, start, bits) that writes so many bits as ones and zeros."""

    def define(_context: Any, row: Any, _start: Any, _bits: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            _store_lanes(context, builder, row, args, width, None)

        fits = row.layout == "C" and width % 8 == 0
        return (types.void(row, types.int64, types.int64), emit) if fits else None

    return cast(Callable[[Floats | Flags, int, int], None], intrinsic(define))


def value_spreader(width: int) -> Callable[[Floats, int, int, Floats], None]:
    """A function (row, start, bits, values) that writes a value where a bit is set, else 0."""

    def define(_context: Any, row: Any, _start: Any, _bits: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            data = context.make_array(values)(context, builder, args[3]).data
            _store_lanes(context, builder, row, args, width, data)

        return types.void(row, types.int64, types.int64, values), emit

    return cast(Callable[[Floats, int, int, Floats], None], intrinsic(define))
