"""Sets of cards as 40 truths, and sets of ranks as 10: `engine/rules/bits.py` for a graph."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from agents.export.onnx.graph.values import Value, join, one_hot
from scopa_env.arrays import Ints
from scopa_env.engine.rules import bits
from scopa_env.engine.rules.bits import CARDS, RANKS, SUITS


def flags(cards: int) -> Ints:
    """From the engine's form of a set."""
    return np.array([bits.holds(cards, card) for card in range(CARDS)], np.int64)


COINS, ASSI, SIXES, SEVENS = map(flags, (bits.COINS, bits.ASSI, bits.SIXES, bits.SEVENS))
SETTEBELLO, RE_BELLO = flags(bits.SETTEBELLO), flags(bits.RE_BELLO)
EACH_RANK = np.arange(1, RANKS + 1)
RANK_OF = np.tile(EACH_RANK, SUITS)
# [rank, card]
OF_RANK = np.array([flags(bits.of_rank(rank)) for rank in EACH_RANK.tolist()])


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
