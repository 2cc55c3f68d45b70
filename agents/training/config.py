"""The settings of a training run, with their defaults, and which of them go together."""

import json
import os
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agents.jobs.settings import CONFIGS, Count, GameSettings, Idle, Positive, Settings, Text, Whole
from agents.neural.architecture import Architecture
from agents.neural.sparse.facts import VERSION as SPARSE_FEATURES
from agents.training.hyperparameters import DMC, MMD, NFSP, PPO, Imitation, Rollouts
from agents.training.pools import PAST, ROLES, Pool, players_in, weights_in
from scopa_env import InputError
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES, ENCODERS
from scopa_env.internal import one_of, unknown

DEFAULT_MINUTES = 2.0
ALGORITHMS = ("ppo", "mmd", "dmc", "nfsp", "imitation", "rollouts")
# The sections that may name a teacher.
TAUGHT = ("imitation", "rollouts")
# What every run is measured against.
BASELINES = ("random", "greedy", "expert")
# A user's own algorithm has its settings under this key.
OPTIONS = "options"


def _algorithm(name: Any) -> Any:
    if not isinstance(name, str) or "." in name or ":" in name:
        return name
    if name.strip().lower() not in ALGORITHMS:
        raise InputError(f"{unknown('algorithm', name, ALGORITHMS)} Your own is module.Class.")
    return name.strip().lower()


def _network(shape: Any) -> Any:
    """A name means in Python what it means on the command line."""
    if not isinstance(shape, str):
        return shape
    files = {path.stem: path for path in sorted((CONFIGS / "network").glob("*.yaml"))}
    return yaml.safe_load(files[one_of("network", shape, list(files))].read_bytes())


def _as_stored(options: dict[str, Any]) -> Any:
    """An algorithm gets its options as a resumed one will."""
    try:
        return json.loads(json.dumps(options, default=os.fspath))
    except TypeError:
        raise ValueError("should hold only numbers, texts, paths, lists and dicts") from None


Threads = Annotated[Count, Field(le=1024)]


@dataclass
class Progress:
    iterations: int = 0
    deals: int = 0
    seconds: float = 0.0


class Stage(Settings):
    """An earlier part of a run, after which it was resumed with another budget or machine."""

    minutes: Positive | None = None
    deals: Count | None = None
    device: str = "auto"
    threads: Threads | None = None
    until: Count | None = None  # the deals at which it was stopped, if that was before its end

    def outlasts(self, run: "TrainConfig") -> bool:
        deals, minutes = self.until or self.deals or 0, 0 if self.until else self.minutes or 0
        return deals >= run.deals if run.deals else minutes >= run.budget["minutes"]


class TrainConfig(GameSettings):
    rivals = ("minutes", "deals")

    minutes: Positive | None = None
    deals: Count | None = None
    init: Text | None = None
    algorithm: Annotated[str, BeforeValidator(_algorithm)] = "ppo"
    opponent: Pool = None
    partner: Pool = None
    past_selves: Annotated[Count, Field(le=256)] = 16
    episode: Literal["deal", "match"] = "deal"
    reward: Literal["points", "win"] = "points"
    snapshots: Annotated[Whole, Field(ge=0, le=1000)] = 0
    device: str = "auto"
    threads: Threads | None = None
    checkpoint_seconds: Positive = 15.0
    evaluations: Annotated[Whole, Field(ge=0, le=1000)] = 10
    evaluation_deals: Annotated[Whole, Field(ge=2, le=10**6)] = 2000
    features: Annotated[Count, Field(le=max(ENCODERS))] | None = None
    network: Annotated[Architecture, BeforeValidator(_network)] = Architecture()
    ppo: PPO = PPO()
    mmd: MMD = MMD()
    dmc: DMC = DMC()
    nfsp: NFSP = NFSP()
    imitation: Imitation = Imitation()
    rollouts: Rollouts = Rollouts()
    options: Annotated[dict[str, Any], AfterValidator(_as_stored)] = {}
    stages: list[Stage] = []

    @property
    def section(self) -> str:
        """The key under which the algorithm has its settings."""
        return self.algorithm if self.algorithm in ALGORITHMS else OPTIONS

    @property
    def feature_version(self) -> int:
        return SPARSE_FEATURES if self.network.sparse else self.features or DEFAULT_FEATURES

    @property
    def for_margin(self) -> bool:
        """Whether the objective is one deal's points."""
        return (self.episode, self.reward) == ("deal", "points")

    def named_players(self) -> dict[str, list[str]]:
        """By key, the players that are loaded by their names."""
        teachers = {f"{section}.teacher": getattr(self, section).teacher for section in TAUGHT}
        pools = {"opponent": players_in(self.opponent), "partner": players_in(self.partner)}
        return pools | {key: [name] if name else [] for key, name in teachers.items()}

    def shares(self, key: str) -> dict[str, float]:
        """For a key of `named_players`: how often each member plays, `self` and `past` included."""
        pool = weights_in(
            getattr(self, key) if key in ROLES else next(iter(self.named_players()[key]), None)
        )
        total = sum(pool.values())
        return {name: round(weight / total, 9) for name, weight in pool.items() if weight}

    def stored(self) -> dict[str, Any]:
        """What a checkpoint and an agent keep, and `of_stored` takes back."""
        others = {*ALGORITHMS, OPTIONS} - {self.section} | (set() if self.stages else {"stages"})
        return self.model_dump(exclude={"out", "resume", "progress", *others})

    @property
    def budget(self) -> dict[str, Any]:
        minutes = None if self.deals else self.minutes or DEFAULT_MINUTES
        return {"minutes": minutes, "deals": self.deals}

    def is_spent(self, progress: Progress) -> bool:
        return self.share_used(progress.deals, progress.seconds) >= 1

    def stage_at(self, progress: Progress) -> Stage | None:
        """None once the earlier stages are over."""
        for stage in self.stages:
            stopped = stage.until is not None and progress.deals >= stage.until
            if not stopped and not self.during(stage).is_spent(progress):
                return stage
        return None

    def changes_of_budget(self) -> list[Stage]:
        """The stages after which the budget was another, and not just the machine."""
        budgets = [*(self.during(stage).budget for stage in self.stages), self.budget]
        return [stage for n, stage in enumerate(self.stages) if budgets[n] != budgets[n + 1]]

    def during(self, stage: Stage | None) -> Self:
        return self.model_copy(update=stage.model_dump(exclude={"until"})) if stage else self

    def share_used(self, deals: int, seconds: float) -> float:
        """How much of the budget is spent, from 0 to 1."""
        if self.deals is not None:
            return min(deals / self.deals, 1.0)
        return min(seconds / 60 / (self.minutes or DEFAULT_MINUTES), 1.0)

    def idle(self) -> list[Idle]:
        rules, sparse = self.resolved_rules(), self.network.sparse
        past = any(weights_in(getattr(self, role)).get(PAST) for role in ROLES)
        return [
            (
                " ".join({*ALGORITHMS, OPTIONS} - {self.section}),
                True,
                f"the keys of algorithm={self.algorithm} begin with '{self.section}.'",
            ),
            (
                "opponent partner episode reward",
                self.algorithm == "rollouts",
                "algorithm=rollouts plays single deals for points, with one policy in every seat",
            ),
            ("reward", self.algorithm == "imitation", "imitation learns moves, whatever they earn"),
            ("opponent partner", self.imitation.records, "imitation.records are played already"),
            ("partner", rules.seats == 2, f"{rules} has two seats, and no partners"),
            ("past_selves", not past, "neither opponent= nor partner= lists past"),
            ("device", sparse and self.device != "cpu", "a sparse network trains on the CPU"),
            (
                "features",
                sparse and self.features != SPARSE_FEATURES,
                "a sparse network has inputs of its own",
            ),
        ]

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for wrong, message in (*self._rules_of_runs(), *self._rules_of_networks()):
            if wrong:
                raise InputError(message)
        return self

    def _rules_of_runs(self) -> list[tuple[object, str]]:
        rollouts, sparse = self.algorithm == "rollouts", self.network.sparse
        return [
            (
                rollouts and not sparse and not self.init,
                "algorithm=rollouts trains a sparse network. Add network=sparse.",
            ),
            (
                sparse and not rollouts,
                "Only algorithm=rollouts trains a sparse network. Give that, or a dense network.",
            ),
            (
                any(stage.outlasts(self) for stage in self.stages),
                "The stages alone would use up this budget. Raise it, or give 'stages=[]'.",
            ),
            (self.minutes and self.deals, "Give one budget, minutes= or deals=, not both."),
            (
                self.resolved_rules().hand_size == 1,
                "A hand of one card leaves next to no choice. Raise rules.hand_size.",
            ),
            (
                self.deals and self.snapshots > self.deals,
                "There would be more snapshots than deals. Lower snapshots=.",
            ),
        ]

    def _rules_of_networks(self) -> list[tuple[object, str]]:
        network, first = self.network, self.feature_version == 1 and not self.network.sparse
        way_out = "Drop features=1."
        if self.init and self.features:
            way_out = f"Those are the features of {self.init}: start from another agent, or none."
        return [
            (
                network.inputs == "plain" and (network.history or not self.for_margin),
                "network.inputs=plain shows neither the history nor the score, which these "
                "settings need. Drop it.",
            ),
            (
                first and not self.for_margin and not (self.init and not self.features),
                f"Features 1 hide the score, which episode=match and reward=win need. {way_out}",
            ),
            (first and network.history, f"Features 1 have no history. {way_out}"),
        ]
