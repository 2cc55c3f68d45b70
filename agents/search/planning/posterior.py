"""Where the hidden cards are, by Bayes' rule over the other seats' plays."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import comb
from typing import Self

import numpy as np

from agents.search.planning.past import Witness
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.rules.bits import CARDS

_BITS = 1 << np.arange(CARDS)


@dataclass(frozen=True)
class Deals:
    """Ways to deal the unseen cards to the other seats, who come in the order of their turns."""

    hands: Ints  # [deal, other seat]
    chances: Doubles  # [deal]
    styles: list[Doubles]  # by other seat, [deal, style]: how it plays if it holds that hand

    def at_most(self, number: int, generator: np.random.Generator) -> Self:
        """These deals, or if they are too many, a sample at even steps of their summed chances."""
        if len(self.chances) <= number:
            return self
        marks = (np.arange(number) + generator.random()) / number
        drawn = np.searchsorted(np.cumsum(self.chances)[:-1], marks, side="right")
        kept, times = np.unique(drawn, return_counts=True)
        return type(self)(self.hands[kept], times / number, [one[kept] for one in self.styles])

    def holdings(self) -> Doubles:
        """[card, other seat]: the chance that it holds the card."""
        held = (hands[:, None] & _BITS != 0 for hands in self.hands.T)
        return np.column_stack([self.chances @ cards for cards in held])


def single_cards(sets: Ints) -> Ints:
    """[set, place]: the cards of some sets of one size, each as a set."""
    cards = sets[:, None] & _BITS
    return np.asarray(cards[cards != 0].reshape(len(sets), -1))


@cache
def _choices(cards: int, size: int) -> Ints:
    chosen = list(itertools.combinations(range(cards), size))
    return np.array(chosen, np.int64).reshape(len(chosen), size)


def subsets(sets: Ints, size: int) -> Ints:
    """[set, subset]: every hand of a size from each of some sets of one size."""
    cards = single_cards(sets)
    return np.asarray(cards[:, _choices(cards.shape[1], size)].sum(axis=2))


def count_deals(unseen: int, sizes: Sequence[int]) -> int:
    deals, cards = 1, unseen.bit_count()
    for size in sizes:
        deals, cards = deals * comb(cards, size), cards - size
    return deals


def every_deal(unseen: int, sizes: Sequence[int], witnesses: Sequence[Witness]) -> Deals:
    """The exact posterior. Each hand is weighed once, however many deals it is in."""
    hands = np.zeros((1, 0), np.int64)
    for size in sizes:
        more = subsets(unseen - hands.sum(axis=1), size)
        hands = np.column_stack([hands.repeat(more.shape[1], axis=0), more.ravel()])
    chances, styles = np.ones(len(hands)), []
    for witness, size, held in zip(witnesses, sizes, hands.T, strict=True):
        possible = np.sort(subsets(np.array([unseen]), size)[0])
        weights, which = witness.weigh(possible), np.searchsorted(possible, held)
        totals = weights.sum(axis=1)
        chances *= totals[which]
        styles.append((weights / totals[:, None])[which])
    return Deals(hands, chances / chances.sum(), styles)


class _Scales:
    """Weighs a seat's hands, each only once."""

    def __init__(self, witness: Witness) -> None:
        self._witness, self._known = witness, dict[int, Doubles]()

    def __call__(self, hands: Ints) -> Doubles:
        if new := sorted({*hands.tolist()} - self._known.keys()):
            self._known.update(zip(new, self._witness.weigh(np.array(new)), strict=True))
        return np.array([self._known[hand] for hand in hands.tolist()])


def walked_deals(
    start: Ints,
    unseen: int,
    witnesses: Sequence[Witness],
    swaps: int,
    generator: np.random.Generator,
) -> Deals:
    """Where the deals are too many to list, move each of some towards the posterior.

    This is Metropolis' walk: swap a card between two places, and keep the swap with the chance by
    which it makes the plays likelier. The pack, if there is one, is a place that tells nothing.
    """
    scales, chains = [_Scales(witness) for witness in witnesses], np.arange(len(start))
    places = [held.copy() for held in (*start.T, unseen - start.sum(axis=1))]
    totals = [scale(held).sum(axis=1) for scale, held in zip(scales, places, strict=False)]
    pairs = itertools.combinations([n for n, held in enumerate(places) if held[0]], 2)
    for pair in itertools.islice(itertools.cycle(pairs), swaps):
        cards = [single_cards(places[n]) for n in pair]
        swapped = sum(one[chains, generator.integers(one.shape[1], size=len(one))] for one in cards)
        after = {n: scales[n](places[n] ^ swapped).sum(axis=1) for n in pair if n < len(scales)}
        odds = np.prod([after[n] / totals[n] for n in after], axis=0)
        kept = generator.random(len(chains)) < odds
        for n in pair:
            places[n] ^= swapped * kept
        for n, weights in after.items():
            totals[n] = np.where(kept, weights, totals[n])
    styles = [scale(places[n]) / totals[n][:, None] for n, scale in enumerate(scales)]
    return Deals(np.column_stack(places[:-1]), np.full(len(chains), 1 / len(chains)), styles)
