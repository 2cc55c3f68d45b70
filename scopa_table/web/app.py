"""The ASGI application: the page, its files, the cards and the WebSocket."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute

from scopa_env import Card
from scopa_env.engine.rules.bits import CARDS
from scopa_env.pictures import card_svg
from scopa_table.play.table import new_token
from scopa_table.web.caretaker import Caretaker
from scopa_table.web.hall import Hall
from scopa_table.web.sockets import COOKIE, Door, token_of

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
