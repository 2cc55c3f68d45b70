"""Each algorithm's settings, with their defaults. Reading them imports no PyTorch."""

from typing import Annotated, Literal

from pydantic import Field

from agents.jobs.settings import Count, Idle, Positive, Settings, Share, Text

Weight = Annotated[float, Field(ge=0)]
Rate = Annotated[Positive, Field(le=1e6)]
Deals = Annotated[Count, Field(le=2**17)]
Capacity = Annotated[Count, Field(le=10**6)]
Replays = Annotated[Positive, Field(le=64)]


class Descent(Settings):
    """What every algorithm has."""

    games: Deals = 512
    minibatch: Count = 1024
    optimizer: Literal["muon", "adam"] = "muon"
    lr: Rate = 6e-3
    weight_decay: Weight = 0.0
    max_grad_norm: Positive = 1.0

    def idle(self) -> list[Idle]:
        return [("weight_decay", self.optimizer == "adam", "only optimizer=muon decays weights")]


class Heads(Settings):
    value_weight: Weight = 0.5
    belief_weight: Weight = 0.5
    oracle: bool = True


class PPO(Descent, Heads):
    epochs: Count = 1
    clip: Annotated[Positive, Field(le=1e38)] = 0.2
    gae_lambda: Share = 0.85
    entropy: Weight = 0.07
    final_entropy: Weight = 0.0


class MMD(Descent, Heads):
    games: Deals = 1024
    value_weight: Weight = 0.1
    belief_weight: Weight = 0.1
    epochs: Count = 1
    gae_lambda: Share = 0.85
    temperature: Weight | None = None
    pull: Weight | None = None
    lag: Positive = 0.025
    step_size: Positive = 10.0
    epsilon: Share | None = None
    feedback: Literal["sampled", "exact"] | None = None

    def idle(self) -> list[Idle]:
        return [*super().idle(), ("lag", self.pull == 0, "with mmd.pull=0 there is no magnet")]


class DMC(Descent):
    epsilon: Share = 0.01


class NFSP(Descent):
    games: Deals = 256
    anticipation: Annotated[Positive, Field(le=1)] = 0.1
    epsilon: Share = 0.06
    replay: Capacity = 50_000
    reservoir: Capacity = 200_000
    replays: Replays = 2.0
    target_every: Count = 1


class Imitation(Descent, Heads):
    games: Deals = 64
    teacher: Text | None = None
    records: Text | None = None
    only: str | None = None
    memory: Capacity = 200_000
    replays: Replays = 2.0
    mixed: bool | None = None

    def idle(self) -> list[Idle]:
        return [
            *super().idle(),
            ("teacher memory replays", self.records, "imitation.records are played already"),
            ("only", not self.records, "it chooses a player in imitation.records"),
            ("oracle", not self.value_weight, "with imitation.value_weight=0 no critic learns"),
        ]


class Rollouts(Settings):
    games: Deals = 1024
    minibatch: Count = 2048
    lr: Annotated[Positive, Field(le=1)] = 2e-3
    studied: Annotated[Positive, Field(le=1)] = 0.35
    temperature: Annotated[float, Field(ge=1e-3, le=100)] = 0.05
    td_lambda: Share = 0.0
    teacher: Text | None = None

    def idle(self) -> list[Idle]:
        return [("temperature", self.teacher, "rollouts.teacher makes the moves")]
