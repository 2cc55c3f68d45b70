"""The legal moves of many games, in flat arrays."""

from dataclasses import dataclass

import numpy as np

from scopa_env.arrays import Floats, Ints
from scopa_env.engine import kernels
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES, ENCODERS
from scopa_env.engine.rules.bits import ALL, CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.errors import whole_number
from scopa_env.pickling import Pickled
from scopa_env.threads import in_parallel


def list_moves(games: Games) -> tuple[Ints, Ints]:
    """Each game's offset into a list of all their moves, and that list."""
    offsets = kernels.move_offsets(games)
    moves = np.empty(offsets[-1], np.int64)
    kernels.list_moves(games, offsets, moves)
    return offsets, moves


@dataclass(frozen=True, eq=False)
class Moves(Pickled):
    """The legal moves of many games in one flat list, with their features.

    Game `i` has the moves from `offsets[i]` up to `offsets[i + 1]`, however many they are.

    Attributes:
        offsets: `[games + 1]`.
        card: `[moves]`, the card played.
        taken: `[moves]`, in which bit n is set if card n is taken.
        features: `[moves, MOVE_FEATURES.size]`.
        context: `[games, CONTEXT.size]`.
    """

    public_name = "scopa_env.Moves"

    offsets: Ints
    card: Ints
    taken: Ints
    features: Floats
    context: Floats

    @property
    def counts(self) -> Ints:
        """`[games]`: how many moves each game has."""
        return np.diff(self.offsets)

    @classmethod
    def of(cls, games: Games, threads: int = 1, features: int = DEFAULT_FEATURES) -> "Moves":
        """The moves of the engine's records. Use `moves()` of a view or a batch instead."""
        return encode_moves(games, _checked(features), threads)


def _checked(features: int) -> int:
    return whole_number("features", features, min(ENCODERS), max(ENCODERS))


def feature_layouts(features: int) -> tuple[Layout, Layout]:
    """The layouts of a feature version's context and of its move features."""
    encoder = ENCODERS[_checked(features)]
    return encoder.context, encoder.move


def encode_moves(games: Games, version: int, threads: int = 1) -> Moves:
    """The legal moves, with their features of one version."""
    encoder, offsets = ENCODERS[version], kernels.move_offsets(games)
    moves = np.empty(offsets[-1], np.int64)
    features = np.empty((len(moves), encoder.move.size), np.float32)
    context = np.empty((len(games), encoder.context.size), np.float32)

    def fill(part: slice) -> None:
        starts = offsets[part.start :]
        kernels.list_moves(games[part], starts, moves)
        encoder.fill(games[part], starts, context[part], features)

    in_parallel(fill, len(games), threads, least=256)
    return Moves(offsets, moves >> CARDS, moves & ALL, features, context)
