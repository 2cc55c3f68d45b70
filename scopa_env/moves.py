"""The legal moves of many games, in flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scopa_env.engine import kernels
from scopa_env.engine.bits import ALL, CARDS, Floats, Ints
from scopa_env.engine.features import CONTEXT, MOVE_FEATURES
from scopa_env.engine.state import Games
from scopa_env.threads import in_parallel


def list_moves(games: Games) -> tuple[Ints, Ints]:
    """Each game's offset into a list of all their moves, and that list."""
    offsets = kernels.move_offsets(games)
    moves = np.empty(offsets[-1], np.int64)
    kernels.list_moves(games, offsets, moves)
    return offsets, moves


@dataclass(frozen=True, eq=False)
class Moves:
    """Game `i` has the moves from `offsets[i]` up to `offsets[i + 1]`, however many they are."""

    offsets: Ints  # [games + 1]
    card: Ints  # [moves]
    taken: Ints  # [moves]; bit n is set if card n is taken
    features: Floats  # [moves, MOVE_FEATURES.size]
    context: Floats  # [games, CONTEXT.size]

    @property
    def counts(self) -> Ints:
        """How many moves each game has."""
        return np.diff(self.offsets)

    @classmethod
    def of(cls, games: Games, threads: int = 1) -> Self:
        offsets = kernels.move_offsets(games)
        moves = np.empty(offsets[-1], np.int64)
        features = np.empty((len(moves), MOVE_FEATURES.size), np.float32)
        context = np.empty((len(games), CONTEXT.size), np.float32)

        def fill(part: slice) -> None:
            starts = offsets[part.start :]
            kernels.list_moves(games[part], starts, moves)
            kernels.list_features(games[part], starts, context[part], features)

        in_parallel(fill, len(games), threads, least=256)
        return cls(offsets, moves >> CARDS, moves & ALL, features, context)
