"""Processor instructions that numba lacks: bit counts, vector loads and stores, and prefetching."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from scopa_env.arrays import Floats, Observations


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


def _store_bytes(context: Any, builder: Any, row: Any, args: Any, width: int) -> None:
    """Emit row[start + n] = bit n for a row of bytes, 64 to a store. The bits may be any number."""
    data = builder.gep(context.make_array(row)(context, builder, args[0]).data, [args[1]])
    for first in range(0, width, 64):
        lanes = min(width - first, 64)
        rest = builder.lshr(args[2], args[2].type(first))
        # A vector whose length is no power of two would be built lane by lane.
        room = 1 << (lanes - 1).bit_length()
        word = builder.trunc(rest, ir.IntType(room))
        bits = builder.bitcast(word, ir.VectorType(ir.IntType(1), room))
        flags = builder.zext(bits, ir.VectorType(ir.IntType(8), room))
        flags = builder.shuffle_vector(
            flags, flags, ir.VectorType(ir.IntType(32), lanes)([*range(lanes)])
        )
        place = builder.gep(data, [args[1].type(first)])
        builder.store(flags, builder.bitcast(place, flags.type.as_pointer()), align=1)


def spreader(width: int) -> Callable[[Observations, int, int | tuple[int, ...]], None]:
    """A function (row, start, bits) that writes so many bits as ones and zeros.

    With a tuple in place of `bits`, it writes each of them in turn.
    """

    def define(_context: Any, row: Any, _start: Any, given: Any) -> Any:
        several = isinstance(given, types.BaseTuple)

        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            array, start, parts = args[0], args[1], [args[2]]
            if several:
                parts = cgutils.unpack_tuple(builder, args[2])
            if row.dtype.bitwidth == 8:
                whole = ir.IntType(64 * len(parts) + 64)
                joined = whole(0)
                for number, bits in enumerate(parts):
                    shifted = builder.shl(builder.zext(bits, whole), whole(number * width))
                    joined = builder.or_(joined, shifted)
                _store_bytes(context, builder, row, (array, start, joined), width * len(parts))
                return
            for number, bits in enumerate(parts):
                own = builder.add(start, start.type(number * width))
                _store_lanes(context, builder, row, (array, own, bits), width, None)

        kind = types.UniTuple(types.int64, len(given)) if several else types.int64
        fits = row.layout == "C" and width % 8 == 0
        return (types.void(row, types.int64, kind), emit) if fits else None

    return cast(Callable[[Observations, int, int | tuple[int, ...]], None], intrinsic(define))


def value_spreader(width: int) -> Callable[[Floats, int, int, Floats], None]:
    """A function (row, start, bits, values) that writes a value where a bit is set, else 0."""

    def define(_context: Any, row: Any, _start: Any, _bits: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            data = context.make_array(values)(context, builder, args[3]).data
            _store_lanes(context, builder, row, args, width, data)

        return types.void(row, types.int64, types.int64, values), emit

    return cast(Callable[[Floats, int, int, Floats], None], intrinsic(define))


def field_copier(first: str, last: str) -> Callable[[Any, Any], None]:
    """A function (array, record) that copies the bytes of some fields to the array's start.

    The fields are those from `first` to `last`. It takes a few wide stores, and no loop.
    """

    def define(_context: Any, array: Any, record: Any) -> Any:
        start = record.offset(first)
        size = record.offset(last) + record.dtype[last].itemsize - start

        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            target = context.make_array(array)(context, builder, args[0]).data
            source = cgutils.pointer_add(builder, args[1], start)
            cgutils.raw_memcpy(builder, target, source, cgutils.intp_t(size), 1)

        return (types.void(array, record), emit) if array.layout == "C" else None

    return cast(Callable[[Any, Any], None], intrinsic(define))


def _define_if_any(_context: Any, _bits: Any, _then: Any, _otherwise: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        chosen = builder.select(cgutils.is_not_null(builder, args[0]), *args[1:])
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.int64, types.int64, types.int64), emit


# (bits, then, otherwise): `then if bits else otherwise`, which the compiler may not make a branch.
if_any = cast(Callable[[int, int, int], int], intrinsic(_define_if_any))


def _define_prefetch(_context: Any, array: Any, _index: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        items = context.make_array(array)(context, builder, args[0])
        offset = builder.mul(args[1], builder.extract_value(items.strides, 0))
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for line in range(0, size.literal_value, 64):
            place = builder.add(offset, offset.type(line))
            pointer = cgutils.pointer_add(builder, items.data, place, cgutils.voidptr_t)
            builder.call(fetch, [pointer, word(0), word(3), word(1)])

    fits = isinstance(size, types.IntegerLiteral)
    return (types.void(array, types.int64, size), emit) if fits else None


# (array, index, bytes): ask the cache for the start of an item. One beyond the end does no harm.
prefetch = cast(Callable[[Any, int, int], None], intrinsic(_define_prefetch))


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
