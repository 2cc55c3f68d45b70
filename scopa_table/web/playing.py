"""Requests made from a seat, during a match and after it."""

import asyncio
import time
from dataclasses import replace

from scopa_env import InputError, Move
from scopa_table.bots.review import review as find_better_moves
from scopa_table.play.limits import Refusal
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
    if not room.ready:
        room.waiting_since = time.monotonic()
    room.ready.add(seat)
    back(hall, client)


def back(hall: Hall, client: Client) -> None:
    """Take the seat back from a stand-in."""
    room, _ = place_of(hall, client)
    room.arrive(client.browser)
    hall.refresh(room)


async def hint(hall: Hall, client: Client) -> None:
    room, seat, match = _on_turn(hall, client)
    if not room.table.gives_hints:
        raise Refusal("no_hints")
    if not room.table.seat(seat).hinted:
        hall.commit(room.table.changing_seat(seat, hinted=True))
    if room.hint is None or room.hint[0] != match.turn:
        seed = hall.dealer.bot_seed(None, match.turn)
        room.hint = match.turn, await hall.bots.adviser.hint(match.position.view(seat), seed)
    client.send("hint", turn=match.turn, **describe_move(room.hint[1]))


def review(hall: Hall, client: Client) -> None:
    """It takes seconds, so the answer follows when it is ready."""
    room, seat = place_of(hall, client, "over")
    if seat not in room.reviews:
        room.reviews[seat] = asyncio.create_task(
            find_better_moves(hall.bots.reviewer, room.table, seat)
        )
    task = room.reviews[seat]

    def answer(_: object) -> None:
        if not task.cancelled():
            client.send("review", id=room.table.id, **task.result())

    task.add_done_callback(answer)


def record(hall: Hall, client: Client) -> None:
    room, _ = place_of(hall, client, "over")
    client.send("record", game=room.table.game, line=room.table.record().to_json())
