"""Decisions as tensors: from games to the device, and from experience to minibatches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from agents.neural.hidden import hidden_cards
from scopa_env import Moves
from scopa_env.engine.compiling.arrays import Floats


@dataclass
class Decisions:
    """Positions with a choice to make, and their moves in one flat list."""

    context: Tensor  # [positions, CONTEXT.size]
    hidden: Tensor  # [positions, PLACES, CLASSES]: where the unseen cards are
    features: Tensor  # [moves, MOVE_FEATURES.size]
    owner: Tensor  # [moves]: each move's position
    slot: Tensor  # [moves]: its index there
    width: int  # at least the most moves of any position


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


def decisions_of(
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


def minibatches(data: Experience, order: Tensor, number: int) -> Iterator[tuple[Tensor, Decisions]]:
    """The decisions in `order`, cut into parts. Indices are made once, to spare a GPU waits."""
    counts = data.counts[order]
    ends = counts.cumsum(0)
    owner, slot = ragged(counts, int(ends[-1]))
    sources = (data.counts.cumsum(0) - data.counts)[order][owner] + slot
    cuts = [len(order) * part // number for part in range(number + 1)]
    move_cuts = [0, *ends[[cut - 1 for cut in cuts[1:]]].tolist()]
    width = int(counts.max())
    for part in range(number):
        rows = order[cuts[part] : cuts[part + 1]]
        moves = slice(move_cuts[part], move_cuts[part + 1])
        yield rows, Decisions(
            data.context.index_select(0, rows),
            data.hidden.index_select(0, rows),
            data.features.index_select(0, sources[moves]),
            owner[moves] - cuts[part],
            slot[moves],
            width,
        )  # fmt: skip


def sample(log_policy: Tensor, generator: torch.Generator) -> Tensor:
    """A move from each row's categorical distribution, by the Gumbel-max trick.

    `torch.distributions.Categorical` draws the same way, but takes no generator.
    """
    noise = torch.empty_like(log_policy).exponential_(generator=generator).clamp_(min=1e-20)
    return (log_policy - noise.log()).argmax(1)
