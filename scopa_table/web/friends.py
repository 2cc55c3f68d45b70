"""Requests that bring people together: invites, the way back, and the seats of a lobby."""

from scopa_table.play.limits import Refusal
from scopa_table.play.party import Party
from scopa_table.play.room import Room
from scopa_table.play.table import Table, new_token
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Join, Private, Resume, Sit
from scopa_table.web.seating import is_at, move_to, new_table, place_of, without_the_gone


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
