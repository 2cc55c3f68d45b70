"""Requests made from a seat during a match."""

from dataclasses import replace

from scopa_env import InputError, Move
from scopa_env.errors import PlayerError
from scopa_table.play.limits import Refusal
from scopa_table.play.log import log
from scopa_table.play.match import Match
from scopa_table.play.room import Room
from scopa_table.play.scene import describe_move
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Play
from scopa_table.web.seating import place_of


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
    room.ready.add(seat)
    back(hall, client)


def back(hall: Hall, client: Client) -> None:
    """Take the seat back from a stand-in."""
    room, _ = place_of(hall, client)
    room.arrive(client.browser)
    hall.refresh(room)


def hint(hall: Hall, client: Client) -> None:
    room, seat, match = _on_turn(hall, client)
    if not room.table.gives_hints:
        raise Refusal("no_hints")

    async def answer() -> None:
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

    client.start("hint", answer)
