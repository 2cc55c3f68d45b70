"""The inputs of a sparse network: which rows of its first layer a move or a position picks.

The layer is made of tables. A table crosses a few small facts, such as a rank, its unseen copies
and what it would take, and has a row of weights for each combination.

The policy is shown the position that a move leaves, as its player knows it. The critic is shown
only the open cards in a game of several rounds, because between rounds nobody knows more than
anyone else. In a game of one round it sees every hand.

Stored agents depend on every number here, so any change is a new version.
"""

from collections import namedtuple
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scopa_env.arrays import Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.knowledge import (
    CAPTURED_WITH,
    KINDS,
    LAID,
    PASSED_CAPTURE,
    PASSED_SCOPA,
    gather_evidence,
    next_hand_size,
    probability_of_any,
    unseen,
)
from scopa_env.engine.rules.bits import (
    ASSI,
    COINS,
    HOLDS,
    RANKS,
    SETTEBELLO,
    SEVENS,
    SIXES,
    SUITS,
    card_of,
    count,
    highest,
    holds,
    in_every_suit,
    in_suit,
    lowest,
    odd_ranks,
    of_rank,
    only,
    rank_of,
    ranks_in,
    table_after,
    total,
    won_by,
)
from scopa_env.engine.rules.captures import is_scopa, sweep_rank, sweepers, takers
from scopa_env.engine.rules.deal import heir
from scopa_env.engine.rules.record import MAX_SEATS, Game, Games
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES, primiera_sum
from scopa_env.engine.rules.sizes import deal_length, seat_after, side_of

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


# A stored sparse agent names this as its feature version.
VERSION = 1
STAGES = 10
# What a card would do to a table: `reach`. With who could sweep what it leaves: `outlook`.
NOTHING, SUM, MATCH, SWEEP_BY_SUM, SWEEP_BY_MATCH = range(REACHES := 5)
OUTLOOKS = 11
# What a seat has shown about a rank. Of several signs, the last of these counts.
NO_SIGN, USED, OFFERED, PASSED, LACKING = range(SIGNS := 5)

_GRADES, _SPOTS = 9, 5
SHARED = {
    "suit": (2, _GRADES, _GRADES, _GRADES),
    "honours": (2, _SPOTS, _SPOTS, _SPOTS),
    "sevens": (4, 4, 3, 3, _SPOTS),
    "sixes": (4, 4, 4, 4),
    "primiera": (31, STAGES),
    "prospects": (15, 15),
    "coins": (7, 7, 4, 4),
    "coin_race": (13, STAGES),
    "cards": (22, 22),
    "turn": (40, 2, 6),
    "table": (RANKS + 1, RANKS + 1, 25),
    "unpaired": (9, 2, STAGES),
}
SHARED_PICKS = 2 * SUITS + len(SHARED) - 2
AT, _ = lay_out(SHARED)

# The place of a suit's best primiera card among the values, from 0 for none.
_GRADE = np.unique((HOLDS * PRIMIERA_VALUES).max(axis=1), return_inverse=True)[1]
_FIGURES = of_rank(RANKS)


@inline
def stage(game: Game) -> int:
    return game.plays * STAGES // deal_length(game)


@inline
def reach(table: int, able: int, sweeping: int, copies: int) -> int:
    return int(able & copies != 0) + int(table & copies != 0) + 2 * int(sweeping & copies != 0)


@inline
def outlook(table: int, rank: int, reached: int, live: int, held: int) -> int:
    """A rank's reach, and unless it sweeps: whether nobody, others or we could sweep after it."""
    sweeping = of_rank(total(table) + (rank if reached == NOTHING else -rank))
    after = int(sweeping & (live | held) != 0) + int(sweeping & held != 0)
    return 3 * reached + after if reached <= MATCH else OUTLOOKS - REACHES + reached


@inline
def seven_winners(game: Game, table: int, able: int) -> int:
    """Roughly, the cards that would win a seven: sevens that take, and sums with one."""
    if not table & SEVENS:
        return able & SEVENS
    sums = in_every_suit(ranks_in(takers(game, table & ~SEVENS)) << 7 & ~ranks_in(table))
    return able & (SEVENS | sums)


@inner
def read_signs(game: Game, evidence: Ints, signs: Ints) -> None:
    """Fill `signs[step, rank - 1]` for the seat so many steps after the one to move."""
    gather_evidence(game, evidence)
    for step in range(MAX_SEATS):
        shown = evidence[step]
        used, laid = ranks_in(shown[CAPTURED_WITH]), ranks_in(shown[LAID])
        passed, lacking = ranks_in(shown[PASSED_CAPTURE]), ranks_in(shown[PASSED_SCOPA])
        for index in range(RANKS):
            signs[step, index] = max(
                USED * holds(used, index),
                OFFERED * holds(laid, index),
                PASSED * holds(passed, index),
                LACKING * holds(lacking, index),
            )


@inline
def _spot(places: tuple[int, int, int, int], card: int) -> int:
    """Which of the places holds a card, from 1, or 0 if none does."""
    spot = 0
    for index in range(len(places)):
        spot += (index + 1) * int(places[index] & card != 0)
    return spot


@inner
def pick_shared(game: Game, places: tuple[int, int, int, int], heirs: bool, picks: Picks) -> None:
    """`places` are our pile, theirs, the table and our hands. `heirs` would get the last cards."""
    own, other, table, held = places
    live, ranks = game.pack & ~(own | other), ranks_in(table)
    for suit in range(SUITS):
        coins, cards = int(suit == 0), COINS << suit * RANKS
        best = _GRADE[in_suit(own, suit)], _GRADE[in_suit(other, suit)], _GRADE[in_suit(live, suit)]
        seven, six = _spot(places, cards & SEVENS), _spot(places, cards & SIXES)
        picks[2 * suit] = row(AT.suit, (coins, *best))
        picks[2 * suit + 1] = row(AT.honours, (coins, seven, six, _spot(places, cards & ASSI)))
    sevens = count(own & SEVENS), count(other & SEVENS)
    open_sevens = count(table & SEVENS), count(held & SEVENS), _spot(places, SETTEBELLO)
    won_coins = count(own & COINS), count(other & COINS)
    # An empty suit will be filled.
    ours, theirs = primiera_sum(own | _FIGURES), primiera_sum(other | _FIGURES)
    our_room, their_room = primiera_sum(own | live) - theirs, primiera_sum(other | live) - ours
    ends = (lowest(ranks) + 1, highest(ranks) + 1) if ranks else (0, 0)
    rest = (
        row(AT.sevens, (*sevens, *open_sevens)),
        row(AT.sixes, (*sevens, count(own & SIXES), count(other & SIXES))),
        row(AT.primiera, (15 + ours - theirs, stage(game))),
        row(AT.prospects, ((our_room + 1) // 2, (their_room + 1) // 2)),
        row(AT.coins, (*won_coins, count(table & COINS), count(held & COINS))),
        row(AT.coin_race, (6 + won_coins[0] - won_coins[1], stage(game))),
        row(AT.cards, (count(own), count(other))),
        row(AT.turn, (game.plays, int(heirs), count(table))),
        row(AT.table, (*ends, total(table))),
        row(AT.unpaired, (count(odd_ranks(live)), game.plays % 2, stage(game))),
    )
    for index in range(len(rest)):
        picks[2 * SUITS + index] = rest[index]


ODDS = 12
_OTHERS = (SIGNS, SIGNS, SIGNS)
_EACH_RANK = {"rank": (RANKS, OUTLOOKS, 4, 5, 4), "signs": (3, 3, 4, *_OTHERS)}
_THE_PLAY = {
    "played": (RANKS, 6, 4, 4),
    "shown": (2, 4, 4, SIGNS, SIGNS),
    "answers": (2, 3, 4, *_OTHERS),
    "sweepers": (3, 4, *_OTHERS),
    "change": (5, 5, 4, 4, 2),
    "sweep": (ODDS, 2, 3, STAGES),
    "seven": (ODDS, 2, 3, 2),
    "coin": (ODDS, ODDS, 4),
    "replies": (4, 4, 3, STAGES),
}
MOVE_AT, POLICY_ROWS = lay_out(SHARED | _EACH_RANK | _THE_PLAY)
_PLAY_START = SHARED_PICKS + RANKS * len(_EACH_RANK)
_PICKS = _PLAY_START + len(_THE_PLAY)
SCOPA_HAUL = 5  # above any number of cards won that is told apart


@inline
def _of_others(signs: Ints, rank: int) -> tuple[int, int, int]:
    return signs[1, rank - 1], signs[2, rank - 1], signs[3, rank - 1]


@inline
def _odds(game: Game, hidden: int, wanted: int) -> int:
    """The probability that the next seat holds a wanted card, in steps. Only 0 is in step 0."""
    return int(np.ceil(probability_of_any(hidden, next_hand_size(game), wanted) * (ODDS - 1)))


@inner
def _pick_move(game: Game, evidence: Ints, signs: Ints, move: int, picks: Picks) -> None:
    side, card, won = side_of(game.seat), only(card_of(move)), won_by(move)
    table, kept = table_after(game.table, move), game.hands[game.seat] & ~card
    places = game.piles[side] | won, game.piles[1 - side], table, kept
    pick_shared(game, places, won != 0 or side_of(heir(game)) == side, picks)

    hidden, able, sweeping = unseen(game, game.seat), takers(game, table), sweepers(game, table)
    for index in range(RANKS):
        rank = index + 1
        copies, kind = of_rank(rank), int(rank >= 7) + int(rank > 7)
        reached, out = reach(table, able, sweeping, copies), count(hidden & copies)
        coin = holds(kept, index) + 2 * holds(table, index) + 3 * holds(hidden, index)
        ahead = outlook(table, rank, reached, hidden, kept)
        picks[SHARED_PICKS + index] = row(
            MOVE_AT.rank, (index, ahead, count(kept & copies), out, coin)
        )
        told = (kind, (reached + 1) // 2, out, *_of_others(signs, rank))
        picks[SHARED_PICKS + RANKS + index] = row(MOVE_AT.signs, told)

    rank, took = rank_of(card_of(move)), int(won != 0)
    copies_left = count(kept & of_rank(rank)), count(hidden & of_rank(rank))
    haul = (
        SCOPA_HAUL
        if is_scopa(game, game.table, move, game.plays)
        else min(count(won), SCOPA_HAUL - 1)
    )
    sweepers_left = count(kept & sweeping), count(hidden & sweeping)
    live = kept | hidden | table
    unpaired = 2 + (count(odd_ranks(live)) - count(odd_ranks(live | won))) // 2
    gains = 1 + count(won & COINS) - count(card & COINS & ~won), count(won & SEVENS)
    feared = int(sweeping & hidden & ~evidence[1, PASSED_SCOPA] != 0)
    sevens, coins = seven_winners(game, table, able), able & (COINS | in_every_suit(table & COINS))
    at_stake = count(table & SETTEBELLO), count(kept & sevens), count(hidden & SETTEBELLO)
    sure = kept & ~in_every_suit(ranks_in(hidden))
    rest = (
        row(MOVE_AT.played, (rank - 1, haul, *copies_left)),
        row(MOVE_AT.shown, (took, *copies_left, signs[0, rank - 1], signs[2, rank - 1])),
        row(MOVE_AT.answers, (took, *copies_left, *_of_others(signs, rank))),
        row(
            MOVE_AT.sweepers, (*sweepers_left, *_of_others(signs, max(sweep_rank(game, table), 1)))
        ),
        row(MOVE_AT.change, (unpaired, *gains, count(game.table), game.plays % 2)),
        row(MOVE_AT.sweep, (_odds(game, hidden, sweeping), feared, sweepers_left[0], stage(game))),
        row(MOVE_AT.seven, (_odds(game, hidden, sevens), *at_stake)),
        row(
            MOVE_AT.coin,
            (_odds(game, hidden, coins), _odds(game, hidden, able), count(table & COINS)),
        ),
        row(
            MOVE_AT.replies,
            (count(kept & able), count(sure & able), count(ranks_in(sure)), stage(game)),
        ),
    )
    for index in range(len(rest)):
        picks[_PLAY_START + index] = rest[index]


@allocating_kernel
def pick_moves(games: Games, offsets: Ints, moves: Ints) -> Picks:
    """The rows that each legal move picks."""
    picks = np.empty((len(moves), _PICKS), np.uint16)
    evidence, signs = np.empty((MAX_SEATS, KINDS), np.int64), np.empty((MAX_SEATS, RANKS), np.int64)
    for index in range(len(games)):
        read_signs(games[index], evidence, signs)
        for place in range(offsets[index], offsets[index + 1]):
            _pick_move(games[index], evidence, signs, moves[place], picks[place])
    return picks


Hands = tuple[int, int, int, int]  # from the seat to move on
_SEATS = 1 << MAX_SEATS  # the sets of seats
_POSITION_AT, CRITIC_ROWS = lay_out(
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
        picks[SHARED_PICKS + index] = row(
            _POSITION_AT.rank, (index, ahead, count(live & copies), coin)
        )


@inner
def _pick_hands(game: Game, hands: Hands, signs: Ints, picks: Picks) -> None:
    table = game.table
    able, sweeping = takers(game, table), sweepers(game, table)
    for index in range(RANKS):
        copies = of_rank(index + 1)
        first = count(hands[0] & copies), count(hands[1] & copies)
        second = count(hands[2] & copies), count(hands[3] & copies)
        reached, holders = reach(table, able, sweeping, copies), _holders(hands, copies)
        picks[index] = row(_POSITION_AT.holders, (index, reached, *first, *second))
        first = _hint(signs[0, index], holders), _hint(signs[1, index], holders)
        second = _hint(signs[2, index], holders), _hint(signs[3, index], holders)
        picks[RANKS + index] = row(_POSITION_AT.signs, (holders, *first, *second))
    threats = _holders(hands, sweeping), _holders(hands, able), count(table) - 1
    sevens = _holders(hands, seven_winners(game, table, able)), _holders(hands, SEVENS)
    picks[2 * RANKS] = row(_POSITION_AT.takers, threats)
    picks[2 * RANKS + 1] = row(_POSITION_AT.seven_winners, (*sevens, count(table & SETTEBELLO)))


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
