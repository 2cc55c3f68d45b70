"""Play a batch of deals in lockstep, and work out how good each decision turned out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.neural.architecture import PLACES
from agents.training.config import PPO
from agents.training.model import Decisions, Model
from scopa_env import STATE, Player
from scopa_env.batched import Batch
from scopa_env.engine.bits import CARDS, RANKS, SUITS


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


def _send(array: NDArray[Any], device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def _hidden_cards(state: Tensor) -> Tensor:
    """For the other hands and the pack: their coins, then their plain cards by rank."""
    places = torch.cat([state[:, STATE["hands"]][:, CARDS:], state[:, STATE["pack"]].ceil()], 1)
    cards = places.view(-1, PLACES, SUITS, RANKS)
    return torch.cat([cards[:, :, 0], cards[:, :, 1] + cards[:, :, 2] + cards[:, :, 3]], 2)


@torch.no_grad()
def collect(
    model: Model, games: Batch, opponent: Player | None, ppo: PPO, dice: torch.Generator
) -> Experience:
    """Play every game's current deal. Against an opponent, the learner's side alternates."""
    device, size = dice.device, len(games)
    columns: list[tuple[Tensor, ...]] = []
    plies: list[tuple[Tensor | None, Tensor]] = []
    for ply in range(CARDS - games.rules.table_size):
        choices = np.zeros(size, np.int64)
        moves = games.moves()
        counts = moves.counts
        learning = counts > 1
        if opponent is not None:
            theirs = learning & (np.arange(size) % 2 != ply % 2)
            learning &= ~theirs
            if theirs.any():
                choices[theirs] = opponent.choose_batch(games.views()[theirs])
        rows = None
        if learning.any():
            rows = _send(np.flatnonzero(learning), device)
            context, features = _send(moves.context, device), _send(moves.features, device)
            state = _send(games.state(), device)
            if not learning.all():
                kept = _send(np.flatnonzero(np.repeat(learning, counts)), device)
                context, state, features = context[rows], state[rows], features[kept]
            sizes = _send(counts[learning], device)
            owner, slot = ragged(sizes, len(features))
            batch = Decisions(context, _hidden_cards(state), features, owner, slot, counts.max())
            log_policy, value, _ = model(batch, ppo.oracle)
            race = torch.empty_like(log_policy).exponential_(generator=dice).clamp_(min=1e-20)
            choice = (log_policy - race.log()).argmax(1)
            log_chance = log_policy.gather(1, choice[:, None]).squeeze(1)
            columns.append((context, batch.hidden, features, sizes, choice, log_chance, value))
            choices[learning] = choice.cpu().numpy()
        rewards = games.step_moves(choices).rewards[:, ply % 2].copy()
        plies.append((rows, _send(rewards, device)))
    targets = _lambda_returns(plies, [column[-1] for column in columns], ppo.gae_lambda)
    return Experience(*(torch.cat(parts) for parts in (*zip(*columns, strict=True), targets)))


def _lambda_returns(
    plies: list[tuple[Tensor | None, Tensor]], values: list[Tensor], gae_lambda: float
) -> list[Tensor]:
    """TD(lambda) targets through every seat's decisions. The sides alternate, so signs do too."""
    targets = []
    ahead = torch.zeros_like(plies[0][1])
    for rows, rewards in reversed(plies):
        ahead = rewards - ahead
        if rows is not None:
            targets.append(ahead[rows])
            ahead[rows] = values[-len(targets)].lerp(targets[-1], gae_lambda)
    return targets[::-1]
