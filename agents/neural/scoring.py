"""What all players share that follow a network's scores."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from agents.neural.agent import Agent
from agents.ragged import best_moves, draw_moves, softmax
from agents.search.beliefs import by_seat
from agents.search.lookahead import GLANCE, value_moves
from agents.search.model import Model, Reading
from agents.search.stakes import MatchOdds, odds_of_play
from scopa_env import Move, Rules, View, Views
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.rules.record import Games
from scopa_env.internal import BatchPlayer, games_of, not_offered, require_turn


class ScoringPlayer(BatchPlayer, Model):
    """Plays the move that a trained network scores highest, or if it `samples`, draws one."""

    samples = False

    def __init__(self, agent: Agent) -> None:
        self.agent, self.samples = agent, agent.mixed
        self.weights_hash = agent.digest()
        self._warned = False

    @cached_property
    def _odds(self) -> dict[Rules, MatchOdds]:
        return {}

    @property
    def _draws_randomly(self) -> bool:  # type: ignore[override]
        return self.samples

    @abstractmethod
    def _read(self, games: Games, rules: Rules) -> Reading: ...

    def read(self, games: Games, rules: Rules) -> Reading:
        if rules != self.agent.rules and not self._warned:
            self._warned = True
            warnings.warn(
                f"This agent was trained for {self.agent.rules} and is used for {rules}. "
                "It plays legally, but may play badly.",
                stacklevel=2,
            )
        return self._read(games, rules)

    def _readings(self, views: Views) -> Iterator[Reading]:
        return self.read_in_slices(games_of(views), views.rules)

    def _best_moves(self, views: Views) -> Ints:
        best = [best_moves(one.scores, one.offsets) for one in self._readings(views)]
        return np.concatenate([np.empty(0, np.int64), *best])

    def choose_batch(self, views: Views) -> Ints:
        if not self.samples:
            return self._best_moves(views)
        offsets = kernels.move_offsets(games_of(views))
        return draw_moves(self.probabilities(views), offsets, np.random.default_rng(self.roll()))

    def probabilities(self, views: Views) -> Doubles:
        if not self.samples:
            return super().probabilities(views)
        parts = [softmax(one.scores, one.offsets) for one in self._readings(Views.of(views))]
        return np.concatenate([np.empty(0), *parts])

    def values(self, view: View) -> dict[Move, float]:
        """The critic's, over deals of the unseen cards that only `reseed` changes."""
        if setting := self.agent.untrained.get("critic"):
            raise not_offered(f"An agent trained with {setting}", "values")
        return value_moves(self, GLANCE, view, self._seed)

    def belief(self, view: View) -> Doubles:
        require_turn(view)
        if (weights := self.read(games_of(view), view.rules).belief(0)) is None:
            raise not_offered(f"An agent trained with {self.agent.untrained['belief']}", "belief")
        return by_seat(view, weights)

    def match_odds(self, rules: Rules) -> MatchOdds:
        if rules not in self._odds:
            self._odds[rules] = odds_of_play(rules, self._best_moves)
        return self._odds[rules]
