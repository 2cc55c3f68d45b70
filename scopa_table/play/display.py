"""What a page is told of a table, apart from its cards."""

from typing import Any

from scopa_env.engine.rules.sizes import side_of
from scopa_table.play.party import Party
from scopa_table.play.room import Room
from scopa_table.play.scene import scene
from scopa_table.play.table import Table


def _kind(table: Table) -> dict[str, Any]:
    return {key: getattr(table, key) for key in ("id", "mode", "game", "bot", "day", "counted")}


def _cost_of_leaving(table: Table, party: Party) -> str | None:
    """The key of the text that warns of it, or None if nothing is at stake."""
    company = len(table.people) > 1
    if table.stage == "over":
        return None
    if table.stage == "waiting":
        return "link_ends" if table.invite and not company and not party.finished else None
    if company:
        return "bot_takes_over"
    if len(table.players) > 1:
        return "kept_for_others"
    if table.counted:
        return "daily_waits"
    return "match_is_lost" if table.against_computer else "last_to_leave"


def shown_to(room: Room, seat: int, party: Party) -> dict[str, Any]:
    table, attentive = room.table, room.attentive()
    shown: dict[str, Any] = _kind(table) | {
        "stage": table.stage,
        "invite": table.invite,
        "hints": table.gives_hints,
        "leaving": _cost_of_leaving(table, party),
        "seat": seat,
        "seats": [
            other
            and {
                "name": other.name,
                "bot": not other.browser,
                "away": bool(other.browser) and number not in attentive,
                "ready": number in room.ready,
            }
            for number, other in enumerate(table.seats)
        ],
        "patience": room.patience(),
    }
    if not table.match:
        held = {number: friend.name for number, friend in party.held().items()}
        return shown | {"held_for": held, "patience": party.holding() or None}
    shown |= scene(table.match, seat)
    if table.stage == "over":
        if table.game == "scopa" and table.against_computer:
            shown["match_score"] = table.match.score_against_computer(seat)
        if party.current:
            following = party.current.table
            names = [following.seat(number).name for number in following.people.values()]
            shown["rematch"] = {"names": names, "started": bool(following.match)}
    return shown


def summary(table: Table, browser: str) -> dict[str, Any]:
    """A line in the list of a browser's matches. The score has its own side first."""
    seat = table.browsers.get(browser)
    others = [table.seat(number).name for number in table.browsers.values() if number != seat]
    score = None
    if table.match and seat is not None:
        position = table.match.position
        side = side_of(seat)
        score = position.score[side], position.score[1 - side]
    return _kind(table) | {"others": others, "score": score}
