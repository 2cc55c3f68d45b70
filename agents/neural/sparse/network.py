"""A sparse policy and its critic, and what the two can tell of a deal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from agents.jobs.formats import Tensors
from agents.neural.sparse.layers import Layers, WrappingLayers
from agents.neural.sparse.moves import pick_moves
from agents.neural.sparse.positions import pick_positions
from agents.ragged import best_moves
from agents.search.endgame import solve
from agents.search.margins import scope_lead, seen_from
from agents.search.stakes import FOR_POINTS
from scopa_env import Rules
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import deal_length, never_dealt, round_length
from scopa_env.internal import list_moves


def has_rounds(rules: Rules) -> bool:
    return deal_length(rules) > round_length(rules)


def solved_from(rules: Rules) -> int:
    """The first ply at which hidden cards can hardly change a choice."""
    all_known = rules.seats == 2 and has_rounds(rules) and not never_dealt(rules)
    return deal_length(rules) - (round_length(rules) if all_known else rules.seats)


@dataclass(frozen=True)
class SparseNetwork:
    """The policy scores a move in points. The methods take games that are all at one ply."""

    policy: Layers
    critic: Layers

    @classmethod
    def of(cls, weights: Tensors, wraps: bool = False) -> Self:
        kind = WrappingLayers if wraps else Layers
        return cls(kind.of(weights, "policy"), kind.of(weights, "critic"))

    def judges(self, rules: Rules, ply: int) -> bool:
        """Whether the critic is trained for this ply."""
        if has_rounds(rules):
            return ply % round_length(rules) == 0 and ply < deal_length(rules)
        return ply <= deal_length(rules) - rules.seats

    def play_best(self, games: Games) -> None:
        offsets, moves = list_moves(games)
        if len(moves) > len(games):
            scores = self.policy(pick_moves(games, offsets, moves))
            moves = moves[offsets[:-1] + best_moves(scores, offsets)]
        kernels.play_moves(games, moves)

    def outcomes(self, games: Games, rules: Rules, knowing_hands: bool = False) -> Floats:
        """Side 0's margin in the deal. The games are played on, in place, until they are judged.

        The critic is not shown a new round's hands, so `knowing_hands` plays that round out too.
        """
        ply = int(games["plays"][0])
        first = ply + (knowing_hands and has_rounds(rules))
        while ply < solved_from(rules) and (ply < first or not self.judges(rules, ply)):
            self.play_best(games)
            ply += 1
        if ply >= solved_from(rules):
            return solve(games, 0, FOR_POINTS.payoffs, casual=False).astype(np.float32)
        return self.forecast(games, rules)

    def forecast(self, games: Games, rules: Rules) -> Floats:
        """The critic's, of side 0's margin."""
        ahead = self.critic(pick_positions(games, not has_rounds(rules)))
        return np.asarray(scope_lead(games) + seen_from(games["seat"], ahead))
