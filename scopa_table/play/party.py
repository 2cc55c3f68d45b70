"""The tables of one invite, and which seat a friend gets at them."""

from collections.abc import Iterable

from scopa_table.play.clock import now
from scopa_table.play.limits import Refusal
from scopa_table.play.room import Room
from scopa_table.play.table import Seat


class Party:
    """Some friends may still look at a final score while others sit down for the next match."""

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
