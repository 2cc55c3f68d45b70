"""A card counter who weighs each move against the reply, and follows the traditional advice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scopa_env import Rules, Views
from scopa_env.arrays import Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inner
from scopa_env.engine.encoding.knowledge import (
    KINDS,
    LAID,
    PASSED_SCOPA,
    gather_evidence,
    next_hand_size,
    probability_of_any,
    unseen,
)
from scopa_env.engine.rules.bits import (
    COINS,
    NO_MOVE,
    RANKS,
    SETTEBELLO,
    SEVENS,
    card_of,
    count,
    highest,
    lowest,
    make_move,
    odd_ranks,
    of_rank,
    only,
    rank_of,
    ranks_in,
    table_after,
    taken_by,
    without_lowest,
    won_by,
)
from scopa_env.engine.rules.captures import is_scopa, next_way, takers
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.record import MAX_SEATS, Game, Games
from scopa_env.engine.rules.scoring import primiera_sum
from scopa_env.engine.rules.sizes import deck_size, side_of
from scopa_env.pickling import Data
from scopa_env.players import PickledPlayer, PlayerName


class Weights(NamedTuple):
    """In points. A weight of 0 turns its rule off."""

    card: float = 0.06
    coin: float = 0.09
    primiera: float = 0.006
    settebello: float = 0.5
    reply: float = 0.9  # the share of the next seat's expected capture that counts against a move
    passed_scopa: float = 1.0  # a switch: a seat that passed up a scopa lacks that rank
    keep_sevens: float = 0.05
    keep_a_taker: float = 0.0
    spariglio: float = 0.0
    longest_rank: float = 0.0
    partners_rank: float = 0.0
    guard_sevens: float = 0.0


# By the number of seats: each has only the rules that gain against greedy there.
WEIGHTS = {
    2: Weights(keep_a_taker=0.09),
    4: Weights(spariglio=0.03, longest_rank=0.125, partners_rank=0.125, guard_sevens=0.1),
}
_FIGURES = of_rank(RANKS)


@inner
def _gain(game: Game, weights: Weights, side: int, table: int, move: int, plays: int) -> float:
    """What a move wins for a side. A point that is decided is worth no more cards."""
    won, pile, other = won_by(move), game.piles[side], game.piles[1 - side]
    value = is_scopa(game, table, move, plays) + weights.settebello * count(won & SETTEBELLO)
    if 2 * max(count(pile), count(other)) <= deck_size(game):
        value += weights.card * count(won)
    if 2 * max(count(pile & COINS), count(other & COINS)) <= count(game.pack & COINS):
        value += weights.coin * count(won & COINS)
    # A card counts for the primiera both as won and as denied. An empty suit will be filled.
    for held in (pile | _FIGURES, other | _FIGURES):
        value += weights.primiera * (primiera_sum(held | won) - primiera_sum(held))
    return value


@inner
def _expected_reply(
    game: Game, weights: Weights, table: int, pool: int, gains: NDArray[np.float64]
) -> float:
    """The mean of the next seat's best capture, over the hands that it may hold."""
    side, size = 1 - side_of(game.seat), next_hand_size(game)
    ranks = left = ranks_in(takers(game, table) & pool)
    while left:
        rank = rank_of(lowest(left))
        left = without_lowest(left)
        card = highest(pool & of_rank(rank))
        gains[rank] = 0
        way = next_way(game, table, card, 0)
        while way:
            gain = _gain(game, weights, side, table, make_move(card, way), game.plays + 1)
            gains[rank] = max(gains[rank], gain)
            way = next_way(game, table, card, way)
    expected, better = 0.0, 0
    while ranks:
        best, left = rank_of(lowest(ranks)), ranks
        while left:
            rank = rank_of(lowest(left))
            best = rank if gains[rank] > gains[best] else best
            left = without_lowest(left)
        before = probability_of_any(pool, size, better)
        better |= of_rank(best)
        expected += (probability_of_any(pool, size, better) - before) * gains[best]
        ranks &= ~of_rank(best)
    return expected


@inner
def _advice(game: Game, weights: Weights, evidence: Ints, move: int) -> float:
    seat, card = game.seat, only(card_of(move))
    copies, kept = of_rank(rank_of(card_of(move))), game.hands[seat] & ~card
    left, hidden = table_after(game.table, move), unseen(game, seat)
    dealing = side_of(seat) != side_of(game.leader)
    unpaired = count(odd_ranks(kept | left | hidden))
    value = weights.spariglio * (-unpaired if dealing else unpaired)
    value += weights.keep_a_taker * (takers(game, left) & kept != 0)
    value += weights.keep_sevens * count(kept & SEVENS)
    if not taken_by(move):
        value += weights.longest_rank * count(kept & copies)
        value += weights.partners_rank * (evidence[2, LAID] & copies != 0)
        value -= weights.guard_sevens * count(card & SEVENS)
    return float(value)


@allocating_kernel
def choose_expert(games: Games, values: tuple[float, ...]) -> Ints:
    weights = Weights(*values)
    choices = np.zeros(len(games), np.int64)
    evidence = np.empty((MAX_SEATS, KINDS), np.int64)
    gains = np.empty(RANKS + 1)
    for index in range(len(games)):
        game = games[index]
        gather_evidence(game, evidence)
        hidden = unseen(game, game.seat)
        pool = hidden & ~evidence[1, PASSED_SCOPA] if weights.passed_scopa else hidden
        if count(pool) < next_hand_size(game) or game.plays + game.table_size + 1 == game.dealt:
            pool = hidden
        best, place = -np.inf, 0
        move = first_move(game)
        while move != NO_MOVE:
            reply = _expected_reply(game, weights, table_after(game.table, move), pool, gains)
            value = _gain(game, weights, side_of(game.seat), game.table, move, game.plays)
            value += _advice(game, weights, evidence, move) - weights.reply * reply
            if value > best + 1e-9:
                best, choices[index] = value, place
            place += 1
            move = next_move(game, move)
    return choices


class Expert(PickledPlayer):
    """The `expert` baseline. It is frozen: a better player gets a new name.

    Args:
        weights: The weights of its rules, for an ablation. By default, those for the game's seats.
    """

    public_name = "agents.players.Expert"
    draws_randomly = False

    def __init__(self, weights: Sequence[float] | None = None) -> None:
        self.weights = None if weights is None else tuple(weights)

    def keywords(self) -> Data:
        return {"weights": self.weights}

    def choose_batch(self, views: Views) -> Ints:
        return choose_expert(views.raw, tuple(self.weights or WEIGHTS[views.rules.seats]))


def load_expert(argument: str | None, rules: Rules) -> Expert:
    PlayerName.of("expert", argument).refuse_argument()
    return Expert()
