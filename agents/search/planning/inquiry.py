"""One view's search: work out where the cards are, and value some moves in the way that fits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from agents.search.beliefs import PLACES
from agents.search.lookahead import nothing_hidden
from agents.search.planning.effort import Effort
from agents.search.planning.forecast import Forecast
from agents.search.planning.judge import Judge
from agents.search.planning.past import Witness
from agents.search.planning.plan import Models, Plan
from agents.search.planning.playouts import play_out
from agents.search.planning.posterior import Deals, count_deals, every_deal, walked_deals
from agents.search.planning.styles import GreedyModel, Style
from agents.search.planning.tree import expectimax
from agents.search.stakes import Stakes
from agents.search.worlds import sample_worlds
from scopa_env import Rules, View
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import (
    deal_length,
    hand_after,
    never_dealt,
    round_length,
    seat_after,
    side_of,
)
from scopa_env.internal import games_of, plays_of, to_set

# The weight of the prior's guess of the hidden cards against a uniform deal, where a walk starts.
_TRUST = 0.9
# The plays left from which the solver takes its full number of worlds.
_SHALLOW = 12
# A last round of so few plays can be solved for every way to deal it.
_SHORT_ROUND = 6
_TRAP = 1e-6


def left_in_round(rules: Rules, plays: Any) -> Any:
    return round_length(rules) - plays % round_length(rules)


@dataclass(frozen=True)
class Inquiry:
    view: View
    models: Models
    plan: Plan
    stakes: Stakes
    generator: np.random.Generator
    effort: Effort

    @cached_property
    def others(self) -> list[int]:
        rules = self.view.rules
        return [seat_after(rules, self.view.seat, step) for step in range(1, rules.seats)]

    def styles(self, closely: bool) -> dict[int, list[Style]]:
        ours, models = side_of(self.view.seat), self.models
        roles = {n: models.partner if side_of(n) == ours else models.opponents for n in self.others}
        return {n: [one.closely() if closely else one for one in own] for n, own in roles.items()}

    @cached_property
    def witnesses(self) -> list[Witness]:
        view = self.view
        left = left_in_round(view.rules, plays_of(view))
        styles = self.styles(closely=left <= self.plan.read_closely_from)
        return [Witness(games_of(view), view.rules, n, styles[n], self.effort) for n in self.others]

    @cached_property
    def deals(self) -> Deals:
        view, rules, plan = self.view, self.view.rules, self.plan
        orders = (seat_after(rules, seat, -view.leader) for seat in self.others)
        unseen, sizes = to_set(view.unseen), [hand_after(rules, plays_of(view), n) for n in orders]
        if count_deals(unseen, sizes) <= plan.listed_deals:
            return every_deal(unseen, sizes, self.witnesses)
        guess, trust = self.models.prior.read(games_of(view), rules).belief(0), _TRUST
        if guess is None:
            guess, trust = np.zeros((PLACES, CARDS), np.float32), 0.0
        key = int(self.generator.integers(2**63))
        start = sample_worlds(games_of(view), guess, trust, plan.walkers, key)["hands"]
        return walked_deals(
            start[:, self.others], unseen, self.witnesses, plan.swaps, self.generator
        )

    def forecast(self, number: int) -> Forecast:
        deals = self.deals.at_most(number, self.generator)
        worlds = games_of(self.view).repeat(len(deals.hands))
        worlds["hands"][:, self.others] = deals.hands
        kernels.shuffle_packs(worlds, int(self.generator.integers(2**63)))
        styles = self.styles(closely=self.plan.foresee_closely)
        shares = dict(zip(self.others, deals.styles, strict=True))
        return Forecast(self.view.rules, worlds, deals.chances, styles, shares, self.effort)

    @cached_property
    def judge(self) -> Judge:
        greedy = [isinstance(style.model, GreedyModel) for style in self.models.opponents]
        opponents = self.deals.styles[::2]  # a partner sits between them
        casual = min(float(self.deals.chances @ shares @ greedy) for shares in opponents)
        view = self.view
        return Judge(view.rules, view.seat, self.stakes, self.models.prior, casual, self.effort)

    def values(self, moves: Ints, traps: bool = False) -> Doubles:
        """With `traps`, perfect moves differ a little by what a greedy reply would give away."""
        rules, plan, plays = self.view.rules, self.plan, plays_of(self.view)
        left = left_in_round(rules, plays)
        after_the_round = deal_length(rules) - plays - left
        if after_the_round:
            exact = after_the_round == round_length(rules) == _SHORT_ROUND and rules.seats == 2
            exact = exact and plan.exact_endings and not never_dealt(rules)
            judge = self.judge.over_last_hands if exact else self.judge.by_critic
            if left <= plan.tree_from:
                return self._by_tree(moves, plays + left, judge)
            return self._played_out(moves, plays + left, judge)
        if nothing_hidden(self.view) and not plan.known_replies and left <= plan.solve_from:
            games = self.forecast(1).after(moves)[0]
            bait = self.judge.solved(games, casual=True) if traps else 0
            return self.judge.solved(games) + _TRAP * bait
        if left <= plan.tree_from:
            return self._in_the_endgame(moves)
        if not plan.known_replies and left <= plan.solve_from:
            return self._solved(moves)
        if left - 1 - plan.horizon <= plan.handover:
            return self._played_out(moves, deal_length(rules) - plan.handover, self.judge.by_solver)
        return self._played_out(moves, plays + 1 + plan.horizon, self.judge.by_critic)

    def _by_tree(self, moves: Ints, end: int, judge: Callable[[Games], Doubles]) -> Doubles:
        forecast = self.forecast(self.plan.tree_worlds)
        return expectimax(forecast, moves, end, judge, self.plan.unlikely_reply)

    def _played_out(self, moves: Ints, end: int, judge: Callable[[Games], Doubles]) -> Doubles:
        forecast = self.forecast(self.plan.played_worlds)
        return play_out(forecast, moves, end, judge, self.models.quick, self.generator)

    def _solved(self, moves: Ints) -> Doubles:
        deep = left_in_round(self.view.rules, plays_of(self.view)) > _SHALLOW
        forecast = self.forecast(self.plan.deep_worlds if deep else self.plan.solved_worlds)
        values = self.judge.by_solver(forecast.after(moves)[0])
        return np.asarray(values.reshape(len(moves), -1) @ forecast.chances)

    def _in_the_endgame(self, moves: Ints) -> Doubles:
        """The solver credits the others with seeing our cards, and the tree with no foresight."""
        plan, rules = self.plan, self.view.rules
        if plan.known_replies:
            return self._by_tree(moves, deal_length(rules), self.judge.by_solver)
        solved = self._solved(moves)
        if len(self.deals.chances) == 1:
            return solved
        # The last cards rarely leave a choice, and the solver plays them sooner.
        tree = self._by_tree(moves, deal_length(rules) - rules.seats, self.judge.by_solver)
        return (1 - plan.tree_share) * solved + plan.tree_share * tree
