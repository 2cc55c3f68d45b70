"""The ASGI application: the WebSocket and who may connect to it, the page, and its files."""

import asyncio
import hashlib
import ipaddress
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from scopa_env import CARDS, GAMES, Card
from scopa_env.pictures import card_svg
from scopa_table.play.limits import NICKNAME_LETTERS, Allowance
from scopa_table.play.table import new_token
from scopa_table.web.answers import answer
from scopa_table.web.caretaker import Caretaker
from scopa_table.web.client import Client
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
    """Admits WebSocket connections within the limits, and serves each until it ends."""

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
        """Serve a connection. Returns the reason to close it, or None if the browser closed it."""
        bots = {game: self._hall.bots.offered(game) for game in GAMES}
        client.send("hello", bots=bots, nickname_letters=NICKNAME_LETTERS)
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


# The page and its files


_STATIC = Path(__file__).parents[1] / "static"
# Not left to the system, whose list may call a script plain text, which browsers refuse to run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}
_COOKIE_SECONDS = 365 * 24 * 3600


@cache
def _files() -> dict[str, bytes]:
    paths = [path for path in _STATIC.rglob("*") if path.suffix in _TYPES]
    files = {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in paths}
    files |= {f"cards/{Card(card)}.svg": card_svg(card).encode() for card in range(CARDS)}
    return files | {"cards/back.svg": card_svg(None).encode()}


def make_app(hall: Hall) -> Starlette:
    files = _files()
    tags = {name: f'"{hashlib.sha256(body).hexdigest()[:16]}"' for name, body in files.items()}

    async def file(request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        if name not in files:
            raise HTTPException(404, headers=_HEADERS)
        headers = _HEADERS | {"ETag": tags[name]}
        if name == "index.html":
            response = Response(files[name], headers=headers, media_type="text/html")
            # Without a path, the cookie holds for the folder that a proxy gave the page.
            response.set_cookie(
                COOKIE,
                token_of(request) or new_token(),
                max_age=_COOKIE_SECONDS,
                path=None,
                secure=request.url.scheme == "https",
                httponly=True,
            )
            return response
        if tags[name] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(files[name], headers=headers, media_type=_TYPES[Path(name).suffix])

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        caretaker = asyncio.create_task(Caretaker(hall).work())
        yield
        caretaker.cancel()
        for room in hall.rooms.values():
            room.stop()

    return Starlette(
        routes=[WebSocketRoute("/socket", Door(hall).enter), Route("/{name:path}", file)],
        middleware=[Middleware(GZipMiddleware, compresslevel=4)],
        lifespan=lifespan,
    )
