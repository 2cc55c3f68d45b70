"""An algorithm at work: its budget, its seeds, its opponent and its share of the deals."""

import math
import time
from dataclasses import asdict, dataclass

import torch

import scopa_env
from agents.exact.strategies import loading
from agents.jobs.formats import all_finite
from agents.jobs.processes import current_group
from agents.neural.agent import Agent
from agents.neural.hidden import hidden_cards
from agents.neural.player import NetworkPlayer, weights_of
from agents.outside.watched import Watched
from agents.training.algorithms.interface import Algorithm, Diverged, Iteration
from agents.training.algorithms.ppo import ClippedPPO
from agents.training.config import TrainConfig
from agents.training.custom import TorchPlayer
from agents.training.devices import pick_device, seeded
from scopa_env import Player
from scopa_env.engine.encoding.versions import PUBLIC_FEATURES
from scopa_env.internal import Batch, encode_moves, games_of, load, sub_seed

_DECKS, _MOVES, _OPPONENT, _WEIGHTS, _LAYERS = range(5)


@dataclass
class Progress:
    iterations: int = 0
    deals: int = 0
    seconds: float = 0.0


class Learner:
    """Each iteration's randomness follows from the seed and its number, so resuming is exact."""

    def __init__(self, config: TrainConfig, features: int = PUBLIC_FEATURES) -> None:
        self.config, self.features = config, features
        self.group = current_group()
        self.threads = config.threads or self.group.cores()
        self.device = pick_device(config.device)
        self.progress = Progress()
        with seeded(sub_seed(config.seed, _WEIGHTS), self.device):
            self.algorithm: Algorithm = ClippedPPO(config, features, self.device)
        self.opponent: Watched | None = None
        self.opponent_weights: list[str] = []
        if config.opponent is not None:
            with loading(config.progress):
                player = load(config.opponent, config.game, rules=config.rules)
            self.opponent = Watched(config.opponent, player)
            self.opponent_weights = weights_of(player)
        self._games = self._new_games(self._shares(config.ppo.games)[self.group.index])

    def _shares(self, deals: int) -> list[int]:
        """The deals of each process. None may go without, since all take part in every step."""
        size = self.group.size
        return [max(len(range(index, deals, size)), 1) for index in range(size)]

    def _new_games(self, size: int) -> Batch:
        return scopa_env.batch(
            self.config.game,
            size,
            rules=self.config.rules,
            domain="training",
            threads=self.threads,
            copy=False,
        )

    def compile(self) -> None:
        """Call every kernel once, so that compiling does not count as learning."""
        games = self._new_games(1)
        games.reset(seed=0)
        encode_moves(games_of(games), self.features)
        hidden_cards(games.state())
        games.step_moves([0])
        if self.opponent is not None:
            self.opponent.choose_batch(games.views())

    @property
    def share_used(self) -> float:
        return self.config.share_used(self.progress.deals, self.progress.seconds)

    def iterate(self) -> dict[str, float]:
        """Play one batch of deals and learn from it. Gives the metrics."""
        started = time.perf_counter()
        config, progress, group = self.config, self.progress, self.group
        shares = self._shares(min(config.ppo.games, (config.deals or 2**62) - progress.deals))
        size = sum(shares)
        if shares[group.index] != len(self._games):
            self._games = self._new_games(shares[group.index])

        def seed(purpose: int) -> int:
            common = sub_seed(config.seed, purpose, progress.iterations)
            return sub_seed(common, group.index) if group.index else common

        self._games.reset(seed=seed(_DECKS))
        if self.opponent is not None:
            self.opponent.reseed(seed(_OPPONENT))
        generator = torch.Generator(self.device).manual_seed(seed(_MOVES))
        iteration = Iteration(self._games, self.opponent, generator, self.threads, self.share_used)
        with seeded(seed(_LAYERS), self.device):  # for dropout and the like in a custom network
            lesson = self.algorithm.learn(iteration)
        if not all(map(math.isfinite, lesson.metrics.values())) or not all_finite(
            self.algorithm.state()
        ):
            raise Diverged

        seconds = group.share(time.perf_counter() - started)
        progress.iterations += 1
        progress.deals += size
        progress.seconds += seconds
        return lesson.metrics | {
            "speed/deals_per_second": size / seconds,
            "speed/decisions_per_second": lesson.decisions * group.size / seconds,
            "speed/share_playing": lesson.seconds_playing / seconds,
        }

    def agent(self) -> Agent:
        origin = {
            "package": scopa_env.__version__,
            "config": self.config.model_dump(exclude={"out", "resume", "progress"}),
            "seed": self.config.seed,
            "device": self.device.type,
            "ranks": self.group.size,
            "opponent_weights": self.opponent_weights,
            **asdict(self.progress),
        }
        rules, weights = self.config.resolved_rules(), self.algorithm.weights()
        return Agent(rules, self.config.network, weights, origin, self.features)

    def player(self) -> Player:
        return (TorchPlayer if self.config.network.custom else NetworkPlayer)(self.agent())

    def close(self) -> None:
        if self.opponent is not None:
            self.opponent.close()
