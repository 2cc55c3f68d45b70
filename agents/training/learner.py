"""An algorithm at work: its budget, its seeds, its seats and its share of the deals."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np
import torch
from threadpoolctl import threadpool_limits

import scopa_env
from agents.jobs.formats import Tensors, all_finite
from agents.jobs.processes import ProcessGroup, current_group
from agents.lockstep import Decks
from agents.neural.agent import Agent
from agents.neural.player import player_of
from agents.planners import levels_used
from agents.training.algorithms.interface import Setup
from agents.training.algorithms.names import make_algorithm
from agents.training.config import Progress, TrainConfig
from agents.training.cores import processes_and_threads
from agents.training.custom import TorchPlayer
from agents.training.decisions import Columns, Feeder
from agents.training.devices import pick_device, seeded, torch_settings
from agents.training.failures import Diverged
from agents.training.iteration import Iteration, Tally
from agents.training.playing import play_out
from agents.training.provenance import Machine, hardware, inputs_of
from agents.training.seats import Seats
from agents.training.state import prefixed, under
from scopa_env import InputError, Player, Views
from scopa_env.engine import kernels
from scopa_env.engine.learner_kernels import LEARNER
from scopa_env.engine.rules.record import Games
from scopa_env.internal import Levels, known_to, sub_seed

_PLAY, _PLAYERS, _WEIGHTS, _LAYERS = range(1, 5)
# No attribute of an algorithm has this name.
_PAST = "run.past"


def passes_mark(before: float, after: float, marks: int) -> bool:
    """Whether a step between two shares of the budget ends one of so many equal parts."""
    return int(after * marks + 1e-9) > int(before * marks + 1e-9)


class Learner:
    """Each iteration's randomness follows from the seed and its number, so resuming is exact."""

    def __init__(
        self, run: TrainConfig, kept_levels: Levels | None = None, progress: Progress | None = None
    ) -> None:
        """A learner lasts for one stage of the run, and `config` has that stage's settings."""
        self.run, self.progress = run, progress or Progress()
        self.stage = run.stage_at(self.progress)
        self.config = config = run.during(self.stage)
        self.device = pick_device(config)
        self.processes, threads = processes_and_threads(config, self.device)
        self.feeder = Feeder(
            config.feature_version, config.network.history > 0, self.device, threads
        )
        self.seats = Seats(config, kept_levels)
        setup = Setup(config, self.feeder, self.seats.load)
        try:
            self.seats.load_pools()
            with seeded(sub_seed(config.seed, _WEIGHTS), self.device):
                self.algorithm = make_algorithm(setup)
        except BaseException:
            self.close()
            raise
        self.sources = self.seats.weights() + setup.sources
        self.inputs = inputs_of(config, self.seats, setup.sources)
        self._levels_used = levels_used(
            self.seats.named, config.resolved_rules(), self.seats.levels
        )
        self.machine = Machine(
            device=self.device.type if config.device == "auto" else config.device,
            threads=self.processes * threads,
            hardware=hardware(self.device, self.processes * self.group.size, threads),
            since=self.progress.deals,
        )

    @property
    def group(self) -> ProcessGroup:
        return current_group()

    @contextmanager
    def at_work(self) -> Iterator[None]:
        # NumPy's threads would spin on, long after a player's small products.
        with torch_settings(self.feeder.threads, self.device), threadpool_limits(1, "blas"):
            yield

    def compile(self) -> None:
        """Call the kernels, the network and the players once, before the run's folder is made."""
        rules, model = self.config.resolved_rules(), self.algorithm.model
        games = Decks(rules, 0, domain="training").start(range(1))
        for player in self.seats.named.values():
            player.choose_batch(Views(known_to(games), rules))
        if self.config.network.sparse:
            state = {name: one.copy() for name, one in self.algorithm.state().items()}
            self.algorithm.learn(self._iteration(0.0, 2, 0))
            self.algorithm.restore(state)
            return
        generator, chairs = np.random.default_rng(0), np.full((1, rules.seats), LEARNER)

        def decide(games: Games, columns: Columns) -> Columns:
            self.feeder.in_play(games, columns, generator)
            return {"choice": np.zeros(1, np.int64)}

        data = play_out(games, chairs, {}, decide, rules)
        data.lambda_returns(data["outcome"], 1.0)
        kernels.next_deals(games)
        try:
            with seeded(0, self.device):
                judged = model.eval()(self.feeder.decisions(data.games, data.columns))
        except RuntimeError as error:
            if isinstance(error, torch.OutOfMemoryError) or not self.config.network.custom:
                raise
            raise InputError(
                f"{self.config.network.custom} failed on its first batch, on {self.device}: "
                f"{error}. Mend its forward(), whose inputs have the sizes of "
                f"scopa_env.feature_layouts({self.feeder.features})."
            ) from None
        if not self.config.network.custom:
            torch.autograd.grad(judged.value.sum(), judged.summary)
        model.train()
        if self.seats.wants_past:
            self.player().choose_batch(Views(known_to(data.games), rules))

    @property
    def share_used(self) -> float:
        return self.config.share_used(self.progress.deals, self.progress.seconds)

    @property
    def is_done(self) -> bool:
        """With its stage."""
        return self.share_used >= 1 or self.run.stage_at(self.progress) is not self.stage

    def _shares(self) -> list[int]:
        """The next deals of each process. None may go without: all take part in every step."""
        config, size, deals = self.config, self.group.size, self.algorithm.games
        if config.deals is not None:
            deals = min(deals, config.deals - self.progress.deals)
            deals = min(deals, config.deals // max(config.snapshots, 1))
        return [max(len(range(index, deals, size)), 1) for index in range(size)]

    def _seed(self, purpose: int) -> int:
        return sub_seed(self.config.seed, purpose, self.progress.iterations, self.group.index)

    def _iteration(self, share_used: float, deals: int, first_turn: int) -> Iteration:
        generator = np.random.default_rng(self._seed(_PLAY))
        parts = self.config, self.feeder, self.seats, self.player
        return Iteration(share_used, deals, generator, *parts, first_turn)

    def iterate(self) -> dict[str, float]:
        """Play one batch of episodes and learn from it. Gives the metrics."""
        started, before = time.perf_counter(), self.share_used
        progress, group, seats, model = self.progress, self.group, self.seats, self.algorithm.model
        if seats.wants_past and not seats.past:
            seats.remember(model.exported())
        seats.reseed(self._seed(_PLAYERS))
        self.feeder.start_iteration()
        shares = self._shares()
        first_turn = progress.iterations + sum(shares[: group.index])
        iteration = self._iteration(before, shares[group.index], first_turn)
        # The seed is for dropout and the like. Numbers that are not finite are reported below.
        with seeded(self._seed(_LAYERS), self.device), np.errstate(over="ignore", invalid="ignore"):
            logged = self.algorithm.learn(iteration)
        metrics = {name: float(value) for name, value in (logged or {}).items()}
        # Different processors may round the same update differently.
        group.align(list(model.state_dict().values()))
        for name, numbers in (self.algorithm.state() | metrics).items():
            if not all_finite({name: np.asarray(numbers)}):
                raise Diverged(f"{name} has")

        # An algorithm that plays nothing has used the deals that it was offered.
        iteration.tally.deals = iteration.tally.deals or iteration.deals
        tallies = group.gather(iteration.tally)
        seconds = group.share(time.perf_counter() - started)
        progress.iterations += 1
        progress.deals += sum(one.deals for one in tallies)
        progress.seconds += seconds
        if seats.wants_past and passes_mark(before, self.share_used, self.config.past_selves):
            seats.remember(model.exported())
        return metrics | _metrics_of(tallies, seconds)

    def state(self) -> Tensors:
        return self.algorithm.state() | prefixed({_PAST: self.seats.arrays()})

    def restore(self, state: Tensors) -> None:
        self.algorithm.restore({k: one for k, one in state.items() if not k.startswith(_PAST)})
        self.seats.load_arrays(under(_PAST, state))

    def agent(self, weights: Tensors | None = None) -> Agent:
        config, algorithm = self.config, self.algorithm
        origin = {
            "package": scopa_env.__version__,
            "config": self.run.stored(),
            "seed": config.seed,
            "device": self.machine.device.partition(":")[0],
            "ranks": self.machine.hardware["processes"],
            "opponent_weights": self.sources,
            "inputs": self.inputs,
            "levels": self._levels_used,
            "untrained": dict(getattr(algorithm, "untrained", {})),
            **asdict(self.progress),
        }
        return Agent(
            config.resolved_rules(),
            config.network,
            weights or algorithm.model.exported(),
            origin,
            self.feeder.features,
            mixed=bool(algorithm.mixed),
            sees_score=config.episode == "match",
        )

    def player(self, weights: Tensors | None = None) -> Player:
        return (TorchPlayer if self.config.network.custom else player_of)(self.agent(weights))

    def close(self) -> None:
        self.seats.close()


def _metrics_of(tallies: list[Tally], seconds: float) -> dict[str, float]:
    points, deals = Counter[str](), Counter[str]()
    for one in tallies:
        points.update(one.points_with)
        deals.update(one.deals_with)
    return {member: points[member] / played for member, played in deals.items() if played} | {
        "speed/deals_per_second": sum(one.deals for one in tallies) / seconds,
        "speed/decisions_per_second": sum(one.decisions for one in tallies) / seconds,
        "speed/share_playing": tallies[0].seconds / seconds,
    }
