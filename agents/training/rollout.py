"""Play a batch of deals in lockstep, and work out how good each decision turned out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.neural.hidden import hidden_cards
from agents.training.config import PPO
from agents.training.model import Decisions, Model
from scopa_env import Moves, Player
from scopa_env.batched import Batch
from scopa_env.engine.bits import CARDS, Floats


@dataclass
class Experience:
    """One row for each decision that had a choice; `features` has `counts` rows for each."""

    context: Tensor
    hidden: Tensor
    features: Tensor
    counts: Tensor
    choice: Tensor
    log_chance: Tensor
    value: Tensor
    target: Tensor


def ragged(counts: Tensor, total: int) -> tuple[Tensor, Tensor]:
    """For each move in a flat list, its position and its index there."""
    owner = torch.repeat_interleave(counts, output_size=total)
    return owner, torch.arange(total, device=counts.device) - (counts.cumsum(0) - counts)[owner]


def _send(arrays: Sequence[NDArray[Any]], device: torch.device) -> list[Tensor]:
    """Arrays as tensors. The way to a GPU is the bottleneck, so floats travel at half size."""
    tensors = [torch.from_numpy(array) for array in arrays]
    if device.type != "cuda":
        return [tensor.to(device) for tensor in tensors]
    staged = [
        torch.empty(
            t.shape, dtype=torch.half if t.is_floating_point() else t.dtype, pin_memory=True
        ).copy_(t)
        for t in tensors
    ]
    sent = [tensor.to(device, non_blocking=True) for tensor in staged]
    return [tensor.float() if tensor.is_floating_point() else tensor for tensor in sent]


def _decisions(
    moves: Moves, state: Floats, wanted: NDArray[np.bool_], device: torch.device
) -> tuple[Decisions, Tensor]:
    """The wanted games' decisions, and how many moves each has."""
    counts = moves.counts
    arrays: list[NDArray[Any]] = [
        moves.context,
        moves.features,
        hidden_cards(state),
        counts[wanted],
    ]
    if not wanted.all():
        arrays += [np.flatnonzero(wanted), np.flatnonzero(np.repeat(wanted, counts))]
    context, features, hidden, sizes, *kept = _send(arrays, device)
    if kept:
        context, hidden, features = context[kept[0]], hidden[kept[0]], features[kept[1]]
    owner, slot = ragged(sizes, len(features))
    return Decisions(context, hidden, features, owner, slot, int(counts.max())), sizes


@torch.no_grad()
def collect(
    model: Model, games: Batch, opponent: Player | None, ppo: PPO, dice: torch.Generator
) -> Experience:
    """Play every game's current deal. Against an opponent, the learner's side alternates."""
    size, plies = len(games), CARDS - games.rules.table_size
    columns: list[tuple[Tensor, ...]] = []
    # By ply and game, for the side to move.
    learned = np.zeros((plies, size), np.bool_)
    rewards, values = np.zeros((2, plies, size), np.float32)
    for ply in range(plies):
        choices = np.zeros(size, np.int64)
        moves = games.moves()
        learned[ply] = moves.counts > 1
        if opponent is not None:
            theirs = learned[ply] & (np.arange(size) % 2 != ply % 2)
            learned[ply] &= ~theirs
            if theirs.any():
                choices[theirs] = opponent.choose_batch(games.views()[theirs])
        if learned[ply].any():
            batch, counts = _decisions(moves, games.state(), learned[ply], dice.device)
            log_policy, value, _ = model(batch, ppo.oracle)
            race = torch.empty_like(log_policy).exponential_(generator=dice).clamp_(min=1e-20)
            choice = (log_policy - race.log()).argmax(1)
            log_chance = log_policy.gather(1, choice[:, None]).squeeze(1)
            columns.append(
                (batch.context, batch.hidden, batch.features, counts, choice, log_chance, value)
            )
            answers = torch.stack([choice, value]).cpu().numpy()
            choices[learned[ply]], values[ply, learned[ply]] = answers
        rewards[ply] = games.step_moves(choices).rewards[:, ply % 2]
    targets = lambda_returns(rewards, values, learned, ppo.gae_lambda)[learned]
    parts = [torch.cat(column) for column in zip(*columns, strict=True)]
    return Experience(*parts, torch.from_numpy(targets).to(dice.device))  # type: ignore[call-arg]


def lambda_returns(
    rewards: Floats, values: Floats, valued: NDArray[np.bool_], gae_lambda: float
) -> Floats:
    """TD(lambda) targets through every seat's decisions. The sides alternate, so signs do too."""
    targets = np.empty_like(rewards)
    ahead = np.zeros_like(rewards[0])
    for ply in reversed(range(len(rewards))):
        targets[ply] = rewards[ply] - ahead
        ahead = targets[ply] + valued[ply] * (values[ply] - targets[ply]) * (1 - gae_lambda)
    return targets
