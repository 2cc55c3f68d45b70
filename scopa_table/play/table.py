"""A table and its match, as immutable values."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Literal, Self

from scopa_env import Card, DealRecord, Move, Position, Record, Rules
from scopa_env.players import numbered_levels
from scopa_table.play.limits import FORMER_PEOPLE


@dataclass(frozen=True)
class Match:
    """A match so far: its decks and moves, and the position that they lead to."""

    deals: tuple[DealRecord, ...]
    opening: Position  # of the current deal
    before: Position  # the latest play
    position: Position
    movers: tuple[int | None, ...] = ()  # the seat that made each move, in all deals

    @classmethod
    def start(cls, rules: Rules, deck: Sequence[Card]) -> Self:
        position = Position.from_deck(deck, rules, "match")
        return cls((DealRecord(deck, ()),), position, position, position)

    def next_deal(self, deck: Sequence[Card]) -> Self:
        position = self.position.next_deal(deck)
        deals = (*self.deals, DealRecord(deck, ()))
        return type(self)(deals, position, position, position, self.movers)

    def play(self, move: Move) -> Self:
        *earlier, deal = self.deals
        position = self.position.play(move)
        score = position.score if position.to_move is None else None
        deals = (*earlier, DealRecord(deal.deck, (*deal.moves, move), score))
        movers = (*self.movers, self.position.to_move)
        return replace(self, deals=deals, before=self.position, position=position, movers=movers)

    @property
    def turn(self) -> int:
        """How many moves have been made, in all deals."""
        return len(self.movers)

    def turns_of(self, seat: int) -> tuple[int, ...]:
        return tuple(turn for turn, mover in enumerate(self.movers) if mover == seat)

    @property
    def winner(self) -> int:
        """The side that won a finished match."""
        return self.position.score.index(max(self.position.score))

    def score_against_computer(self, side: int) -> int:
        own, other = self.position.score[side], self.position.score[1 - side]
        short = max(self.position.rules.target - other, 0)
        return 10 * own + 10 * short + 100 * (self.winner == side)


LEVELS = ("easy", "medium", "hard", "master")
Mode = Literal["solo", "daily", "online", "private"]
Stage = Literal["waiting", "playing", "scored", "over"]


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Seat:
    name: str  # a nickname, or the name of a bot
    browser: str | None = None  # the hash of a person's token; None for a bot
    left: bool = False  # a bot plays on, until they come back or a newcomer takes the seat
    away: bool = False  # has not come back since the match was put away
    hinted: bool = False
    covered: tuple[int, ...] = ()  # the turns that somebody else played
    ready: bool = False  # has read the deal's points


@dataclass(frozen=True)
class Former:
    """Someone who had a seat: in this match, in its lobby, or in the match before."""

    name: str
    browser: str
    seat: int | None = None  # in this match
    turns: tuple[int, ...] = ()  # that they played there


@dataclass(frozen=True)
class Table:
    """A table as it is stored: its seats and its match. Each change gives a new one."""

    mode: Mode
    game: str
    bot: str  # fills the empty seats, and stands in
    seats: tuple[Seat | None, ...]
    id: str = field(default_factory=new_token)
    # It ties a match to the next. Strangers get one when they play again, and never see it.
    invite: str | None = None
    day: str | None = None
    counted: bool = False  # a browser's first attempt at the day's deals
    level: str | None = None  # what the bot stood for when the table was opened, if it is a level
    former: tuple[Former, ...] = ()  # the latest last
    excused: tuple[str, ...] = ()  # browsers at a final score for which no seat is held here
    resigned: tuple[str, ...] = ()  # browsers that gave the match up, and want no way back
    match: Match | None = None

    @classmethod
    def empty(cls, mode: Mode, game: str, bot: str, **more: Any) -> Self:
        level = numbered_levels([bot]).get(bot) if bot in LEVELS else None
        return cls(mode, game, bot, (None,) * Rules(game).seats, level=level, **more)

    @property
    def stage(self) -> Stage:
        if self.match is None:
            return "waiting"
        if self.match.position.done:
            return "over"
        return "scored" if self.match.position.to_move is None else "playing"

    @property
    def browsers(self) -> dict[str, int]:
        """The seat of each browser, even one that has left the match."""
        return {seat.browser: n for n, seat in enumerate(self.seats) if seat and seat.browser}

    @property
    def players(self) -> dict[str, int]:
        """The seat of each browser that has not left the match."""
        return {who: n for who, n in self.browsers.items() if not self.seat(n).left}

    @property
    def people(self) -> dict[str, int]:
        """The seat of each browser that sits here now. A browser sits at one table at most."""
        return {who: n for who, n in self.players.items() if not self.seat(n).away}

    @property
    def participants(self) -> dict[str, int]:
        """The latest seat of each browser that has had one in this match."""
        earlier = {person.browser: person.seat for person in self.former if person.seat is not None}
        return earlier | self.browsers

    @property
    def names(self) -> dict[str, str]:
        """The nickname of each browser whose menu leads here, with a seat or without."""
        names = {person.browser: person.name for person in self.former}
        names |= {who: self.seat(number).name for who, number in self.browsers.items()}
        return {who: name for who, name in names.items() if who not in self.resigned}

    @property
    def among_friends(self) -> bool:
        return self.mode == "private"

    @property
    def against_computer(self) -> bool:
        """Whether only one person ever sat here."""
        return len(self.browsers) == 1

    @property
    def gives_hints(self) -> bool:
        return self.against_computer and self.mode != "daily"

    def seat(self, number: int) -> Seat:
        seat = self.seats[number]
        assert seat
        return seat

    def with_seat(self, number: int, seat: Seat | None) -> Self:
        return replace(self, seats=(*self.seats[:number], seat, *self.seats[number + 1 :]))

    def changing_seat(self, number: int, **changes: Any) -> Self:
        return self.with_seat(number, replace(self.seat(number), **changes))

    def reopened(self) -> Self:
        """The table after it was put away: everyone is away until they choose to come back."""
        table = self
        for number in self.people.values():
            table = table.changing_seat(number, away=True)
        return table

    def includes(self, browser: str) -> bool:
        """Whether it is one of the company: any friend, or a stranger who has sat in this match."""
        return self.among_friends or browser in self.participants

    def is_owner(self, seat: Seat, browser: str, name: str) -> bool:
        """Among friends, a nickname in any letter case is the same person in another browser."""
        namesake = self.among_friends and seat.name.casefold() == name.casefold()
        return bool(seat.browser) and (seat.browser == browser or namesake)

    def turns_of(self, browser: str) -> set[int]:
        """The turns that a person played themselves, in whichever seats."""
        turns = {
            turn for person in self.former if person.browser == browser for turn in person.turns
        }
        if self.match and (number := self.browsers.get(browser)) is not None:
            turns |= {*self.match.turns_of(number)} - {*self.seat(number).covered}
        return turns

    def remembering(self, people: Iterable[Former]) -> Self:
        former = tuple(dict.fromkeys([*self.former, *people]))
        return replace(self, former=former[-FORMER_PEOPLE:])

    def vacating(self, number: int) -> Self:
        """With a seat empty. Whoever had it is remembered, unless they only stood in a queue."""
        seat, table = self.seats[number], self.with_seat(number, None)
        if not seat or not seat.browser or not (self.match or self.among_friends):
            return table
        turns = tuple(sorted(self.turns_of(seat.browser)))
        place = number if self.match else None
        return table.remembering([Former(seat.name, seat.browser, place, turns)])

    def seating(self, number: int, browser: str, name: str) -> Self:
        """With a person in a seat. In mid-match they return to it, or take it over."""
        before = self.seats[number]
        if self.match and before and self.is_owner(before, browser, name):
            seat = replace(before, browser=browser, left=False, away=False)
        else:
            seat = Seat(name, browser, covered=self.match.turns_of(number) if self.match else ())
        table = self if before and before.browser == browser else self.vacating(number)
        resigned = tuple(who for who in self.resigned if who != browser)
        return replace(table.with_seat(number, seat), resigned=resigned)

    def resigning(self, browser: str) -> Self:
        table = replace(self, resigned=(*self.resigned, browser))
        number = self.players.get(browser)
        return table if number is None else table.changing_seat(number, left=True)

    def record(self) -> Record:
        """The record of a finished match."""
        assert self.match
        players = [self._player(number) for number in range(len(self.seats))]
        played = any(seat and (seat.covered or not seat.browser) for seat in self.seats)
        levels = [self.level] if self.level and played else []
        return Record(self.match.position.rules, self.match.deals, "match", players, levels)

    def _player(self, number: int) -> str:
        seat = self.seat(number)
        people = [*(person.name for person in self.former if person.seat == number), seat.name]
        humans = " then ".join(f"human:{name}" for name, _ in groupby(people))
        name = humans if seat.browser else seat.name
        knew_the_deals = seat.browser and self.mode == "daily" and not self.counted
        return f"assisted:{name}" if seat.hinted or seat.covered or knew_the_deals else name
