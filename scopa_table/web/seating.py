"""Answers to the requests that find, change or give up a seat. A browser has at most one."""

import secrets
from dataclasses import replace
from itertools import combinations

from scopa_env import GAMES
from scopa_table.bots.roster import HOUSE_BOT
from scopa_table.play.clock import utc_day
from scopa_table.play.limits import Refusal
from scopa_table.play.party import Party
from scopa_table.play.room import Room
from scopa_table.play.table import Mode, Stage, Table, new_token
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Daily, GiveUp, Join, Online, Private, Resume, Sit, Solo


def place_of(hall: Hall, client: Client, stage: Stage | None = None) -> tuple[Room, int]:
    room = hall.seated.get(client.browser)
    if room is None or stage not in (None, room.table.stage):
        raise Refusal("not_now")
    return room, room.table.people[client.browser]


# Leaving a table, and taking a seat at another


def leave(hall: Hall, client: Client, *, for_good: bool = False) -> None:
    """Where others play on, a bot takes the seat. Any other match waits on the menu."""
    if client.browser not in hall.seated:
        return
    room, seat = place_of(hall, client)
    table = room.table
    if not table.match:
        hall.commit(table.vacating(seat), client)
    elif for_good or len(table.people) > 1:
        hall.commit(table.changing_seat(seat, left=True), client)
    else:
        hall.close(room, table, client)


def give_up(hall: Hall, client: Client, request: GiveUp) -> None:
    """Take a match that was put away off one menu. It is deleted once all its players do so."""
    table = None if request.id in hall.rooms else hall.store.match_of(client.browser, request.id)
    if not table or table.stage == "over" or (table.counted and table.day == utc_day()):
        raise Refusal("not_now")
    table = table.resigning(client.browser)
    if table.browsers.keys() - table.resigned:
        hall.store.amend(table)
    else:
        hall.store.delete(table)
        hall.explain(table.names, "all_left", table)
    for browser in client.browser, *table.names:
        hall.show_menu(browser)
    for room in hall.party(table.invite).rooms:
        hall.refresh(room)


def _move_to(hall: Hall, client: Client, table: Table, *, for_good: bool = False) -> None:
    """Leave the old table for one that already shows the client in a seat."""
    if table.id not in hall.rooms:
        hall.check_space(client)
    with hall.on_the_way(client.browser):
        leave(hall, client, for_good=for_good)
        hall.commit(table, client)


def _is_at(hall: Hall, client: Client, table: Table) -> bool:
    """If so, the client is shown the table again."""
    room = hall.seated.get(client.browser)
    if room and room.table.id == table.id:
        hall.refresh(room)
        return True
    return False


def _enter(hall: Hall, client: Client, party: Party, name: str, wish: int = 0) -> None:
    """Sit down at a party's current table. Strangers begin as soon as it is full."""
    room = party.current
    assert room
    if _is_at(hall, client, room.table):
        return
    seat = party.seat_for(client.browser, name, wish)
    table = room.without_gone_strangers().seating(seat, client.browser, name)
    begins = table.mode == "online" and not table.match and None not in table.seats
    _move_to(hall, client, hall.dealer.dealt(table) if begins else table)


def _invited(hall: Hall, invite: str | None) -> Party:
    """An invite leads to its match, even one that was put away, or after that to the next."""
    party = hall.invited(invite)
    if party.current:
        return party
    if not party.finished:
        raise Refusal("no_invite")
    return hall.opening(party.next_table())


def resume(hall: Hall, client: Client, request: Resume) -> None:
    """Go back to a table that was left, on to its next match, or to a match that was put away."""
    room = hall.rooms.get(request.id)
    table = room.table if room else hall.store.match_of(client.browser, request.id)
    ended = table and table.stage == "over" and not (room and table.among_friends)
    if not table or ended or client.browser not in table.names:
        hall.show_menu(client.browser)
        raise Refusal("gone")
    if table.stage == "over":
        party = _invited(hall, table.invite)
    else:
        party = hall.party_at(room) if room else hall.opening(table)
    _enter(hall, client, party, request.name or table.names[client.browser])


# Against the computer


def _new_table(hall: Hall, mode: Mode, request: Solo | Private, invite: str | None = None) -> Table:
    if request.bot not in hall.bots.offered(request.game):
        raise Refusal("no_bot")
    return Table.empty(mode, request.game, request.bot, invite=invite)


def solo(hall: Hall, client: Client, request: Solo) -> None:
    """It takes the place of another such match that is being played. The page asks first."""
    table, old = _new_table(hall, "solo", request), hall.seated.get(client.browser)
    # Dealing is an advantage, so the seat is drawn.
    table = table.seating(secrets.randbelow(len(table.seats)), client.browser, request.name)
    replaces = old is not None and old.table.mode == "solo"
    _move_to(hall, client, hall.dealer.dealt(table), for_good=replaces)


def daily(hall: Hall, client: Client, request: Daily) -> None:
    """A first attempt can be put down but never started afresh."""
    day = utc_day()
    first = hall.store.first_attempt(day, client.browser)
    if first is None or first.stage == "over":
        table = Table.empty("daily", "scopa", HOUSE_BOT, day=day, counted=first is None)
        _move_to(hall, client, hall.dealer.dealt(table.seating(0, client.browser, request.name)))
    elif not _is_at(hall, client, first):
        _move_to(hall, client, first.changing_seat(0, name=request.name, left=False))


# With strangers


def _waiting_for_strangers(hall: Hall, game: str) -> list[Room]:
    """In the order in which they are filled: rematches first, the fullest first, then the queue."""
    rooms = [
        room
        for room in hall.rooms.values()
        if (room.table.mode, room.table.game, room.table.stage) == ("online", game, "waiting")
    ]
    return sorted(rooms, key=lambda room: (not room.table.invite, -len(room.present())))


def _queue(hall: Hall, client: Client, game: str, name: str) -> None:
    rooms = _waiting_for_strangers(hall, game)
    if any(_is_at(hall, client, room.table) for room in rooms):
        return
    parties = (
        party for party in map(hall.party_at, rooms) if party.seats_for(client.browser, name)
    )
    party = next(parties, None) or hall.opening(Table.empty("online", game, HOUSE_BOT))
    _enter(hall, client, party, name)


def online(hall: Hall, client: Client, request: Online) -> None:
    _queue(hall, client, request.game, request.name)


def bring_strangers_together(hall: Hall) -> None:
    """Give the seats of a rematch that are no longer held to others who wait for that game."""
    for game in GAMES:
        for target, source in combinations(_waiting_for_strangers(hall, game), 2):
            # An earlier move may have closed either table, or begun its match.
            if all(
                room.table.id in hall.rooms and not room.table.match for room in (target, source)
            ):
                _move_over(hall, source, target)


def _move_over(hall: Hall, source: Room, target: Room) -> None:
    """Those who mean to play again move only together, and not while they wait for someone."""
    people = [who for who in source.table.people if who in hall.audience]
    if not people or not target.present():
        return
    vacant = len(hall.party_at(target).seats_for(people[0], source.names[people[0]]))
    if source.table.invite and (len(people) > vacant or hall.party_at(source).holding()):
        return
    for browser in people[:vacant]:
        client = next(iter(hall.audience.clients[browser]))
        _enter(hall, client, hall.party_at(target), source.names[browser])


# Invites, playing again, and the seats of a lobby


def private(hall: Hall, client: Client, request: Private) -> None:
    table = _new_table(hall, "private", request, new_token())
    _move_to(hall, client, table.seating(0, client.browser, request.name))


def join(hall: Hall, client: Client, request: Join) -> None:
    _enter(hall, client, _invited(hall, request.invite), request.name)


def again(hall: Hall, client: Client) -> None:
    """Go on to the next match. A stranger who is too late for it joins the queue."""
    room, seat = place_of(hall, client, "over")
    if room.table.mode not in ("private", "online"):
        raise Refusal("not_now")
    invite, name = room.table.invite or new_token(), room.table.seat(seat).name
    if not room.table.invite:
        hall.commit(replace(room.table, invite=invite))
    party = _invited(hall, invite)
    assert party.current
    abandoned = party.current.table.match and not party.current.present()
    if room.table.mode == "online" and (abandoned or not party.seats_for(client.browser, name)):
        _queue(hall, client, room.table.game, name)
    else:
        _enter(hall, client, party, name, seat)


def _in_lobby(hall: Hall, client: Client, request: Sit) -> tuple[Room, int]:
    room, own = place_of(hall, client, "waiting")
    if not room.table.among_friends or request.seat not in range(len(room.table.seats)):
        raise Refusal("not_now")
    return room, own


def sit(hall: Hall, client: Client, request: Sit) -> None:
    """Move to another seat, changing places with whoever has it."""
    room, own = _in_lobby(hall, client, request)
    table, other = room.table, request.seat
    hall.commit(table.with_seat(own, table.seats[other]).with_seat(other, table.seats[own]))


def free(hall: Hall, client: Client, request: Sit) -> None:
    """Clear the seat of someone who is offline, or stop holding it for them."""
    room, _ = _in_lobby(hall, client, request)
    table, reader = room.table, hall.party_at(room).held().get(request.seat)
    if request.seat in room.present() or (reader and reader.present):
        raise Refusal("not_now")
    if reader and reader.seat.browser:
        table = replace(table, excused=(*table.excused, reader.seat.browser))
    hall.commit(table.vacating(request.seat))


def start(hall: Hall, client: Client) -> None:
    room, _ = place_of(hall, client, "waiting")
    if hall.party_at(room).holding():
        raise Refusal("friends_expected")
    hall.commit(hall.dealer.dealt(room.without_gone_strangers()))
