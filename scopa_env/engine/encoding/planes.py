"""Write sets of cards into arrays as ones and zeros. Only compiled code can call these."""

from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.compiling.decorators import inline
from scopa_env.engine.compiling.intrinsics import spreader, value_spreader
from scopa_env.engine.rules.bits import (
    CARDS,
)

spread = spreader(CARDS)
# Like `spread`, with each card's own value in place of 1.
spread_values = value_spreader(CARDS)


@inline
def clear(row: Floats, start: int, stop: int) -> None:
    part = row[start:stop]
    for place in range(len(part)):
        part[place] = 0
