"""Answers to a browser's messages. Those about seats are in `seating`."""

from collections.abc import Callable
from dataclasses import replace

from scopa_env import InputError, Move
from scopa_env.errors import PlayerError
from scopa_table.bots.adviser import review as find_better_moves
from scopa_table.play.clock import utc_day
from scopa_table.play.display import describe_move
from scopa_table.play.limits import Refusal, log, log_failure
from scopa_table.play.room import Room
from scopa_table.play.table import Match, Table
from scopa_table.storage.store import SHELF_ROWS
from scopa_table.web import seating
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Finished, Matches, Plain, Play, parse
from scopa_table.web.seating import place_of

# During a match


def _on_turn(hall: Hall, client: Client) -> tuple[Room, int, Match]:
    room, seat = place_of(hall, client, "playing")
    match = room.table.match
    if not match or match.position.to_move != seat:
        raise Refusal("not_your_turn")
    return room, seat, match


def play(hall: Hall, client: Client, request: Play) -> None:
    room, seat, match = _on_turn(hall, client)
    if request.turn != match.turn:
        raise Refusal("stale")
    try:
        match = match.play(Move(request.card, request.taken))
    except InputError:
        raise Refusal("illegal") from None
    room.dozing.discard(seat)
    hall.commit(replace(room.table, match=match))


def next_deal(hall: Hall, client: Client) -> None:
    room, seat = place_of(hall, client, "scored")
    room.arrive(client.browser)
    hall.commit(room.table.changing_seat(seat, ready=True))


def back(hall: Hall, client: Client) -> None:
    """Take the seat back from a stand-in."""
    room, _ = place_of(hall, client)
    room.arrive(client.browser)
    hall.refresh(room)


def hint(hall: Hall, client: Client) -> None:
    room, seat, match = _on_turn(hall, client)
    if not room.table.gives_hints:
        raise Refusal("no_hints")

    async def errand() -> None:
        if room.hint is None or room.hint[0] != match.turn:
            view, seed = match.position.view(seat), hall.dealer.bot_seed(None, match.turn)
            try:
                room.hint = match.turn, await hall.bots.hint(view, seed, hall.limits)
            except PlayerError as error:
                log.error("%s There is no hint.", error)
                raise Refusal("no_hint") from None
        # Only a hint that comes in time is given, and marks the record.
        if hall.seated.get(client.browser) is room and room.table.match is match:
            if not room.table.gives_hints:
                raise Refusal("no_hints")
            hall.commit(room.table.changing_seat(seat, hinted=True))
            client.send("hint", id=room.table.id, turn=match.turn, **describe_move(room.hint[1]))

    client.start("hint", errand)


# Finished matches and the leaderboard


def _finished(hall: Hall, client: Client, identity: str | None) -> Table:
    room = hall.seated.get(client.browser)
    if room and identity in (None, room.table.id):
        table: Table | None = room.table
    else:
        table = hall.store.match_of(client.browser, identity or "")
    if not table or table.stage != "over":
        raise Refusal("not_now")
    return table


def matches(hall: Hall, client: Client, request: Matches) -> None:
    rows = hall.store.finished(client.browser, request.skip)
    more = bool(hall.store.finished(client.browser, request.skip + SHELF_ROWS))
    client.send("matches", skip=request.skip, rows=rows, more=more)


def review(hall: Hall, client: Client, request: Finished) -> None:
    """It takes seconds, so the answer follows when it is ready."""
    table = _finished(hall, client, request.id)

    async def errand() -> None:
        found = {"failed": True}
        try:
            found = await find_better_moves(hall.bots.reviewer, table, client.browser)
        except PlayerError as error:
            log.error("%s There is no review.", error)
        except Exception as error:
            log_failure("review a match", error)
        client.send("review", id=table.id, **found)

    client.start("review", errand)


def record(hall: Hall, client: Client, request: Finished) -> None:
    table = _finished(hall, client, request.id)
    time = hall.store.finished_at(table)
    client.send("record", game=table.game, time=time, line=table.record().to_json())


def board(hall: Hall, client: Client) -> None:
    """Of today and yesterday, and of an earlier day whose match has only now been finished."""
    room = hall.seated.get(client.browser)
    days = dict.fromkeys([utc_day(), utc_day(1), room.table.day if room else None])
    client.send("board", days=[hall.store.board(day, client.browser) for day in days if day])


_ANSWERS: dict[str, Callable[..., None]] = {
    "solo": seating.solo,
    "daily": seating.daily,
    "online": seating.online,
    "leave": seating.leave,
    "private": seating.private,
    "join": seating.join,
    "resume": seating.resume,
    "give_up": seating.give_up,
    "again": seating.again,
    "sit": seating.sit,
    "free": seating.free,
    "start": seating.start,
    "play": play,
    "next": next_deal,
    "back": back,
    "hint": hint,
    "matches": matches,
    "review": review,
    "record": record,
    "board": board,
    "ping": lambda _, client: client.send("pong"),
}


def answer(hall: Hall, client: Client, text: str) -> None:
    """Answer one message. It never waits, so a pong shows that all before the ping is done."""
    with client.refusing():
        request = parse(text)
        details = () if isinstance(request, Plain) else (request,)
        _ANSWERS[request.type](hall, client, *details)
