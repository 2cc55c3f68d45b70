"""All open tables, and the browsers at them.

Every change goes through `commit`, which stores it, then adopts it, then tells the browsers, with
no `await` in between. So nothing is acknowledged before it is stored, and no lock is needed.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from secrets import compare_digest

from scopa_table.bots.roster import Bots
from scopa_table.play.clock import DAY_SECONDS, utc_day
from scopa_table.play.dealer import Dealer
from scopa_table.play.display import shown_to, way_back
from scopa_table.play.limits import Limits, Refusal, log_failure
from scopa_table.play.party import Party
from scopa_table.play.room import Room
from scopa_table.play.table import Table
from scopa_table.storage.store import Store
from scopa_table.web.client import Audience, Client

_RETRY_SECONDS = 2


def _why_unseated(table: Table) -> str:
    if not table.among_friends:
        return "queue_missed"
    return "seat_moved" if table.match else "seat_taken"


class Hall:
    def __init__(self, store: Store, bots: Bots, limits: Limits) -> None:
        self.store, self.bots, self.limits = store, bots, limits
        self.dealer, self.audience = Dealer(store.secret()), Audience(limits)
        self.rooms = {table.id: Room(table, limits) for table in store.open_tables()}
        self.seated = {who: room for room in self.rooms.values() for who in room.table.people}
        self.opened_this_hour: Counter[str | None] = Counter()  # tables, by address
        self._on_the_way: str | None = None

    def party(self, invite: str | None) -> Party:
        if not invite:
            return Party()
        rooms, wanted = self.rooms.values(), invite.encode()
        return Party(r for r in rooms if compare_digest((r.table.invite or "").encode(), wanted))

    def party_at(self, room: Room) -> Party:
        """The party whose current room this is, or will be once it is open."""
        return Party([*self.party(room.table.invite).finished, room])

    def opening(self, table: Table) -> Party:
        """The party as it will be once a new table is open, or one that was put away."""
        return self.party_at(Room(table.reopened(), self.limits))

    def invited(self, invite: str | None) -> Party:
        """The party of an invite. Its current match may be one that was put away."""
        party = self.party(invite)
        kept = invite and not party.current and self.store.put_away_under(invite)
        return self.opening(kept) if kept else party

    def check_space(self, client: Client) -> None:
        """Refuse a new table unless there is space, counting the one that the client gives up."""
        own = self.seated.get(client.browser)
        rooms = [r for r in self.rooms.values() if r is not own or len(r.table.people) > 1]
        nearby = sum(room.address == client.address for room in rooms) if client.address else 0
        if len(rooms) >= self.limits.tables or nearby >= self.limits.tables_an_address:
            raise Refusal("crowded")
        # Without this, one visitor could push everybody's kept matches past their limit.
        if client.address and self.opened_this_hour[client.address] >= self.limits.tables_an_hour:
            raise Refusal("too_many_tables")

    def connect(self, client: Client) -> None:
        self.audience.add(client)
        if room := self.seated.get(client.browser):
            room.arrive(client.browser)
            self.refresh(room)
            self._tell_others(room)
        else:
            self.show_menu(client.browser)
            self.audience.catch_up(client.browser)

    def disconnect(self, client: Client) -> None:
        self.audience.remove(client)
        if client.browser not in self.audience and (room := self.seated.get(client.browser)):
            room.depart(client.browser)
            self.refresh(room)
            self._tell_others(room)

    def show_menu(self, browser: str) -> None:
        """To a browser without a seat: how its daily match stands, and where it can go back to."""
        if browser not in self.audience or browser in self.seated or browser == self._on_the_way:
            return
        kept = self.limits.kept_days * DAY_SECONDS
        rooms = [room for room in self.rooms.values() if browser in room.names]
        lines = [way_back(self._party_around(room), room, browser) for room in rooms]
        unfinished = [line for line in lines if line]
        unfinished += [
            row | {"until": row["time"] + kept} for row in self.store.unfinished(browser)
        ]
        menu = {"daily": self.store.daily(utc_day(), browser), "unfinished": unfinished}
        self.audience.send(browser, "table", table=None, menu=menu)

    def _party_around(self, room: Room) -> Party:
        """Its current room is this one, or the one that follows if this one's match is over."""
        over = room.table.stage == "over"
        return self.invited(room.table.invite) if over else self.party_at(room)

    @contextmanager
    def on_the_way(self, browser: str) -> Iterator[None]:
        """Between two tables, the menu does not flash by."""
        self._on_the_way = browser
        try:
            yield
        finally:
            self._on_the_way = None
            self.show_menu(browser)

    def refresh(self, room: Room) -> None:
        """Show each person the table as it is now, and plan the server's next step there."""
        table = room.table
        room.watch_the_clock()
        party = self._party_around(room) if table.stage in ("waiting", "over") else Party()
        for browser, seat in table.people.items():
            if browser in self.audience:
                self.audience.send(browser, "table", table=shown_to(room, seat, party))
        room.stop()
        wait = room.patience()
        room.next_step = None if wait is None else asyncio.create_task(self._go_on(room, wait))

    def commit(self, table: Table, by: Client | None = None) -> None:
        """Make a table the current one of its id. One at which nobody sits is closed."""
        if not table.people:
            self.close(self.rooms[table.id], table, by)
            return
        self.store.save(table)
        room = self.rooms.get(table.id)
        stage, before = (room.table.stage, room.table.people) if room else (None, {})
        room = room or self._open(table, by.address if by else None)
        room.replace(table)
        for browser in table.people.keys() - before.keys():
            self.seated[browser] = room
            self.audience.forget(browser)
            if browser in self.audience:
                room.arrive(browser)
        lost = before.keys() - table.people.keys()
        for browser in lost:
            del self.seated[browser]
            if browser not in room.names:
                self.show_menu(browser)
        self.refresh(room)
        if (stage, before) != (table.stage, table.people):
            self._tell_others(room)
        self.explain(lost, _why_unseated(table), table, by)
        if table.stage == "over" and stage != "over":
            self.explain(table.participants.keys() & room.names, "ended_without_you", table)

    def _open(self, table: Table, address: str | None) -> Room:
        self.opened_this_hour[address] += 1
        room = self.rooms[table.id] = Room(table, self.limits, address)
        return room

    def close(self, room: Room, table: Table, by: Client | None = None) -> None:
        """A match is deleted only if everybody gave it up, and a first daily attempt never."""
        kept = table.match and (table.players or table.counted or table.stage == "over")
        if kept:
            self.store.put_away(table)
        else:
            self.store.delete(table)
        del self.rooms[table.id]
        room.stop()
        for browser in room.table.people:
            del self.seated[browser]
        self._tell_others(room)
        if table.stage != "over":
            self.explain(table.people, "put_away" if table.match else "table_closed", table, by)
        if table.among_friends and table.stage in ("waiting", "over"):
            outside = room.names.keys() - room.table.people - table.participants.keys()
            self.explain(outside, "all_left", table)

    def explain(
        self, browsers: Iterable[str], reason: str, table: Table, by: Client | None = None
    ) -> None:
        """To those on the menu, other than the one who brought it about."""
        for browser in browsers:
            if browser not in self.seated and browser != (by and by.browser):
                self.audience.explain(browser, reason, table.game)

    def _tell_others(self, room: Room) -> None:
        """Update the other tables of a table's invite, and the menus that lead to any of them."""
        others = [other for other in self.party(room.table.invite).rooms if other is not room]
        for browser in set(room.names).union(*(other.names for other in others)):
            self.show_menu(browser)
        for other in others:
            self.refresh(other)

    def _notify(self, room: Room, reason: str) -> None:
        for browser in room.table.people:
            self.audience.send(browser, "notice", reason=reason)

    async def _go_on(self, room: Room, wait: float) -> None:
        """Whatever goes wrong is logged, said and tried again, or the table would wait for ever."""
        await asyncio.sleep(wait)
        while True:
            try:
                await self._step(room)
                return
            except Exception as error:
                log_failure("make a move", error)
            self._notify(room, "held_up")
            await asyncio.sleep(_RETRY_SECONDS)

    async def _step(self, room: Room) -> None:
        """Deal, or let a bot move. Any change to the room meanwhile cancels this."""
        table, match = room.table, room.table.match
        assert match
        number = match.position.to_move
        if number is None:
            self.commit(self.dealer.dealt(table))
            return
        seat, seed = table.seat(number), self.dealer.bot_seed(table.day, match.turn)
        view = self.dealer.view_for_bot(table, number)
        move, own = await self.bots.move(table, view, seed, self.limits)
        if not own:
            self._notify(room, "bot_failed")
        if seat.browser or not own:
            table = table.changing_seat(number, covered=(*seat.covered, match.turn))
        if seat.browser:
            room.dozing.add(number)
        self.commit(replace(table, match=match.play(move)))
