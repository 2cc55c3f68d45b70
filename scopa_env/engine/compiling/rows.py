"""Vector instructions over some rows of a table, which numba's loops would keep storing between."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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
            context.make_array(kind)(context, builder, one)
            for kind, one in zip(kinds, args, strict=False)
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


def _add(builder: Any, line: Any, rows: Iterator[Any]) -> None:
    addend = builder.load(line, align=4)
    for row in rows:
        builder.store(builder.fadd(builder.load(row, align=4), addend), row, align=4)


# Write the sum of some int16 rows into a line of float32.
sum_of_rows = _over_rows(partial(_sum, 32))
# The same in 16 bits, which wrap round.
wrapping_sum_of_rows = _over_rows(partial(_sum, 16))
# Add a line of float32 to some rows of float32.
add_to_rows = _over_rows(_add)
