"""The sparse network in NumPy: so quick that a search can ask it thousands of times for a move.

Its policy and its critic are each a sum of rows, a small dense layer, and one output. The rows are
16-bit integers, as in the chess engines' NNUE, so that they fit the processor's cache.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.inputs import has_rounds
from agents.networks.sparse_inputs import CRITIC_ROWS, POLICY_ROWS, Picks
from agents.runtime.formats import Tensors
from scopa_env import Rules
from scopa_env.arrays import Floats
from scopa_env.engine.compiling.decorators import kernel, summing_kernel
from scopa_env.engine.compiling.intrinsics import LANES, sum_of_rows, wrapping_sum_of_rows

# A stored weight of the first layer counts this much.
STEP = 2.0**-11
HIDDEN = 32
DENSE_ARRAYS = ("hidden", "hidden_bias", "out", "out_bias")
PARTS = {"policy": POLICY_ROWS, "critic": CRITIC_ROWS}
_CACHE_LINE = 64
_ROWS_AT_ONCE = 512


def critic_applies(rules: Rules, plays: Any) -> Any:
    """Whether the sparse critic can judge a position after so many plays. It takes an array too."""
    if has_rounds(rules):
        return (plays % rules.round_length == 0) & (plays < rules.deal_length)
    return plays <= rules.deal_length - rules.seats


def weights_fit(weights: Tensors, width: int) -> bool:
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


def _aligned(array: NDArray[Any], dtype: type) -> NDArray[Any]:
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


@kernel
def add_to_rows(table: Floats, picks: NDArray[np.int32], addends: Floats) -> None:
    """Add each addend to all the rows of the table that its line of `picks` names."""
    for index in range(len(picks)):
        addend = addends[index]
        for pick in picks[index]:
            row = table[pick]
            for unit in range(len(addend)):
                row[unit] += addend[unit]


def all_rows(weights: Tensors, part: str) -> NDArray[np.int16]:
    """The first layer of "policy" or "critic", with the rows of zeros that a file leaves out."""
    stored, rows = weights[f"{part}.stored"], weights[f"{part}.rows"]
    every_row = _aligned(np.zeros((len(stored), rows.shape[1]), np.int16), np.int16)
    every_row[stored] = rows
    return every_row


class SparseLayers:
    """The "policy" or the "critic" of a sparse agent: a function from picks to points.

    If it `wraps`, it adds its rows in 16 bits, which can overflow. `hard@2` is defined so.
    """

    def __init__(self, weights: Tensors, part: str, wraps: bool = False) -> None:
        self._rows, self._wraps = all_rows(weights, part), wraps
        self._dense = [np.array(weights[f"{part}.{name}"], np.float32) for name in DENSE_ARRAYS]

    def __call__(self, picks: Picks) -> Floats:
        hidden, hidden_bias, out, out_bias = self._dense
        outputs = out_bias.repeat(len(picks))
        for start in range(0, len(picks), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            sums = np.empty((len(picks[part]), len(hidden)), np.float32)
            _first_layer(self._rows, picks[part], sums, self._wraps)
            _last_layer(sums @ hidden, hidden_bias, out, outputs[part])
        return outputs
