"""The browsers' connections, one by one and all together."""

import asyncio
import json
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from scopa_table.play.clock import now
from scopa_table.play.limits import Limits, Refusal, log_failure


class Client:
    """One connection of one browser."""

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


class Audience:
    """The browsers that are connected, and the news that waits for those that are not."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.clients: dict[str, set[Client]] = {}
        self._news: dict[str, tuple[float, dict[str, Any]]] = {}

    def __contains__(self, browser: str) -> bool:
        return browser in self.clients

    def add(self, client: Client) -> None:
        self.clients.setdefault(client.browser, set()).add(client)

    def remove(self, client: Client) -> None:
        self.clients[client.browser].remove(client)
        if not self.clients[client.browser]:
            del self.clients[client.browser]

    def send(self, browser: str, kind: str, **fields: object) -> None:
        for client in self.clients.get(browser, ()):
            client.send(kind, **fields)

    def explain(self, browser: str, reason: str, game: str) -> None:
        """Say why a seat was lost: now, or if the browser comes back soon."""
        self._news[browser] = now(), {"reason": reason, "game": game}
        if browser in self:
            self.catch_up(browser)
        elif len(self._news) > self._limits.connections:
            del self._news[next(iter(self._news))]

    def catch_up(self, browser: str) -> None:
        if browser in self._news:
            time, news = self._news.pop(browser)
            if now() < time + self._limits.idle:
                self.send(browser, "unseated", **news)

    def forget(self, browser: str) -> None:
        self._news.pop(browser, None)
