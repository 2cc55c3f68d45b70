"""The points of a deal."""

import numpy as np

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import (
    COINS,
    HOLDS,
    RE_BELLO,
    SETTEBELLO,
    SUITS,
    count,
    in_suit,
    unbroken_coins,
)
from scopa_env.engine.rules.record import Game

PRIMIERA_VALUES = np.array([16, 12, 13, 14, 15, 18, 21, 10, 10, 10])
"""What each rank counts towards the primiera, from rank 1 to rank 10."""
_BEST = (HOLDS * PRIMIERA_VALUES).max(axis=1).astype(np.int8)


@inline
def best_in_suit(cards: int, suit: int) -> int:
    """The primiera value of the best card of a suit, or 0."""
    return int(_BEST[in_suit(cards, suit)])


@inline
def primiera_sum(cards: int) -> int:
    result = 0
    for suit in range(SUITS):
        result += best_in_suit(cards, suit)
    return result


@inner
def primiera(game: Game, pile: int) -> int:
    """A pile's primiera, or 0 if it has none."""
    if not game.partial_primiera:
        for suit in range(SUITS):
            if not in_suit(pile, suit):
                return 0
    return primiera_sum(pile)


@inline
def napola(game: Game, pile: int) -> int:
    run = unbroken_coins(pile)
    return run if game.napola and run >= 3 else 0


@inner
def pile_points(game: Game, own: int, other: int, scope: int) -> tuple[int, ...]:
    """What one side scores, in the order of CATEGORIES."""
    return (
        int(count(own) > count(other)),
        int(count(own & COINS) > count(other & COINS)),
        count(own & SETTEBELLO),
        int(primiera(game, own) > primiera(game, other)),
        scope,
        napola(game, own),
        count(own & RE_BELLO) if game.re_bello else 0,
    )


@inner
def side_points(game: Game, side: int) -> int:
    """What a side would score if the deal ended now."""
    result = 0
    for points in pile_points(game, game.piles[side], game.piles[1 - side], game.scope[side]):
        result += points
    return result


@inline
def margin(game: Game, side: int) -> int:
    return side_points(game, side) - side_points(game, 1 - side)
