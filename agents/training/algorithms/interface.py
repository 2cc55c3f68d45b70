"""What a run asks of an algorithm. Budget, seeds, checkpoints, logs and signals are the run's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch

from agents.jobs.formats import Tensors
from scopa_env import InputError, Player
from scopa_env.internal import Batch


class Diverged(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Training diverged: the network's numbers have grown beyond all bounds, and no agent "
            "was written. Start again in another folder, with a lower ppo.lr or with smaller "
            "weights on the losses."
        )


@dataclass(frozen=True)
class Iteration:
    """All that one iteration may draw on, freshly seeded, so that resuming is exact."""

    games: Batch  # just dealt; this process's share
    opponent: Player | None  # None in self-play
    generator: torch.Generator
    threads: int
    share_used: float  # of the budget, for schedules


@dataclass(frozen=True)
class Lesson:
    metrics: dict[str, float]
    decisions: int  # learned from, in this process
    seconds_playing: float


class Algorithm(ABC):
    """It is made from `(config, features, device)`, while PyTorch's generators are seeded."""

    @abstractmethod
    def learn(self, iteration: Iteration) -> Lesson:
        """Play the games, and learn from them."""

    @abstractmethod
    def state(self) -> Tensors:
        """All that must survive a stop."""

    @abstractmethod
    def restore(self, state: Tensors) -> None: ...

    @abstractmethod
    def weights(self) -> Tensors:
        """The network to export as an agent."""

    @abstractmethod
    def start_from(self, weights: Tensors) -> None:
        """Take the network of an exported agent."""
