"""Any network with the heads that training adds: a critic, and a belief about the hidden cards."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.networks import dense, sparse
from agents.networks.architecture import Architecture
from agents.networks.custom import inputs_of, is_noisy_in_training
from agents.networks.inputs import CLASSES, PLACES, has_rounds
from agents.networks.modules import (
    SparseLayers,
    TorchLayers,
    linear_layers,
    make_network,
)
from agents.ragged import owners_and_places
from agents.runtime.formats import Tensors
from scopa_env import InputError, Rules, feature_layouts
from scopa_env.arrays import Bools, Ints

# The score of a move that does not exist. A finite one keeps 0 * log(0) out of the entropy.
ABSENT = -1e9


class TensorBatch:
    """A batch of decisions as tensors. `Decisions` adds what training needs.

    A number for each legal move comes in two shapes: a flat list `[moves]` of all the decisions'
    moves, or a padded *table* `[decisions, width]`.

    Attributes:
        width: The largest number of legal moves of any decision in the batch.
        owner: `[moves]`, the decision that each move of the flat list belongs to.
    """

    def __init__(
        self, counts: Ints, send: Callable[[NDArray[Any]], Tensor], encode: Callable[[str], Tensor]
    ) -> None:
        """`send` takes an array to the device, and `encode` gives an input by its name."""
        self._counts, self._send, self._encode = counts, send, encode
        self.width = int(counts.max())
        # A table lies in memory column by column: PyTorch is slow to reduce many short rows.
        self.owner, self._places = map(send, owners_and_places(counts))
        self._inputs = {"owner": self.owner}

    def __len__(self) -> int:
        return len(self._counts)

    @cached_property
    def counts(self) -> Tensor:
        """`[decisions]`: the number of legal moves of each decision."""
        return self._send(self._counts)

    def __getitem__(self, name: str) -> Tensor:
        """A column of the decisions. Only a batch in training has any."""
        raise KeyError(name)

    def input(self, name: str) -> Tensor:
        """Compute one of a network's inputs, as a tensor on the batch's device.

        Args:
            name: Any name that a network may list in its `inputs`, such as "context", "features",
                "observation", "cards" or "history".
        """
        if name not in self._inputs:
            self._inputs[name] = self._encode(name)
        return self._inputs[name]

    @property
    def legal(self) -> Tensor:
        """`[decisions, width]`: True where a table has a legal move, and False in its padding."""
        return torch.arange(self.width, device=self.counts.device) < self.counts[:, None]

    def padded(self, scores: Tensor) -> Tensor:
        """Turn a flat list `[moves]` into a table `[decisions, width]`, padded with -1e9."""
        table = scores.new_full((self.width * len(self),), ABSENT).scatter_(0, self._places, scores)
        return table.view(self.width, -1).T

    def listed(self, table: Tensor) -> Tensor:
        """Turn a table `[decisions, width]` into a flat list `[moves]`, without the padding."""
        return table.T.take(self._places)

    def weighted_sums(self, rows: Tensor, weights: Tensor) -> Tensor:
        """Sum a vector over the moves of each decision, with a weight for each move.

        Args:
            rows: `[moves, n]`, a vector for each move.
            weights: `[moves]`, such as the moves' probabilities.

        Returns:
            `[decisions, n]`, the sums.
        """
        moves = self._send(np.arange(self._counts.sum()))
        starts = self._send(self._counts.cumsum() - self._counts)
        return nn.functional.embedding_bag(
            moves, rows, starts, mode="sum", per_sample_weights=weights
        )


def log_softmax(table: Tensor) -> Tensor:
    """The log-probabilities of each row of a table of logits."""
    return table.T.log_softmax(0).T


class NetworkOutput(NamedTuple):
    """The output of the policy and the critic for a batch, which `model(batch)` returns."""

    log_policy: Tensor
    """`[decisions, width]`: each move's log-probability, and about -1e9 in the padding."""
    value: Tensor
    """`[decisions]`: the critic's estimate of the reward still to come for the side to move."""
    margin: Tensor
    """`[decisions]`: its estimate in this deal's points, whatever the reward. A search uses it."""
    summary: Tensor
    """`[decisions, summary_size]`: the policy's summary of each decision, which the heads read."""

    @property
    def entropy(self) -> Tensor:
        """The entropy of the policy in nats, averaged over the decisions. It is a scalar."""
        return -(self.log_policy.exp() * self.log_policy).sum() / len(self.log_policy)


class HeadWeights(Protocol):
    """The weights of the two heads' losses, as an algorithm's settings have them."""

    @property
    def value_weight(self) -> float: ...
    @property
    def belief_weight(self) -> float: ...


class ActorCritic(nn.Module):
    """A policy network with a critic and a belief head. `Algorithm.model` is one.

    `model.scores(batch)` runs the policy alone, and `model(batch)` runs the critic too. Only the
    critic is shown the hidden cards, so no policy can come to lean on them. An algorithm gets
    another model from `Setup.network`.

    Attributes:
        policy: The module that scores the moves: a shipped network, or a class of your own.
        heads: The layers of the critic and of the belief. A sparse network has a module `critic`
            in their place, and no belief.
        objective: The critic's second output layer, for a reward other than one deal's points.
            Otherwise it is None. It is not exported.
        shape: The network's settings.
        policy_inputs: The names of the arguments of the policy's `forward`.
        inputs: The names of all the inputs that the policy and the heads read.
        noisy_in_training: Whether training mode changes its outputs, as dropout and batch norm do.
    """

    def __init__(self, shape: Architecture, features: int, rules: Rules, for_margin: bool) -> None:
        super().__init__()
        self.shape, self.policy = shape, make_network(shape, features, rules)
        self.policy_inputs = inputs_of(self.policy, shape.history)
        self.noisy_in_training = bool(shape.custom) and is_noisy_in_training(
            self.policy, self.policy_inputs, features, rules
        )
        self._masks = dense.plain_masks(features) if shape.inputs == "plain" else {}
        critic_input, critic_width = self._add_heads(features)
        self.inputs = (*self.policy_inputs, critic_input)
        self.objective = None if for_margin else nn.Linear(critic_width, 1)

    @staticmethod
    def of(
        shape: Architecture, features: int, rules: Rules, for_margin: bool = True
    ) -> "ActorCritic":
        """Make any network with its heads, with random weights and in evaluation mode.

        Args:
            shape: The network's settings.
            features: The feature version.
            rules: The game in which a user's network is tried out.
            for_margin: False gives the critic a second output, for another reward than the margin.
        """
        kind = SparseActorCritic if shape.sparse else ActorCritic
        return kind(shape, features, rules, for_margin).eval()

    def train(self, mode: bool = True) -> Self:
        """Set training or evaluation mode, as for any module."""
        super().train(mode)
        for layer in self.modules():
            # On a GPU, these give gradients only in training mode, which changes nothing else.
            if isinstance(layer, nn.RNNBase) and not layer.dropout:
                layer.training = True
        return self

    def _add_heads(self, features: int) -> tuple[str, int]:
        """Make the heads. Returns the name of the critic's own input, and its last width."""
        move = feature_layouts(features)[1].size if "features" in self.policy_inputs else 0
        summary = int(self.policy.summary_size)  # type: ignore[arg-type]
        self.heads = nn.ModuleDict(linear_layers(self.shape.head_layers(summary, move)))
        return "hidden", self.shape.critic

    def run_policy(self, given: Callable[[str], Tensor]) -> tuple[Tensor, Tensor]:
        """Run the policy alone, without padding its output.

        Args:
            given: A function from an input's name to its tensor, such as `batch.input`.

        Returns:
            The moves' logits `[moves]`, and the decisions' summaries `[decisions, summary_size]`.
        """
        arguments = []
        for name in self.policy_inputs:
            tensor, mask = given(name), self._masks.get(name)
            arguments.append(tensor if mask is None else tensor * tensor.new_tensor(mask))
        logits, summary = self.policy(*arguments)
        return logits, summary

    def scores(self, batch: TensorBatch) -> Tensor:
        """Score every legal move, without running the heads.

        Args:
            batch: The decisions.

        Returns:
            `[decisions, width]`, with -1e9 where there is no move. An algorithm may train the
            scores as logits or as Q-values.
        """
        return batch.padded(self.run_policy(batch.input)[0])

    def forward(self, batch: TensorBatch, oracle: bool = True) -> NetworkOutput:
        """Run the policy and the critic. Call it as `model(batch)`.

        Args:
            batch: The decisions.
            oracle: Whether the critic is shown the hidden cards. A sparse network ignores it.

        Returns:
            The table `log_policy`, the critic's `value` and `margin`, the `summary` and the mean
            `entropy`.
        """
        logits, summary = self.run_policy(batch.input)
        log_policy = log_softmax(batch.padded(logits))
        rows, margin = self._critic(batch, summary, log_policy.detach(), oracle)
        return NetworkOutput(log_policy, self._value_of(rows, margin), margin, summary)

    def value(self, batch: TensorBatch) -> Tensor:
        """`[decisions]`: the critic's estimate of the reward to come for the side to move."""
        return self.forward(batch).value

    def _value_of(self, rows: Tensor, margin: Tensor) -> Tensor:
        return margin if self.objective is None else self.objective(rows).squeeze(1)

    def _critic(
        self, batch: TensorBatch, summary: Tensor, log_policy: Tensor, oracle: bool
    ) -> tuple[Tensor, Tensor]:
        """The critic's last layer, and its prediction of the margin."""
        hidden = batch.input("hidden").flatten(1)
        facts = [hidden if oracle else torch.zeros_like(hidden)]
        if "features" in self.policy_inputs:
            # The critic also reads the move that the policy is about to make, on average.
            probabilities = batch.listed(log_policy).exp_()
            facts.insert(0, batch.weighted_sums(batch.input("features"), probabilities))
        heads = TorchLayers(self.heads, batch.owner)
        rows = dense.critic_features(heads, summary, torch.cat(facts, 1))
        return rows, heads.linear("critic2", rows).squeeze(1)

    def critic_applies(self, rules: Rules, plays: Ints) -> Bools:
        """Tell which decisions the critic can judge.

        A dense critic judges all. A sparse one judges a game of several rounds only between them.

        Args:
            rules: The game's rules.
            plays: `[decisions]`, the number of cards played so far in each deal.

        Returns:
            `[decisions]`, True where its value is meaningful.
        """
        return np.ones(len(plays), bool)

    def critic_sees_hands(self, rules: Rules) -> bool:
        """Whether the critic's inputs tell who holds which cards.

        It is false only for a sparse critic in a game of several rounds, such as Scopa.
        """
        return True

    def belief_loss(self, summary: Tensor, batch: TensorBatch) -> Tensor | None:
        """Compute the belief head's cross-entropy for the places of the hidden cards.

        Args:
            summary: `[decisions, summary_size]`, from `model(batch)`.
            batch: The same decisions.

        Returns:
            The mean for a hidden card, or None for a sparse network, which has no such head.
        """
        log_belief = self.heads["belief"](summary).view(-1, PLACES, CLASSES).log_softmax(1)
        hidden = batch.input("hidden").flatten(1)
        per_card = (log_belief.flatten(1) * hidden).sum(1) / hidden.sum(1).clamp(min=1)
        return -per_card.mean()  # type: ignore[no-any-return]

    def head_losses(
        self,
        output: NetworkOutput,
        batch: TensorBatch,
        target: Tensor,
        weights: HeadWeights | None = None,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Compute the losses of the critic and of the belief, to add to a policy's loss.

        Args:
            output: What `model(batch)` returned.
            batch: The decisions.
            target: `[decisions]`, the critic's targets, such as `batch["outcome"]`.
            weights: An object with `value_weight` and `belief_weight`. By default both are 0.5.

        Returns:
            The weighted sum, and a dict to log with "loss/value" and "loss/belief". A sparse
            network has only the first.
        """
        value_loss = nn.functional.mse_loss(output.value, target)
        if self.objective is not None:
            value_loss = value_loss + nn.functional.mse_loss(output.margin, batch["margin"])
        loss = (weights.value_weight if weights else 0.5) * value_loss
        if (belief_loss := self.belief_loss(output.summary, batch)) is None:
            return loss, {"loss/value": value_loss}
        loss = loss + (weights.belief_weight if weights else 0.5) * belief_loss
        return loss, {"loss/value": value_loss, "loss/belief": belief_loss}

    def exported(self) -> Tensors:
        """Copy the weights that an agent's file holds, as NumPy arrays by name."""
        return {
            name: tensor.cpu().numpy().copy()
            for name, tensor in self.state_dict().items()
            if not name.startswith("objective.")
        }

    def start_from(self, weights: Tensors) -> None:
        """Load the weights of an agent's file, or those that `exported` returned.

        Raises:
            InputError: If they do not fit this network.
        """
        own = {
            name: tensor
            for name, tensor in self.state_dict().items()
            if name.startswith("objective.")
        }
        load_weights(self, {name: tensor.cpu().numpy() for name, tensor in own.items()} | weights)


class SparseActorCritic(ActorCritic):
    """A sparse policy has a sparse critic, so that a search can ask both quickly, and no belief."""

    def _add_heads(self, features: int) -> tuple[str, int]:
        self.critic = SparseLayers(sparse.PARTS["critic"], self.shape.sparse)
        return "position_picks", sparse.HIDDEN

    def _critic(
        self, batch: TensorBatch, summary: Tensor, log_policy: Tensor, oracle: bool
    ) -> tuple[Tensor, Tensor]:
        return self.critic.run(batch.input("position_picks"))

    def value(self, batch: TensorBatch) -> Tensor:
        return self._value_of(*self.critic.run(batch.input("position_picks")))

    def critic_applies(self, rules: Rules, plays: Ints) -> Bools:
        return np.asarray(sparse.critic_applies(rules, plays))

    def critic_sees_hands(self, rules: Rules) -> bool:
        return not has_rounds(rules)

    def belief_loss(self, summary: Tensor, batch: TensorBatch) -> None:
        return None

    def exported(self) -> Tensors:
        return {
            name: array
            for part in sparse.PARTS
            for name, array in getattr(self, part).exported(part).items()
        }

    def start_from(self, weights: Tensors) -> None:
        floats = {
            f"{part}.{name}": weights[f"{part}.{name}"]
            for part in sparse.PARTS
            for name in sparse.DENSE_ARRAYS
        }
        for part in sparse.PARTS:
            floats[f"{part}.table.weight"] = sparse.all_rows(weights, part) * np.float32(
                sparse.STEP
            )
        super().start_from(floats)


def load_weights(module: nn.Module, arrays: Tensors) -> None:
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise InputError(
            f"The stored weights do not fit the network: {' '.join(str(error).split())}"
        ) from None
