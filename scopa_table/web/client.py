"""One connection of one browser."""

import asyncio
import json


class Client:
    def __init__(self, browser: str, address: str | None, unread: int) -> None:
        self.browser = browser
        self.address = address  # None on this machine, which the limits by address leave alone
        self.outbox: asyncio.Queue[str] = asyncio.Queue(unread)
        self.overflowed = asyncio.Event()

    def send(self, kind: str, **fields: object) -> None:
        """Never waits: a browser that does not read is dropped, and finds its seat again later."""
        try:
            self.outbox.put_nowait(json.dumps({"type": kind, **fields}, separators=(",", ":")))
        except asyncio.QueueFull:
            self.overflowed.set()
