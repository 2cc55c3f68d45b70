"""Answers to the requests that find, change or give up a seat. A browser has at most one."""

import secrets

from scopa_table.bots.roster import HOUSE_BOT
from scopa_table.play.clock import utc_day
from scopa_table.play.limits import Refusal
from scopa_table.play.room import Party, Room
from scopa_table.play.table import Mode, Stage, Table, new_token
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Daily, Join, Online, Private, Resume, Sit, Solo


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


# Friends: invites, the way back to a match, and the seats of a lobby


def private(hall: Hall, client: Client, request: Private) -> None:
    table = new_table(hall, "private", request, new_token())
    move_to(hall, client, table.seating(0, client.browser, request.name))


def _opening(hall: Hall, party: Party, table: Table) -> Party:
    """The party as it will be once a new table is open, or one that was put away."""
    return Party([*party.finished, Room(table.reopened(), hall.limits)])


def _enter(hall: Hall, client: Client, party: Party, name: str, wish: int = 0) -> None:
    assert party.current
    table = party.current.table
    if not is_at(hall, client, table):
        seat = party.seat_for(client.browser, name, wish)
        move_to(hall, client, table.seating(seat, client.browser, name))


def _invited(hall: Hall, invite: str) -> Party:
    """An invite leads to its match, even one that was put away, or after that to the next."""
    party = hall.party(invite)
    if party.current:
        return party
    if table := hall.store.put_away_under(invite):
        return _opening(hall, party, table)
    if not party.finished:
        raise Refusal("no_invite")
    old = party.finished[0].table
    return _opening(hall, party, Table.empty("private", old.game, old.bot, invite=invite))


def join(hall: Hall, client: Client, request: Join) -> None:
    _enter(hall, client, _invited(hall, request.invite), request.name)


def again(hall: Hall, client: Client) -> None:
    room, seat = place_of(hall, client, "over")
    if room.table.invite is None:
        raise Refusal("not_now")
    _enter(hall, client, _invited(hall, room.table.invite), room.table.seat(seat).name, seat)


def resume(hall: Hall, client: Client, request: Resume) -> None:
    """Go back to a table that was left, or to a match that was put away."""
    if room := hall.rooms.get(request.id):
        table = room.table if room.welcomes(client.browser) else None
    else:
        table = hall.store.match_of(client.browser, request.id)
    if not table or table.stage == "over":
        hall.show_menu(client.browser)
        raise Refusal("gone")
    party = hall.party(table.invite)
    party = Party([*party.finished, room]) if room else _opening(hall, party, table)
    _enter(hall, client, party, request.name)


def _in_lobby(hall: Hall, client: Client, request: Sit) -> tuple[Room, int]:
    room, own = place_of(hall, client, "waiting")
    if room.table.mode != "private" or request.seat not in range(len(room.table.seats)):
        raise Refusal("not_now")
    return room, own


def sit(hall: Hall, client: Client, request: Sit) -> None:
    """Move to another seat, changing places with whoever has it."""
    room, own = _in_lobby(hall, client, request)
    table, other = room.table, request.seat
    hall.commit(table.with_seat(own, table.seats[other]).with_seat(other, table.seats[own]))


def free(hall: Hall, client: Client, request: Sit) -> None:
    """Clear the seat of someone who is offline."""
    room, _ = _in_lobby(hall, client, request)
    if request.seat in room.attentive():
        raise Refusal("not_now")
    hall.commit(room.table.with_seat(request.seat, None))


def start(hall: Hall, client: Client) -> None:
    room, _ = place_of(hall, client, "waiting")
    if hall.party(room.table.invite).holding():
        raise Refusal("friends_expected")
    table = without_the_gone(room) if room.table.mode == "online" else room.table
    hall.commit(hall.dealer.dealt(table))
