"""The JSON-lines protocol: a view goes out on one line, and a move comes back on one."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from scopa_env import (
    CATEGORIES,
    Card,
    InputError,
    Move,
    Play,
    Rules,
    View,
    house_rules,
    resolve_rules,
)
from scopa_env.arrays import Doubles
from scopa_env.engine.rules.sizes import deal_length, plays_made, seat_after, side_of
from scopa_env.errors import PlayerError, one_of, whole_number
from scopa_env.game.facts import MAX_POINTS, Facts, read_lists, read_seat
from scopa_env.game.setup import set_up_view

PROTOCOL = 1
MAX_LINE = 2**20
WANTS = ("probabilities", "values", "belief")
# What a whole history implies.
_WITH_PILES = ("piles", "scope", "last_taker")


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
        "last_taker": view.last_taker,
        "score": view.score,
        "points": view.points,
        "legal_moves": [encode_move(move) for move in view.legal_moves],
        "seed": seed,
    }
    if view.pending is not None:
        request["touched"] = _names([view.pending, *view.touched])
    return request


def decode_view(request: Any, game: str) -> View:
    """The view in a request. `game` is the default."""
    if not isinstance(request, dict):
        raise InputError("A request is a JSON object.")
    if request.get("protocol", PROTOCOL) != PROTOCOL:
        raise InputError(f"This release speaks protocol {PROTOCOL} only. Upgrade scopa-env.")
    for key in ("hand", "table", "piles" if request.get("history") is None else "history"):
        if not isinstance(request.get(key), list):
            needed = "'history' or 'piles'" if key == "piles" else repr(key)
            raise InputError(f"A request needs {needed}, as a list.")
    rules = resolve_rules(request.get("game", game), request.get("rules"))
    facts = _public_facts(request, rules)
    if facts.plays >= deal_length(rules):
        raise InputError("The request holds a whole deal, so there is no move left to make.")
    games, seat = set_up_view(facts, request["hand"])
    games["score"] = _numbers(request.get("score", [0, 0]), 2, "score")
    if "points" in request:
        sides = request["points"] if isinstance(request["points"], list) else []
        flat = [
            side.get(name, 0) for side in sides if isinstance(side, dict) for name in CATEGORIES
        ]
        games["points"] = np.reshape(_numbers(flat, 2 * len(CATEGORIES), "points"), (2, -1))
    return View(games, rules, seat)


def _public_facts(request: dict[str, Any], rules: Rules) -> Facts:
    """From the history alone if that shows every capture, and else from the piles too."""
    moves = [decode_move(play) for play in request.get("history") or ()]
    won = [(move.card, *move.taken) if move.taken else () for move in moves]
    listed: tuple[tuple[Card, ...], ...] = ()
    with suppress(InputError):  # Beside a whole history, protocol 1 has never read the piles.
        listed = read_lists("pile", request.get("piles"), 2, "side")
    whole = request.get("history") is not None and sum(map(len, listed)) <= sum(map(len, won))
    stated = {} if whole else {key: request[key] for key in _WITH_PILES if key in request}
    facts = Facts.read(
        rules,
        request["table"],
        episode=request.get("episode", "deal"),
        history=moves,
        touched=request.get("touched", ()),
        **stated,
    )
    plays = plays_made(rules, facts.face_up + (sum(map(len, won)) if whole else 0))
    # Beside the piles, a history may be only the latest plays.
    if whole and plays != len(moves) and not (listed and plays > len(moves)):
        raise InputError(
            "The history does not lead to this table. Send every play of the deal, or the piles."
        )
    seat = read_seat("seat", request.get("seat", plays % rules.seats), rules)
    if whole:
        last = side_of(seat - 1)
        by_side = (won[::-1][side ^ last :: 2] for side in range(2))
        facts = replace(facts, piles=tuple(tuple(chain(*cards)) for cards in by_side))
    return replace(facts, leader=seat_after(rules, seat, -plays))


def _numbers(values: Any, length: int, name: str) -> list[int]:
    if not isinstance(values, list) or len(values) != length:
        raise InputError(f"{name!r} needs an entry for each of the two sides.")
    return [whole_number(name, value, 0, MAX_POINTS) for value in values]


def decode_wants(request: dict[str, Any]) -> list[str]:
    wanted = request.get("want") or []
    return [
        one_of("want", key, WANTS) for key in (wanted if isinstance(wanted, list) else [wanted])
    ]


def decode_numbers(answer: dict[str, Any], key: str, shape: tuple[int, ...]) -> Doubles | None:
    """What an answer carries beside its move, if it does."""
    if answer.get(key) is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        numbers = np.array(answer[key], np.float64)
        if numbers.shape == shape and np.isfinite(numbers).all():
            return numbers
    size = " lists of ".join(map(str, shape))
    raise PlayerError(f"Its {key!r} must be a list of {size} numbers, not {answer[key]!r:.80}.")
