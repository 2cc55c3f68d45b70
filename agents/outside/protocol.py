"""The JSON-lines protocol: a view goes out on one line, and a move comes back on one."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from scopa_env import CATEGORIES, Card, InputError, Move, Play, Rules, View, parse_cards
from scopa_env.engine import kernels
from scopa_env.engine.rules.bits import ALL
from scopa_env.engine.rules.sizes import deal_length, round_length
from scopa_env.internal import (
    EPISODES,
    from_set,
    house_rules,
    new_games,
    one_of,
    pack_move,
    parse_deck,
    resolve_rules,
    to_set,
    whole_number,
)

PROTOCOL = 1
MAX_LINE = 2**20
_MAX_POINTS = 10_000


def _names(cards: Iterable[Card]) -> list[str]:
    return [str(card) for card in cards]


def encode_move(move: Move | Play) -> dict[str, Any]:
    return {"card": str(move.card), "taken": _names(move.taken)}


def decode_move(data: Any) -> Move:
    if not isinstance(data, dict) or "card" not in data:
        raise InputError('A move is an object such as {"card": "7C", "taken": ["3S", "4B"]}.')
    return Move(data["card"], data.get("taken") or ())


def decode_line(line: bytes) -> Any:
    if len(line) > MAX_LINE:
        raise InputError(f"The line is longer than the limit of {MAX_LINE:,} bytes.")
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        shown = line[:80].decode(errors="replace").strip()
        raise InputError(f"{shown!r} is not JSON. Write one JSON object on each line.") from None


def encode_view(view: View, seed: int) -> dict[str, Any]:
    request = {
        "protocol": PROTOCOL,
        "game": view.rules.game,
        "rules": house_rules(view.rules),
        "episode": view.episode,
        "seat": view.seat,
        "hand": _names(view.hand),
        "table": _names(view.table),
        "history": [
            {"seat": play.seat, **encode_move(play), "scopa": play.scopa} for play in view.history
        ],
        "piles": [_names(pile) for pile in view.piles],
        "scope": view.scope,
        "score": view.score,
        "points": view.points,
        "legal_moves": [encode_move(move) for move in view.legal_moves],
        "seed": seed,
    }
    if view.pending is not None:
        request["touched"] = _names([view.pending, *view.touched])
    return request


def decode_view(request: Any, game: str) -> View:
    """The view in a request, rebuilt by replaying its history. `game` is the default."""
    if not isinstance(request, dict):
        raise InputError("A request is a JSON object.")
    if request.get("protocol", PROTOCOL) != PROTOCOL:
        raise InputError(f"This release speaks protocol {PROTOCOL} only. Upgrade scopa-env.")
    for key in ("hand", "table", "history"):
        if not isinstance(request.get(key), list):
            raise InputError(f"A request needs {key!r}, as a list.")
    rules = resolve_rules(request.get("game", game), request.get("rules"))
    moves = [decode_move(play) for play in request["history"]]
    if len(moves) >= deal_length(rules):
        raise InputError("The history holds a whole deal, so there is no move left to make.")
    seat = whole_number("seat", request.get("seat", len(moves) % rules.seats), 0, rules.seats - 1)
    episode = one_of("episode", request.get("episode", "deal"), EPISODES)
    table = parse_cards(request["table"])

    games = new_games(rules, 1, match=episode == "match")
    games["deal"] = (seat - len(moves)) % rules.seats
    games["deck"] = _fitting_deck(rules, parse_cards(request["hand"]), table, moves)
    kernels.deal_given_decks(games)
    made = kernels.replay(games, np.array([pack_move(move) for move in moves], np.int64))
    if made < len(moves):
        raise InputError(f"Play {made + 1} of the history, {moves[made]}, breaks the rules.")
    if sorted(table) != list(from_set(games["table"][0])):
        raise InputError("The history does not lead to this table.")
    games["score"] = _numbers(request.get("score", [0, 0]), 2, "score")
    if "points" in request:
        sides = request["points"] if isinstance(request["points"], list) else []
        flat = [
            side.get(name, 0) for side in sides if isinstance(side, dict) for name in CATEGORIES
        ]
        games["points"] = np.reshape(_numbers(flat, 2 * len(CATEGORIES), "points"), (2, -1))
    for card in parse_cards(request.get("touched", ())):
        if kernels.touch_one(games, int(card))[0] == kernels.ILLEGAL or not games["touched"][0]:
            raise InputError(f"Touching {card} does not leave a move to finish.")
    return View(games, rules, seat)


def _numbers(values: Any, length: int, name: str) -> list[int]:
    if not isinstance(values, list) or len(values) != length:
        raise InputError(f"{name!r} needs an entry for each of the two sides.")
    return [whole_number(name, value, 0, _MAX_POINTS) for value in values]


def _fitting_deck(
    rules: Rules, hand: tuple[Card, ...], table: tuple[Card, ...], moves: list[Move]
) -> tuple[Card, ...]:
    """A deck under which these moves were possible, with the unseen cards in any order."""
    played = [move.card for move in moves]
    taken = [card for move in moves for card in move.taken]
    opening = from_set(to_set([*table, *taken]) & ~to_set(played))
    round_size = round_length(rules)
    held = rules.hand_size - len(moves) % round_size // rules.seats
    if len(hand) != held or len(opening) != rules.table_size:
        raise InputError(
            f"After {len(moves)} plays of {rules.game} the hand holds {held} cards, and the "
            f"table began with {rules.table_size}. This request implies {len(hand)} and "
            f"{len(opening)}. Send every play of the deal in the history."
        )
    seen = [*played, *hand, *opening]
    if len(set(seen)) < len(seen):
        twice = next(card for card in seen if seen.count(card) > 1)
        raise InputError(f"{twice} is in two places at once.")
    own, others = list(hand), list(from_set(ALL & ~to_set(seen)))
    # Extend the plays to a whole deal; then each hand is every n-th play of its round.
    for ply in range(len(moves), deal_length(rules)):
        played.append((own if own and (ply - len(moves)) % rules.seats == 0 else others).pop())
    deck = [
        card
        for start in range(0, len(played), round_size)
        for turn in range(rules.seats)
        for card in played[start + turn : start + round_size : rules.seats]
    ]
    return parse_deck([*deck[:round_size], *opening, *deck[round_size:]])
