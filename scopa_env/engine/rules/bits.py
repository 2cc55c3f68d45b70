"""Sets of cards as 40-bit integers, and moves as one integer. All bit tricks live here.

Bit `10 * suit + rank - 1` stands for a card, so `|`, `&` and `& ~` are union, intersection and
difference. A set of ranks is held as the coins of those ranks. Which way a card falls cannot be
predicted, so the hot functions use arithmetic where an `if` would read better.
"""

import numpy as np
from numpy.typing import NDArray

from scopa_env.engine.compiling.decorators import inline
from scopa_env.engine.compiling.intrinsics import count_ones, highest_bit, lowest_bit

CARDS = 40
"""The number of cards, 40. A card's id is ten times its suit, plus its rank less one."""
RANKS = 10
"""The number of ranks, 10."""
SUITS = 4
"""The number of suits, 4: coins, cups, swords and batons, in the order of their ids."""
ALL = (1 << CARDS) - 1
COINS = (1 << RANKS) - 1
ASSI = sum(1 << RANKS * suit for suit in range(SUITS))
SIXES = ASSI << 5
SEVENS = ASSI << 6
KINGS = ASSI << 9
SETTEBELLO = SEVENS & COINS
RE_BELLO = KINGS & COINS
NO_MOVE = -1
UNSURE = -1

# Which ranks each of the 1,024 subsets of one suit holds.
HOLDS = (np.arange(1 << RANKS)[:, None] >> np.arange(RANKS)) & 1
_TOTAL = (HOLDS @ np.arange(1, RANKS + 1)).astype(np.int8)
_UP_TO = np.array([((1 << min(rank, RANKS)) - 1) * ASSI for rank in range(16)])


def _sum_tables() -> tuple[NDArray[np.uint16], NDArray[np.int16], NDArray[np.int16]]:
    """For each set of ranks: the sums that it can make. And by sum and set: the one subset that
    makes it, and the ranks that are in some such subsets but not in all."""
    subsets = np.zeros((16, 1 << RANKS), np.int16)
    in_some, in_all = np.zeros_like(subsets), np.full_like(subsets, COINS)
    every = np.arange(1 << RANKS)
    for ranks in np.flatnonzero(_TOTAL < 16).tolist():
        having = _TOTAL[ranks], every & ranks == ranks
        subsets[having] += 1
        in_some[having] |= ranks
        in_all[having] &= ranks
    reached = ((1 << np.arange(16)) @ (subsets > 0)).astype(np.uint16)
    return reached, np.where(subsets > 1, UNSURE, in_some), in_some & ~in_all


_SUMS, _SOLE_SUM, _TELLING_RANKS = _sum_tables()


count = count_ones
# `lowest` and `highest` give a card's id, and need a set that is not empty.
lowest, highest = lowest_bit, highest_bit


@inline
def only(card: int) -> int:
    return 1 << card


@inline
def holds(cards: int, card: int) -> bool:
    return (cards >> card) & 1 == 1


@inline
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@inline
def above(cards: int, card: int) -> int:
    """The cards with a higher id than `card`."""
    return cards & (-2 << card)


@inline
def nth(cards: int, index: int) -> int:
    for _ in range(index):
        cards = without_lowest(cards)
    return lowest(cards)


@inline
def suit_of(card: int) -> int:
    return card * 26 >> 8  # for ids below 40, the same as dividing by ten


@inline
def rank_of(card: int) -> int:
    return card - RANKS * suit_of(card) + 1


@inline
def of_rank(rank: int) -> int:
    """The four cards of a rank, or none if there is no such rank."""
    return (ASSI << ((rank - 1) & 15)) * (rank >= 1) * (rank <= RANKS)


@inline
def up_to(rank: int) -> int:
    """The cards of this rank, which is from 0 to 15, and of all lower ones."""
    return int(_UP_TO[rank & 15])


@inline
def in_suit(cards: int, suit: int) -> int:
    """The ranks held in one suit."""
    return (cards >> RANKS * suit) & COINS


@inline
def with_suits(cards: int, suits: NDArray[np.int64]) -> int:
    """The same ranks, with each suit `s` changed to `suits[s]`."""
    result = 0
    for suit in range(SUITS):
        result |= in_suit(cards, suit) << RANKS * int(suits[suit])
    return result


@inline
def ranks_in(cards: int) -> int:
    return (cards | cards >> RANKS | cards >> 2 * RANKS | cards >> 3 * RANKS) & COINS


@inline
def odd_ranks(cards: int) -> int:
    """The ranks of which the set holds one or three."""
    return (cards ^ cards >> RANKS ^ cards >> 2 * RANKS ^ cards >> 3 * RANKS) & COINS


@inline
def in_every_suit(ranks: int) -> int:
    return (ranks & COINS) * ASSI


@inline
def total(cards: int) -> int:
    """The sum of the ranks."""
    result = 0
    for suit in range(SUITS):
        result += int(_TOTAL[in_suit(cards, suit)])
    return result


@inline
def sums(cards: int) -> int:
    """Bit n, for n up to 15, says whether some of the cards add up to n."""
    ranks = ranks_in(cards)
    if count(ranks) == count(cards):
        return np.int64(_SUMS[ranks])  # type: ignore[return-value]
    reached = 1
    while cards:
        reached |= reached << rank_of(lowest(cards))
        cards = without_lowest(cards)
    return reached


@inline
def sole_sum(cards: int, need: int) -> int:
    """The one subset whose ranks add up to `need`, or 0. UNSURE if there may be several."""
    cards &= up_to(need)
    ranks = ranks_in(cards)
    sole = int(_SOLE_SUM[need & 15, ranks])
    unsure = (sole == UNSURE) | (count(ranks) != count(cards))
    return (cards & in_every_suit(sole)) | -int(unsure)


@inline
def telling_in_sums(cards: int, need: int) -> int:
    """The cards that are in some subsets of this sum but not in all. 0 if a rank comes twice."""
    cards &= up_to(need)
    ranks = ranks_in(cards)
    telling = int(_TELLING_RANKS[need & 15, ranks]) * (count(ranks) == count(cards))
    return cards & in_every_suit(telling)


@inline
def next_sum(cards: int, need: int, chosen: int) -> int:
    """The subset after `chosen` (0: the first) whose ranks add up to `need`, or 0 at the end.

    Subsets come in the order of their sorted ids. The walk keeps no list, so it copes with any
    number of them.
    """
    if chosen:
        need = 0
    options = cards & up_to(need)
    while options or chosen:
        if options:
            card = lowest(options)
            need -= rank_of(card)
        else:
            card = highest(chosen)
            need += rank_of(card)
        chosen ^= only(card)
        if need == 0:
            return chosen
        options = above(cards, card) & up_to(need)
    return 0


@inline
def unbroken_coins(cards: int) -> int:
    """How many coins run in order from the asso up."""
    return lowest(~(cards & COINS))


@inline
def make_move(card: int, taken: int) -> int:
    return card << CARDS | taken


@inline
def card_of(move: int) -> int:
    return move >> CARDS


@inline
def taken_by(move: int) -> int:
    return move & ALL


@inline
def won_by(move: int) -> int:
    """The cards that a move adds to the pile, the played one included."""
    return taken_by(move) | int(taken_by(move) != 0) << card_of(move)


@inline
def table_after(table: int, move: int) -> int:
    return table ^ (taken_by(move) | int(taken_by(move) == 0) << card_of(move))


@inline
def table_before(table: int, move: int) -> int:
    """Undo `table_after`, which is its own inverse."""
    return table_after(table, move)
