"""Dealing a set of cards one at a time, in ascending order, so that it has only one path."""

from functools import lru_cache
from math import comb

from scopa_env.engine.rules.bits import KINGS, above, holds
from scopa_env.game.cards import cards_in


def sets_from(pool: int, size: int, kings: int, first: int) -> int:
    """How many sets of `size` cards of the pool begin with `first`, and hold at most `kings`."""
    rest, kings = above(pool, first), kings - holds(KINGS, first)
    if kings >= size - 1:
        return comb(rest.bit_count(), size - 1)
    royal, others = (rest & KINGS).bit_count(), (rest & ~KINGS).bit_count()
    return sum(comb(royal, number) * comb(others, size - 1 - number) for number in range(kings + 1))


@lru_cache(maxsize=4096)
def lowest_cards(pool: int, size: int, kings: int) -> tuple[tuple[int, float], ...]:
    """The chance of each card to be the lowest of such a set, if all sets are equally likely."""
    counts = {card: sets_from(pool, size, kings, card) for card in map(int, cards_in(pool))}
    total = sum(counts.values())
    return tuple((card, count / total) for card, count in counts.items() if count)
