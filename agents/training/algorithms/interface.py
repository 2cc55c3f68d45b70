"""What a run asks of an algorithm. Budget, seeds, seats, checkpoints and logs are the run's."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from torch import nn

from agents.jobs.formats import Tensors
from agents.outside.watched import Watched
from agents.training.actor_critic import ActorCritic
from agents.training.config import OPTIONS, TrainConfig
from agents.training.decisions import Feeder
from agents.training.hyperparameters import Descent
from agents.training.iteration import Iteration
from agents.training.optimizer import Optimizer
from agents.training.state import arrays_of, prefixed, restored, under


@dataclass(frozen=True)
class Setup:
    """What an algorithm is made from, while PyTorch's generators are seeded."""

    config: TrainConfig
    feeder: Feeder
    # Loads a player by name. The run seeds, watches and closes it.
    player: Callable[[str], Watched]
    # Hashes of other files that are learned from. They may not change before a resume.
    sources: list[str] = field(default_factory=list)

    def network(self) -> ActorCritic:
        """A new network of the run's shape, on its device."""
        config = self.config
        # Imitation has no reward, whatever its episodes.
        for_margin = config.for_margin or config.algorithm == "imitation"
        # A user's algorithm may want more of autograd than first derivatives.
        by_hand = config.section != OPTIONS
        network = ActorCritic(config.network, self.feeder.features, for_margin, by_hand)
        return network.to(self.feeder.device)

    def optimizer(
        self, model: nn.Module, settings: Descent | None = None, **keys: Any
    ) -> Optimizer:
        """The trainer's own, by an algorithm's settings or by some of their keys."""
        return Optimizer(model, settings or Descent.parse(keys), self.feeder)


class Algorithm(ABC):
    """A way to learn. `model` is the network that is exported."""

    # The deals of an iteration, over all processes.
    games = 512
    # Whether the exported agent draws its moves, instead of making the best.
    mixed = False

    def __init__(self, setup: Setup) -> None:
        self.model = setup.network()
        # The heads that `learn` leaves alone, each with the setting to blame.
        self.untrained = dict.fromkeys(("critic", "belief"), f"algorithm={setup.config.algorithm}")

    @abstractmethod
    def learn(self, iteration: Iteration) -> dict[str, float]:
        """Play, and learn from it. Gives the metrics to log."""

    def state(self) -> Tensors:
        """All that must survive a stop: by default the networks, optimisers, arrays and numbers."""
        device = next(self.model.parameters()).device
        return prefixed({name: arrays_of(part, device) for name, part in vars(self).items()})

    def restore(self, state: Tensors) -> None:
        device = next(self.model.parameters()).device
        for name in {key.partition("/")[0] for key in state} | {"model"}:
            setattr(self, name, restored(getattr(self, name, None), under(name, state), device))

    def start_from(self, weights: Tensors) -> None:
        """Take the network of an exported agent."""
        self.model.start_from(weights)
