"""A table as it is stored. It never changes: each step gives a new one."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from scopa_env import Record, Rules
from scopa_env.players import numbered_levels
from scopa_table.play.match import Match

LEVELS = ("easy", "medium", "hard", "master")
Mode = Literal["solo", "daily", "online", "private"]
Stage = Literal["waiting", "playing", "scored", "over"]


def new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Seat:
    name: str  # a nickname, or the name of a bot
    browser: str | None = None  # the hash of a person's token; None for a bot
    left: bool = False  # gave the match up, though they may think better of it
    away: bool = False  # has not come back since the match was put away
    hinted: bool = False
    covered: tuple[int, ...] = ()  # the turns that somebody else played


@dataclass(frozen=True)
class Table:
    mode: Mode
    game: str
    bot: str  # fills the empty seats, and stands in
    seats: tuple[Seat | None, ...]
    id: str = field(default_factory=new_token)
    invite: str | None = None
    day: str | None = None
    counted: bool = False  # a browser's first attempt at the day's deals
    level: str | None = None  # what the bot stood for when the table was opened, if it is a level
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
        """Those of them that have not left."""
        return {who: n for who, n in self.browsers.items() if not self.seat(n).left}

    @property
    def people(self) -> dict[str, int]:
        """Those of them that sit here. A browser sits at one table at most."""
        return {who: n for who, n in self.players.items() if not self.seat(n).away}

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
        """After it was put away, each player comes back by their own choice."""
        table = self
        for number in self.people.values():
            table = table.changing_seat(number, away=True)
        return table

    def seating(self, number: int, browser: str, name: str) -> Self:
        """With a person in a seat. In mid-match they return to it, or take it over."""
        if not self.match:
            return self.with_seat(number, Seat(name, browser))
        before = self.seat(number)
        if before.browser and (before.browser == browser or before.name == name):
            return self.changing_seat(number, browser=browser, left=False, away=False)
        played = [turn for turn, mover in enumerate(self.match.movers) if mover == number]
        return self.with_seat(number, Seat(name, browser, covered=tuple(played)))

    def record(self) -> Record:
        """Of a finished match."""
        assert self.match
        players = [self._player(self.seat(number)) for number in range(len(self.seats))]
        played = any(seat and (seat.covered or not seat.browser) for seat in self.seats)
        levels = [self.level] if self.level and played else []
        return Record(self.match.position.rules, self.match.deals, "match", players, levels)

    def _player(self, seat: Seat) -> str:
        name = f"human:{seat.name}" if seat.browser else seat.name
        knew_the_deals = seat.browser and self.mode == "daily" and not self.counted
        return f"assisted:{name}" if seat.hinted or seat.covered or knew_the_deals else name
