"""A rough worth of cards and moves. `greedy` plays by it, and observation 0 shows it."""

import numpy as np

from scopa_env.engine.compiling.decorators import inline
from scopa_env.engine.rules.bits import (
    HOLDS,
    SUITS,
    card_of,
    in_suit,
    only,
    taken_by,
)
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES

CARD_WORTH = np.tile(PRIMIERA_VALUES, (SUITS, 1))
CARD_WORTH[0] += 10
CARD_WORTH[0, 6] += 100
_WORTH = (CARD_WORTH @ HOLDS.T).astype(np.int16)


@inline
def worth(cards: int) -> int:
    """Primiera values, 10 more for each coin, and 100 more again for the settebello."""
    result = 0
    for suit in range(SUITS):
        result += int(_WORTH[suit, in_suit(cards, suit)])
    return result


@inline
def move_worth(move: int) -> int:
    """The worth of a capture, played card included, or minus that of a card laid down."""
    value = worth(taken_by(move) | only(card_of(move)))
    return value * (2 * (taken_by(move) != 0) - 1)
