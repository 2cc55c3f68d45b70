"""What a position is worth to us where a search stops."""

from dataclasses import dataclass

import numpy as np

from agents.search.margins import scope_lead, seen_from
from agents.search.model import Model
from agents.search.planning.effort import Effort
from agents.search.planning.posterior import subsets
from agents.search.planning.solver import solve
from agents.search.stakes import Stakes
from scopa_env import Rules
from scopa_env.engine.compiling.arrays import Doubles
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of

# A casual opponent who is less likely than this is not worth a second solving.
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Judge:
    rules: Rules
    seat: int
    stakes: Stakes
    critic: Model
    casual: float  # the chance that the other side makes the greedy move
    effort: Effort

    def by_critic(self, games: Games) -> Doubles:
        self.effort.read(games)
        readings = self.critic.read_in_slices(games, self.rules)
        ahead = np.concatenate([reading.values() for reading in readings])
        margins = scope_lead(games) + seen_from(games["seat"], ahead)
        return self.stakes.of_forecasts(seen_from(self.seat, margins))

    def solved(self, games: Games, casual: bool = False) -> Doubles:
        return solve(games, side_of(self.seat), self.stakes.payoffs, self.effort, casual=casual)

    def by_solver(self, games: Games) -> Doubles:
        values = self.solved(games)
        if self.casual > _NEGLIGIBLE:
            values += self.casual * (self.solved(games, casual=True) - values)
        return values

    def over_last_hands(self, games: Games) -> Doubles:
        """For two seats that are about to get the last cards: the mean over all their hands."""
        facts = np.column_stack([games[key] for key in ("table", "piles", "scope", "last_taker")])
        _, first, which = np.unique(facts, axis=0, return_index=True, return_inverse=True)
        games = games.take(first)
        rest = games["pack"] & ~(games["table"] | games["piles"].sum(axis=1))
        hands = subsets(rest, self.rules.hand_size)
        self.effort.hold(hands.size)
        dealt = games.repeat(hands.shape[1])
        dealt["hands"][:, 0], dealt["hands"][:, 1] = hands.ravel(), (rest[:, None] - hands).ravel()
        return np.asarray(self.by_solver(dealt).reshape(hands.shape).mean(axis=1)[which.ravel()])
