"""Duplicate play: every seed is played twice, with the sides swapped."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from agents.lockstep import Chooser, Decks, play_deal
from scopa_env import CATEGORIES, Views
from scopa_env.arrays import Ints
from scopa_env.engine import kernels
from scopa_env.engine.rules.record import Games

# Called after each deal with the games that played it, and whether `a` had side 1.
DealWatcher = Callable[[Games, bool], None]
# Called after each choice with the games' places among the samples, the player, and what it chose.
MoveWatcher = Callable[[Ints, int, Views, Ints], None]

# One seed's two episodes, or halves: first with `a` leading, then with `b`. Player 0 is `a`.
OUTCOME = np.dtype(
    [
        ("points", "<i2", (2, 2, len(CATEGORIES))),  # by half, player and category
        ("deals", "<i2", 2),  # by half
        ("seconds", "<f4", 2),  # by player: the mean time of a move, or NaN if none was timed
    ]
)
Outcomes = NDArray[np.void]


def play_duplicate(
    decks: Decks,
    samples: range,
    a: Chooser,
    b: Chooser,
    watch: DealWatcher | None = None,
    watch_moves: MoveWatcher | None = None,
) -> Outcomes:
    """Play the samples in lockstep, so that each call to a player holds all running games."""
    outcomes = np.zeros(len(samples), OUTCOME)

    def choose(player: int, running: Ints, views: Views) -> Ints:
        choices = (a, b)[player](views)
        if watch_moves is not None:
            watch_moves(running, player, views, choices)
        return choices

    for half in range(2):
        games, running = decks.start(samples), np.arange(len(samples))
        while True:
            play_deal(
                games, decks.rules, [partial(choose, half ^ side, running) for side in (0, 1)]
            )
            if watch is not None:
                watch(games, bool(half))
            outcomes["points"][running, half] = games["points"][:, :: -1 if half else 1]
            outcomes["deals"][running, half] += 1
            unfinished = ~games["over"]
            if not unfinished.any():
                break
            games, running = games[unfinished], running[unfinished]
            kernels.next_deals(games)
    return outcomes
