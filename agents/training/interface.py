"""What a run asks of an `Algorithm`, and what it gives one: a `Setup`, and each `Iteration`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from time import perf_counter
from typing import Literal, TypedDict, Unpack

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.actor_critic import ActorCritic
from agents.players.outside.watched import Watched
from agents.runtime.formats import Tensors, all_finite, prefixed, under
from agents.runtime.processes import current_group
from agents.search.utility import lead, seen_from
from agents.training.config import TrainConfig
from agents.training.episodes import Episodes, Seating, Seats
from agents.training.experience import Columns, Decisions, Diverged, Encoder, Experience
from agents.training.hyperparameters import Descent
from agents.training.optimizer import Optimizer
from agents.training.state import arrays_of, restored
from scopa_env import InputError, Player, Positions
from scopa_env.arrays import Floats, Ints

Actor = Callable[[Decisions], Mapping[str, Tensor]]
# The rows that `infer` takes at once. On a CPU, more would not stay in its cache.
_ROWS_ON_A_CPU, _ROWS_ELSEWHERE = 1024, 32_768
# About what the leading side of a match scores in a deal.
_POINTS_A_DEAL = 2.5


class OptimizerKeys(TypedDict, total=False):
    """The settings of `Descent` that an optimiser reads."""

    optimizer: Literal["muon", "adam"]
    weight_decay: float
    max_grad_norm: float


@dataclass(frozen=True)
class Setup:
    """What an algorithm is made from. PyTorch's generators are seeded meanwhile.

    Attributes:
        config: The run's settings.
        encoder: Turns games into batches of tensors on the run's device.
        player: Loads a player by its name. The run seeds, watches and closes it.
        sources: Add the hash of any file that you learn from. It may not change before a resume.
    """

    config: TrainConfig
    encoder: Encoder
    player: Callable[[str], Watched]
    sources: list[str] = field(default_factory=list)

    def network(self) -> ActorCritic:
        """A new network with its heads, of the run's shape and on its device."""
        config = self.config
        # Imitation has no reward, whatever its episodes.
        for_margin = config.for_margin or config.algorithm == "imitation"
        network = ActorCritic.of(config.network, self.encoder.features, for_margin)
        self.encoder.inputs.update(network.inputs)
        return network.to(self.encoder.device)

    def optimizer(
        self, model: nn.Module, settings: Descent | None = None, **keys: Unpack[OptimizerKeys]
    ) -> Optimizer:
        """The trainer's optimiser for a module.

        Args:
            model: Its parameters are trained.
            settings: A built-in algorithm's settings.
            **keys: Instead of those: `optimizer`, `weight_decay` and `max_grad_norm`.
        """
        return Optimizer(model, settings or Descent.parse(dict(keys)), self.encoder)


@dataclass
class Tally:
    """What was played in an iteration. The counters are by pool member."""

    deals: int = 0
    decisions: int = 0
    seconds: float = 0.0
    points_with: Counter[str] = field(default_factory=Counter)
    deals_with: Counter[str] = field(default_factory=Counter)


@dataclass
class Iteration:
    """One training iteration: it collects rollouts and splits them into minibatches.

    It is seeded from the iteration's number, so that resuming is exact.

    Attributes:
        share_used: The share of the budget that is spent, from 0 to 1, for schedules.
        deals: This process's share of the iteration's deals.
        generator: This process's own random numbers.
        config: The run's settings.
        encoder: Turns games into batches of tensors.
        seats: The pools of opponents and partners.
        revive: Makes a player from a past self's weights.
        first_turn: The learner's turn in the first episode, by which it goes round the seats.
        tally: What has been played in this iteration.
    """

    share_used: float
    deals: int
    generator: np.random.Generator
    config: TrainConfig
    encoder: Encoder
    seats: Seats
    revive: Callable[[Tensors], Player]
    first_turn: int
    tally: Tally = field(default_factory=Tally)
    _seating: Seating | None = None

    @property
    def episodes(self) -> int:
        """How many episodes `play` plays: `deals`, or the matches that have about so many."""
        if self.config.episode == "deal":
            return self.deals
        length = max(self.config.resolved_rules().target / _POINTS_A_DEAL, 1)
        return max(round(self.deals / length), 1)

    def play(self, actor: Actor | Player) -> Experience:
        """Play new episodes, with the actor in the learner's seats and the pools in the others.

        Args:
            actor: A player, or a function from `Decisions` to a dict of tensors with a row for
                each decision. Its "choice" is the index of the move, and each becomes a column.

        Returns:
            The learner's decisions that had a choice.
        """
        started, config, size = perf_counter(), self.config, self.episodes
        games = Positions.deal(
            config.resolved_rules(),
            size,
            self.generator,
            episode=config.episode,
            reward=config.reward,
            domain="training",
        )
        turns = self.first_turn + np.arange(size)
        self._seating = seating = self.seats.draw(turns, self.generator, self.revive)

        @torch.no_grad()
        def decide(games: Positions, columns: Columns) -> Columns:
            if isinstance(actor, Player):
                return {"choice": actor.choose_batch(games.views())}
            return _columns_of(
                actor(self.encoder.in_play(games, columns, self.generator)), len(games)
            )

        episodes = Episodes(games, seating.seated, seating.players)
        data = episodes.collect(decide)
        if not all_finite(data.columns):
            raise Diverged

        points = seen_from(seating.sides, lead(episodes.games.score))
        deals = episodes.games.deal_number + 1
        for member, drawn in seating.drawn.items():
            self.tally.points_with[member] += int(points[drawn].sum())
            self.tally.deals_with[member] += int(deals[drawn].sum())
        self.tally.deals += int(deals.sum())
        self.tally.decisions += len(data)
        self.tally.seconds += perf_counter() - started
        return data

    def branch(self, games: Positions, episodes: Ints) -> Episodes:
        """Seat the players of the latest `play` at other games, to play on from there.

        Args:
            games: The games. Playing changes them.
            episodes: `[games]`: the episode whose seating each game gets.
        """
        if self._seating is None:
            raise InputError("branch needs the seats of some episodes. Call play first.")
        return Episodes(games, self._seating.seated[episodes], self._seating.players)

    def decisions(self, data: Experience) -> Decisions:
        """The rows as one batch for a network."""
        return self.encoder.decisions(data)

    @torch.no_grad()
    def infer(self, function: Callable[[Decisions], Tensor], data: Experience) -> Floats:
        """Apply a function to all the rows, a batch at a time and without gradients.

        Returns:
            The tensors that it gave, joined into one NumPy array.
        """
        rows = np.arange(len(data))
        size = _ROWS_ON_A_CPU if self.encoder.device.type == "cpu" else _ROWS_ELSEWHERE
        parts = map(data.take, np.split(rows, rows[size::size]))
        return torch.cat([function(self.decisions(part)) for part in parts]).cpu().numpy()

    def mean(self, number: float) -> float:
        """The mean of a number over the run's processes. Each must call it equally often."""
        return fmean(current_group().gather(float(number)))

    def minibatches(self, data: Experience, size: int, epochs: int = 1) -> Iterator[Experience]:
        """Split the rows at random into minibatches.

        Args:
            data: What `play` returned.
            size: About how many rows a minibatch has, over all processes together.
            epochs: How many times each row is used.
        """
        # Every process takes part in every step, so they agree on the number of steps.
        rows = current_group().gather(len(data))
        steps = min(max(sum(rows) // size, 1), *rows)
        for _ in range(epochs if steps else 0):
            yield from map(data.take, np.array_split(self.generator.permutation(len(data)), steps))


def _columns_of(answer: Mapping[str, Tensor], size: int) -> Columns:
    if (
        not isinstance(answer, Mapping)
        or "choice" not in answer
        or not all(
            isinstance(rows, Tensor) and rows.shape[:1] == (size,) for rows in answer.values()
        )
    ):
        raise InputError(
            "The function given to play() must return a dict of tensors with a row for each "
            "decision, of which one is 'choice'."
        )
    return {name: rows.cpu().numpy() for name, rows in answer.items()}


class Algorithm(ABC):
    """A way to learn. A subclass implements `learn`; the run does the rest.

    Args:
        setup: Makes networks, optimisers and players.

    Attributes:
        model: The network that is exported.
        games: The deals of an iteration, over all processes.
        mixed: Whether the exported agent draws its moves, instead of making the best.
        untrained: The heads that `learn` leaves alone, each with the setting to blame.
    """

    games = 512
    mixed = False

    def __init__(self, setup: Setup) -> None:
        self.model = setup.network()
        self.untrained = dict.fromkeys(("critic", "belief"), f"algorithm={setup.config.algorithm}")

    @abstractmethod
    def learn(self, iteration: Iteration) -> dict[str, float]:
        """Play, and learn from it. Returns the metrics to log, by tag."""

    def state(self) -> Tensors:
        """All that a checkpoint must hold.

        By default, every attribute that is a module, an optimiser, a tensor, an array or a number.
        """
        device = next(self.model.parameters()).device
        return prefixed({name: arrays_of(part, device) for name, part in vars(self).items()})

    def restore(self, state: Tensors) -> None:
        """Take back what `state` gave."""
        device = next(self.model.parameters()).device
        for name in {key.partition("/")[0] for key in state} | {"model"}:
            setattr(self, name, restored(getattr(self, name, None), under(name, state), device))

    def start_from(self, weights: Tensors) -> None:
        """Take the weights of an exported agent, for `init=`."""
        self.model.start_from(weights)
