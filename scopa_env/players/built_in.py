"""The players that need no other package: `random`, `greedy`, and a pair of any two."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Bools, Doubles, Ints
from scopa_env.game.cards import Move
from scopa_env.game.position import View, require_turn
from scopa_env.game.views import Views
from scopa_env.players.base import BatchPlayer, Player
from scopa_env.seeds import sub_seed, to_key


class RandomPlayer(BatchPlayer):
    """Uniform over whole moves."""

    def choose_batch(self, views: Views) -> Ints:
        return kernels.choose_random(views._games, to_key(self.roll()))

    def probabilities(self, views: Views) -> Doubles:
        counts = np.diff(kernels.move_offsets(Views.of(views)._games))
        return np.repeat(1 / counts, counts)


class GreedyPlayer(BatchPlayer):
    """Sweeps if it can, avoids leaving a sweep, and otherwise takes the most."""

    _draws_randomly = False

    def choose_batch(self, views: Views) -> Ints:
        return kernels.choose_greedy(views._games)


class Pair(BatchPlayer):
    """Two players as partners: the first in a side's first seat, the second across the table."""

    def __init__(self, first: Player, second: Player, seed: int = 0) -> None:
        self.members = (first, second)
        super().__init__(seed)

    def __copy__(self) -> "Pair":
        """A copy draws its own random numbers, as that of any player does."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), members=tuple(map(copy.copy, self.members)))
        return twin

    def choose_batch(self, views: Views) -> Ints:
        choices = np.zeros(len(views), np.int64)
        for member, mine in self._shares(views):
            choices[mine] = member.choose_batch(views[mine])
        return choices

    def probabilities(self, views: Views) -> Doubles:
        views = Views.of(views)
        counts = np.diff(kernels.move_offsets(views._games))
        chances = np.zeros(counts.sum())
        for member, mine in self._shares(views):
            chances[np.repeat(mine, counts)] = member.probabilities(views[mine])
        return chances

    @property
    def _probabilities_are_exact(self) -> bool:
        return all(member._probabilities_are_exact for member in self.members)

    def values(self, view: View) -> dict[Move, float]:
        require_turn(view)
        return self.members[view.seat // 2].values(view)

    def belief(self, view: View) -> Doubles:
        require_turn(view)
        return self.members[view.seat // 2].belief(view)

    def _shares(self, views: Views) -> Iterator[tuple[Player, Bools]]:
        """Each member that is to move somewhere, and where."""
        for place, member in enumerate(self.members):
            if (mine := views.seat // 2 == place).any():
                yield member, mine

    def reseed(self, seed: int) -> None:
        for place, member in enumerate(self.members):
            member.reseed(sub_seed(seed, place))

    def close(self) -> None:
        with ExitStack() as stack:
            for member in self.members:
                stack.callback(member.close)
