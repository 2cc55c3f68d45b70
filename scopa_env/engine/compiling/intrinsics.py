"""Processor instructions that numba does not offer: bit counts, and vector loads and stores."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scopa_env.arrays import Flags, Floats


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


# The columns that one call handles. A table's width is a multiple of it.
LANES = 64

_Emit = Callable[[Any, Any, Iterator[Any]], None]


def _over_rows(emit: _Emit) -> Callable[[Any, Any, Any, int], None]:
    """A function (table, row numbers, line, first column).

    `emit` gets the builder, a pointer to the line's lanes, and a loop over pointers to the rows'.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds, start = signature.args[:3], args[3]
        table, numbers, line = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(kinds, args, strict=False)
        )

        def lanes(array: Any, kind: Any, first: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
            return builder.bitcast(builder.gep(array.data, [first]), vector.as_pointer())

        def rows() -> Iterator[Any]:
            width = builder.extract_value(table.shape, 1)
            with cgutils.for_range(builder, numbers.nitems) as loop:
                number = builder.load(builder.gep(numbers.data, [loop.index]))
                first = builder.mul(builder.zext(number, width.type), width)
                yield lanes(table, kinds[0], builder.add(first, start))

        emit(builder, lanes(line, kinds[2], start), rows())

    def define(_context: Any, table: Any, numbers: Any, line: Any, _start: Any) -> Any:
        fits = all(array.layout == "C" for array in (table, numbers, line))
        return (types.void(table, numbers, line, types.int64), generate) if fits else None

    return cast(Callable[[Any, Any, Any, int], None], intrinsic(define))


def _sum(bits: int, builder: Any, line: Any, rows: Iterator[Any]) -> None:
    wide = ir.VectorType(ir.IntType(bits), LANES)
    total = cgutils.alloca_once_value(builder, wide(None))
    for row in rows:
        addend = builder.sext(builder.load(row, align=2), wide)
        builder.store(builder.add(builder.load(total), addend), total)
    floats = builder.sitofp(builder.load(total), ir.VectorType(ir.FloatType(), LANES))
    builder.store(floats, line, align=4)


# Write the sum of some int16 rows into a line of float32.
sum_of_rows = _over_rows(partial(_sum, 32))
# The same in 16 bits, which wrap round.
wrapping_sum_of_rows = _over_rows(partial(_sum, 16))
