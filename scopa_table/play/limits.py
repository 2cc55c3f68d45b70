"""What the server allows, how it refuses the rest, and where it logs its own failures."""

import logging
import sqlite3
from dataclasses import dataclass

from scopa_table.play.clock import now

NICKNAME_LETTERS = 20
MESSAGE_BYTES = 1024
FORMER_PEOPLE = 40  # that a table remembers


@dataclass(frozen=True)
class Limits:
    messages_a_second: float = 20
    message_burst: int = 60
    unread_messages: int = 200
    tables: int = 1000
    tables_an_address: int = 50
    tables_an_hour: int = 500  # opened from one address
    connections: int = 2000
    connections_an_address: int = 100
    kept_matches: int = 50_000
    kept_days: int = 30
    # The rest are in seconds.
    idle: float = 2 * 3600  # without a change, before a table closes, and its match is put away
    reload: float = 3  # offline, before a seat in a lobby may go to someone else
    absence: float = 20  # offline, before a bot stands in
    turn: float = 90  # without moving, before a bot stands in
    reading: float = 30  # of a deal's points, while someone else wants to go on
    thinking: float = 10  # over one move, before a bot counts as hung
    answer: float = 20  # for a bot's move or a hint, with the wait in line and a second try


class Refusal(Exception):
    """A request that changed nothing. The reason is a key of the page's texts."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Allowance:
    """A token bucket."""

    def __init__(self, rate: float, burst: int) -> None:
        self._rate, self._burst = rate, burst
        self._left, self._time = float(burst), now()

    def spend(self) -> bool:
        before, self._time = self._time, now()
        self._left = min(self._burst, self._left + (self._time - before) * self._rate) - 1
        return self._left >= 0


log = logging.getLogger("scopa_table")


def log_failure(deed: str, error: Exception) -> None:
    if isinstance(error, sqlite3.Error):
        log.error("Cannot %s (%s). Check the data folder's disk.", deed, error)
    else:
        log.error("Cannot %s. This is a fault of scopa-table.", deed, exc_info=error)
