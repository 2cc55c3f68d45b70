"""What a page is told: one seat's view of a match, and the table around it."""

from collections.abc import Iterable
from typing import Any

from scopa_env import PRIMIERA_VALUES, SUITS, Card, Move, View
from scopa_table.play.limits import Limits
from scopa_table.play.party import Party
from scopa_table.play.room import Room
from scopa_table.play.table import Match, Table


def card_names(cards: Iterable[Card]) -> list[str]:
    return [str(card) for card in cards]


def hand_of(view: View) -> list[str]:
    return card_names(sorted(view.hand, key=lambda card: card.rank))


def describe_move(move: Move) -> dict[str, Any]:
    return {"card": str(move.card), "taken": card_names(move.taken)}


def ways(view: View) -> dict[str, list[list[str]]]:
    """For each card that may be played, what it can take: the way of most worth first."""
    found: dict[str, list[list[str]]] = {str(move.card): [] for move in view.legal_moves}
    for move in view.moves_by_worth:
        found[str(move.card)].append(card_names(move.taken))
    return found


def _primiera_cards(pile: tuple[Card, ...]) -> list[dict[str, Any] | None]:
    """The best card of each suit with its value, or None where a suit is missing."""
    found: list[dict[str, Any] | None] = []
    for suit in range(SUITS):
        values = {card: int(PRIMIERA_VALUES[card.rank - 1]) for card in pile if card.suit == suit}
        best = max(values, key=values.__getitem__, default=None)
        found.append(None if best is None else {"card": str(best), "value": values[best]})
    return found


def scoresheet(match: Match) -> list[dict[str, Any]]:
    """Each side's points from a finished deal, and what they were given for."""
    start, end = match.opening, match.position
    return [
        {
            "points": {key: n - start.points[side][key] for key, n in end.points[side].items()},
            "total": end.score[side] - start.score[side],
            "cards": len(pile),
            "coins": sum(card.suit == 0 for card in pile),
            "primiera": end.primiera[side],
            "primiera_cards": _primiera_cards(pile),
        }
        for side, pile in enumerate(end.piles)
    ]


def scene(match: Match, seat: int) -> dict[str, Any]:
    """What one seat is shown of a match. Every card in it comes from that seat's view."""
    position, seats = match.position, match.position.rules.seats
    view = position.view(seat)
    shown: dict[str, Any] = {
        "turn": match.turn,
        "deal": len(match.deals),
        "target": view.rules.target,
        "dealer": (view.leader - 1) % seats,
        "to_move": view.to_move,
        "hand": hand_of(view),
        "table": card_names(view.table),
        "ways": ways(view),
        "held": [len(hand) for hand in position.hands],
        "pack": len(view.unseen) + len(view.hand) - sum(map(len, position.hands)),
        "piles": [len(pile) for pile in view.piles],
        "scope": view.scope,
        "score": view.score,
        "plays": [
            describe_move(play.move) | {"seat": play.seat, "scopa": play.scopa}
            for play in position.history[-seats:]
        ],
    }
    if view.to_move is None:
        last = position.history[-1]
        left = {*match.before.table} ^ {*(last.taken or [last.card])}
        shown["leftover"] = {"seat": view.last_taker, "cards": card_names(sorted(left))}
        shown["scoresheet"] = scoresheet(match)
    if position.done:
        shown["winner"] = match.winner
    return shown


def _kind(table: Table) -> dict[str, Any]:
    return {key: getattr(table, key) for key in ("id", "mode", "game", "bot", "day", "counted")}


def _cost_of_leaving(table: Table, party: Party) -> str | None:
    """The key of the text that warns of it, or None if nothing is at stake."""
    company = len(table.people) > 1
    if table.stage == "waiting":
        return "link_ends" if table.among_friends and not company and not party.finished else None
    return "bot_takes_over" if company and table.stage != "over" else None


def _names(table: Table, seats: Iterable[int]) -> list[str]:
    return [table.seat(number).name for number in sorted(seats)]


def _lobby(table: Table, party: Party) -> dict[str, Any]:
    """Who is waited for, and which strangers from the match before have left or gone offline."""
    held, here = party.held(), table.people | party.readers()
    return {
        "held_for": {number: reader.seat.name for number, reader in held.items()},
        "held_away": [number for number, reader in held.items() if not reader.present],
        "declined": [
            name for who, name in table.names.items() if who not in here and table.mode == "online"
        ],
        "patience": party.holding() or None,
    }


def _after_match(room: Room, party: Party) -> dict[str, Any]:
    """Where the others are: at the next table, offline, or gone for good."""
    table, following = room.table, party.current
    shown: dict[str, Any] = {}
    away = _names(table, {*table.people.values()} - room.present())
    left = table.browsers.keys() - table.players.keys() - party.readers().keys()
    if following:
        ahead, present = following.table, following.present()
        away += _names(ahead, {*ahead.players.values()} - present)
        left -= ahead.players.keys()
        if names := _names(ahead, ahead.players.values() if ahead.match else present):
            shown["rematch"] = {"names": names, "started": bool(ahead.match)}
    return shown | {"away": away, "left": _names(table, (table.browsers[who] for who in left))}


def shown_to(room: Room, seat: int, party: Party) -> dict[str, Any]:
    """All that one seat's page is told of its table."""
    table, attentive = room.table, room.attentive()
    shown: dict[str, Any] = _kind(table) | {
        "stage": table.stage,
        "invite": table.invite if table.among_friends else None,
        "hints": table.gives_hints,
        "leaving": _cost_of_leaving(table, party),
        "seat": seat,
        "seats": [
            other
            and {
                "name": other.name,
                "bot": not other.browser,
                "away": bool(other.browser) and number not in attentive,
                "left": other.left,
                "stand_in": other.left or number in room.dozing,
                "ready": other.ready,
            }
            for number, other in enumerate(table.seats)
        ],
        "patience": room.patience(),
    }
    if not table.match:
        return shown | _lobby(table, party)
    shown |= scene(table.match, seat)
    if table.stage == "over":
        if table.game == "scopa" and table.against_computer:
            shown["match_score"] = table.match.score_against_computer(seat)
        shown |= _after_match(room, party)
    return shown


def summary(table: Table, browser: str) -> dict[str, Any]:
    """A line in the list of a browser's matches. The score has its own side first."""
    seat = table.participants.get(browser)
    others = _names(table, {*table.browsers.values()} - {seat})
    score = None
    if table.match and seat is not None:
        position = table.match.position
        side = seat % 2
        score = position.score[side], position.score[1 - side]
    return _kind(table) | {"others": others, "score": score}


def way_back(party: Party, room: Room, browser: str) -> dict[str, Any] | None:
    """The menu's line for an open table: who is there, and whether a seat can be had."""
    table, present = room.table, _names(room.table, room.present())
    if table.stage == "over":
        # Friends can begin the next match from the menu, unless that is open already.
        leads_on = table.among_friends and not party.current and room is party.finished[-1]
        full = len(present) == len(table.seats)
        played = browser in table.participants
        wanted = leads_on and (not played or (bool(present) and not full))
    else:
        full = party.is_full(browser, room.names[browser])
        wanted = table.includes(browser) or not full
    line = {"present": present, "full": full, "over": table.stage == "over"}
    return summary(table, browser) | line if wanted else None


def shelf_lines(table: Table) -> dict[str, dict[str, Any]]:
    """For a match that is over or put away, its line in the list of each browser that has one."""
    if table.stage == "over":
        return {who: summary(table, who) for who in table.participants}
    party = Party([Room(table.reopened(), Limits())])
    return {
        who: summary(table, who) | {"full": party.is_full(who, name)}
        for who, name in table.names.items()
        if table.includes(who)
    }
