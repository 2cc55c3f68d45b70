"""The settings of a training run, with their defaults."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from agents.jobs.settings import Count, GameSettings, Positive, Settings, Share, Text, Whole
from agents.neural.architecture import Architecture
from scopa_env import InputError

DEFAULT_MINUTES = 2.0
Weight = Annotated[float, Field(ge=0)]


class PPO(Settings):
    games: Annotated[Count, Field(le=2**17)] = 512
    minibatch: Count = 1024
    epochs: Count = 1
    optimizer: Literal["muon", "adam"] = "muon"
    lr: Annotated[Positive, Field(le=1e6)] = 6e-3
    weight_decay: Weight = 0.0
    clip: Annotated[Positive, Field(le=1e38)] = 0.2
    gae_lambda: Share = 0.85
    entropy: Weight = 0.07
    final_entropy: Weight = 0.0
    value_weight: Weight = 0.5
    belief_weight: Weight = 0.5
    max_grad_norm: Positive = 1.0
    oracle: bool = True


class TrainConfig(GameSettings):
    rivals = ("minutes", "deals")

    minutes: Positive | None = None
    deals: Count | None = None
    init: Text | None = None
    opponent: Text | None = None
    device: str = "auto"
    threads: Annotated[Count, Field(le=1024)] | None = None
    checkpoint_seconds: Positive = 15.0
    evaluations: Annotated[Whole, Field(ge=0, le=1000)] = 10
    evaluation_deals: Annotated[Whole, Field(ge=2, le=10**6)] = 2000
    network: Architecture = Architecture()
    ppo: PPO = PPO()

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.minutes is not None and self.deals is not None:
            raise InputError("Give one budget, minutes= or deals=, not both.")
        return self

    @model_validator(mode="after")
    def _something_to_learn(self) -> Self:
        if self.resolved_rules().hand_size == 1:
            raise InputError("A hand of one card leaves next to no choice. Raise rules.hand_size.")
        return self

    def share_used(self, deals: int, seconds: float) -> float:
        """How much of the budget is spent, from 0 to 1."""
        if self.deals is not None:
            return min(deals / self.deals, 1.0)
        return min(seconds / 60 / (self.minutes or DEFAULT_MINUTES), 1.0)
