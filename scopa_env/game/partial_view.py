"""A view with gaps: what a person at a real table remembers, and whole views that fit it."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from scopa_env.engine.rules.bits import won_by
from scopa_env.engine.rules.sizes import (
    cards_dealt,
    deal_length,
    deck_size,
    hand_after,
    seat_after,
    side_of,
)
from scopa_env.errors import InputError
from scopa_env.game.cards import Card, card_set, cards_in, pack_move
from scopa_env.game.facts import Facts, check_places, read_cards, read_seat
from scopa_env.game.notation import read_line, required
from scopa_env.game.position import View
from scopa_env.game.setup import set_up_view
from scopa_env.pickling import Data, Pickled


@dataclass(frozen=True)
class PartialView(Pickled):
    """The view of the seat to move, in which some of the cards taken may be forgotten.

    Attributes:
        line: The text that `parse` read.
        facts: What the line says that every seat knows. Its piles may lack cards.
        hand: The cards of the seat to move.
        taken: Cards that are known to be taken, but not by which side.
        plays: How many cards have been played: the fewest that fit the line.
        assumed: A sentence for each gap, which says how `sample` fills it.
    """

    public_name = "scopa_env.PartialView"

    line: str
    facts: Facts
    hand: tuple[Card, ...]
    taken: tuple[Card, ...]
    plays: int
    assumed: tuple[str, ...]

    @classmethod
    def parse(cls, line: str) -> Self:
        """Read a line such as "scopa; hand 7D 1C; table 4D 3B; taken 2C 2S; in_pack 12".

        It has the parts of `View.parse`, and may have two more: `taken` lists cards of either
        pile, and `in_pack` is the number of cards that have not been dealt.

        Raises:
            InputError: If the line cannot be read, or no point of a deal fits it.
        """
        parts = read_line(line, "seat", "hand", "taken", "in_pack")
        hand = read_cards("the hand", required(parts, "hand"))
        taken = read_cards("taken", parts.pop("taken", ()))
        seat, in_pack = parts.pop("seat", None), parts.pop("in_pack", None)
        facts = Facts.read(**parts)
        check_places(facts.rules, {"the hand": hand, "taken": taken} | facts.places)
        if seat is not None:
            seat = read_seat("seat", seat, facts.rules)
        fitting, errors = [], []
        for plays in _fitting_plays(facts, len(hand), taken, seat, in_pack):
            known = _with_captures(facts, plays)
            partial = cls(line, known, hand, _of_no_pile(taken, known), plays, ())
            try:
                # The history's plays may fall to seats that contradict the other facts.
                partial.sample(0)
            except InputError as error:
                errors.append(error)
            else:
                fitting.append(partial)
        if not fitting:
            raise errors[0]
        first, *later = fitting
        return replace(first, assumed=tuple(first._assumptions([other.plays for other in later])))

    def to_data(self) -> Data:
        return {"line": self.line}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        return cls.parse(data["line"])

    @property
    def unplaced(self) -> tuple[Card, ...]:
        """The cards that the line does not name: in other hands, in the pack, or forgotten."""
        known = chain(self.hand, self.taken, *self.facts.places.values())
        return cards_in(card_set(self.facts.rules.pack) & ~card_set(known))

    @property
    def forgotten(self) -> int:
        """How many cards have been taken that the line does not name."""
        return self.plays - self.facts.plays - len(self.taken)

    @property
    def _last_taker_is_open(self) -> bool:
        facts = self.facts
        shown = facts.last_taker is not None or any(move.taken for move in facts.history)
        return not shown and bool(any(facts.piles) or self.taken or self.forgotten)

    def _assumptions(self, later: list[int]) -> Iterator[str]:
        facts, rules = self.facts, self.facts.rules
        if later:
            ways = {
                "'seat' and 'leader'": {plays % rules.seats for plays in (self.plays, *later)},
                "'in_pack'": {cards_dealt(rules, plays) for plays in (self.plays, *later)},
            }
            tell = ", and ".join(way for way, options in ways.items() if len(options) > 1)
            yield f"This is play {self.plays + 1}, the earliest that fits. Else give {tell}."
        if self.forgotten:
            yield f"{_counted(self.forgotten)} taken that you did not name, drawn at random."
        if self.forgotten or self.taken:
            yield "Cards of no known pile are shared out at random, so as to level the piles."
        if self._last_taker_is_open:
            yield "Any seat whose side has a pile may have taken last."
        if facts.scope is None and (any(facts.piles) or self.taken or self.forgotten):
            yield "There has been no scopa" + (
                " but those of the history." if facts.history else "."
            )
        if len(facts.history) < self.plays:
            yield (
                "Who played what is unknown"
                + (" before the history" if facts.history else "")
                + ", so nothing is read from it."
            )

    def sample(self, seed: int | np.random.Generator | None = None) -> View:
        """A whole view that fits, with the gaps filled at random.

        Args:
            seed: An integer or a NumPy generator. None draws one from the operating system.
        """
        facts, rules, generator = self.facts, self.facts.rules, np.random.default_rng(seed)
        cards = [*self.taken, *generator.permutation(self.unplaced)[: self.forgotten].tolist()]
        piles, least = [list(pile) for pile in facts.piles], _least_piles(facts)
        sides = sorted({side_of(facts.leader + ply) for ply in range(self.plays)})
        order = generator.permutation(cards).tolist()
        while order:
            room = [side for side in generator.permutation(sides) if piles[side] or order[1:]]
            side = min(room, key=lambda side: (len(piles[side]) >= least[side], len(piles[side])))
            piles[side].append(Card(order.pop()))
            least[side] = max(least[side], 2)
        last_taker = facts.last_taker
        if self._last_taker_is_open:
            seats = [seat for seat in range(rules.seats) if piles[side_of(seat)]]
            last_taker = int(generator.choice(seats))
        whole = replace(facts, piles=tuple(map(tuple, piles)), last_taker=last_taker)
        games, seat = set_up_view(whole, self.hand)
        return View(games, rules, seat)


def _counted(cards: int) -> str:
    return "1 card was" if cards == 1 else f"{cards} cards were"


def _with_captures(facts: Facts, plays: int) -> Facts:
    """The facts with the history's captures added to the piles, if it ended after `plays`."""
    piles = [card_set(pile) for pile in facts.piles]
    for ply, move in enumerate(facts.history, plays - len(facts.history)):
        piles[side_of(facts.leader + ply)] |= won_by(pack_move(move))
    return replace(facts, piles=tuple(map(cards_in, piles)))


def _of_no_pile(cards: tuple[Card, ...], facts: Facts) -> tuple[Card, ...]:
    return cards_in(card_set(cards) & ~card_set(chain(*facts.piles)))


def _least_piles(facts: Facts) -> list[int]:
    """The fewest cards that each pile can hold. Every capture, and so every scopa, wins two."""
    took = [facts.last_taker is not None and side_of(facts.last_taker) == side for side in (0, 1)]
    return [
        max(len(pile), 2 * max(scope, bool(pile), last))
        for pile, scope, last in zip(facts.piles, facts.scope or (0, 0), took, strict=True)
    ]


def _has_had_time(facts: Facts, plays: int) -> bool:
    """Whether each side has had enough turns for the captures that the facts give it."""
    seats = [seat_after(facts.rules, facts.leader, ply) for ply in range(plays)]
    turns = [sum(side_of(seat) == side for seat in seats) for side in range(2)]
    needs = map(max, facts.scope or (0, 0), map(bool, facts.piles))
    return facts.last_taker in (None, *seats) and all(map(operator.ge, turns, needs))


def _fitting_plays(
    facts: Facts, held: int, taken: tuple[Card, ...], seat: int | None, in_pack: Any
) -> list[int]:
    """The numbers of plays after which this hand could be the one to move."""
    rules = facts.rules
    packs = {
        plays: deck_size(rules) - cards_dealt(rules, plays) for plays in range(deal_length(rules))
    }
    if in_pack is not None and in_pack not in packs.values():
        sizes = " or ".join(map(str, dict.fromkeys(packs.values())))
        raise InputError(f"In {rules.game}, in_pack is {sizes}, not {in_pack!r}.")

    def least(known: Facts) -> int:
        named = len({*taken, *chain(*known.piles)})
        return max(named, sum(_least_piles(known)))

    def fits(plays: int) -> bool:
        in_piles, known = plays + rules.table_size - len(facts.table), _with_captures(facts, plays)
        return (
            in_piles >= least(known)
            and set(known.piles[0]).isdisjoint(known.piles[1])
            and _has_had_time(known, plays)
            and in_piles != 1
            and plays >= max(len(facts.history), in_piles > 0)
            and hand_after(rules, plays, plays % rules.seats) == held
            and seat in (None, seat_after(rules, facts.leader, plays))
            and in_pack in (None, packs[plays])
        )

    if found := list(filter(fits, packs)):
        return found
    more = "" if seat is None else f", as seat {seat} with seat {facts.leader} leading"
    more += "" if in_pack is None else f", with {in_pack} in the pack"
    raise InputError(
        f"At no point of {rules.game} does the seat to move hold {held} cards, with "
        f"{len(facts.table)} on the table and {least(facts)} or more taken{more}. "
        "Check those numbers."
    )
