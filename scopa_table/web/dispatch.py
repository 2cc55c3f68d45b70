"""From a browser's message to the function that answers it."""

import inspect
import sqlite3
from collections.abc import Callable

from scopa_table.play.dealer import utc_day
from scopa_table.play.limits import Refusal
from scopa_table.web import playing, seating
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall, log
from scopa_table.web.requests import Plain, parse


def _board(hall: Hall, client: Client) -> None:
    client.send("board", days=[hall.store.board(utc_day(ago), client.browser) for ago in (0, 1)])


_ANSWERS: dict[str, Callable[..., object]] = {
    "solo": seating.solo,
    "daily": seating.daily,
    "online": seating.online,
    "private": seating.private,
    "join": seating.join,
    "sit": seating.sit,
    "start": seating.start,
    "again": seating.again,
    "leave": seating.leave,
    "play": playing.play,
    "next": playing.next_deal,
    "back": playing.back,
    "hint": playing.hint,
    "review": playing.review,
    "record": playing.record,
    "board": _board,
    "ping": lambda _, client: client.send("pong"),
}


async def answer(hall: Hall, client: Client, text: str) -> None:
    try:
        request = parse(text)
        details = () if isinstance(request, Plain) else (request,)
        result = _ANSWERS[request.type](hall, client, *details)
        if inspect.isawaitable(result):
            await result
    except Refusal as refusal:
        client.send("refused", reason=refusal.reason)
    except sqlite3.Error as error:
        log.error("Cannot use the database (%s). Check the data folder's disk.", error)
        client.send("refused", reason="storage")
