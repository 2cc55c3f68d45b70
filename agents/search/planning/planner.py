"""A player that follows its prior, unless an inquiry finds better."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from agents.ragged import best_moves, log_softmax
from agents.search.beliefs import by_seat
from agents.search.lookahead import nothing_hidden
from agents.search.margins import scope_lead, seen_from
from agents.search.model import LOGIT
from agents.search.planning.effort import Effort, Exhausted
from agents.search.planning.inquiry import Inquiry, left_in_round
from agents.search.planning.plan import Models, Plan
from agents.search.stakes import FOR_POINTS, Stakes, by_move, stakes_of
from scopa_env import Move, View, Views
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.internal import (
    BatchPlayer,
    games_of,
    list_moves,
    plays_of,
    require_turn,
    sub_seed,
    to_key,
)

T = TypeVar("T")
# Only a crowded table offers more.
_MOST_MOVES = 24


class Planner(BatchPlayer):
    """Its answer follows from the view and its seed, whatever it was asked before."""

    def __init__(self, models: Models, plan: Plan) -> None:
        self.models, self.plan = models, plan

    def _stakes(self, view: View) -> Stakes:
        """What it plays for."""
        return FOR_POINTS

    def _inquire(self, view: View, stakes: Stakes, question: Callable[[Inquiry], T]) -> T | None:
        """None if the table is too crowded even for a glance."""
        known = games_of(view)[0]
        facts = known["plays"], known["table"], known["hands"][view.seat], *known["piles"]
        generator = np.random.default_rng(sub_seed(self._seed, *map(int, facts)))
        for plan in (self.plan, self.plan.glance()):
            with suppress(Exhausted):
                effort = Effort(plan.steps)
                return question(Inquiry(view, self.models, plan, stakes, generator, effort))
        return None

    def _improve(self, view: View, prior: Doubles) -> int | None:
        plan, left = self.plan, left_in_round(view.rules, plays_of(view))
        wanted, weight = np.argsort(-prior, kind="stable")[:_MOST_MOVES], plan.near_prior
        if left > max(plan.tree_from, plan.solve_from):
            wanted = wanted[prior[wanted] > np.log(plan.unlikely_move)][: plan.candidates]
            weight = plan.far_prior
        if len(wanted) < 2:
            return None
        stakes, moves = self._stakes(view), list_moves(games_of(view))[1][wanted]
        values = self._inquire(view, stakes, lambda one: one.values(moves, traps=True))
        if values is None:
            return None
        weight = 0 if nothing_hidden(view) else weight
        return int(wanted[np.argmax(values / stakes.point + weight * prior[wanted])])

    def choose_batch(self, views: Views) -> Ints:
        plan, games = self.plan, games_of(views)
        reading = self.models.prior.read(games, views.rules)
        offsets, scores = reading.offsets, reading.scores
        choices, priors = best_moves(scores, offsets), log_softmax(scores, offsets).astype(float)
        near = left_in_round(views.rules, games["plays"]) <= max(plan.play_from, plan.tree_from)
        for index in np.flatnonzero(near & (np.diff(offsets) > 1)).tolist():
            better = self._improve(views[index], priors[offsets[index] : offsets[index + 1]])
            choices[index] = choices[index] if better is None else better
        return choices

    def values(self, view: View) -> dict[Move, float]:
        require_turn(view)
        stakes, moves = stakes_of(view, self.models.prior.match_odds), list_moves(games_of(view))[1]
        values = self._inquire(view, stakes, lambda one: one.values(moves))
        return by_move(view, self._guess(view, stakes) if values is None else values)

    def _guess(self, view: View, stakes: Stakes) -> Doubles:
        """The critic's value of one world, less what the prior holds against each move."""
        world = games_of(view).copy()
        kernels.deal_unseen(world, view.seat, to_key(self._seed))
        reading = self.models.prior.read(world, view.rules)
        margin = seen_from(view.seat, scope_lead(world)) + reading.values()
        return stakes.of_forecasts(margin + LOGIT * (reading.scores - reading.scores.max()))

    def belief(self, view: View) -> Doubles:
        """The posterior from which its worlds are drawn."""
        require_turn(view)
        found = self._inquire(view, FOR_POINTS, lambda one: (one.others, one.deals.holdings()))
        belief = by_seat(view)
        if found is not None:
            unseen, belief[:, found[0]] = list(view.unseen), found[1]
            belief[unseen, -1] = (1 - belief[unseen, :-1].sum(axis=1)).clip(0) * belief[:, -1].any()
        return belief

    def close(self) -> None:
        for model in {style.model for style in self.models.opponents}:
            model.close()
