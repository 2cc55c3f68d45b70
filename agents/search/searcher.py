"""A player that follows a model, unless a search finds better."""

from dataclasses import replace

import numpy as np

from agents.ragged import best_moves, log_softmax
from agents.search.beliefs import by_seat
from agents.search.lookahead import (
    GLANCE,
    Lookahead,
    Search,
    nothing_hidden,
    plays_left,
    value_moves,
)
from agents.search.model import Model
from agents.search.stakes import FOR_POINTS, Stakes
from scopa_env import Move, View, Views
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.internal import BatchPlayer, games_of, require_turn

# The weight of a casual opponent where play can be perfect. It only picks the best trap among
# moves of equal value.
_TRAP_WEIGHT = 1e-6
# Only a crowded table offers more.
_MOST_MOVES = 200


class Searcher(BatchPlayer):
    def __init__(self, model: Model, search: Search) -> None:
        self.model, self.search = model, search

    def _stakes(self, view: View) -> Stakes:
        """What it plays for."""
        return FOR_POINTS

    def choose_batch(self, views: Views) -> Ints:
        search, reading = self.search, self.model.read(games_of(views), views.rules)
        offsets, scores = reading.offsets, reading.scores
        choices, priors = best_moves(scores, offsets), log_softmax(scores, offsets)
        left = plays_left(games_of(views), views.rules)
        solved = left <= search.solve_from
        rolled = (search.rolled_worlds > 0) & (left <= search.roll_from)
        for index in np.flatnonzero((solved | rolled) & (np.diff(offsets) > 1)).tolist():
            prior = priors[offsets[index] : offsets[index + 1]]
            wanted = np.argsort(-prior, kind="stable")[:_MOST_MOVES]
            if not solved[index]:
                wanted = wanted[prior[wanted] > np.log(search.unlikely)][: search.candidates]
            if len(wanted) > 1:
                view = views[index]
                lookahead = Lookahead(self.model, search, view, self._stakes(view))
                exact = nothing_hidden(view)
                casual = search.casual if view.rules.seats == 2 else 0
                casual = min(casual, _TRAP_WEIGHT) if exact else casual
                values = lookahead.judge(wanted, reading.belief(index), self.roll(), casual)
                values = values / lookahead.stakes.point
                if not exact:
                    weight = search.solved_prior if solved[index] else search.rolled_prior
                    values += weight * prior[wanted]
                choices[index] = wanted[values.argmax()]
        return choices

    def values(self, view: View) -> dict[Move, float]:
        search = self.search
        if not search.rolled_worlds:
            search = replace(search, rolled_worlds=GLANCE.rolled_worlds, horizon=GLANCE.horizon)
        return value_moves(self.model, search, view, self.roll())

    def belief(self, view: View) -> Doubles:
        """That from which its worlds are drawn."""
        require_turn(view)
        weights = self.model.read(games_of(view), view.rules).belief(0)
        return by_seat(view, weights, self.search.trust)

    def close(self) -> None:
        self.model.close()
