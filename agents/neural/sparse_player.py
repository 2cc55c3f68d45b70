"""A sparse agent as a player, and as a search's model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from agents.neural.agent import Agent
from agents.neural.scoring import ScoringPlayer
from agents.neural.sparse.moves import pick_moves
from agents.neural.sparse.network import SparseNetwork
from agents.search.margins import scope_lead, seen_from
from agents.search.model import LOGIT
from scopa_env import Rules
from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.rules.record import Games
from scopa_env.internal import list_moves


class SparsePlayer(ScoringPlayer):
    slice_size, heavy = 2048, False
    wraps = True  # for a pickle that does not say

    def __init__(self, agent: Agent, wraps: bool = False) -> None:
        """`wraps` is whether its sums overflow at 16 bits."""
        super().__init__(agent)
        self.wraps = wraps

    @cached_property
    def network(self) -> SparseNetwork:
        return SparseNetwork.of(self.agent.weights, self.wraps)

    def __getstate__(self) -> dict[str, Any]:
        return {key: one for key, one in vars(self).items() if key != "network"}

    def _read(self, games: Games, rules: Rules) -> "_SparseReading":
        return _SparseReading(self.network, games, rules)


@dataclass(frozen=True)
class _SparseReading:
    """Each part is only worked out when it is asked."""

    network: SparseNetwork
    games: Games
    rules: Rules

    @cached_property
    def _moves(self) -> tuple[Ints, Ints]:
        return list_moves(self.games)

    @property
    def offsets(self) -> Ints:
        return self._moves[0]

    @cached_property
    def scores(self) -> Floats:
        return self.network.policy(pick_moves(self.games, *self._moves)) / np.float32(LOGIT)

    def belief(self, index: int) -> None:
        return None

    def values(self) -> Floats:
        games, network = self.games, self.network
        if network.judges(self.rules, int(games["plays"][0])):
            margins = network.forecast(games, self.rules)
        else:
            margins = network.outcomes(games.copy(), self.rules)
        return np.asarray(seen_from(games["seat"], margins - scope_lead(games)))
