"""Duplicate play: every seed is played twice, with the sides swapped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scopa_env import CATEGORIES, InputError, Rules, Views
from scopa_env.engine import kernels
from scopa_env.engine.bits import CARDS, Ints
from scopa_env.engine.dice import DECK_DOMAINS
from scopa_env.engine.state import Games
from scopa_env.rules import new_games
from scopa_env.seeds import to_key
from scopa_env.view import known_to

# A player's `choose_batch`, or something that watches over it.
Chooser = Callable[[Views], Ints]
# Called after each deal with the games that played it, and whether `a` had side 1.
DealWatcher = Callable[[Games, bool], None]

# One seed's two episodes, or halves: first with `a` leading, then with `b`. Player 0 is `a`.
OUTCOME = np.dtype(
    [
        ("points", "<i2", (2, 2, len(CATEGORIES))),  # by half, player and category
        ("deals", "<i2", 2),  # by half
        ("seconds", "<f4", 2),  # by player: the mean time of a move, or NaN if none was timed
    ]
)
Outcomes = NDArray[np.void]


@dataclass(frozen=True)
class Decks:
    """Sample `i` is episode 0 of stream `i`."""

    rules: Rules
    seed: int
    match: bool = False
    domain: str = "evaluation"

    def start(self, samples: range) -> Games:
        games = new_games(self.rules, len(samples), match=self.match)
        games["domain"] = DECK_DOMAINS.index(self.domain)
        games["seed"] = to_key(self.seed)
        games["stream"] = np.arange(samples.start, samples.stop)
        kernels.start_next_episodes(games)
        return games


def play_deal(games: Games, rules: Rules, sides: Sequence[Chooser]) -> None:
    moves = np.empty(len(games), np.int64)
    leader = int(games["leader"][0])
    for ply in range(CARDS - rules.table_size):
        choices = sides[(leader + ply) % 2](Views(known_to(games), rules))
        if kernels.find_moves(games, choices, moves) >= 0:
            raise InputError("A player chose a move that does not exist.")
        kernels.play_moves(games, moves)


def play_duplicate(
    decks: Decks, samples: range, a: Chooser, b: Chooser, watch: DealWatcher | None = None
) -> Outcomes:
    """Play the samples in lockstep, so that each call to a player holds all running games."""
    outcomes = np.zeros(len(samples), OUTCOME)
    for half, sides in enumerate([(a, b), (b, a)]):
        games, running = decks.start(samples), np.arange(len(samples))
        while True:
            play_deal(games, decks.rules, sides)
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
