"""A position or a view on one line: `scopa; hand 7D 1C 3S; table 4D 3B 9S 10C`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scopa_env.engine.rules.bits import table_after
from scopa_env.errors import InputError, unknown
from scopa_env.game.cards import Card, Move, card_set, cards_in, format_cards, pack_move
from scopa_env.game.rules import ALL_GAMES, HOUSE_RULES, Rules, house_rules, resolve_rules
from scopa_env.game.snapshot import EPISODES, Snapshot

VERSION = 1
MAX_LENGTH = 4000
_SHARED = ("table", "piles", "scope", "score", "last_taker", "leader", "history", "touched")
_NUMBERS = ("seat", "last_taker", "leader", "version", "in_pack")
_TWO_WORDS = r"\b(last(?= taker)|in(?= pack)|scop\w+(?= classico| tiny| small)) "
_EXAMPLE = "'scopa; hand 7D 1C 3S; table 4D 3B 9S 10C'"


def lists(groups: Iterable[Iterable[Card]]) -> str:
    return " / ".join(map(format_cards, groups))


def describe_points(points: Mapping[str, int]) -> str:
    """One side's points by category, as in "cards 1, scope 2"."""
    return ", ".join(f"{name} {value}" for name, value in points.items() if value) or "nothing"


def write_line(snapshot: Snapshot, hands: Mapping[str, object], pack: str = "") -> str:
    """A position's or a view's line. Parts that have their default value are left out."""
    rules, table, piles = snapshot.rules, snapshot.table, snapshot.piles
    if snapshot.to_move is None:
        # The history can only be taken back from the table as its last play left it.
        left = snapshot._field("opening")
        for play in snapshot.history:
            left = table_after(left, pack_move(play.move))
        table, piles = cards_in(left), tuple(cards_in(card_set(pile) & ~left) for pile in piles)
    touched = cards_in(snapshot._field("touched"))
    parts = {
        **hands,
        "table": format_cards(table),
        "piles": lists(piles) if any(piles) else None,
        "pack": pack or None,
        "scope": "{}-{}".format(*snapshot.scope) if any(snapshot.scope) else None,
        "score": "{}-{}".format(*snapshot.score) if any(snapshot.score) else None,
        "last_taker": snapshot.last_taker,
        "leader": snapshot.leader or None,
        "history": " / ".join(str(play.move) for play in snapshot.history) or None,
        "touched": format_cards(sorted(touched, key=table.__contains__)) if touched else None,
    }
    changes = (word.removesuffix("=true") for word in write_house_rules(rules))
    head = [" ".join([rules.game, *changes]), *(["match"] if snapshot.episode == "match" else [])]
    return "; ".join(head + [f"{key} {text}" for key, text in parts.items() if text is not None])


def read_line(line: Any, *own: str) -> dict[str, Any]:
    """A line's parts: the keywords of `Facts.read`, and any of the further parts named in `own`."""
    if not isinstance(line, str):
        raise InputError(f"A position is a line of text such as {_EXAMPLE}, not {line!r:.80}.")
    if len(line) > MAX_LENGTH:
        raise InputError(f"The line is longer than the limit of {MAX_LENGTH:,} letters.")
    found: dict[str, Any] = {}
    for part in _parts_of(line, own):
        word, text = [*re.split(r"[\s:=]+", part, maxsplit=1), ""][:2]
        key, value = _read_part(word.lower(), text, own)
        if key in found:
            raise InputError(f"The line gives {key} twice. Drop one.")
        found[key] = value
    found.pop("version", None)
    return {"rules": Rules()} | found


def _parts_of(line: str, own: tuple[str, ...]) -> Iterator[str]:
    """A part ends at a semicolon, at the end of a line, or where the word of another begins."""
    words = "|".join([*ALL_GAMES, *EPISODES, *own, *_SHARED, "version"])
    line = re.sub(_TWO_WORDS, r"\1_", line.lstrip("\ufeff"), flags=re.I)
    for stretch in re.split(r"[;\r\n]", line):
        # After a game's name, pack= is a house rule.
        but = r"(?!pack\s*=)" * any(game in stretch.lower() for game in ALL_GAMES)
        parts = re.split(rf"\b{but}(?=(?:{words})\b)", stretch, flags=re.I)
        yield from filter(None, (part.strip().rstrip(".,").strip() for part in parts))


def _read_part(word: str, text: str, own: tuple[str, ...]) -> tuple[str, Any]:
    if word in ALL_GAMES:
        return "rules", resolve_rules(word, read_house_rules(text))
    if word in EPISODES:
        if text:
            raise InputError(f"{word} stands alone. Write '{word}; score 9-10' or the like.")
        return "episode", word
    if word not in (*own, *_SHARED, "version"):
        known = [*ALL_GAMES, "match", *own, *_SHARED]
        raise InputError(f"{unknown('part', word, known)} A line reads like {_EXAMPLE}.")
    if word in ("scope", "score"):
        if not (pair := re.fullmatch(r"(-?\d+)\s*[-–/,:\s]\s*(-?\d+)", text.strip("()[]"))):
            raise InputError(f"Write a number for each side, as in '{word} 2-0', not {text!r}.")
        return word, tuple(map(int, pair.groups()))
    if word == "history":
        return word, [Move.parse(move) for move in text.split("/") if move.strip(" -")]
    value = _number(text) if word in _NUMBERS else text
    if word == "version" and value != VERSION:
        raise InputError(
            f"This release reads version {VERSION} of the notation. Upgrade scopa-env."
        )
    return word, value


def _number(text: str) -> int | str:
    """An integer, or else the text itself, which a later check refuses with the allowed range."""
    return int(text) if re.fullmatch(r"-?\d+", text) else text


def write_house_rules(rules: Rules) -> list[str]:
    """The rules that differ from the game's preset, as words such as "napola=true"."""
    return [
        f"{key}={value.replace(' ', ',') if key == 'pack' else str(value).lower()}"
        for key, value in house_rules(rules).items()
    ]


def read_house_rules(text: str) -> dict[str, Any]:
    """House rules from words such as "napola target=21 pack=1D,7D,1C,7C".

    Returns:
        The keywords for `Rules`, which checks them.

    Raises:
        InputError: If a rule is given twice.
    """
    changes: dict[str, Any] = {}
    for word in re.findall(r"[^\s,()\[\]]+", re.sub(r"\s*=[\s\[]*", "=", text.lower())):
        key, equals, value = word.partition("=")
        if [*changes][-1:] == ["pack"] and not equals and key not in HOUSE_RULES:
            changes["pack"] = f"{changes['pack']} {word}"
            continue
        if key in changes:
            raise InputError(f"The rule {key} is given twice. Drop one.")
        flags = {"true": True, "false": False}
        changes[key] = flags.get(value, _number(value)) if equals else True
    return changes


def required(parts: dict[str, Any], key: str) -> Any:
    """Remove and return a part that the line must have."""
    if key not in parts:
        raise InputError(f"The line has no part {key!r}. Add it.")
    return parts.pop(key)
