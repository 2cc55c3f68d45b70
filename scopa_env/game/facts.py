"""The facts that a user gives about a position, each read and checked on its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from scopa_env.engine.rules.record import CATEGORIES
from scopa_env.engine.rules.sizes import plays_made
from scopa_env.errors import InputError, one_of, whole_number
from scopa_env.game.cards import Card, Move, format_cards, parse_cards
from scopa_env.game.rules import Rules
from scopa_env.game.snapshot import EPISODES, Cards

CardsLike = str | Iterable[int | str]
MAX_POINTS = 10_000


def read_cards(place: str, cards: Any) -> Cards:
    """Cards from a text or a list. "-" is no card. `place` names them in an error."""
    try:
        return () if isinstance(cards, str) and cards.strip() == "-" else parse_cards(cards)
    except InputError as error:
        raise InputError(f"In {place}: {error}") from None


def read_lists(name: str, given: Any, number: int, owner: str) -> tuple[Cards, ...]:
    """The hands or the piles. In one text they are parted by slashes, or by Python's brackets."""
    lists = re.split(r"/|[)\]]\s*,\s*[(\[]", given) if isinstance(given, str) else given
    if not isinstance(lists, Iterable) or len(lists := list(lists)) != number:
        found = len(lists) if isinstance(lists, list) else repr(given)
        raise InputError(
            f"{name}s needs the cards of each of the {number} {owner}s, not of {found}. "
            "Give an empty one too; in a line of text, part them with /."
        )
    return tuple(read_cards(f"{owner} {n}'s {name}", cards) for n, cards in enumerate(lists))


def read_pair(name: str, given: Any) -> tuple[int, ...]:
    if not isinstance(given, Iterable) or len(numbers := list(given)) != 2:
        raise InputError(f"{name} needs a number for each of the two sides, not {given!r}.")
    return tuple(
        whole_number(f"Side {side}'s {name}", number, 0, MAX_POINTS)
        for side, number in enumerate(numbers)
    )


def read_points(given: Any) -> list[list[int]]:
    """Each side's points in the order of CATEGORIES, from a mapping for each side."""
    sides = list(given) if isinstance(given, Iterable) else []
    if len(sides) != 2 or not all(isinstance(side, Mapping) for side in sides):
        raise InputError("'points' needs an entry for each of the two sides.")
    return [
        [whole_number("points", side.get(name, 0), 0, MAX_POINTS) for name in CATEGORIES]
        for side in sides
    ]


def read_seat(name: str, given: Any, rules: Rules) -> int:
    return whole_number(name, given, 0, rules.seats - 1)


def check_places(rules: Rules, places: Mapping[str, Sequence[Card]]) -> None:
    """Refuse a card that is in two places, or that the game is played without."""
    found: dict[Card, list[str]] = {}
    for place, cards in places.items():
        for card in cards:
            if card not in rules.pack:
                raise InputError(
                    f"{card} is in {place}, but {rules.game} is played here with "
                    f"{format_cards(rules.pack)}. Give only those cards, or change the rule pack."
                )
            found.setdefault(card, []).append(place)
    if twice := [card for card in found if len(found[card]) > 1]:
        more = (
            f" So {'is' if len(twice) == 2 else 'are'} {format_cards(twice[1:])}."
            if twice[1:]
            else ""
        )
        raise InputError(
            f"{twice[0]} is in two places at once: {' and '.join(found[twice[0]][:2])}.{more} "
            "Give each card once."
        )


@dataclass(frozen=True)
class Facts:
    """What every seat knows of a position. `setup` checks that the facts fit together."""

    rules: Rules
    table: Cards
    piles: tuple[Cards, ...]
    scope: tuple[int, ...] | None  # None: those that the history shows
    score: tuple[int, ...]
    last_taker: int | None
    leader: int
    episode: str
    history: tuple[Move, ...]  # the latest plays
    touched: Cards

    @classmethod
    def read(
        cls,
        rules: Rules | str,
        table: Any = (),
        piles: Any = ((), ()),
        scope: Any = None,
        score: Any = (0, 0),
        last_taker: Any = None,
        leader: Any = 0,
        episode: Any = "deal",
        history: Sequence[Move] = (),
        touched: Any = (),
    ) -> Self:
        rules = rules if isinstance(rules, Rules) else Rules(rules)
        return cls(
            rules,
            read_cards("the table", table),
            read_lists("pile", piles, 2, "side"),
            None if scope is None else read_pair("scope", scope),
            read_pair("score", score),
            None if last_taker is None else read_seat("last_taker", last_taker, rules),
            read_seat("leader", leader, rules),
            one_of("episode", episode, EPISODES),
            tuple(history),
            read_cards("touched", touched),
        )

    @property
    def places(self) -> dict[str, Cards]:
        """The cards face up, by the name of their place in a message."""
        piles = {f"side {side}'s pile": pile for side, pile in enumerate(self.piles)}
        return {"the table": self.table} | piles

    @property
    def face_up(self) -> int:
        return sum(map(len, self.places.values()))

    @property
    def plays(self) -> int:
        return plays_made(self.rules, self.face_up)
