"""The first ways in which each rank could take from a table, without listing them.

The engine walks the ways in the order of their sorted ids, and features 2 stop after so many. A
graph has no such loop. But a way is a path through the cards, by id, that takes or skips each one
while the sum still needed falls to 0. The paths that take a card come before those that skip it,
so counting paths tells which of them are among the first.
"""

from dataclasses import dataclass

import numpy as np

from agents.export.onnx.graph.captures import all_takers, needed_sums
from agents.export.onnx.graph.cards import OF_RANK, RANK_OF, copies, ranks_in, some
from agents.export.onnx.graph.values import Value, constant, join, where
from scopa_env import Rules
from scopa_env.engine.rules.bits import CARDS, RANKS


@dataclass(frozen=True)
class _Fork:
    """A card on the paths. The values are [table, 1, the sum still needed]."""

    taking: Value  # how many ways take it from here on
    may_skip: Value | None  # None: always


class Ways:
    """Of some tables. Results are [table, rank] or [table, rank, card]."""

    def __init__(self, rules: Rules, table: Value, most: int) -> None:
        self._rules, self._table, self._most = rules, table, most
        self._needs = needed_sums(rules)
        self._sums = np.arange(self._needs.max() + 1)
        self._lying = table.reshape(-1, 1, CARDS)
        self._forks, self._paths = self._count_paths()

    def _moved(self, by_sum: Value, steps: int) -> Value:
        return by_sum @ np.eye(len(self._sums), k=steps, dtype=np.int64)

    def _count_paths(self) -> tuple[list[_Fork], Value]:
        """From the last card back. Also gives the number of ways for each sum."""
        paths = constant((self._sums == 0)[None, None])
        # The fewest cards that make a sum, counted down from more than any way has. 0 for no way.
        brevity = paths * CARDS
        forks = []
        for card in reversed(range(CARDS)):
            rank, lies = RANK_OF[card], self._lying.at(card)
            taking, may_skip = self._moved(paths, rank) & lies, None
            if self._rules.fewest_cards:
                with_card = (self._moved(brevity, rank) & lies) - 1
                taking, may_skip = taking & (with_card >= brevity), brevity >= with_card
                paths, brevity = paths & may_skip, brevity.at_least(with_card)
            forks.append(_Fork(taking, may_skip))
            paths += taking
        return forks[::-1], paths

    def _walk(self, allowed: Value | None = None) -> tuple[list[Value], Value]:
        """For each card, whether one of the first ways takes it; and whether one gets through.

        `room` is how many of the first ways are still to come when a path first arrives at a sum.
        """
        room = constant(self._most * (self._needs[None, :, None] == self._sums))
        taken = []
        for card, fork in enumerate(self._forks):
            took = room & fork.taking.at_most(1)
            if allowed is not None:
                took &= allowed.at(card)
            skipped = room - fork.taking
            if fork.may_skip is not None:
                skipped &= fork.may_skip
            taken.append(took.max())
            room = skipped.at_least(self._moved(took, -RANK_OF[card]))
        return taken, room.at(0).reshape(-1, RANKS) > 0

    @property
    def _takes_all(self) -> Value:
        return ranks_in(all_takers(self._rules, self._table))

    @property
    def _has_equal(self) -> Value:
        """The ranks that take one card of their own rank, and no sum."""
        return ranks_in(self._table) * (not self._rules.quindici)

    def reach(self) -> Value:
        """The cards that are in some way."""
        equal, everything = (
            one.reshape(-1, RANKS, 1) for one in (self._has_equal, self._takes_all)
        )
        by_sum = join(*self._walk()[0]) > 0
        return where(equal, self._lying & OF_RANK, by_sum) | (everything & self._lying)

    def take_sums(self) -> Value:
        """Whether some way is a sum of several cards."""
        ways: Value = (self._paths @ (self._sums[:, None] == self._needs)).reshape(-1, RANKS)
        singles: Value = copies(self._table) @ (RANK_OF[:RANKS, None] == self._needs)
        return (ways > singles) & ~self._has_equal

    def avoid(self, cards: Value) -> Value:
        """Whether some way has none of these cards."""
        by_sum = self._walk(~cards.reshape(-1, 1, CARDS))[1]
        plain = where(self._has_equal, ranks_in(self._table & ~cards), by_sum)
        return plain | (self._takes_all & ~some(self._table & cards))
