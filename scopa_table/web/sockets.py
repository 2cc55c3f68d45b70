"""The WebSocket: who may connect, and the life of a connection."""

import asyncio
import hashlib
import ipaddress
import re
from collections import Counter
from contextlib import suppress

from starlette.requests import HTTPConnection
from starlette.websockets import WebSocket, WebSocketDisconnect

from scopa_env import GAMES
from scopa_table.play.limits import NICKNAME_LETTERS, Allowance
from scopa_table.web.client import Client
from scopa_table.web.dispatch import answer
from scopa_table.web.hall import Hall

COOKIE = "scopa_table"
_POLICY_VIOLATION = 1008
_CLOSING_SECONDS = 2


def token_of(connection: HTTPConnection) -> str | None:
    token = connection.cookies.get(COOKIE, "")
    return token if re.fullmatch(r"[A-Za-z0-9_-]{32}", token) else None


def _from_own_page(socket: WebSocket) -> bool:
    host = socket.headers.get("host", "").lower()
    return socket.headers.get("origin", "").lower() in (f"http://{host}", f"https://{host}")


def _address(socket: WebSocket) -> str | None:
    """None for this machine. One subscriber holds a whole IPv6 network."""
    host = socket.client.host if socket.client else ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback:
        return None
    return str(address if address.version == 4 else ipaddress.ip_network((int(address), 64), False))


class Door:
    def __init__(self, hall: Hall) -> None:
        self._hall, self._limits = hall, hall.limits
        self._connections: Counter[str | None] = Counter()

    def _crowded(self, address: str | None) -> bool:
        nearby = self._connections[address] if address else 0
        return (
            self._connections.total() >= self._limits.connections
            or nearby >= self._limits.connections_an_address
        )

    async def enter(self, socket: WebSocket) -> None:
        if not _from_own_page(socket):
            await socket.close()
            return
        await socket.accept()
        token, address = token_of(socket), _address(socket)
        reason: str | None = "crowded" if token else "cookies"
        if token and not self._crowded(address):
            browser = hashlib.sha256(token.encode()).hexdigest()
            self._connections[address] += 1
            try:
                reason = await self._serve(
                    socket, Client(browser, address, self._limits.unread_messages)
                )
            finally:
                self._connections -= Counter([address])
        if reason:
            with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
                await asyncio.wait_for(socket.close(_POLICY_VIOLATION, reason), _CLOSING_SECONDS)

    async def _serve(self, socket: WebSocket, client: Client) -> str | None:
        """Gives the reason to close the connection, unless the browser did that."""
        bots = {game: self._hall.bots.offered(game) for game in GAMES}
        client.send(
            "hello", bots=bots, nickname_letters=NICKNAME_LETTERS, kept_days=self._limits.kept_days
        )
        self._hall.connect(client)
        jobs = (self._read(socket, client), self._write(socket, client), self._watch(client))
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            client.close()
            self._hall.disconnect(client)

    async def _read(self, socket: WebSocket, client: Client) -> str | None:
        allowance = Allowance(self._limits.messages_a_second, self._limits.message_burst)
        while (message := await socket.receive())["type"] == "websocket.receive":
            if not allowance.spend():
                return "too_fast"
            answer(self._hall, client, message.get("text") or "")
        return None

    async def _write(self, socket: WebSocket, client: Client) -> str | None:
        # The server raises RuntimeError for a connection that it has just closed by itself.
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                await socket.send_text(await client.outbox.get())
        return None

    async def _watch(self, client: Client) -> str | None:
        await client.overflowed.wait()
        return "too_slow"
