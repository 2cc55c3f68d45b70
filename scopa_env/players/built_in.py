"""The players that need no other package: `random`, `greedy` and a pair."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Self

import numpy as np

from scopa_env.arrays import Bools, Doubles, Ints
from scopa_env.engine import kernels
from scopa_env.engine.rules.bits import CARDS
from scopa_env.game.batches import Views
from scopa_env.pickling import Data
from scopa_env.players.base import PickledPlayer, Player
from scopa_env.seeds import sub_seed, to_key


class RandomPlayer(PickledPlayer):
    """`random`: every whole move is equally likely."""

    public_name = "scopa_env.players.RandomPlayer"
    draws_as_stated = True

    def choose_batch(self, views: Views) -> Ints:
        return kernels.choose_random(views.raw, to_key(self.roll()))

    def probabilities(self, views: Views) -> Doubles:
        counts = Views.of(views).move_counts
        return np.repeat(1 / counts, counts)


class GreedyPlayer(PickledPlayer):
    """`greedy`: it sweeps if it can, avoids leaving a sweep, and otherwise takes the most."""

    public_name = "scopa_env.players.GreedyPlayer"
    draws_randomly = False

    def choose_batch(self, views: Views) -> Ints:
        return kernels.choose_greedy(views.raw)


class Pair(PickledPlayer):
    """Two players as partners: the first in a side's first seat, the second across the table.

    Args:
        first: Plays seats 0 and 1.
        second: Plays seats 2 and 3.
        seed: Both members are seeded from it. None leaves them as they are.
    """

    public_name = "scopa_env.players.Pair"

    def __init__(self, first: Player, second: Player, seed: int | None = 0) -> None:
        self.members = (first, second)
        if seed is not None:
            self.reseed(seed)

    def keywords(self) -> Data:
        return {"first": self.members[0], "second": self.members[1], "seed": None}

    def __copy__(self) -> Self:
        """A copy draws its own random numbers, as that of any player does."""
        return type(self)(copy.copy(self.members[0]), copy.copy(self.members[1]), None)

    def _turns(self, views: Views) -> Iterator[tuple[Player, Bools]]:
        """Each member that is to move somewhere, and where."""
        for place, member in enumerate(self.members):
            if (mine := views.seat // 2 == place).any():
                yield member, mine

    def _for_each_move(self, views: Views, ask: Callable[[Player, Views], Doubles]) -> Doubles:
        numbers = np.zeros(len(views.move_list))
        for member, mine in self._turns(views):
            numbers[np.repeat(mine, views.move_counts)] = ask(member, views[mine])
        return numbers

    def choose_batch(self, views: Views) -> Ints:
        choices = np.zeros(len(views), np.int64)
        for member, mine in self._turns(views):
            choices[mine] = member.choose_batch(views[mine])
        return choices

    def probabilities(self, views: Views) -> Doubles:
        return self._for_each_move(Views.of(views), lambda member, own: member.probabilities(own))

    def values_batch(self, views: Views) -> Doubles:
        return self._for_each_move(views, lambda member, own: member.values(own))

    def belief_batch(self, views: Views) -> Doubles:
        beliefs = np.zeros((len(views), CARDS, views.rules.seats + 1))
        for member, mine in self._turns(views):
            beliefs[mine] = member.belief(views[mine])
        return beliefs

    def probabilities_are_exact(self) -> bool:
        return all(member.probabilities_are_exact() for member in self.members)

    def plays_mixed(self) -> bool:
        return any(member.plays_mixed() for member in self.members)

    def network_hashes(self) -> list[str]:
        return [digest for member in self.members for digest in member.network_hashes()]

    def reseed(self, seed: int) -> None:
        for place, member in enumerate(self.members):
            member.reseed(sub_seed(seed, place))

    def close(self) -> None:
        with ExitStack() as stack:
            for member in self.members:
                stack.callback(member.close)
