"""What the server allows, and how it says no."""

import time
from dataclasses import dataclass

NICKNAME_LETTERS = 20
MESSAGE_BYTES = 1024


@dataclass(frozen=True)
class Limits:
    messages_a_second: float = 20
    message_burst: int = 60
    unread_messages: int = 200
    tables: int = 1000
    tables_an_address: int = 50
    connections: int = 2000
    connections_an_address: int = 100
    # The rest are in seconds.
    idle: float = 2 * 3600  # without a change, before a table closes
    reload: float = 3  # offline, before a place in the queue may go to someone else
    absence: float = 20  # offline, before a bot stands in
    turn: float = 90  # without moving, before a bot stands in
    reading: float = 30  # of a deal's points, while someone else wants to go on


class Refusal(Exception):
    """A request that changed nothing. The reason is a key of the page's texts."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Allowance:
    """A token bucket."""

    def __init__(self, rate: float, burst: int) -> None:
        self._rate, self._burst = rate, burst
        self._left, self._time = float(burst), time.monotonic()

    def spend(self) -> bool:
        now = time.monotonic()
        self._left = min(self._burst, self._left + (now - self._time) * self._rate) - 1
        self._time = now
        return self._left >= 0
