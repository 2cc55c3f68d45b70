"""What someone at a real table remembers, and whole views that fit it."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from scopa_env import Card, InputError, View, card_set, cards_in
from scopa_env.engine.rules.bits import won_by
from scopa_env.engine.rules.sizes import (
    cards_dealt,
    deal_length,
    deck_size,
    hand_after,
    seat_after,
    side_of,
)
from scopa_env.game.cards import pack_move
from scopa_env.game.facts import Facts, check_places, read_cards, read_seat
from scopa_env.game.notation import read_line, required
from scopa_env.game.setup import set_up_view


@dataclass(frozen=True)
class Recollection:
    """The piles of `facts` may lack cards. Those of `taken` lie in one pile or the other."""

    facts: Facts
    hand: tuple[Card, ...]
    taken: tuple[Card, ...]
    plays: int
    assumed: tuple[str, ...]

    @classmethod
    def parse(cls, line: str) -> Self:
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
            memory = cls(known, hand, _of_no_pile(taken, known), plays, ())
            try:
                # The history's plays may fall to seats that contradict the other facts.
                memory.view(np.random.default_rng(0))
            except InputError as error:
                errors.append(error)
            else:
                fitting.append(memory)
        if not fitting:
            raise errors[0]
        first, *later = fitting
        return replace(first, assumed=tuple(cls._assumptions(first, [one.plays for one in later])))

    @property
    def unplaced(self) -> tuple[Card, ...]:
        """The cards that may be anywhere out of sight, or in a pile if some are forgotten."""
        known = chain(self.hand, self.taken, *self.facts.places.values())
        return cards_in(card_set(self.facts.rules.pack) & ~card_set(known))

    @property
    def forgotten(self) -> int:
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

    def view(self, generator: np.random.Generator) -> View:
        """One way to fill the gaps."""
        facts, rules = self.facts, self.facts.rules
        cards = [*self.taken, *generator.permutation(self.unplaced)[: self.forgotten].tolist()]
        piles, least = [list(pile) for pile in facts.piles], _least_piles(facts)
        sides = sorted({side_of(facts.leader + ply) for ply in range(self.plays)})
        order = generator.permutation(cards).tolist()
        while order:
            room = [side for side in generator.permutation(sides) if piles[side] or order[1:]]
            side = min(room, key=lambda one: (len(piles[one]) >= least[one], len(piles[one])))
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
    """The piles with what the history took, if that ended after so many plays."""
    piles = [card_set(pile) for pile in facts.piles]
    for ply, move in enumerate(facts.history, plays - len(facts.history)):
        piles[side_of(facts.leader + ply)] |= won_by(pack_move(move))
    return replace(facts, piles=tuple(map(cards_in, piles)))


def _of_no_pile(cards: tuple[Card, ...], facts: Facts) -> tuple[Card, ...]:
    return cards_in(card_set(cards) & ~card_set(chain(*facts.piles)))


def _least_piles(facts: Facts) -> list[int]:
    """The fewest cards of each pile: every capture, and so every scopa, wins two or more."""
    took = [facts.last_taker is not None and side_of(facts.last_taker) == side for side in (0, 1)]
    return [
        max(len(pile), 2 * max(scope, bool(pile), last))
        for pile, scope, last in zip(facts.piles, facts.scope or (0, 0), took, strict=True)
    ]


def _has_had_time(facts: Facts, plays: int) -> bool:
    """Whether those who are said to have taken have played often enough."""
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
