"""Which observation a user has asked for: its length, its type, its bounds and its writing."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scopa_env.arrays import Flags, Ints, Observations
from scopa_env.engine import learner_kernels
from scopa_env.engine.encoding.history import HISTORY, append_histories
from scopa_env.engine.encoding.observation_cards import CARDS_OBSERVATION, MOST_SCORE
from scopa_env.engine.encoding.observation_v0 import BOUND, OBSERVATION
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.errors import one_of
from scopa_env.game.rules import RANGES

OBSERVATIONS = ("default", "cards")
# The highest values of the lean observation's counts. All else in it is 0 or 1.
_HIGHEST: dict[str, int | tuple[int, ...]] = {
    "scope": CARDS // 2,
    "progress": CARDS,
    "score": MOST_SCORE,
    "episode": (1, RANGES["target"][1]),
    "game": (1, RANGES["hand_size"][1], RANGES["table_size"][1]),
}


@dataclass(frozen=True)
class Observer:
    """One kind of observation, with or without the deal's plays at its end."""

    kind: str
    history: bool

    @classmethod
    def of(cls, kind: object, history: object) -> Self:
        """From a user's keywords `observation` and `history`."""
        return cls(one_of("observation", kind, OBSERVATIONS), bool(history))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8 if self.kind == "cards" else np.float32)

    @property
    def size(self) -> int:
        layout = CARDS_OBSERVATION if self.kind == "cards" else OBSERVATION
        return layout.size + CARDS * HISTORY.size * self.history

    def bounds(self) -> tuple[float, float | NDArray[np.uint8]]:
        """The lowest and the highest values."""
        if self.kind == "default":
            return -BOUND, BOUND
        highest = np.ones(self.size, np.uint8)
        for name, values in _HIGHEST.items():
            highest[CARDS_OBSERVATION[name]] = values
        return 0, highest

    def write(self, games: Games, seats: Ints, rows: Observations, masks: Flags) -> None:
        """Fill the observation and the mask of one seat of each game."""
        learner_kernels.observe_seats(games, seats, rows, masks)
        if self.history:
            append_histories(games, seats, rows)

    def observe(self, games: Games, seats: Ints) -> tuple[Observations, Flags]:
        """Like `write`, in fresh arrays."""
        rows = np.empty((len(games), self.size), self.dtype)
        masks = np.empty((len(games), CARDS), np.int8)
        self.write(games, seats, rows, masks)
        return rows, masks
