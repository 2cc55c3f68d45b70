"""Requests about finished matches: a browser's own, and the leaderboard."""

from scopa_env.errors import PlayerError
from scopa_table.bots.review import review as find_better_moves
from scopa_table.play.clock import utc_day
from scopa_table.play.limits import Refusal
from scopa_table.play.log import log, log_failure
from scopa_table.play.table import Table
from scopa_table.storage.store import SHELF_ROWS
from scopa_table.web.client import Client
from scopa_table.web.hall import Hall
from scopa_table.web.requests import Finished, Matches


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

    async def answer() -> None:
        found, seat = {"failed": True}, table.browsers[client.browser]
        try:
            found = await find_better_moves(hall.bots.reviewer, table, seat)
        except PlayerError as error:
            log.error("%s There is no review.", error)
        except Exception as error:
            log_failure("review a match", error)
        client.send("review", id=table.id, **found)

    client.start("review", answer)


def record(hall: Hall, client: Client, request: Finished) -> None:
    table = _finished(hall, client, request.id)
    time = hall.store.finished_at(table)
    client.send("record", game=table.game, time=time, line=table.record().to_json())


def board(hall: Hall, client: Client) -> None:
    """Of today and yesterday, and of an earlier day whose match has only now been finished."""
    room = hall.seated.get(client.browser)
    days = dict.fromkeys([utc_day(), utc_day(1), room.table.day if room else None])
    client.send("board", days=[hall.store.board(day, client.browser) for day in days if day])
