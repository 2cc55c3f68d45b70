"""One connection of one browser."""

import asyncio
import json
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from scopa_table.play.limits import Refusal
from scopa_table.play.log import log_failure


class Client:
    def __init__(self, browser: str, address: str | None, unread: int) -> None:
        self.browser = browser
        self.address = address  # None on this machine, which the limits by address leave alone
        self.outbox: asyncio.Queue[str] = asyncio.Queue(unread)
        self.overflowed = asyncio.Event()
        self._errands: dict[str, asyncio.Task[None]] = {}

    def send(self, kind: str, **fields: object) -> None:
        """Never waits: a browser that does not read is dropped, and finds its seat again later."""
        try:
            self.outbox.put_nowait(json.dumps({"type": kind, **fields}, separators=(",", ":")))
        except asyncio.QueueFull:
            self.overflowed.set()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Tell the browser if what it asked for cannot be done."""
        try:
            yield
        except Refusal as refusal:
            self.send("refused", reason=refusal.reason)
        except Exception as error:
            log_failure("answer a browser", error)
            self.send("refused", reason="storage" if isinstance(error, sqlite3.Error) else "fault")

    def start(self, kind: str, errand: Callable[[], Awaitable[None]]) -> None:
        """Do slow work without holding up later messages. It replaces that of the same kind."""

        async def run() -> None:
            with self.refusing():
                await errand()

        if kind in self._errands:
            self._errands[kind].cancel()
        self._errands[kind] = asyncio.create_task(run())

    def close(self) -> None:
        for errand in self._errands.values():
            errand.cancel()
