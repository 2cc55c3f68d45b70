"""An open table: who is really there, and how long the server waits."""

import asyncio
import math

from scopa_env import Move
from scopa_table.play.clock import now
from scopa_table.play.limits import Limits
from scopa_table.play.table import Table


class Room:
    """An open table, with who is connected and how long the server waits. It is not stored."""

    def __init__(self, table: Table, limits: Limits, address: str | None = None) -> None:
        self.table, self.limits = table, limits
        self.address = address  # of whoever opened it
        self.opened = self.changed = now()
        self.offline = dict.fromkeys(table.players, self.opened)  # browsers, and since when
        self.names = table.names  # kept at hand, since each menu looks through every room
        self.dozing: set[int] = set()  # seats that let their time run out
        self.hint: tuple[int, Move] | None = None
        self.next_step: asyncio.Task[None] | None = None
        self._waiting_since: float | None = None

    def replace(self, table: Table) -> None:
        self.changed = now()
        if table.match is not self.table.match:
            self._waiting_since = None
        self.table, self.names = table, table.names
        self.offline = {who: since for who, since in self.offline.items() if who in table.players}

    def arrive(self, browser: str) -> None:
        self.offline.pop(browser, None)
        self.dozing.discard(self.table.people[browser])

    def depart(self, browser: str) -> None:
        self.offline[browser] = now()

    def gone(self) -> set[int]:
        """The seats that have been offline for longer than a reload takes."""
        long_ago, players = now() - self.limits.reload, self.table.players
        return {players[who] for who, since in self.offline.items() if since < long_ago}

    def without_gone_strangers(self) -> Table:
        """The table as a newcomer finds it. Nobody is matched with a stranger who has gone."""
        table = self.table
        if not table.match and not table.among_friends:
            for seat in self.gone():
                table = table.vacating(seat)
        return table

    def present(self) -> set[int]:
        """The seats whose people have the page open."""
        return {seat for who, seat in self.table.people.items() if who not in self.offline}

    def attentive(self) -> set[int]:
        return self.present() - self.dozing

    def _due(self) -> set[int]:
        """The seats that have something to do: move, or read the deal's points."""
        match, everybody = self.table.match, set(range(len(self.table.seats)))
        if not match or match.position.done:
            return everybody
        mover = match.position.to_move
        return {n for n in everybody if not self.table.seat(n).ready} if mover is None else {mover}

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
