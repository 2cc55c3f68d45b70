"""The tables of a sparse network's first layer.

A table crosses a few small facts, such as a rank, its unseen copies and what it would take. Each
combination has a row of weights, and the layer is the sum of the rows that a position picks.
"""

from collections import namedtuple
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scopa_env.engine.compiling.decorators import inline

Picks = NDArray[np.uint16]
Table = tuple[int, tuple[int, ...]]  # its first row, and how many values each fact has


def lay_out(sizes: dict[str, tuple[int, ...]]) -> tuple[Any, int]:
    """The tables by name, as constants for compiled code, and the number of all their rows."""
    tables, rows = {}, 0
    for name, shape in sizes.items():
        tables[name] = (rows, shape)
        rows += prod(shape)
    return namedtuple("Tables", list(tables))(**tables), rows


@inline
def row(table: Table, facts: tuple[int, ...]) -> int:
    """The row of these facts. One beyond its range counts as the nearest within it."""
    first, sizes = table
    place = 0
    for index in range(len(sizes)):
        place = place * sizes[index] + max(min(facts[index], sizes[index] - 1), 0)
    return first + place
