"""Open tables: who is really there, how long the server waits, and which seat a friend gets."""

import asyncio
import math
from collections.abc import Iterable

from scopa_env import Move
from scopa_table.play.clock import now
from scopa_table.play.limits import Limits, Refusal
from scopa_table.play.table import Seat, Table


class Room:
    """An open table, with who is connected and how long the server waits. It is not stored."""

    def __init__(self, table: Table, limits: Limits, address: str | None = None) -> None:
        self.table, self.limits = table, limits
        self.address = address  # of whoever opened it
        self.opened = self.changed = now()
        self.offline = dict.fromkeys(table.players, self.opened)  # browsers, and since when
        self.visitors = set(table.browsers)  # every browser that has sat here
        self.dozing: set[int] = set()  # seats that let their time run out
        self.ready: set[int] = set()  # seats that have read the deal's points
        self.hint: tuple[int, Move] | None = None
        self.next_step: asyncio.Task[None] | None = None
        self._waiting_since: float | None = None

    def replace(self, table: Table) -> None:
        self.changed = now()
        if table.match is not self.table.match:
            self._waiting_since, self.ready = None, set()
        self.table = table
        self.visitors.update(table.browsers)
        self.offline = {who: since for who, since in self.offline.items() if who in table.players}

    def welcomes(self, browser: str) -> bool:
        """Whether it may come back: to its own seat, or to any in a lobby of friends."""
        lobby = self.table.invite is not None and not self.table.match
        return browser in self.visitors and (lobby or browser in self.table.browsers)

    def arrive(self, browser: str) -> None:
        self.offline.pop(browser, None)
        self.dozing.discard(self.table.people[browser])

    def depart(self, browser: str) -> None:
        self.offline[browser] = now()

    def gone(self) -> set[int]:
        """The seats that have been offline for longer than a reload takes."""
        long_ago, players = now() - self.limits.reload, self.table.players
        return {players[who] for who, since in self.offline.items() if since < long_ago}

    def attentive(self) -> set[int]:
        people = self.table.people
        return {seat for who, seat in people.items() if who not in self.offline} - self.dozing

    def _due(self) -> set[int]:
        """The seats that have something to do: move, or read the deal's points."""
        match, everybody = self.table.match, set(range(len(self.table.seats)))
        if not match or match.position.done:
            return everybody
        mover = match.position.to_move
        return everybody - self.ready if mover is None else {mover}

    def watch_the_clock(self) -> None:
        """After any change. Time is held against a seat only while somebody waits for it."""
        if not self.attentive() - self._due():
            self._waiting_since = None
        elif self._waiting_since is None:
            self._waiting_since = now()

    def patience(self) -> float | None:
        """The seconds until the server takes the next step itself, or None if it only waits."""
        since, limits = self._waiting_since, self.limits
        if since is None:
            return None
        allowed = limits.reading if self.table.stage == "scored" else limits.turn
        awaited = self._due() - self.dozing
        deadlines = [
            min(since + allowed, max(since, self.offline.get(who, math.inf)) + limits.absence)
            for who, seat in self.table.players.items()
            if seat in awaited
        ]
        return max(max(deadlines, default=since) - now(), 0)

    def stop(self) -> None:
        if self.next_step:
            self.next_step.cancel()


class Party:
    """The rooms of one invite. Some friends may still read a final score while others sit down."""

    def __init__(self, rooms: Iterable[Room] = ()) -> None:
        self.rooms = list(rooms)
        self.finished = [room for room in self.rooms if room.table.stage == "over"]
        self.current = next((room for room in self.rooms if room not in self.finished), None)

    def held(self) -> dict[int, Seat]:
        """The free seats that are kept for those at a final score: their old ones, if possible."""
        seats = self.current.table.seats if self.current else ()
        free = [number for number, seat in enumerate(seats) if seat is None]
        expected = [
            (number, room.table.seat(number))
            for room in self.finished
            for number in room.table.people.values()
        ]
        held = {number: seat for number, seat in expected if number in free}
        others = [seat for _, seat in expected if seat not in held.values()]
        return held | dict(zip([n for n in free if n not in held], others, strict=False))

    def holding(self) -> float:
        """The seconds for which the next match still cannot do without them."""
        if not self.current or not self.held():
            return 0
        return max(self.current.opened + self.current.limits.reading - now(), 0)

    def seat_for(self, browser: str, name: str, wish: int = 0) -> int:
        """At the current table. A nickname finds its seat from another browser."""
        room, held = self.current, self.held()
        assert room
        table, numbers = room.table, range(len(room.table.seats))
        owners = {n: seat for n in numbers if (seat := table.seats[n] or held.get(n))}
        people = {n: seat for n, seat in owners.items() if seat.browser}
        present = {n for who, n in table.people.items() if who not in room.offline}
        own = [n for n, seat in people.items() if seat.browser == browser]
        namesakes = [n for n, seat in people.items() if seat.name == name and n not in present]
        free_or_bots = [n for n in (wish, *numbers) if n not in people]
        given_up = [n for n, seat in people.items() if seat.left]
        deserted = [] if table.match else sorted(room.gone())
        held_long_enough = [] if self.holding() else list(held)
        seats = own + namesakes + free_or_bots + given_up + deserted + held_long_enough
        if not seats:
            raise Refusal("full")
        return seats[0]
