"""The network in PyTorch: a policy that scores moves, and two heads that help it learn."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from agents.jobs.formats import Tensors
from agents.neural.architecture import QUERIES, Architecture, plain_inputs
from agents.neural.hidden import CLASSES
from agents.search.beliefs import PLACES
from agents.training.by_hand import ByHand
from agents.training.custom_policy import custom_policy
from agents.training.decisions import Decisions
from agents.training.hyperparameters import Heads
from agents.training.state import arrays_of, load_weights
from scopa_env.engine.rules.bits import CARDS

_USUAL = Heads()


class Judgement(NamedTuple):
    log_policy: Tensor  # [positions, width]
    value: Tensor  # [positions]: the reward still to come for the side to move
    margin: Tensor  # [positions]: the same in this deal's points, which a search asks for
    summary: Tensor  # [positions, summary_size]

    @property
    def entropy(self) -> Tensor:
        return -(self.log_policy.exp() * self.log_policy).sum() / len(self.log_policy)


def log_softmax(table: Tensor) -> Tensor:
    """Over each row of a table that `Decisions.padded` made."""
    return table.T.log_softmax(0).T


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

    def _look_back(self, summary: Tensor, plays: Tensor, hiding: Tensor) -> Tensor:
        """Attention over the deal's plays, with queries from the summary."""
        ages = self["age"](torch.eye(CARDS, device=plays.device)[: plays.shape[1]])
        rows = relu(self["play"](plays) + ages, inplace=True)
        queries = self["query"](summary).view(len(plays), QUERIES, -1)
        logits = torch.baddbmm(hiding, queries, rows.mT, alpha=self.shape.history**-0.5)
        found: Tensor = self["recall"]((logits.softmax(2) @ rows).flatten(1))
        return found

    def summarise(self, context: Tensor, *history: Tensor) -> Tensor:
        summary = relu(self["context"](context), inplace=True)
        if self.shape.history:
            summary = summary + self._look_back(summary, *history)
        for block in range(self.shape.blocks):
            inside = relu(self[f"block{block}_in"](summary), inplace=True)
            summary = summary + self[f"block{block}_out"](inside)
        return summary

    def forward(
        self, context: Tensor, features: Tensor, owner: Tensor, *history: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each move's logit, and each position's summary."""
        summary = self.summarise(context, *history)
        if self.shape.gate:
            features = features * (1 + self["gate"](summary)).index_select(0, owner)
        rows = self["scorer0"](features).add_(self["situation"](summary).index_select(0, owner))
        for layer in range(1, len(self.shape.scorer) + 1):
            rows = self[f"scorer{layer}"](relu(rows, inplace=True))
        return rows.squeeze(1), summary


class ActorCritic(nn.Module):
    """Only the critic is shown the hidden cards, so no policy can come to lean on them."""

    kept_context: Tensor
    kept_features: Tensor

    def __init__(
        self, shape: Architecture, features: int, for_margin: bool = True, by_hand: bool = False
    ) -> None:
        """For another objective than a deal's margin, the critic gets a second output."""
        super().__init__()
        self.shape = shape
        self.policy = (
            custom_policy(shape, features) if shape.custom else MoveScorer(shape, features)
        )
        summary = int(self.policy.summary_size)  # type: ignore[arg-type]
        self.heads = nn.ModuleDict(_layers(shape.head_layers(summary, features), "heads."))
        self.objective = None if for_margin else nn.Linear(shape.critic, 1)
        self.by_hand = by_hand and not shape.custom and shape.inputs == "all"
        self._layers_by_hand = ByHand(shape, self)
        for name, kept in zip(
            ("kept_context", "kept_features"), plain_inputs(features), strict=True
        ):
            self.register_buffer(name, torch.from_numpy(kept), persistent=False)

    def score(
        self, context: Tensor, features: Tensor, owner: Tensor, *history: Tensor
    ) -> tuple[Tensor, Tensor]:
        if self.shape.inputs == "plain":
            context, features = context * self.kept_context, features * self.kept_features
        logits, summary = self.policy(context, features, owner, *history)
        return logits, summary

    def _judge_by_hand(self, batch: Decisions, oracle: bool | None) -> tuple[Tensor, ...]:
        summary = self.policy.summarise(batch.context, *batch.history)  # type: ignore[operator]
        return summary, *self._layers_by_hand.judge(batch, summary, oracle)

    def scores(self, batch: Decisions) -> Tensor:
        """[positions, width]: each move's score, without the heads."""
        if self.by_hand and batch.context.is_cpu:
            return self._judge_by_hand(batch, None)[1]
        logits, _ = self.score(batch.context, batch.features, batch.owner, *batch.history)
        return batch.padded(logits)

    def forward(self, batch: Decisions, oracle: bool = True) -> Judgement:
        if self.by_hand and batch.context.is_cpu:
            summary, log_policy, *outputs = self._judge_by_hand(batch, oracle)
            return Judgement(log_policy, outputs[-1], outputs[0], summary)
        logits, summary = self.score(batch.context, batch.features, batch.owner, *batch.history)
        log_policy = log_softmax(batch.padded(logits))
        # The critic also reads the move that the policy is about to make, on average.
        chances = batch.listed(log_policy.detach()).exp()
        likely_move = batch.features.new_zeros(len(summary), batch.features.shape[1])
        likely_move.index_add_(0, batch.owner, batch.features * chances[:, None])
        rows = torch.cat([summary, likely_move, batch.hidden.flatten(1) * oracle], 1)
        rows = relu(self.heads["critic1"](relu(self.heads["critic0"](rows))))
        margin = self.heads["critic2"](rows).squeeze(1)
        value = margin if self.objective is None else self.objective(rows).squeeze(1)
        return Judgement(log_policy, value, margin, summary)

    def head_losses(
        self, judged: Judgement, batch: Decisions, target: Tensor, weights: Heads = _USUAL
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted loss of the critic and of the belief about hidden cards, and each alone."""
        value_loss = (judged.value - target).square().mean()
        if self.objective is not None:
            value_loss = value_loss + (judged.margin - batch["margin"]).square().mean()
        # For each class of unseen card, the log-probability of each place.
        log_belief = self.heads["belief"](judged.summary).view(-1, PLACES, CLASSES).log_softmax(1)
        shares = batch.hidden / batch.hidden.sum((1, 2), keepdim=True).clamp(min=1)
        belief_loss = -torch.dot(log_belief.view(-1), shares.view(-1)) / len(batch)
        loss = weights.value_weight * value_loss + weights.belief_weight * belief_loss
        return loss, {"loss/value": value_loss, "loss/belief": belief_loss}

    def exported(self) -> Tensors:
        """A copy of the weights that an agent has."""
        own = arrays_of(self).items()
        return {name: one.copy() for name, one in own if not name.startswith("objective.")}

    def start_from(self, weights: Tensors) -> None:
        own = arrays_of(self).items()
        load_weights(self, {k: one for k, one in own if k.startswith("objective.")} | weights)
