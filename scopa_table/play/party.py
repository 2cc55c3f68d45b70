"""People who play one match after another: who is waited for, and who gets which seat."""

from collections.abc import Iterable
from dataclasses import dataclass

from scopa_table.play.clock import now
from scopa_table.play.limits import Refusal
from scopa_table.play.room import Room
from scopa_table.play.table import Former, Seat, Table


@dataclass(frozen=True)
class Reader:
    """Someone who has not left a final score."""

    room: Room
    number: int  # of their seat there

    @property
    def seat(self) -> Seat:
        return self.room.table.seat(self.number)

    @property
    def present(self) -> bool:
        return self.number in self.room.present()

    @property
    def gone(self) -> bool:
        return self.number in self.room.gone()


class Party:
    """The rooms of one invite. Some people may still read a final score while others sit down.

    Rooms whose matches are over must come in the order in which those ended.
    """

    def __init__(self, rooms: Iterable[Room] = ()) -> None:
        self.rooms = list(rooms)
        self.finished = [room for room in self.rooms if room.table.stage == "over"]
        self.current = next((room for room in self.rooms if room not in self.finished), None)

    def next_table(self) -> Table:
        """An empty table for the next match. Only those of the latest match are waited for."""
        *earlier, latest = (room.table for room in self.finished)
        excused = tuple(browser for table in earlier for browser in table.people)
        following = Table.empty(
            latest.mode, latest.game, latest.bot, invite=latest.invite, excused=excused
        )
        return following.remembering(
            Former(name, browser)
            for table in (*earlier, latest)
            for browser, name in table.names.items()
            if table.includes(browser)
        )

    def readers(self) -> dict[str, Reader]:
        return {
            browser: Reader(room, number)
            for room in self.finished
            for browser, number in room.table.people.items()
        }

    def held(self) -> dict[int, Reader]:
        """The free seats that are kept for those at a final score: their old ones, if possible."""
        if not self.current:
            return {}
        table = self.current.table
        free = [number for number, seat in enumerate(table.seats) if seat is None]
        expected = [
            reader
            for browser, reader in self.readers().items()
            if browser not in table.excused
            and not any(table.is_owner(s, browser, reader.seat.name) for s in table.seats if s)
        ]
        held = {reader.number: reader for reader in expected if reader.number in free}
        others = [reader for reader in expected if reader not in held.values()]
        return held | dict(zip([n for n in free if n not in held], others, strict=False))

    def _wait_left(self) -> float:
        assert self.current
        return max(self.current.opened + self.current.limits.reading - now(), 0)

    def holding(self) -> float:
        """The seconds for which the next match cannot start. Nobody offline holds it up."""
        return self._wait_left() if any(r.present for r in self.held().values()) else 0

    def _owners(self) -> dict[int, Seat]:
        """The current table's seats that belong to a person."""
        assert self.current
        seats = enumerate(self.current.without_gone_strangers().seats)
        seated = {number: seat for number, seat in seats if seat and seat.browser}
        return seated | {number: reader.seat for number, reader in self.held().items()}

    def seats_for(self, browser: str, name: str, wish: int = 0) -> list[int]:
        """Those that someone may take at the current table, the one to give them first."""
        room, held, owners = self.current, self.held(), self._owners()
        assert room
        table, numbers = room.table, range(len(room.table.seats))
        own = [n for n, seat in owners.items() if seat.browser == browser]
        from_another_browser = [
            n
            for n, seat in owners.items()
            if table.is_owner(seat, browser, name) and n not in room.present()
        ]
        free_or_bots = [n for n in (wish, *numbers) if n not in owners]
        given_up = [n for n, seat in owners.items() if seat.left and table.among_friends]
        deserted = [] if table.match else sorted(room.gone())
        held_long_enough = [n for n, reader in held.items() if reader.gone or not self._wait_left()]
        seats = own + from_another_browser + free_or_bots + given_up + deserted + held_long_enough
        return list(dict.fromkeys(seats))

    def seat_for(self, browser: str, name: str, wish: int = 0) -> int:
        room = self.current
        assert room
        table, readers = room.table, self.readers()
        present = [table.seat(number) for number in room.present()]
        present += [reader.seat for reader in readers.values() if reader.present]
        has_a_seat = browser in table.browsers or browser in readers
        if not has_a_seat and any(table.is_owner(seat, browser, name) for seat in present):
            raise Refusal("name_taken")
        if seats := self.seats_for(browser, name, wish):
            return seats[0]
        raise Refusal("full")

    def is_full(self, browser: str, name: str) -> bool:
        """Whether there is no seat for someone, and none will come free merely by waiting."""
        room = self.current
        assert room
        all_settled = bool(room.table.match) or len(room.present()) == len(room.table.seats)
        return all_settled and not self.seats_for(browser, name)
