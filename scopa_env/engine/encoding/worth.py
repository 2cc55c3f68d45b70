"""Rough estimates of what cards, moves and piles are worth. `greedy` and the features use them."""

import math

import numpy as np

from scopa_env.arrays import Floats
from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import (
    CARDS,
    COINS,
    HOLDS,
    SUITS,
    card_of,
    count,
    in_suit,
    only,
    taken_by,
)
from scopa_env.engine.rules.record import Game
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES, best_in_suit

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


def _majorities() -> Floats:
    """[cards to come, CARDS + lead]: P(ending ahead) less P(ending behind)."""
    table = [np.sign(np.arange(-CARDS, CARDS + 1.0))]
    for _ in range(CARDS):
        padded = np.pad(table[-1], 1, "edge")
        table.append((padded[:-2] + padded[2:]) / 2)
    return np.array(table, np.float32)


def _best_to_come() -> Floats:
    """[a suit's ranks to come, the best value held]: the mean and the variance of the last best."""
    held = np.tile(np.arange(PRIMIERA_VALUES.max() + 1.0), (len(HOLDS), 1))
    mean, square = held, held**2
    for rank in np.argsort(PRIMIERA_VALUES):
        value = PRIMIERA_VALUES[rank]
        share = HOLDS[:, rank, None] * (value > held) / 2
        mean, square = mean + share * (value - mean), square + share * (value**2 - square)
    return np.stack([mean, square - mean**2], axis=2).astype(np.float32)


_MAJORITY, _BEST = _majorities(), _best_to_come()


@inline
def _majority(cards: int, own: int, other: int) -> float:
    lead = count(own & cards) - count(other & cards)
    return np.float64(_MAJORITY[count(cards & ~(own | other)), CARDS + lead])


@inner
def outlook(game: Game, own: int, other: int) -> tuple[float, float, float]:
    """A pile's expected lead in the points for cards, coins and, roughly, the primiera."""
    rest, lead, variance = game.pack & ~(own | other), 0.0, 0.0
    for suit in range(SUITS):
        ranks, ours, theirs = (
            in_suit(rest, suit),
            best_in_suit(own, suit),
            best_in_suit(other, suit),
        )
        lead += _BEST[ranks, ours, 0] - _BEST[ranks, theirs, 0]
        variance += _BEST[ranks, ours, 1] + _BEST[ranks, theirs, 1]
    primiera = lead / math.sqrt(lead * lead + 2 * variance + 1)
    return _majority(game.pack, own, other), _majority(game.pack & COINS, own, other), primiera
