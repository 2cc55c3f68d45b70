"""From a browser's message to the function that answers it."""

from collections.abc import Callable

from scopa_table.web import friends, playing, results, seating
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Plain, parse

_ANSWERS: dict[str, Callable[..., None]] = {
    "solo": seating.solo,
    "daily": seating.daily,
    "online": seating.online,
    "leave": seating.leave,
    "private": friends.private,
    "join": friends.join,
    "resume": friends.resume,
    "again": friends.again,
    "sit": friends.sit,
    "free": friends.free,
    "start": friends.start,
    "play": playing.play,
    "next": playing.next_deal,
    "back": playing.back,
    "hint": playing.hint,
    "matches": results.matches,
    "review": results.review,
    "record": results.record,
    "board": results.board,
    "ping": lambda _, client: client.send("pong"),
}


def answer(hall: Hall, client: Client, text: str) -> None:
    """Never waits, so a pong tells the page that all before its ping has been dealt with."""
    with client.refusing():
        request = parse(text)
        details = () if isinstance(request, Plain) else (request,)
        _ANSWERS[request.type](hall, client, *details)
