"""A limit on one search's work. It counts steps and not seconds, so a seed reproduces a game."""

from collections.abc import Iterable

import numpy as np

from agents.search.model import Model
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.compiling.decorators import inline, kernel
from scopa_env.engine.rules.bits import RANKS, count, lowest, rank_of, without_lowest
from scopa_env.engine.rules.captures import FIFTEEN
from scopa_env.engine.rules.record import Game, Games

# A step is one move in the solver. A model's look at a move costs about so many.
_STEPS_TO_READ = 8
_STEPS_IF_HEAVY = 32  # more
# A table of so few cards has too few sums to be worth counting.
_SMALL_TABLE = 5
# About so many sets of table cards are walked over for each that a card can take.
_SETS_A_STEP = 8
# Memory is bounded too: a search holds at most one position for so many of its steps.
_STEPS_TO_HOLD = 16


class Exhausted(Exception):
    """The search has used up its steps."""


@inline
def steps_to_list(game: Game, sets: Ints) -> int:
    """About what it costs to list a position's moves, without doing so. `sets` is scratch."""
    table, cards = game.table, count(game.hands[game.seat])
    if count(table) <= _SMALL_TABLE:
        return cards
    most, found = FIFTEEN if game.quindici else RANKS, 0
    for total in range(most + 1):
        sets[total] = total == 0
    while table:
        rank, table = rank_of(lowest(table)), without_lowest(table)
        for total in range(most, rank - 1, -1):
            found += sets[total - rank]
            sets[total] += sets[total - rank]
    return cards * (1 + found // _SETS_A_STEP)


@kernel
def _steps_to_list_all(games: Games, sets: Ints) -> int:
    steps = 0
    for index in range(len(games)):
        steps += steps_to_list(games[index], sets)
    return steps


class Effort:
    def __init__(self, steps: int) -> None:
        self.left, self.scratch = np.array([steps]), np.empty(FIFTEEN + 1, np.int64)
        self._most_held = steps // _STEPS_TO_HOLD

    def spend(self, steps: int = 0) -> None:
        self.left -= steps
        if self.left[0] < 0:
            raise Exhausted

    def hold(self, positions: int) -> None:
        """Ask before copying so many."""
        if positions > self._most_held:
            raise Exhausted

    def read(self, games: Games) -> None:
        """Pay for a model's look at these games, before it is made."""
        self.spend(_STEPS_TO_READ * _steps_to_list_all(games, self.scratch))

    def ask(self, models: Iterable[Model], moves: int) -> None:
        """Pay the rest, once the moves are listed."""
        self.spend(_STEPS_IF_HEAVY * moves * any(model.heavy for model in models))
