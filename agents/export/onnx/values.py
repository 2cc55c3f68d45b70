"""A small graph builder: arithmetic on a `Value` adds a node to an ONNX graph.

Every value is float32, which is exact for the game's whole numbers. A boolean is 0 or 1. The last
axis holds the content, such as 40 cards or one number. The first is over moves or plays, and has
length 1 for a fact of the position, so that the two broadcast.
"""

from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The oldest that PyTorch's exporter writes.
OPSET = 18
# ONNX's numbers for its types.
FLOAT, INT32, INT64 = 1, 6, 7
_FAR = 2**31 - 1
_serials = count()

Like: TypeAlias = "Value | NDArray[Any] | float"


class Value:
    """An operator's result. On booleans, `&`, `|` and `~` are those of logic and of sets."""

    __array_ufunc__ = None  # so that an array on the left gives way

    def __init__(self, operator: str, *inputs: Like, name: str = "", **attributes: Any) -> None:
        self.operator, self.name, self.attributes = operator, name, attributes
        self.inputs = tuple(item if isinstance(item, Value) else constant(item) for item in inputs)
        self.serial = next(_serials)

    def __bool__(self) -> bool:
        raise TypeError("A value is only known when the graph runs. Use `where`.")

    def __add__(self, other: Like) -> "Value":
        return Value("Add", self, other)

    def __sub__(self, other: Like) -> "Value":
        return Value("Sub", self, other)

    def __rsub__(self, other: Like) -> "Value":
        return Value("Sub", other, self)

    def __mul__(self, other: Like) -> "Value":
        return Value("Mul", self, other)

    def __truediv__(self, other: Like) -> "Value":
        return Value("Div", self, other)

    def __floordiv__(self, divisor: int) -> "Value":
        """For whole numbers. The half keeps it right if a runtime multiplies by the inverse."""
        return Value("Floor", (self + 0.5) / divisor)

    def __mod__(self, divisor: int) -> "Value":
        return self - self // divisor * divisor

    def __matmul__(self, other: Like) -> "Value":
        return Value("MatMul", self, other)

    def __rmatmul__(self, other: Like) -> "Value":
        return Value("MatMul", other, self)

    def __or__(self, other: Like) -> "Value":
        return Value("Max", self, other)

    def __invert__(self) -> "Value":
        return 1 - self

    __radd__, __rmul__, __and__, __rand__, __ror__ = __add__, __mul__, __mul__, __mul__, __or__

    def __lt__(self, other: Like) -> "Value":  # type: ignore[misc]
        return Value("Less", self, other).as_float()

    def __gt__(self, other: Like) -> "Value":  # type: ignore[misc]
        return Value("Greater", self, other).as_float()

    def __le__(self, other: Like) -> "Value":  # type: ignore[misc]
        return ~(self > other)

    def __ge__(self, other: Like) -> "Value":  # type: ignore[misc]
        return ~(self < other)

    def equals(self, other: Like) -> "Value":
        return Value("Equal", self, other).as_float()

    def as_type(self, kind: int) -> "Value":
        return Value("Cast", self, to=kind)

    def as_float(self) -> "Value":
        return self.as_type(FLOAT)

    def at(self, part: int | slice, axis: int = -1) -> "Value":
        """Some entries along an axis, which is kept."""
        part = part if isinstance(part, slice) else slice(part, part + 1)
        step = part.step or 1
        start = part.start or (0 if step > 0 else -1)
        stop = _FAR * np.sign(step) if part.stop is None else part.stop
        return Value("Slice", self, *map(_numbers, (start, stop, axis, step)))

    def row(self, part: int | slice) -> "Value":
        return self.at(part, axis=0)

    def reshape(self, *shape: int) -> "Value":
        return Value("Reshape", self, _numbers(*shape))

    def flat(self) -> "Value":
        """As a single row."""
        return self.reshape(1, -1)

    def transposed(self) -> "Value":
        return Value("Transpose", self)

    def sum(self, axis: int = -1, keep: bool = True) -> "Value":
        return Value("ReduceSum", self, _numbers(axis), keepdims=int(keep))

    def max(self, axis: int = -1, keep: bool = True) -> "Value":
        return Value("ReduceMax", self, _numbers(axis), keepdims=int(keep))

    def running_sum(self, axis: int = -1) -> "Value":
        return Value("CumSum", self, stored(np.array(axis, np.int64)))

    def at_most(self, limit: Like) -> "Value":
        return Value("Min", self, limit)

    def at_least(self, limit: Like) -> "Value":
        return Value("Max", self, limit)

    def within(self, low: float, high: float) -> "Value":
        return Value("Clip", self, low, high)

    def rectified(self) -> "Value":
        return Value("Relu", self)

    def softmax(self) -> "Value":
        return Value("Softmax", self, axis=-1)


def stored(array: NDArray[Any]) -> Value:
    """A constant that keeps its own type."""
    return Value("Constant", value=array)


def _numbers(*numbers: int) -> Value:
    return stored(np.array(numbers, np.int64))


def constant(numbers: NDArray[Any] | float) -> Value:
    """A float32 constant. A large table of small whole numbers is stored as bytes."""
    array = np.asarray(numbers)
    if array.size > 64 and array.dtype.kind in "biu" and 0 <= array.min() <= array.max() < 256:
        return stored(array.astype(np.uint8)).as_float()
    return stored(array.astype(np.float32))


def join(*parts: Like, axis: int = -1) -> Value:
    return Value("Concat", *parts, axis=axis)


def stack(*rows: Like) -> Value:
    return join(*rows, axis=0)


def where(condition: Value, then: Like, otherwise: Like) -> Value:
    return condition * then + ~condition * otherwise


def one_hot(number: Value, size: int, first: int = 0) -> Value:
    """All zeros for a number out of range."""
    return number.equals(np.arange(first, first + size))


def first_of(booleans: Value, axis: int = -1) -> Value:
    """Keep only the first 1 along an axis."""
    return booleans & booleans.running_sum(axis).equals(1)


def gather(table: Like, indices: Value, name: str = "") -> Value:
    """The table's row for each index."""
    return Value("Gather", table, indices.as_type(INT32), name=name)


def look_up(table: NDArray[Any], *indices: Value) -> Value:
    """`table[indices]`, entry by entry."""
    place = indices[0]
    for index, size in zip(indices[1:], table.shape[1:], strict=True):
        place = place * size + index
    return gather(table.ravel(), place)
