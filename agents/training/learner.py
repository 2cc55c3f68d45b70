"""A model that learns one batch of deals at a time."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

import torch

import scopa_env
from agents.neural.export import Agent
from agents.neural.hidden import hidden_cards
from agents.neural.player import NetworkPlayer, weights_of
from agents.outside.watched import Watched
from agents.ranks import current_team
from agents.training.config import TrainConfig
from agents.training.custom import TorchPlayer
from agents.training.model import Model
from agents.training.optimizer import Optimizer
from agents.training.ppo import update
from agents.training.rollout import collect
from scopa_env import InputError, Player
from scopa_env.batched import Batch
from scopa_env.names import load
from scopa_env.seeds import sub_seed

_DECKS, _DICE, _OPPONENT, _WEIGHTS, _LAYERS = range(5)


@dataclass
class Progress:
    iterations: int = 0
    deals: int = 0
    seconds: float = 0.0


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and torch.cuda.device_count() > 1:
        name = f"cuda:{current_team().local_rank % torch.cuda.device_count()}"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(
            f"PyTorch cannot use the device {name!r} here. Use device=auto or device=cpu."
        ) from None
    return device


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Set PyTorch up for training, and afterwards give the caller's own settings back."""
    before = torch.get_num_threads(), torch.get_float32_matmul_precision()
    torch.set_num_threads(threads)
    if torch.cuda.is_available():
        torch.set_float32_matmul_precision("high")
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before[0])
        torch.set_float32_matmul_precision(before[1])


class Learner:
    """Each iteration's randomness follows from the seed and its number, so resuming is exact."""

    def __init__(self, config: TrainConfig) -> None:
        self.config = config
        self.team = current_team()
        self.threads = config.threads or self.team.cores()
        self.device = pick_device(config.device)
        self.progress = Progress()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(sub_seed(config.seed, _WEIGHTS))
            self.model = Model(config.network).to(self.device)
        self.optimizer = Optimizer(self.model, config.ppo)
        self.opponent: Watched | None = None
        self.opponent_weights: list[str] = []
        if config.opponent is not None:
            player = load(config.opponent, config.game, rules=config.rules)
            self.opponent = Watched(config.opponent, player)
            self.opponent_weights = weights_of(player)
        self._games = self._new_games(self._shares(config.ppo.games)[self.team.rank])

    def _shares(self, deals: int) -> list[int]:
        """The deals of each rank. None may go without, since all take part in every step."""
        ranks = self.team.size
        return [max(len(range(rank, deals, ranks)), 1) for rank in range(ranks)]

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
        games.moves()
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
        config, progress, team = self.config, self.progress, self.team
        shares = self._shares(min(config.ppo.games, (config.deals or 2**62) - progress.deals))
        size = sum(shares)
        if shares[team.rank] != len(self._games):
            self._games = self._new_games(shares[team.rank])

        def seed(purpose: int) -> int:
            common = sub_seed(config.seed, purpose, progress.iterations)
            return sub_seed(common, team.rank) if team.rank else common

        self._games.reset(seed=seed(_DECKS))
        if self.opponent is not None:
            self.opponent.reseed(seed(_OPPONENT))
        torch.manual_seed(seed(_LAYERS))  # for dropout and the like in a custom network
        dice = torch.Generator(self.device).manual_seed(seed(_DICE))
        data = collect(self.model, self._games, self.opponent, config.ppo, dice)
        played = time.perf_counter() - started
        metrics = update(self.model, self.optimizer, data, config.ppo, self.share_used, dice)
        # Different processors may round the same update differently.
        team.align(list(self.model.state_dict().values()))
        if not all(map(math.isfinite, metrics.values())):
            raise InputError("Training diverged: a loss is not finite. Start with a lower ppo.lr.")

        seconds = team.share(time.perf_counter() - started)
        progress.iterations += 1
        progress.deals += size
        progress.seconds += seconds
        return metrics | {
            "speed/deals_per_second": size / seconds,
            "speed/decisions_per_second": len(data.choice) * team.size / seconds,
            "speed/share_playing": played / seconds,
        }

    def agent(self) -> Agent:
        origin = {
            "package": scopa_env.__version__,
            "config": self.config.model_dump(exclude={"out", "resume", "progress"}),
            "seed": self.config.seed,
            "device": self.device.type,
            "ranks": self.team.size,
            "opponent_weights": self.opponent_weights,
            **asdict(self.progress),
        }
        return Agent(self.config.resolved_rules(), self.config.network, self.model.arrays(), origin)

    def player(self) -> Player:
        return (TorchPlayer if self.config.network.custom else NetworkPlayer)(self.agent())
