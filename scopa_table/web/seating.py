"""Requests that find, change or give up a seat. A browser has at most one."""

import secrets
import time
from collections.abc import Callable

from scopa_table.bots.roster import HOUSE_BOT
from scopa_table.play.dealer import utc_day
from scopa_table.play.limits import Refusal
from scopa_table.play.room import Room
from scopa_table.play.table import Mode, Seat, Stage, Table, new_token
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Daily, Join, Online, Private, Sit, Solo


def place_of(hall: Hall, client: Client, stage: Stage | None = None) -> tuple[Room, int]:
    room = hall.seated.get(client.browser)
    if room is None or stage not in (None, room.table.stage):
        raise Refusal("not_now")
    return room, room.table.people[client.browser]


def leave(hall: Hall, client: Client) -> None:
    if client.browser in hall.seated:
        room, seat = place_of(hall, client)
        table = room.table
        hall.commit(
            table.changing_seat(seat, left=True) if table.match else table.with_seat(seat, None)
        )


def _move_to(hall: Hall, client: Client, table: Table) -> None:
    if table.id not in hall.rooms:
        hall.check_space(client)
    leave(hall, client)
    hall.commit(table, client.address)


def _seated(table: Table, client: Client, name: str, wish: int = 0) -> Table:
    if None not in table.seats:
        raise Refusal("full")
    number = wish if table.seats[wish] is None else table.seats.index(None)
    return table.with_seat(number, Seat(name, client.browser))


def _new_table(hall: Hall, mode: Mode, request: Solo | Private, invite: str | None = None) -> Table:
    if request.bot not in hall.bots.offered(request.game):
        raise Refusal("no_bot")
    return Table.empty(mode, request.game, request.bot, invite=invite)


def _find(hall: Hall, wanted: Callable[[Table], bool]) -> Room | None:
    return next((room for room in hall.rooms.values() if wanted(room.table)), None)


def _is_at(hall: Hall, client: Client, table: Table) -> bool:
    """If so, the client is shown the table again."""
    room = hall.seated.get(client.browser)
    if room and room.table.id == table.id:
        hall.refresh(room)
        return True
    return False


def solo(hall: Hall, client: Client, request: Solo) -> None:
    table = _new_table(hall, "solo", request)
    # Dealing is an advantage, so the seat is drawn.
    table = _seated(table, client, request.name, secrets.randbelow(len(table.seats)))
    _move_to(hall, client, hall.dealt(table))


def daily(hall: Hall, client: Client, request: Daily) -> None:
    """A first attempt can be put down but never started afresh."""
    day = utc_day()
    first = hall.store.first_attempt(day, client.browser)
    if first is None or first.stage == "over":
        table = Table.empty("daily", "scopa", HOUSE_BOT, day=day, counted=first is None)
        _move_to(hall, client, hall.dealt(_seated(table, client, request.name)))
    elif not _is_at(hall, client, first):
        _move_to(hall, client, first.changing_seat(0, name=request.name))


def _without_the_absent(room: Room) -> Table:
    table, long_ago = room.table, time.monotonic() - room.limits.reload
    for browser, since in room.offline.items():
        if since < long_ago:
            table = table.with_seat(room.table.people[browser], None)
    return table


def online(hall: Hall, client: Client, request: Online) -> None:
    room = _find(hall, lambda t: (t.mode, t.game, t.stage) == ("online", request.game, "waiting"))
    table = _without_the_absent(room) if room else Table.empty("online", request.game, HOUSE_BOT)
    if not _is_at(hall, client, table):
        table = _seated(table, client, request.name)
        _move_to(hall, client, table if None in table.seats else hall.dealt(table))


def private(hall: Hall, client: Client, request: Private) -> None:
    table = _new_table(hall, "private", request, new_token())
    _move_to(hall, client, _seated(table, client, request.name))


def _invited_to(hall: Hall, invite: str) -> Table | None:
    def fits(table: Table) -> bool:
        same = table.invite and secrets.compare_digest(table.invite.encode(), invite.encode())
        return bool(same) and table.stage != "over"

    room = _find(hall, fits)
    return room.table if room else None


def _enter(hall: Hall, client: Client, table: Table, name: str, wish: int = 0) -> None:
    if _is_at(hall, client, table):
        return
    browsers = [seat and seat.browser for seat in table.seats]
    if client.browser in browsers:
        _move_to(hall, client, table.changing_seat(browsers.index(client.browser), left=False))
    else:
        _move_to(hall, client, _seated(table, client, name, wish))


def join(hall: Hall, client: Client, request: Join) -> None:
    table = _invited_to(hall, request.invite)
    if table is None:
        raise Refusal("no_invite")
    _enter(hall, client, table, request.name)


def again(hall: Hall, client: Client) -> None:
    """Friends meet for another match under the same invite."""
    room, seat = place_of(hall, client, "over")
    old = room.table
    if old.invite is None:
        raise Refusal("not_now")
    new = Table.empty("private", old.game, old.bot, invite=old.invite)
    _enter(hall, client, _invited_to(hall, old.invite) or new, old.seat(seat).name, seat)


def sit(hall: Hall, client: Client, request: Sit) -> None:
    """Move to another seat, changing places with whoever has it."""
    room, own = place_of(hall, client, "waiting")
    table, other = room.table, request.seat
    if table.mode != "private" or other not in range(len(table.seats)):
        raise Refusal("not_now")
    hall.commit(table.with_seat(own, table.seats[other]).with_seat(other, table.seats[own]))


def start(hall: Hall, client: Client) -> None:
    room, _ = place_of(hall, client, "waiting")
    hall.commit(
        hall.dealt(_without_the_absent(room) if room.table.mode == "online" else room.table)
    )
