"""Opponent models: ways in which another seat may play, and how likely its plays were under each.

That likelihood depends on the seat's own hand alone, and not on where the other hidden cards are.
So each seat's possible hands are weighed once, and a world weighs the product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from agents.search.model import Model, require_model
from agents.search.solver import Budget
from scopa_env import InputError, Positions, View
from scopa_env.arrays import Doubles, Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inner, kernel
from scopa_env.engine.rules.bits import card_of, only, table_before, taken_by, won_by
from scopa_env.engine.rules.captures import is_scopa
from scopa_env.engine.rules.deal import first_recorded, recorded_plays
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game, Games
from scopa_env.engine.rules.sizes import cards_dealt, round_length, seat_after, side_of
from scopa_env.pickling import Pickled

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class OpponentModel(Pickled):
    """One way in which another seat, opponent or partner, may play.

    Attributes:
        model: Gives the logits of its moves.
        prior: The prior probability that a seat plays so, before it has played.
        temperature: Divides the logits.
        epsilon: The share of its moves that are made at random.
        accurate_model: A truer and slower model, which a preset may ask instead.
    """

    public_name = "agents.search.OpponentModel"

    model: Model
    prior: float
    temperature: float
    epsilon: float
    accurate_model: Model | None = None

    def __post_init__(self) -> None:
        require_model(self.model)
        if not (self.prior > 0 and self.temperature > 0 and 0 < self.epsilon <= 1):
            raise InputError(
                "An opponent model needs a prior and a temperature above 0, and an epsilon above 0 "
                "and up to 1, so that no play rules out every hand."
            )

    def accurate(self) -> Self:
        """This opponent model with its `accurate_model` in place of `model`, if it has one."""
        return replace(self, model=self.accurate_model or self.model)


@kernel
def _soften(
    logits: Floats, offsets: Ints, temperature: float, epsilon: float, out: Doubles
) -> None:
    for game in range(len(offsets) - 1):
        moves, best, total = range(offsets[game], offsets[game + 1]), -np.inf, 0.0
        for move in moves:
            best = max(best, logits[move])
        for move in moves:
            out[move] = np.exp(np.float32(max((logits[move] - best) / temperature, -50)))
            total += out[move]
        for move in moves:
            out[move] = (1 - epsilon) * out[move] / total + epsilon / len(moves)


def move_probabilities(opponents: Sequence[OpponentModel], games: Positions) -> Doubles:
    """`[opponent models, moves]`. A `Model` that several of them share is asked once."""
    offsets = games.move_list.offsets
    probabilities, logits = np.empty((len(opponents), offsets[-1])), {}
    for opponent, row in zip(opponents, probabilities, strict=True):
        model = opponent.model
        if model not in logits:
            logits[model] = model.logits(games)
        _soften(logits[model], offsets, float(opponent.temperature), float(opponent.epsilon), row)
    return probabilities


@inner
def _take_back(game: Game) -> None:
    """Undo the latest play of a running deal."""
    if game.plays % round_length(game) == 0:
        for seat in range(MAX_SEATS):
            game.hands[seat] = 0
    game.plays, game.seat = game.plays - 1, seat_after(game, game.seat, -1)
    move, side = game.history[game.plays], side_of(game.seat)
    game.history[game.plays] = game.touched = 0
    game.dealt = cards_dealt(game, game.plays)
    game.hands[game.seat] |= only(card_of(move))
    game.played[game.seat] &= ~only(card_of(move))
    game.table = table_before(game.table, move)
    game.piles[side] &= ~won_by(move)
    game.scope[side] -= is_scopa(game, game.table, move, game.plays)
    if taken_by(move):
        game.last_taker = NOBODY
        for ply in range(first_recorded(game), game.plays):
            if taken_by(game.history[ply]):
                game.last_taker = seat_after(game, game.leader, ply)


@allocating_kernel
def before_each_play(known: Games) -> Games:
    """A view's game before each recorded play. Another's hand holds what it has played since."""
    past = np.empty(recorded_plays(known[0]), known.dtype)
    for index in range(len(past) - 1, -1, -1):
        past[index] = past[index + 1] if index + 1 < len(past) else known[0]
        _take_back(past[index])
    return past


class Likelihood:
    """How likely one other seat's plays in this deal were, for any hand that it may hold now."""

    def __init__(
        self, view: View, seat: int, opponents: Sequence[OpponentModel], budget: Budget
    ) -> None:
        self._seat, self._opponents, self._rules, self._budget = seat, opponents, view.rules, budget
        past = before_each_play(view.raw)
        past = past[past["seat"] == seat]
        self._history, current = view.raw["history"][0], past["dealt"] == view.raw["dealt"][0]
        self._this_round = past[current]
        # The hands of earlier rounds have been played out, so they are known.
        priors = np.array([opponent.prior for opponent in opponents])
        self._priors = priors * self._of_turns(past[~current], np.zeros(1, np.int64))[0]

    def weigh(self, hands: Ints) -> Doubles:
        """`[hands, opponent models]`: the model's prior times the probability of the plays."""
        step = _ROWS_AT_ONCE // max(len(self._this_round), 1)
        parts = (hands[start : start + step] for start in range(0, len(hands), step))
        likelihoods = np.concatenate([self._of_turns(self._this_round, part) for part in parts])
        return np.asarray(self._priors * likelihoods)

    def _of_turns(self, turns: Games, hands: Ints) -> Doubles:
        if not len(turns):
            return np.ones((len(hands), len(self._opponents)))
        records = turns.repeat(len(hands))
        records["hands"][:, self._seat] |= np.tile(hands, len(turns))
        games = Positions(records, self._rules)
        self._budget.charge_evaluation(games)
        moves = games.move_list
        self._budget.charge_if_heavy((opponent.model for opponent in self._opponents), len(moves))
        made = moves.codes == self._history[games.plays].repeat(moves.counts)
        each = move_probabilities(self._opponents, games)[:, made]
        return np.asarray(each.reshape(len(self._opponents), len(turns), -1).prod(axis=1).T)
