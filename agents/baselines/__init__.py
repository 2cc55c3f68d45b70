"""The `expert` and `ismcts` baselines. Both are frozen: a better player gets a new name."""

import numpy as np

from agents.baselines.expert import WEIGHTS, Weights, choose_expert
from agents.baselines.ismcts import choose_ismcts
from agents.search.beliefs import by_seat
from agents.search.stakes import by_move, casual_odds
from scopa_env import Move, Rules, View, Views
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.internal import (
    BatchPlayer,
    count_argument,
    games_of,
    refuse_argument,
    require_turn,
    to_key,
)

ITERATIONS = 4000
MAX_ITERATIONS = 1_000_000


class Expert(BatchPlayer):
    _draws_randomly = False

    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = weights

    def choose_batch(self, views: Views) -> Ints:
        return choose_expert(games_of(views), tuple(self.weights or WEIGHTS[views.rules.seats]))


class Ismcts(BatchPlayer):
    batch_size = 4

    def __init__(self, iterations: int) -> None:
        self.iterations = iterations

    def choose_batch(self, views: Views) -> Ints:
        return choose_ismcts(games_of(views), to_key(self.roll()), self.iterations, np.empty(0))

    def values(self, view: View) -> dict[Move, float]:
        require_turn(view)
        means = np.empty(len(view.legal_moves))
        choose_ismcts(games_of(view), to_key(self.roll()), max(self.iterations, len(means)), means)
        if view.episode == "match":
            means = casual_odds(view.rules).stakes(view).of_forecasts(means)
        return by_move(view, means)

    def belief(self, view: View) -> Doubles:
        """It deals the unseen cards uniformly."""
        require_turn(view)
        return by_seat(view)


def load_expert(argument: str | None, rules: Rules) -> Expert:
    refuse_argument("expert", argument)
    return Expert()


def load_ismcts(argument: str | None, rules: Rules) -> Ismcts:
    return Ismcts(count_argument("ismcts", argument, ITERATIONS, MAX_ITERATIONS))
