"""Sets of cards as 40-bit integers, and moves as one integer. All bit tricks live here.

Bit `10 * suit + rank - 1` stands for a card, so `|`, `&` and `& ~` are union, intersection and
difference. A set of ranks is held as the coins of those ranks.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from scopa_env.engine.jit import inline

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.int8]

CARDS = 40
RANKS = 10
SUITS = 4
ALL = (1 << CARDS) - 1
COINS = (1 << RANKS) - 1
ASSI = sum(1 << RANKS * suit for suit in range(SUITS))
SIXES = ASSI << 5
SEVENS = ASSI << 6
KINGS = ASSI << 9
SETTEBELLO = SEVENS & COINS
RE_BELLO = KINGS & COINS
NO_MOVE = -1

_RANK = np.arange(CARDS, dtype=np.int8) % RANKS + 1
# Which ranks each of the 1,024 subsets of one suit holds.
HOLDS = (np.arange(1 << RANKS)[:, None] >> np.arange(RANKS)) & 1
_TOTAL = (HOLDS @ np.arange(1, RANKS + 1)).astype(np.int8)
_UP_TO = np.array([((1 << min(rank, RANKS)) - 1) * ASSI for rank in range(16)])


def _sums_table() -> NDArray[np.uint16]:
    table = np.ones(1 << RANKS, np.uint16)
    for rank in range(1, RANKS + 1):
        table |= np.where(HOLDS[:, rank - 1], table << rank, 0)
    return table


_SUMS = _sums_table()


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    """A function of one integer that compiles to the instruction that `emit` builds."""

    def define(_context: Any, _value: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: emit(builder, args[0])

    return cast(Callable[[int], int], intrinsic(define))


_TRUE = ir.Constant(ir.IntType(1), 1)
count = _instruction(lambda builder, cards: builder.ctpop(cards))
# `lowest` and `highest` give a card's id, and need a set that is not empty.
lowest = _instruction(lambda builder, cards: builder.cttz(cards, _TRUE))
highest = _instruction(
    lambda builder, cards: builder.sub(cards.type(63), builder.ctlz(cards, _TRUE))
)


def _spread(_context: Any, row: Any, _start: Any, _cards: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(row)(context, builder, args[0]).data
        lanes = ir.VectorType(context.get_data_type(row.dtype), 8)
        for first in range(0, CARDS, 8):
            byte = builder.trunc(builder.lshr(args[2], args[2].type(first)), ir.IntType(8))
            held = builder.bitcast(byte, ir.VectorType(ir.IntType(1), 8))
            values = builder.select(held, lanes([1] * 8), lanes([0] * 8))
            place = builder.gep(data, [builder.add(args[1], args[1].type(first))])
            builder.store(values, builder.bitcast(place, lanes.as_pointer()), align=1)

    return (types.void(row, types.int64, types.int64), emit) if row.layout == "C" else None


# spread(row, start, cards) writes a set as 40 ones and zeros, eight to a store.
spread = cast(Callable[[Floats | Flags, int, int], None], intrinsic(_spread))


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
def rank_of(card: int) -> int:
    return int(_RANK[card])


@inline
def of_rank(rank: int) -> int:
    """The four cards of a rank, or none if there is no such rank."""
    return ASSI << (rank - 1) if 1 <= rank <= RANKS else 0


@inline
def in_suit(cards: int, suit: int) -> int:
    """The ranks held in one suit."""
    return (cards >> RANKS * suit) & COINS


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
def next_sum(cards: int, need: int, chosen: int) -> int:
    """The subset after `chosen` (0: the first) whose ranks add up to `need`, or 0 at the end.

    Subsets come in the order of their sorted ids. The walk keeps no list, so it copes with any
    number of them.
    """
    if chosen:
        need = 0
    options = cards & int(_UP_TO[need])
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
        options = above(cards, card) & int(_UP_TO[need])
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
    taken = taken_by(move)
    return taken | only(card_of(move)) if taken else 0


@inline
def table_after(table: int, move: int) -> int:
    taken = taken_by(move)
    return table ^ (taken if taken else only(card_of(move)))


@inline
def table_before(table: int, move: int) -> int:
    """Undo `table_after`, which is its own inverse."""
    return table_after(table, move)
