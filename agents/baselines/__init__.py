"""The `expert` and `ismcts` baselines. Both are frozen: a better player gets a new name."""

from agents.baselines.expert import WEIGHTS, Weights, choose_expert
from agents.baselines.ismcts import choose_ismcts
from scopa_env import Rules, Views
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.internal import BatchPlayer, count_argument, games_of, refuse_argument, to_key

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
        return choose_ismcts(games_of(views), to_key(self.roll()), self.iterations)


def load_expert(argument: str | None, rules: Rules) -> Expert:
    refuse_argument("expert", argument)
    return Expert()


def load_ismcts(argument: str | None, rules: Rules) -> Ismcts:
    return Ismcts(count_argument("ismcts", argument, ITERATIONS, MAX_ITERATIONS))
