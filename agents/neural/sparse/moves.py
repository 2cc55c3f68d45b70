"""What a sparse policy is shown of a move: the position that it leaves, as its player knows it."""

import numpy as np

from agents.neural.sparse.facts import (
    OUTLOOKS,
    SHARED,
    SHARED_PICKS,
    SIGNS,
    STAGES,
    outlook,
    pick_shared,
    reach,
    read_signs,
    seven_winners,
    stage,
)
from agents.neural.sparse.tables import Picks, lay_out, row
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.evidence import KINDS, PASSED_SCOPA
from scopa_env.engine.encoding.knowledge import unseen
from scopa_env.engine.encoding.odds import chance_of_any, next_hand_size
from scopa_env.engine.rules.bits import (
    COINS,
    RANKS,
    SETTEBELLO,
    SEVENS,
    card_of,
    count,
    holds,
    in_every_suit,
    odd_ranks,
    of_rank,
    only,
    rank_of,
    ranks_in,
    table_after,
    won_by,
)
from scopa_env.engine.rules.captures import is_scopa, sweep_rank, sweepers, takers
from scopa_env.engine.rules.deal import heir
from scopa_env.engine.rules.record import MAX_SEATS, Game, Games
from scopa_env.engine.rules.sizes import side_of

_ODDS = 12
_OTHERS = (SIGNS, SIGNS, SIGNS)
_EACH_RANK = {"rank": (RANKS, OUTLOOKS, 4, 5, 4), "signs": (3, 3, 4, *_OTHERS)}
_THE_PLAY = {
    "played": (RANKS, 6, 4, 4),
    "shown": (2, 4, 4, SIGNS, SIGNS),
    "answers": (2, 3, 4, *_OTHERS),
    "sweepers": (3, 4, *_OTHERS),
    "change": (5, 5, 4, 4, 2),
    "sweep": (_ODDS, 2, 3, STAGES),
    "seven": (_ODDS, 2, 3, 2),
    "coin": (_ODDS, _ODDS, 4),
    "replies": (4, 4, 3, STAGES),
}
_AT, ROWS = lay_out(SHARED | _EACH_RANK | _THE_PLAY)
_PLAY_START = SHARED_PICKS + RANKS * len(_EACH_RANK)
_PICKS = _PLAY_START + len(_THE_PLAY)
_SCOPA = 5  # above any number of cards won that is told apart


@inline
def _of_others(signs: Ints, rank: int) -> tuple[int, int, int]:
    return signs[1, rank - 1], signs[2, rank - 1], signs[3, rank - 1]


@inline
def _odds(game: Game, hidden: int, wanted: int) -> int:
    """That the next seat holds a wanted card, in steps of which only the first is no chance."""
    return int(np.ceil(chance_of_any(hidden, next_hand_size(game), wanted) * (_ODDS - 1)))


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
        picks[SHARED_PICKS + index] = row(_AT.rank, (index, ahead, count(kept & copies), out, coin))
        told = (kind, (reached + 1) // 2, out, *_of_others(signs, rank))
        picks[SHARED_PICKS + RANKS + index] = row(_AT.signs, told)

    rank, took = rank_of(card_of(move)), int(won != 0)
    copies_left = count(kept & of_rank(rank)), count(hidden & of_rank(rank))
    haul = _SCOPA if is_scopa(game, game.table, move, game.plays) else min(count(won), _SCOPA - 1)
    sweepers_left = count(kept & sweeping), count(hidden & sweeping)
    live = kept | hidden | table
    unpaired = 2 + (count(odd_ranks(live)) - count(odd_ranks(live | won))) // 2
    gains = 1 + count(won & COINS) - count(card & COINS & ~won), count(won & SEVENS)
    feared = int(sweeping & hidden & ~evidence[1, PASSED_SCOPA] != 0)
    sevens, coins = seven_winners(game, table, able), able & (COINS | in_every_suit(table & COINS))
    at_stake = count(table & SETTEBELLO), count(kept & sevens), count(hidden & SETTEBELLO)
    sure = kept & ~in_every_suit(ranks_in(hidden))
    rest = (
        row(_AT.played, (rank - 1, haul, *copies_left)),
        row(_AT.shown, (took, *copies_left, signs[0, rank - 1], signs[2, rank - 1])),
        row(_AT.answers, (took, *copies_left, *_of_others(signs, rank))),
        row(_AT.sweepers, (*sweepers_left, *_of_others(signs, max(sweep_rank(game, table), 1)))),
        row(_AT.change, (unpaired, *gains, count(game.table), game.plays % 2)),
        row(_AT.sweep, (_odds(game, hidden, sweeping), feared, sweepers_left[0], stage(game))),
        row(_AT.seven, (_odds(game, hidden, sevens), *at_stake)),
        row(
            _AT.coin, (_odds(game, hidden, coins), _odds(game, hidden, able), count(table & COINS))
        ),
        row(
            _AT.replies,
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
