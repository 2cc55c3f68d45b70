"""An open table: who is really there, and how long the server waits for them."""

import asyncio
import time
from typing import Any

from scopa_env import Move
from scopa_table.play.limits import Limits
from scopa_table.play.scene import scene
from scopa_table.play.table import Table


class Room:
    """Nothing here but the table outlives the process."""

    def __init__(self, table: Table, limits: Limits, address: str | None = None) -> None:
        self.table, self.limits = table, limits
        self.address = address  # of whoever opened it
        self.changed = self.waiting_since = time.monotonic()
        self.offline = dict.fromkeys(table.people, self.changed)  # browsers, and since when
        self.dozing: set[int] = set()  # seats that let their time run out
        self.ready: set[int] = set()  # seats that have read the deal's points
        self.hint: tuple[int, Move] | None = None
        self.reviews: dict[int, asyncio.Task[dict[str, Any]]] = {}
        self.next_step: asyncio.Task[None] | None = None

    def replace(self, table: Table) -> None:
        self.changed = time.monotonic()
        if table.match is not self.table.match:
            self.waiting_since, self.ready = self.changed, set()
        self.table = table
        self.offline = {who: since for who, since in self.offline.items() if who in table.people}

    def arrive(self, browser: str) -> None:
        seat, match = self.table.people[browser], self.table.match
        if not match or not self.attentive() - {match.position.to_move}:
            # Nobody was being kept waiting, so the time until now is not held against anyone.
            self.waiting_since = time.monotonic()
        self.offline.pop(browser, None)
        self.dozing.discard(seat)

    def attentive(self) -> set[int]:
        people = self.table.people
        return {seat for who, seat in people.items() if who not in self.offline} - self.dozing

    def patience(self) -> float | None:
        """The seconds until the server takes the next step itself, or None if it only waits."""
        match, attentive, now = self.table.match, self.attentive(), time.monotonic()
        if not match or match.position.done or not attentive:
            return None
        number = match.position.to_move
        if number is None:
            if attentive <= self.ready:
                return 0
            return max(self.waiting_since + self.limits.reading - now, 0) if self.ready else None
        seat = self.table.seat(number)
        if not seat.browser or seat.left or number in self.dozing:
            return 0
        if attentive == {number}:
            return None
        deadline = self.waiting_since + self.limits.turn
        if seat.browser in self.offline:
            deadline = min(deadline, self.offline[seat.browser] + self.limits.absence)
        return max(deadline - now, 0)

    def shown_to(self, seat: int) -> dict[str, Any]:
        table, attentive = self.table, self.attentive()
        shown: dict[str, Any] = {
            "id": table.id,
            "mode": table.mode,
            "game": table.game,
            "bot": table.bot,
            "stage": table.stage,
            "invite": table.invite,
            "counted": table.counted,
            "hints": table.gives_hints,
            "seat": seat,
            "seats": [
                other
                and {
                    "name": other.name,
                    "bot": not other.browser,
                    "away": bool(other.browser) and number not in attentive,
                    "ready": number in self.ready,
                }
                for number, other in enumerate(table.seats)
            ],
            "patience": self.patience(),
        }
        if table.match:
            shown |= scene(table.match, seat)
            if table.stage == "over" and table.game == "scopa" and table.against_computer:
                shown["match_score"] = table.match.score_against_computer(seat)
        return shown

    def stop(self) -> None:
        for task in (self.next_step, *self.reviews.values()):
            if task:
                task.cancel()
