"""A sparse network's forward pass: a sum of rows, a small dense layer, and one output.

The rows are 16-bit integers, as in the chess engines' NNUE, so that they fit the processor's cache.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from agents.jobs.formats import Tensors
from agents.neural.sparse import moves, positions
from agents.neural.sparse.tables import Picks
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.compiling.decorators import kernel, summing_kernel
from scopa_env.engine.compiling.rows import LANES, sum_of_rows, wrapping_sum_of_rows

# A stored weight of the first layer counts this much.
STEP = 2.0**-11
HIDDEN = 32
ARRAYS = ("rows", "hidden", "hidden_bias", "out", "out_bias")
PARTS = {"policy": moves.ROWS, "critic": positions.ROWS}
_CACHE_LINE = 64
_SLICE = 512


def fit(weights: Tensors, width: int) -> bool:
    """Whether these are a sparse agent's weights. It stores only the rows that are not zero."""
    above = {
        "hidden": (width, HIDDEN),
        "hidden_bias": (HIDDEN,),
        "out": (HIDDEN,),
        "out_bias": (1,),
    }
    shapes: dict[str, tuple[int, ...]] = {}
    for part, rows in PARTS.items():
        stored = weights.get(f"{part}.stored", np.zeros(0))
        if stored.dtype != bool or weights.get(f"{part}.rows", stored).dtype != np.int16:
            return False
        own = above | {"stored": (rows,), "rows": (stored.sum(), width)}
        shapes |= {f"{part}.{name}": shape for name, shape in own.items()}
    return shapes == {name: array.shape for name, array in weights.items()}


def aligned(array: NDArray[Any], dtype: type) -> NDArray[Any]:
    """A copy whose rows begin with a cache line, which halves the cost of reading one."""
    size = array.size * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    copy: NDArray[Any] = (
        memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(array.shape)
    )
    copy[:] = array
    return copy


@kernel
def _first_layer(rows: NDArray[np.int16], picks: Picks, sums: Floats, wraps: bool) -> None:
    for index in range(len(picks)):
        line = sums[index]
        for start in range(0, len(line), LANES):
            if wraps:
                wrapping_sum_of_rows(rows, picks[index], line, start)
            else:
                sum_of_rows(rows, picks[index], line, start)
        for unit in range(len(line)):
            line[unit] = max(line[unit], np.float32(0)) * np.float32(STEP)


@summing_kernel
def _last_layer(hidden: Floats, bias: Floats, weights: Floats, outputs: Floats) -> None:
    """Rectify the hidden units in place, and add their weighted sum to the outputs."""
    for index in range(len(hidden)):
        total = np.float32(0)
        for unit in range(len(bias)):
            hidden[index, unit] = max(hidden[index, unit] + bias[unit], np.float32(0))
            total += hidden[index, unit] * weights[unit]
        outputs[index] += total


@dataclass(frozen=True)
class Layers:
    rows: NDArray[np.int16]
    hidden: Floats
    hidden_bias: Floats
    out: Floats
    out_bias: Floats
    wraps: ClassVar[bool] = False

    @classmethod
    def of(cls, weights: Tensors, part: str) -> Self:
        rows, *above = (weights[f"{part}.{name}"] for name in ARRAYS)
        stored = weights[f"{part}.stored"]
        every_row = aligned(np.zeros((len(stored), rows.shape[1]), np.int16), np.int16)
        every_row[stored] = rows
        return cls(every_row, *(np.array(one, np.float32) for one in above))

    def exported(self, part: str) -> Tensors:
        """A copy, as `of` takes it."""
        stored = np.asarray(self.rows.any(axis=1))
        arrays = vars(self) | {"stored": stored, "rows": self.rows[stored]}
        return {f"{part}.{name}": one.copy() for name, one in arrays.items()}

    def activations(self, picks: Picks) -> tuple[Floats, Floats, Floats]:
        """Of all three layers."""
        first = np.empty((len(picks), len(self.hidden)), np.float32)
        _first_layer(self.rows, picks, first, self.wraps)
        second, outputs = first @ self.hidden, self.out_bias.repeat(len(picks))
        _last_layer(second, self.hidden_bias, self.out, outputs)
        return first, second, outputs

    def __call__(self, picks: Picks) -> Floats:
        starts = range(0, max(len(picks), 1), _SLICE)
        return np.concatenate([self.activations(picks[at : at + _SLICE])[2] for at in starts])


class WrappingLayers(Layers):
    """It adds its rows in 16 bits, which can overflow. `hard@2` and `master@2` are defined so."""

    wraps = True
