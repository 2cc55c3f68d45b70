"""The facts that both sparse networks are shown: the race for each point, and the table."""

import numpy as np

from agents.neural.sparse.tables import Picks, lay_out, row
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.encoding.evidence import (
    CAPTURED_WITH,
    LAID,
    PASSED_CAPTURE,
    PASSED_SCOPA,
    gather_evidence,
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
    count,
    highest,
    holds,
    in_every_suit,
    in_suit,
    lowest,
    odd_ranks,
    of_rank,
    ranks_in,
    total,
)
from scopa_env.engine.rules.captures import takers
from scopa_env.engine.rules.record import MAX_SEATS, Game
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES, primiera_sum
from scopa_env.engine.rules.sizes import deal_length

# A stored sparse agent names this as its feature version. It covers `moves` and `positions` too.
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
