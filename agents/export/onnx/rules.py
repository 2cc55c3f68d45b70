"""The rules in ONNX operators, as far as the features need them.

A set of cards is a row of 40 zeros and ones, and a set of ranks a row of 10. The functions have the
names of those in `scopa_env.engine.rules` that they mirror.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from agents.export.onnx.values import Value, constant, join, one_hot, where
from scopa_env import CARDS, PRIMIERA_VALUES, RANKS, SUITS, Rules
from scopa_env.arrays import Bools, Ints

EACH_RANK = np.arange(1, RANKS + 1)
RANK_OF = np.tile(EACH_RANK, SUITS)
OF_RANK: Ints = (EACH_RANK[:, None] == RANK_OF).astype(np.int64)  # [rank, card]
ASSI, SIXES, SEVENS, KINGS = (np.asarray(OF_RANK[rank - 1], np.int64) for rank in (1, 6, 7, 10))
COINS: Ints = (np.arange(CARDS) < RANKS).astype(np.int64)
SETTEBELLO, RE_BELLO = SEVENS & COINS, KINGS & COINS


def count(cards: Value) -> Value:
    return cards.sum()


def some(cards: Value) -> Value:
    """Whether a set is not empty."""
    return cards.max()


def copies(cards: Value) -> Value:
    """How many there are of each rank."""
    return cards @ OF_RANK.T


def ranks_in(cards: Value) -> Value:
    return copies(cards).at_most(1)


def odd_ranks(cards: Value) -> Value:
    return copies(cards) % 2


def coins_in(cards: Value) -> Value:
    """The ranks held in coins."""
    return cards.at(slice(RANKS))


def in_every_suit(ranks: Value) -> Value:
    return join(*[ranks] * SUITS)


def of_rank(rank: Value) -> Value:
    """The four cards of a rank, or none if there is no such rank."""
    return rank.equals(RANK_OF)


def total(cards: Value) -> Value:
    """The sum of the ranks."""
    return cards @ RANK_OF[:, None]


def highest_rank(cards: Value) -> Value:
    """0 without a card."""
    return (cards * RANK_OF).max()


def lowest_rank(cards: Value) -> Value:
    """0 without a card."""
    return some(cards) * (RANKS + 1) - (cards * (RANKS + 1 - RANK_OF)).max()


def most_in_each_suit(cards: Value, worth: Ints) -> Value:
    """The highest worth of a rank that is held, or 0."""
    return (cards.reshape(-1, SUITS, RANKS) * worth).max(keep=False)


def among_ranks(ranks: Value, rank: Value) -> Value:
    """What a row of ten says about one rank."""
    return (ranks * one_hot(rank, RANKS, first=1)).sum()


@dataclass(frozen=True)
class Moves:
    """A row for each move. A row of zeros is no move."""

    card: Value
    taken: Value

    @classmethod
    def of(cls, rows: Value) -> Self:
        """From rows that hold the card and then the cards taken."""
        return cls(rows.at(slice(CARDS)), rows.at(slice(CARDS, None)))

    @property
    def captures(self) -> Value:
        return some(self.taken)

    @property
    def won(self) -> Value:
        """The cards that a move adds to the pile, the played one included."""
        return self.taken | (self.card & self.captures)

    @property
    def laid(self) -> Value:
        return self.card & ~self.captures

    @property
    def change(self) -> Value:
        """What a move adds to the table: 1 for the card laid, and -1 for each card taken."""
        return self.laid - self.taken


# Captures


def needed_sums(rules: Rules) -> Ints:
    """The sum that each rank takes."""
    return 15 - EACH_RANK if rules.quindici else EACH_RANK


def _splits(need: int, highest: int) -> Iterator[tuple[int, ...]]:
    """The copies of each rank up to the highest, in every set that adds up to `need`."""
    if highest:
        for number in range(min(SUITS, need // highest) + 1):
            yield from ((*rest, number) for rest in _splits(need - number * highest, highest - 1))
    elif not need:
        yield ()


@cache
def _sum_patterns(needs: tuple[int, ...]) -> tuple[Bools, Bools]:
    """Every multiset of ranks that makes one of the sums.

    Returns:
        `[the nth copy of a rank, pattern]`: whether the pattern needs that copy. And
        `[pattern, sum]`: whether it makes that sum.
    """
    splits = np.array([split for need in needs for split in _splits(need, RANKS)])
    calls_for = np.vstack([nth < splits.T for nth in range(SUITS)])
    return calls_for, (splits @ EACH_RANK)[:, None] == needs


def all_takers(rules: Rules, table: Value) -> Value:
    """The cards that take a whole table whatever its total."""
    if rules.asso_piglia_tutto:
        return ASSI & some(table) & ~some(table & ASSI)
    return constant(np.zeros((1, CARDS), np.int64))


def takers(rules: Rules, table: Value) -> Value:
    """The cards that would take something from a table."""
    calls_for, makes = _sum_patterns(tuple(needed_sums(rules).tolist()))
    lacking = join(*(copies(table) <= nth for nth in range(SUITS))) @ calls_for
    return in_every_suit(lacking.equals(0) @ makes > 0) | all_takers(rules, table)


def sweep_rank(rules: Rules, table: Value) -> Value:
    """The rank that takes all of a table as a sum, or 0."""
    return total(table).equals(needed_sums(rules)) @ EACH_RANK[:, None]


def sweepers(rules: Rules, table: Value) -> Value:
    """The cards that could clear a table."""
    return of_rank(sweep_rank(rules, table)) | all_takers(rules, table)


def scorers(rules: Rules, table: Value, plays: Value) -> Value:
    """The cards that would score a scopa on a table, after so many plays."""
    cards = sweepers(rules, table)
    if not rules.last_card_scopa:
        cards &= ~plays.equals(rules.deal_length - 1)
    return cards if rules.asso_scopa else cards & ~all_takers(rules, table)


def is_scopa(rules: Rules, table: Value, moves: Moves, plays: Value) -> Value:
    clears = count(moves.taken).equals(count(table))
    return clears & some(moves.card & scorers(rules, table, plays))


def is_sum(rules: Rules, table: Value, moves: Moves) -> Value:
    """Whether a move takes several cards for what they add up to."""
    return (count(moves.taken) > 1) & ~some(moves.card & all_takers(rules, table))


def seven_takers(rules: Rules, table: Value) -> Value:
    """Roughly, the cards that would win a seven: sevens that take, and sums with one."""
    with_a_seven = ranks_in(takers(rules, table & (1 - SEVENS))) @ np.eye(RANKS, k=7)
    sums = in_every_suit(with_a_seven & ~ranks_in(table)) & some(table & SEVENS)
    return takers(rules, table) & (sums | SEVENS)


# Scoring


# The values that a suit's best card can have, from 0 for none. A grade is a place among them.
GRADE_VALUES = np.unique([0, *PRIMIERA_VALUES])
_SHORTEST_NAPOLA = 3


def best_in_suits(cards: Value) -> Value:
    """The primiera value of each suit's best card, or 0."""
    return most_in_each_suit(cards, PRIMIERA_VALUES)


def grades(cards: Value) -> Value:
    return most_in_each_suit(cards, np.searchsorted(GRADE_VALUES, PRIMIERA_VALUES))


def primiera_sum(cards: Value) -> Value:
    return best_in_suits(cards).sum()


def primiera(rules: Rules, pile: Value) -> Value:
    """A pile's primiera, or 0 if it has none."""
    if rules.partial_primiera:
        return primiera_sum(pile)
    return primiera_sum(pile) * count(best_in_suits(pile) > 0).equals(SUITS)


def napola(rules: Rules, pile: Value) -> Value:
    run = count(coins_in(pile).running_sum().equals(EACH_RANK))
    return run * (run >= _SHORTEST_NAPOLA) * rules.napola


# The ways to capture


@dataclass(frozen=True)
class _Fork:
    """A card on the paths. The values are [table, 1, the sum still needed]."""

    taking: Value  # how many ways take it from here on
    may_skip: Value | None  # None: always


class Ways:
    """The first `most` ways in which each rank could take from each of some tables.

    The engine walks the ways in the order of their sorted ids, and features 2 stop after `most`.
    A graph has no such loop. But a way is a path through the cards, by id, that takes or skips
    each one while the sum still needed falls to 0. The paths that take a card come before those
    that skip it, so counting paths tells which are among the first.

    The methods give `[table, rank]` or `[table, rank, card]`.
    """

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
        shortness = paths * CARDS
        forks = []
        for card in reversed(range(CARDS)):
            rank, lies = RANK_OF[card], self._lying.at(card)
            taking, may_skip = self._moved(paths, rank) & lies, None
            if self._rules.fewest_cards:
                with_card = (self._moved(shortness, rank) & lies) - 1
                taking, may_skip = taking & (with_card >= shortness), shortness >= with_card
                paths, shortness = paths & may_skip, shortness.at_least(with_card)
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
            ranks.reshape(-1, RANKS, 1) for ranks in (self._has_equal, self._takes_all)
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
