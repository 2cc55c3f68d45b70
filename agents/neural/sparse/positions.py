"""What a sparse critic is shown of a position.

Between rounds, nobody knows anything that the others do not, so it needs only what lies open. In a
game of one round it sees every hand instead.
"""

import numpy as np

from agents.neural.sparse.facts import (
    OFFERED,
    OUTLOOKS,
    PASSED,
    REACHES,
    SHARED,
    SHARED_PICKS,
    outlook,
    pick_shared,
    reach,
    read_signs,
    seven_winners,
)
from agents.neural.sparse.tables import Picks, lay_out, row
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.evidence import KINDS
from scopa_env.engine.rules.bits import (
    RANKS,
    SETTEBELLO,
    SEVENS,
    count,
    holds,
    lowest,
    of_rank,
    only,
)
from scopa_env.engine.rules.captures import sweepers, takers
from scopa_env.engine.rules.deal import heir
from scopa_env.engine.rules.record import MAX_SEATS, Game, Games
from scopa_env.engine.rules.sizes import seat_after, side_of

Hands = tuple[int, int, int, int]  # from the seat to move on
_SEATS = 1 << MAX_SEATS  # the sets of seats
_AT, ROWS = lay_out(
    SHARED
    | {
        "rank": (RANKS, OUTLOOKS, 5, 3 + MAX_SEATS),
        "holders": (RANKS, REACHES, 3, 3, 3, 3),
        "signs": (_SEATS, 3, 3, 3, 3),
        "takers": (_SEATS, _SEATS, 3),
        "seven_winners": (_SEATS, _SEATS, 2),
    }
)
_OPEN_PICKS = SHARED_PICKS + RANKS
_ALL_PICKS = _OPEN_PICKS + 2 * RANKS + 2


@inline
def _holders(hands: Hands, cards: int) -> int:
    seats = 0
    for step in range(MAX_SEATS):
        seats |= int(hands[step] & cards != 0) << step
    return seats


@inline
def _hand(game: Game, step: int) -> int:
    return game.hands[seat_after(game, game.seat, step)] if step < game.seats else 0


@inline
def _hint(sign: int, holders: int) -> int:
    return (int(sign >= OFFERED) + int(sign >= PASSED)) * (holders != 0)


@inner
def _pick_open(game: Game, hands: Hands, picks: Picks) -> None:
    side, table, held = side_of(game.seat), game.table, hands[0] | hands[2]
    own, other = game.piles[side], game.piles[1 - side]
    pick_shared(game, (own, other, table, held), side_of(heir(game)) == side, picks)
    able, sweeping = takers(game, table), sweepers(game, table)
    live = game.pack & ~(own | other | table)
    for index in range(RANKS):
        copies, holder = of_rank(index + 1), _holders(hands, only(index))
        coin = 3 + lowest(holder) if holder else holds(table, index) + 2 * holds(live, index)
        ahead = outlook(table, index + 1, reach(table, able, sweeping, copies), live, held)
        picks[SHARED_PICKS + index] = row(_AT.rank, (index, ahead, count(live & copies), coin))


@inner
def _pick_hands(game: Game, hands: Hands, signs: Ints, picks: Picks) -> None:
    table = game.table
    able, sweeping = takers(game, table), sweepers(game, table)
    for index in range(RANKS):
        copies = of_rank(index + 1)
        first = count(hands[0] & copies), count(hands[1] & copies)
        second = count(hands[2] & copies), count(hands[3] & copies)
        reached, holders = reach(table, able, sweeping, copies), _holders(hands, copies)
        picks[index] = row(_AT.holders, (index, reached, *first, *second))
        first = _hint(signs[0, index], holders), _hint(signs[1, index], holders)
        second = _hint(signs[2, index], holders), _hint(signs[3, index], holders)
        picks[RANKS + index] = row(_AT.signs, (holders, *first, *second))
    threats = _holders(hands, sweeping), _holders(hands, able), count(table) - 1
    sevens = _holders(hands, seven_winners(game, table, able)), _holders(hands, SEVENS)
    picks[2 * RANKS] = row(_AT.takers, threats)
    picks[2 * RANKS + 1] = row(_AT.seven_winners, (*sevens, count(table & SETTEBELLO)))


@allocating_kernel
def pick_positions(games: Games, sees_hands: bool) -> Picks:
    """The rows that each position picks, for its side to move."""
    picks = np.empty((len(games), _ALL_PICKS if sees_hands else _OPEN_PICKS), np.uint16)
    evidence, signs = np.empty((MAX_SEATS, KINDS), np.int64), np.empty((MAX_SEATS, RANKS), np.int64)
    for index in range(len(games)):
        game, hands = games[index], (0, 0, 0, 0)
        if sees_hands:
            hands = _hand(game, 0), _hand(game, 1), _hand(game, 2), _hand(game, 3)
            read_signs(game, evidence, signs)
            _pick_hands(game, hands, signs, picks[index, _OPEN_PICKS:])
        _pick_open(game, hands, picks[index])
    return picks
