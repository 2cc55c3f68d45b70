"""The keyword arguments of `agents.train`, for editors and type checkers.

`TrainConfig` describes and checks the settings, and its types are those of the checked values.
These are the wider ones that a caller may give: a path for a text, a dict for a section.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from agents.runtime.settings import GameKeywords, StrPath
from scopa_env import RewardLike

Pool = StrPath | Sequence[StrPath] | Mapping[str, float] | None


class NetworkKeywords(TypedDict, total=False):
    trunk: int
    blocks: int
    scorer: list[int]
    critic: int
    gate: bool
    history: int
    inputs: Literal["all", "plain"]
    sparse: int
    tokens: int
    layers: int
    custom: str | None
    options: Mapping[str, object]


class DescentKeywords(TypedDict, total=False):
    games: int
    minibatch: int
    optimizer: Literal["muon", "adam"]
    lr: float
    weight_decay: float
    max_grad_norm: float


class HeadsKeywords(TypedDict, total=False):
    value_weight: float
    belief_weight: float
    oracle: bool


class PPOKeywords(DescentKeywords, HeadsKeywords, total=False):
    epochs: int
    clip: float
    gae_lambda: float
    entropy: float
    final_entropy: float


class MMDKeywords(DescentKeywords, HeadsKeywords, total=False):
    epochs: int
    gae_lambda: float
    temperature: float | None
    pull: float | None
    lag: float
    step_size: float
    epsilon: float | None
    feedback: Literal["sampled", "exact"] | None


class DMCKeywords(DescentKeywords, total=False):
    epsilon: float


class NFSPKeywords(DescentKeywords, total=False):
    anticipation: float
    epsilon: float
    replay: int
    reservoir: int
    replays: float
    target_every: int


class ImitationKeywords(DescentKeywords, HeadsKeywords, total=False):
    teacher: StrPath | None
    records: StrPath | None
    only: str | None
    memory: int
    replays: float
    mixed: bool | None


class RolloutsKeywords(DescentKeywords, total=False):
    studied: float
    temperature: float
    td_lambda: float
    teacher: StrPath | None


class TrainKeywords(GameKeywords, total=False):
    minutes: float | None
    deals: int | None
    init: StrPath | None
    algorithm: str
    opponent: Pool
    partner: Pool
    past_selves: int
    episode: Literal["deal", "match"]
    reward: RewardLike
    snapshots: int
    device: str
    threads: int | None
    checkpoint_seconds: float
    evaluations: int
    evaluation_deals: int
    features: int | None
    network: str | NetworkKeywords
    ppo: PPOKeywords
    mmd: MMDKeywords
    dmc: DMCKeywords
    nfsp: NFSPKeywords
    imitation: ImitationKeywords
    rollouts: RolloutsKeywords
    options: Mapping[str, object]
    stages: Sequence[Mapping[str, object]]
