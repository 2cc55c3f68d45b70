"""The ways in which another seat may play. Its plays so far tell which of them fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from agents.search.margins import scope_lead, seen_from
from agents.search.model import Model
from scopa_env import Rules
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Floats, Ints
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.rules.record import Games

# A logit so far below another is a chance of nothing.
NEVER = -1e4


@dataclass(frozen=True)
class Style:
    model: Model
    prior: float  # the chance that a seat plays so, before it has played
    temperature: float  # divides the model's logits
    slips: float  # the share of its moves that are made at random
    reader: Model | None = None  # a truer model, which is slower

    def closely(self) -> Self:
        return replace(self, model=self.reader or self.model)


@kernel
def _soften(logits: Floats, offsets: Ints, temperature: float, slips: float, out: Doubles) -> None:
    for game in range(len(offsets) - 1):
        moves, best, total = range(offsets[game], offsets[game + 1]), -np.inf, 0.0
        for move in moves:
            best = max(best, logits[move])
        for move in moves:
            out[move] = np.exp(np.float32(max((logits[move] - best) / temperature, -50)))
            total += out[move]
        for move in moves:
            out[move] = (1 - slips) * out[move] / total + slips / len(moves)


def logits_of(model: Model, games: Games, rules: Rules) -> Floats:
    return np.concatenate([reading.scores for reading in model.read_in_slices(games, rules)])


def chances_by_style(styles: Sequence[Style], games: Games, rules: Rules, offsets: Ints) -> Doubles:
    """[style, move]. Each model is asked once."""
    chances, logits = np.empty((len(styles), offsets[-1])), {}
    for style, row in zip(styles, chances, strict=True):
        if style.model not in logits:
            logits[style.model] = logits_of(style.model, games, rules)
        _soften(logits[style.model], offsets, float(style.temperature), float(style.slips), row)
    return chances


class GreedyModel(Model):
    slice_size, heavy = 2048, False

    def read(self, games: Games, rules: Rules) -> "_GreedyReading":
        return _GreedyReading(games, kernels.move_offsets(games))


@dataclass(frozen=True)
class _GreedyReading:
    games: Games
    offsets: Ints

    @property
    def scores(self) -> Floats:
        scores = np.full(self.offsets[-1], NEVER, np.float32)
        scores[self.offsets[:-1] + kernels.choose_greedy(self.games)] = 0
        return scores

    def belief(self, index: int) -> None:
        return None

    def values(self) -> Floats:
        games = self.games.copy()
        kernels.finish_greedily(games)
        ahead = kernels.margins(games) - scope_lead(self.games)
        return np.asarray(seen_from(self.games["seat"], ahead), np.float32)
