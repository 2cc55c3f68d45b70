"""All open tables, and the browsers at them.

Every change goes through `commit`, which stores it, then adopts it, then tells the browsers, with
no `await` in between. So nothing is acknowledged before it is stored, and no lock is needed.
"""

import asyncio
import logging
import sqlite3
import time
from dataclasses import replace

from agents.outside.faults import PlayerError
from scopa_env import Rules
from scopa_table.bots.roster import HOUSE_BOT, Bots
from scopa_table.play.dealer import Dealer, utc_day
from scopa_table.play.limits import Limits, Refusal
from scopa_table.play.match import Match
from scopa_table.play.room import Room
from scopa_table.play.table import Seat, Table
from scopa_table.storage.store import Store
from scopa_table.web.client import Client

log = logging.getLogger("scopa_table")
_RETRY_SECONDS = 2


class Hall:
    def __init__(self, store: Store, bots: Bots, limits: Limits) -> None:
        self.store, self.bots, self.limits = store, bots, limits
        self.dealer = Dealer(store.secret())
        self.rooms = {table.id: Room(table, limits) for table in store.open_tables()}
        self.seated = {who: room for room in self.rooms.values() for who in room.table.people}
        self.clients: dict[str, set[Client]] = {}

    def connect(self, client: Client) -> None:
        self.clients.setdefault(client.browser, set()).add(client)
        if room := self.seated.get(client.browser):
            room.arrive(client.browser)
            self.refresh(room)
        else:
            client.send("table", table=None)

    def disconnect(self, client: Client) -> None:
        self.clients[client.browser].remove(client)
        if not self.clients[client.browser]:
            del self.clients[client.browser]
            if room := self.seated.get(client.browser):
                room.offline[client.browser] = time.monotonic()
                self.refresh(room)

    def _show(self, browser: str, table: object) -> None:
        for client in self.clients.get(browser, ()):
            client.send("table", table=table)

    def refresh(self, room: Room) -> None:
        """Show each person the table as it is now, and plan the server's next step there."""
        for browser, seat in room.table.people.items():
            if browser in self.clients:
                self._show(browser, room.shown_to(seat))
        if room.next_step:
            room.next_step.cancel()
        wait = room.patience()
        room.next_step = None if wait is None else asyncio.create_task(self._go_on(room, wait))

    def commit(self, table: Table, address: str | None = None) -> None:
        """Make a table the current one of its id. One that everybody has left is closed."""
        if not table.people:
            self._close(self.rooms[table.id])
            return
        self.store.save(table)
        room = self.rooms.get(table.id)
        before = room.table.people if room else {}
        room = self.rooms[table.id] = room or Room(table, self.limits, address)
        room.replace(table)
        for browser in before.keys() - table.people.keys():
            self._unseat(browser)
        for browser in table.people.keys() - before.keys():
            self.seated[browser] = room
            room.arrive(browser)
        self.refresh(room)

    def _unseat(self, browser: str) -> None:
        del self.seated[browser]
        self._show(browser, None)

    def _close(self, room: Room) -> None:
        self.store.close(room.table)
        del self.rooms[room.table.id]
        room.stop()
        for browser in room.table.people:
            self._unseat(browser)

    def check_space(self, client: Client) -> None:
        """Refuse a new table unless there is space, counting the one that the client gives up."""
        own = self.seated.get(client.browser)
        rooms = [r for r in self.rooms.values() if r is not own or len(r.table.people) > 1]
        nearby = sum(room.address == client.address for room in rooms) if client.address else 0
        if len(rooms) >= self.limits.tables or nearby >= self.limits.tables_an_address:
            raise Refusal("crowded")

    def dealt(self, table: Table) -> Table:
        """A table with its next deal. At the first, bots take the empty seats."""
        rules, match = Rules(table.game), table.match
        deck = self.dealer.deck(rules, table.day, len(match.deals) if match else 0)
        return replace(
            table,
            seats=tuple(seat or Seat(table.bot) for seat in table.seats),
            match=match.next_deal(deck) if match else Match.start(rules, deck),
        )

    async def _go_on(self, room: Room, wait: float) -> None:
        await asyncio.sleep(wait)
        while True:
            try:
                await self._step(room)
                return
            except sqlite3.Error as error:
                log.error("Cannot store a move (%s). Check the data folder's disk.", error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _step(self, room: Room) -> None:
        """Deal, or let a bot move. Any change to the room meanwhile cancels this."""
        table, match = room.table, room.table.match
        assert match
        number = match.position.to_move
        if number is None:
            self.commit(self.dealt(table))
            return
        seat = table.seat(number)
        bot = table.bot if table.bot in self.bots.offered(table.game) else HOUSE_BOT
        seed = self.dealer.bot_seed(table.day, match.turn)
        view = match.position.view(number)
        try:
            move = await self.bots.choose(bot, view, seed, table.level)
        except PlayerError as error:
            log.error("%s %s makes this move instead.", error, HOUSE_BOT)
            bot, move = HOUSE_BOT, await self.bots.choose(HOUSE_BOT, view, seed)
        if seat.browser or bot != seat.name:
            table = table.changing_seat(number, covered=(*seat.covered, match.turn))
        if seat.browser:
            room.dozing.add(number)
        self.commit(replace(table, match=match.play(move)))

    async def expire_idle_tables(self) -> None:
        while True:
            await asyncio.sleep(self.limits.idle / 100)
            oldest = time.monotonic() - self.limits.idle
            try:
                for room in [room for room in self.rooms.values() if room.changed < oldest]:
                    self._close(room)
                self.store.drop_attempts_given_up(utc_day())
            except sqlite3.Error as error:
                log.error("Cannot close idle tables (%s). Check the data folder's disk.", error)
