"""The network in PyTorch: a policy that scores moves, and two heads that help it learn."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from agents.jobs.formats import Tensors
from agents.jobs.imports import import_class
from agents.neural.architecture import Architecture, plain_inputs
from agents.neural.hidden import CLASSES
from agents.search.beliefs import PLACES
from agents.training.decisions import Decisions
from scopa_env import InputError

# The logit of a move that does not exist. A finite one keeps 0 * log(0) out of the entropy.
_ABSENT = -1e9


class Judgement(NamedTuple):
    log_policy: Tensor  # [positions, width]
    value: Tensor  # [positions]: the margin still to come for the side to move
    summary: Tensor  # [positions, summary_size]


def _layers(sizes: dict[str, tuple[int, int]], prefix: str) -> dict[str, nn.Linear]:
    return {
        name.removeprefix(prefix): nn.Linear(*size)
        for name, size in sizes.items()
        if name.startswith(prefix)
    }


class MoveScorer(nn.ModuleDict):
    """A trunk sums up the position, and a small scorer reads that beside each move."""

    def __init__(self, shape: Architecture, features: int) -> None:
        super().__init__(_layers(shape.layers(features), "policy."))
        self.shape = shape
        self.summary_size = shape.trunk

    def forward(self, context: Tensor, features: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        """Each move's logit, and each position's summary."""
        summary = relu(self["context"](context), inplace=True)
        for block in range(self.shape.blocks):
            inside = relu(self[f"block{block}_in"](summary), inplace=True)
            summary = summary + self[f"block{block}_out"](inside)
        if self.shape.gate:
            features = features * (1 + self["gate"](summary)).index_select(0, owner)
        rows = self["scorer0"](features).add_(self["situation"](summary).index_select(0, owner))
        for layer in range(1, len(self.shape.scorer) + 1):
            rows = self[f"scorer{layer}"](relu(rows, inplace=True))
        return rows.squeeze(1), summary


def _custom_policy(path: str, shape: Architecture) -> nn.Module:
    try:
        policy = import_class(path)(**shape.options)
    except TypeError as error:
        raise InputError(f"{path} does not take network.options={shape.options}: {error}") from None
    if not isinstance(policy, nn.Module) or not hasattr(policy, "summary_size"):
        raise InputError(f"{path} must be a torch.nn.Module with an attribute summary_size.")
    return policy


class ActorCritic(nn.Module):
    """Only the critic is shown the hidden cards, so no policy can come to lean on them."""

    kept_context: Tensor
    kept_features: Tensor

    def __init__(self, shape: Architecture, features: int) -> None:
        super().__init__()
        self.shape = shape
        self.policy = (
            _custom_policy(shape.custom, shape) if shape.custom else MoveScorer(shape, features)
        )
        summary = int(self.policy.summary_size)  # type: ignore[arg-type]
        self.heads = nn.ModuleDict(_layers(shape.head_layers(summary, features), "heads."))
        for name, kept in zip(
            ("kept_context", "kept_features"), plain_inputs(features), strict=True
        ):
            self.register_buffer(name, torch.from_numpy(kept), persistent=False)

    def score(self, context: Tensor, features: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        if self.shape.inputs == "plain":
            context, features = context * self.kept_context, features * self.kept_features
        logits, summary = self.policy(context, features, owner)
        return logits, summary

    def forward(self, batch: Decisions, oracle: bool = True) -> Judgement:
        logits, summary = self.score(batch.context, batch.features, batch.owner)
        places = batch.owner * batch.width + batch.slot
        padded = logits.new_full((len(summary) * batch.width,), _ABSENT).scatter(0, places, logits)
        log_policy = padded.view(-1, batch.width).log_softmax(1)
        # The critic also reads the move that the policy is about to make, on average.
        chances = log_policy.detach().view(-1)[places].exp()
        likely_move = batch.features.new_zeros(len(summary), batch.features.shape[1])
        likely_move.index_add_(0, batch.owner, batch.features * chances[:, None])
        rows = torch.cat([summary, likely_move, batch.hidden.flatten(1) * oracle], 1)
        rows = relu(self.heads["critic1"](relu(self.heads["critic0"](rows))))
        return Judgement(log_policy, self.heads["critic2"](rows).squeeze(1), summary)

    def log_belief(self, summary: Tensor) -> Tensor:
        """For each class of unseen card, the log-probability of each place."""
        logits: Tensor = self.heads["belief"](summary)
        return logits.view(-1, PLACES, CLASSES).log_softmax(1)

    def arrays(self) -> Tensors:
        return {name: array.cpu().numpy().copy() for name, array in self.state_dict().items()}

    def load_arrays(self, arrays: Tensors) -> None:
        try:
            self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except RuntimeError as error:
            raise InputError(
                f"The stored weights do not fit the network: {' '.join(str(error).split())}"
            ) from None
