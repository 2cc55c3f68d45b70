"""The `expert` and `ismcts` baselines. Both are frozen: a better player gets a new name."""

from agents.baselines.expert import WEIGHTS, Weights, choose_expert
from agents.baselines.ismcts import choose_ismcts
from scopa_env import Rules, Views
from scopa_env.engine.bits import Ints
from scopa_env.names import count_argument, refuse_argument
from scopa_env.players import BatchPlayer
from scopa_env.seeds import to_key

ITERATIONS = 4000
MAX_ITERATIONS = 1_000_000


class Expert(BatchPlayer):
    def __init__(self, weights: Weights | None = None) -> None:
        self.weights = weights

    def choose_batch(self, views: Views) -> Ints:
        return choose_expert(views._games, tuple(self.weights or WEIGHTS[views.rules.seats]))


class Ismcts(BatchPlayer):
    batch_size = 4

    def __init__(self, iterations: int) -> None:
        self.iterations = iterations

    def choose_batch(self, views: Views) -> Ints:
        return choose_ismcts(views._games, to_key(self.roll()), self.iterations)


def load_expert(argument: str | None, rules: Rules) -> Expert:
    refuse_argument("expert", argument)
    return Expert()


def load_ismcts(argument: str | None, rules: Rules) -> Ismcts:
    return Ismcts(count_argument("ismcts", argument, ITERATIONS, MAX_ITERATIONS))
