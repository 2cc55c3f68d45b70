"""The players `hard` and `master`: a network whose choice a search may overrule."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np

from agents.lockstep import Decks, play_deal
from agents.neural.agent import Agent
from agents.neural.player import NetworkPlayer
from agents.neural.ragged import best_moves, log_softmax
from agents.search.lookahead import Lookahead, Search, nothing_hidden, plays_left
from agents.search.stakes import FOR_POINTS, MatchOdds, Stakes
from scopa_env import InputError, Move, Rules, View, Views
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.rules.bits import CARDS
from scopa_env.internal import games_of

# The weight of a casual opponent where play can be perfect. It only picks the best trap among
# moves of equal value.
_TRAP_WEIGHT = 1e-6


def master_search(rules: Rules) -> Search:
    """With cards still to be dealt, short looks into many worlds do best."""
    if rules.game == "scopa":
        return Search(solved_worlds=768, rolled_worlds=384, horizon=4, rolled_prior=0.02)
    return Search(solved_worlds=256, rolled_worlds=64)


def _without_untrained_heads(search: Search, agent: Agent) -> Search:
    """A head that no loss has shaped answers with noise, so the search does without it."""
    if search.trust and not agent.trained_with("belief_weight"):
        search = replace(search, trust=0.0)
        _warn("belief_weight=0", "it deals the unseen cards uniformly")
    for setting, value in (("value_weight", "0"), ("oracle", "false")):
        if search.rolled_worlds and not agent.trained_with(setting):
            search = replace(search, horizon=CARDS)
            _warn(f"{setting}={value}", "it plays each world to the endgame, which is slower")
    return search


def _warn(setting: str, instead: str) -> None:
    warnings.warn(
        f"This agent was trained with ppo.{setting}, so a head that the search would ask is "
        f"untrained. Instead, {instead}. Train without that setting for the full search.",
        stacklevel=2,
    )


class Hard(NetworkPlayer):
    batch_size = 64
    _draws_randomly = True

    def __init__(self, agent: Agent, search: Search | None = None) -> None:
        super().__init__(agent)
        self.search = _without_untrained_heads(search or Search(), agent)

    def _stakes(self, view: View) -> Stakes:
        return FOR_POINTS

    def choose_batch(self, views: Views) -> Ints:
        self.check_rules(views.rules)
        search, reading = self.search, self.network.read(games_of(views))
        moves, scores = reading.moves, reading.scores
        choices, priors = best_moves(scores, moves.offsets), log_softmax(scores, moves.offsets)
        left = plays_left(games_of(views), views.rules)
        solved = left <= search.solve_from
        rolled = (search.rolled_worlds > 0) & (left <= search.roll_from)
        for index in np.flatnonzero((solved | rolled) & (moves.counts > 1)).tolist():
            prior = priors[moves.offsets[index] : moves.offsets[index + 1]]
            wanted = np.argsort(-prior, kind="stable")
            if not solved[index]:
                wanted = wanted[prior[wanted] > np.log(search.unlikely)][: search.candidates]
            if len(wanted) > 1:
                view = views[index]
                lookahead, exact = self._lookahead(view), nothing_hidden(view)
                casual = search.casual if view.rules.seats == 2 else 0
                casual = min(casual, _TRAP_WEIGHT) if exact else casual
                values = lookahead.judge(wanted, reading.belief(index), self.roll(), casual)
                values = values / lookahead.stakes.point
                if not exact:
                    weight = search.solved_prior if solved[index] else search.rolled_prior
                    values += weight * prior[wanted]
                choices[index] = wanted[values.argmax()]
        return choices

    def _lookahead(self, view: View) -> Lookahead:
        return Lookahead(self.network, self.search, view, self._stakes(view))


class Master(Hard):
    batch_size = 2
    _ODDS_FROM_DEALS = 1024

    def __init__(self, agent: Agent, search: Search) -> None:
        super().__init__(agent, search)
        self._odds: dict[Rules, MatchOdds] = {}

    def _stakes(self, view: View) -> Stakes:
        if view.episode != "match":
            return FOR_POINTS
        if view.rules not in self._odds:
            self._odds[view.rules] = MatchOdds(self._endings(view.rules), view.rules.target)
        return self._odds[view.rules].stakes(view)

    def _endings(self, rules: Rules) -> Ints:
        """The points of some deals that the bare network plays against itself."""
        games = Decks(rules, 0, domain="selection").start(range(self._ODDS_FROM_DEALS))
        play_deal(games, rules, [partial(NetworkPlayer.choose_batch, self)] * 2)
        return np.asarray(games["score"])

    def values(self, view: View) -> dict[Move, float]:
        """Each legal move's estimated value: the deal's margin, or the chance to win the match."""
        if not view.legal_moves:
            raise InputError(f"Seat {view.seat} has no move to make in this view.")
        self.check_rules(view.rules)
        belief = self.network.read(games_of(view)).belief(0)
        values = self._lookahead(view).judge(np.arange(len(view.legal_moves)), belief, self.roll())
        if view.episode == "match":
            values = values.clip(0, 1)
        return dict(zip(view.legal_moves, values.tolist(), strict=True))
