"""The settings of a training run, with their defaults, and which of them go together."""

import json
import os
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agents.jobs.settings import CONFIGS, Count, GameSettings, Positive, Text, Whole
from agents.neural.architecture import Architecture
from agents.neural.sparse.facts import VERSION as SPARSE_FEATURES
from agents.training.hyperparameters import DMC, MMD, NFSP, PPO, Imitation, Rollouts
from agents.training.pools import Pool, players_in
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


class TrainConfig(GameSettings):
    rivals = ("minutes", "deals")
    cores_key = "threads"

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
    threads: Annotated[Count, Field(le=1024)] | None = None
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

    def stored(self) -> dict[str, Any]:
        """What a checkpoint and an agent keep, and `parse` takes back."""
        others = {*ALGORITHMS, OPTIONS} - {self.section}
        return self.model_dump(exclude={"out", "resume", "progress", *others})

    def share_used(self, deals: int, seconds: float) -> float:
        """How much of the budget is spent, from 0 to 1."""
        if self.deals is not None:
            return min(deals / self.deals, 1.0)
        return min(seconds / 60 / (self.minutes or DEFAULT_MINUTES), 1.0)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        rules = (*self._rules_of_sparse(), *self._rules_of_runs(), *self._rules_of_networks())
        for wrong, message in rules:
            if wrong:
                raise InputError(message)
        for section in {*ALGORITHMS, OPTIONS} - {self.section}:
            given = getattr(self, section)
            for key in sorted(given if section == OPTIONS else given.model_fields_set):
                raise InputError(
                    f"{section}.{key} is not a setting of algorithm={self.algorithm}, whose keys "
                    f"begin with '{self.section}.'. Drop it, or choose the algorithm that has it."
                )
        return self

    def _rules_of_sparse(self) -> list[tuple[object, str]]:
        rollouts, width = self.algorithm == "rollouts", self.network.sparse
        return [
            (
                rollouts and not width and not self.init,
                "algorithm=rollouts trains a sparse network. Add network=sparse.",
            ),
            (
                width and not rollouts,
                "Only algorithm=rollouts trains a sparse network. Give that, or a dense network.",
            ),
            (
                width and self.network != Architecture(sparse=width),
                "A sparse network has no setting but its width. Drop the other network keys.",
            ),
            (
                width and self.features not in (None, SPARSE_FEATURES),
                "A sparse network has inputs of its own. Drop features=.",
            ),
            (
                rollouts and (self.opponent or self.partner or not self.for_margin),
                "algorithm=rollouts plays single deals for points, with one policy in every seat. "
                "Drop opponent=, partner=, episode= and reward=.",
            ),
        ]

    def _rules_of_runs(self) -> list[tuple[object, str]]:
        rules, imitation = self.resolved_rules(), self.imitation
        return [
            (self.minutes and self.deals, "Give one budget, minutes= or deals=, not both."),
            (
                rules.hand_size == 1,
                "A hand of one card leaves next to no choice. Raise rules.hand_size.",
            ),
            (
                self.partner and rules.seats == 2,
                f"{rules} has two seats, and no partners. Drop partner=, or give game=scopone.",
            ),
            (
                self.deals and self.snapshots > self.deals,
                "There would be more snapshots than deals. Lower snapshots=.",
            ),
            (
                self.algorithm == "imitation" and self.reward == "win",
                "Imitation learns moves, whatever their reward. Drop reward=.",
            ),
            (
                imitation.records and (imitation.teacher or self.opponent or self.partner),
                "Records are played already. Drop imitation.records=, or else "
                "imitation.teacher=, opponent= and partner=.",
            ),
            (
                imitation.only is not None and not imitation.records,
                "imitation.only chooses a player in records. Give imitation.records=, or drop it.",
            ),
        ]

    def _rules_of_networks(self) -> list[tuple[object, str]]:
        network, first = self.network, self.feature_version == 1
        way_out = "Give features=2" + (
            ", and size your network by scopa_env.feature_layouts(2)." if network.custom else "."
        )
        if self.init and self.features:
            way_out = f"Those are the features of {self.init}: start from another agent, or none."
        return [
            (
                network.custom and network.history,
                "A custom network is not shown the history. Drop network.custom, or the history.",
            ),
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
