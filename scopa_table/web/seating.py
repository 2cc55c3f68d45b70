"""Requests that find or give up a seat. A browser has at most one."""

import secrets

from scopa_table.bots.roster import HOUSE_BOT
from scopa_table.play.clock import utc_day
from scopa_table.play.limits import Refusal
from scopa_table.play.room import Room
from scopa_table.play.table import Mode, Stage, Table
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Daily, Online, Private, Solo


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
            table.changing_seat(seat, left=True) if table.match else table.with_seat(seat, None),
            client,
        )


def move_to(hall: Hall, client: Client, table: Table) -> None:
    """Leave the old table for one that already shows the client in a seat."""
    if table.id not in hall.rooms:
        hall.check_space(client)
    with hall.on_the_way(client.browser):
        leave(hall, client)
        hall.commit(table, client)


def is_at(hall: Hall, client: Client, table: Table) -> bool:
    """If so, the client is shown the table again."""
    room = hall.seated.get(client.browser)
    if room and room.table.id == table.id:
        hall.refresh(room)
        return True
    return False


def new_table(hall: Hall, mode: Mode, request: Solo | Private, invite: str | None = None) -> Table:
    if request.bot not in hall.bots.offered(request.game):
        raise Refusal("no_bot")
    return Table.empty(mode, request.game, request.bot, invite=invite)


def solo(hall: Hall, client: Client, request: Solo) -> None:
    table = new_table(hall, "solo", request)
    # Dealing is an advantage, so the seat is drawn.
    table = table.seating(secrets.randbelow(len(table.seats)), client.browser, request.name)
    move_to(hall, client, hall.dealer.dealt(table))


def daily(hall: Hall, client: Client, request: Daily) -> None:
    """A first attempt can be put down but never started afresh."""
    day = utc_day()
    first = hall.store.first_attempt(day, client.browser)
    if first is None or first.stage == "over":
        table = Table.empty("daily", "scopa", HOUSE_BOT, day=day, counted=first is None)
        move_to(hall, client, hall.dealer.dealt(table.seating(0, client.browser, request.name)))
    elif not is_at(hall, client, first):
        move_to(hall, client, first.changing_seat(0, name=request.name, left=False))


def without_the_gone(room: Room) -> Table:
    table = room.table
    for seat in room.gone():
        table = table.with_seat(seat, None)
    return table


def online(hall: Hall, client: Client, request: Online) -> None:
    table = Table.empty("online", request.game, HOUSE_BOT)
    for room in hall.rooms.values():
        if (room.table.mode, room.table.game, room.table.match) == (table.mode, table.game, None):
            table = without_the_gone(room)
    if not is_at(hall, client, table):
        table = table.seating(table.seats.index(None), client.browser, request.name)
        move_to(hall, client, table if None in table.seats else hall.dealer.dealt(table))
