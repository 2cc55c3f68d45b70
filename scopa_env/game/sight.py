"""What seats may see of an array of games."""

import numpy as np

from scopa_env.engine import kernels, learner_kernels
from scopa_env.engine.compiling.arrays import Flags, Floats, Ints
from scopa_env.engine.encoding.history import append_histories, observation_size
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import GAME, Games


def known_to(games: Games, seat: int = -1) -> Games:
    """Copies of games without what a seat cannot know; by default the seat to move."""
    copies = np.empty(len(games), GAME)
    kernels.known_to(games, seat, copies)
    return copies


def observe(games: Games, seats: Ints, history: bool) -> tuple[Floats, Flags]:
    """A fresh observation and mask for one seat of each game."""
    rows = np.empty((len(games), observation_size(history)), np.float32)
    masks = np.empty((len(games), CARDS), np.int8)
    learner_kernels.observe_seats(games, seats, rows, masks)
    if history:
        append_histories(games, seats, rows)
    return rows, masks
