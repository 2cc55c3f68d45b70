"""The random and greedy choices. Both are frozen: a better player gets a new name."""

import numpy as np

from scopa_env.engine.bits import (
    HOLDS,
    NO_MOVE,
    SUITS,
    card_of,
    in_suit,
    only,
    table_after,
    taken_by,
)
from scopa_env.engine.dice import below
from scopa_env.engine.jit import inline, inner
from scopa_env.engine.knowledge import unseen
from scopa_env.engine.moves import count_moves, first_move, next_move, nth_move, sweepers
from scopa_env.engine.scoring import PRIMIERA_VALUES
from scopa_env.engine.state import Game

CARD_WORTH = np.tile(PRIMIERA_VALUES, (SUITS, 1))
CARD_WORTH[0] += 10
CARD_WORTH[0, 6] += 100
_WORTH = (CARD_WORTH @ HOLDS.T).astype(np.int16)
# More than any difference in worth.
_TIER = 10_000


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


@inner
def random_move(game: Game, key: int) -> int:
    return nth_move(game, below(key, count_moves(game)))


@inner
def greedy_move(game: Game) -> int:
    """Clear the table, or else leave none that an unseen card could clear; then go by worth."""
    hidden = unseen(game, game.seat)
    best, best_value = NO_MOVE, -_TIER
    move = first_move(game)
    while move != NO_MOVE:
        left = table_after(game.table, move)
        tier = int(left == 0) + int(sweepers(game, left) & hidden == 0)
        value = tier * _TIER + move_worth(move)
        if value > best_value:
            best, best_value = move, value
        move = next_move(game, move)
    return best
