"""Game records: one episode on each line of JSON."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from scopa_env.errors import InputError, not_utf8, one_of
from scopa_env.files import creating
from scopa_env.game.cards import Card, Move, format_cards, parse_deck
from scopa_env.game.notation import describe_points
from scopa_env.game.position import Position
from scopa_env.game.rules import Rules, house_rules, resolve_rules
from scopa_env.game.snapshot import EPISODES
from scopa_env.pickling import Pickled

# Format 2 adds `start` and `unfinished`. A record with neither is written in format 1.
FORMAT = 2
MAX_LINE = 2**20


@dataclass(frozen=True)
class DealRecord(Pickled):
    """One deal of a `Record`.

    Attributes:
        deck: The game's cards, in the order of dealing.
        moves: The moves made, in order.
        score: If given, each side's points in the episode after this deal. It is checked.
    """

    public_name = "scopa_env.DealRecord"

    deck: Sequence[Card]
    moves: Sequence[Move]
    score: Sequence[int] | None = None


@dataclass(frozen=True)
class Record(Pickled):
    """One episode, or its first deals if it was given up.

    Attributes:
        rules: The rules of the game.
        deals: Each deal's deck and moves.
        episode: "deal" or "match".
        players: The name of each seat's player, if known.
        levels: The numbered levels that bare names among them stood for, such as "hard@2".
        start: A position from which the first deal goes on. That deal then has no deck.
        unfinished: Whether the last deal may stop before its end.
    """

    public_name = "scopa_env.Record"

    rules: Rules
    deals: Sequence[DealRecord]
    episode: str = "deal"
    players: Sequence[str] = ()
    levels: Sequence[str] = ()
    start: Position | None = None
    unfinished: bool = False

    @classmethod
    def starting_at(
        cls, start: Position, moves: Iterable[Move], players: Sequence[str] = ()
    ) -> Self:
        """The record of some moves from any position. They may stop before the deal's end.

        Args:
            start: The position before the first move.
            moves: The moves, in order.
            players: The name of each seat's player, if they are known.

        Raises:
            InputError: If a move is illegal.
        """
        deal = DealRecord((), tuple(moves))
        record = cls(start.rules, (deal,), start.episode, tuple(players), (), start, True)
        *_, end = record.positions()
        return replace(record, unfinished=end.to_move is not None)

    @staticmethod
    def read(path: str | os.PathLike[str], number: int = 1) -> "Record":
        """One record of a file. `read_records` gives them all.

        Args:
            path: A file with a record on each line.
            number: Which record, counting from 1.

        Raises:
            InputError: If the file cannot be read, or has no such record.
        """
        count = 0
        for count, record in enumerate(read_records(path) if number > 0 else (), 1):
            if count == number:
                return record
        held = f"{path} holds {count} records" if number > 0 else "Records count from 1"
        raise InputError(f"{held}, so there is no record {number}.")

    def positions(self) -> Iterator[Position]:
        """Replay the game: yield each deal's start, and the position after each move.

        Raises:
            InputError: At the first deck, move or score that breaks the rules.
        """
        if not self.deals:
            raise InputError("deal 1, move 1: the record holds no deal.")
        position: Position | None = None
        for number, deal in enumerate(self.deals, 1):
            place = f"deal {number}"
            try:
                position = position.next_deal(deal.deck) if position else self._first_position()
                yield position
                for count, move in enumerate(deal.moves, 1):
                    place = f"deal {number}, move {count}"
                    position = position.play(move)
                    yield position
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if position.to_move is not None and not (self.unfinished and number == len(self.deals)):
                raise InputError(
                    f"deal {number}, move {len(deal.moves) + 1}: the record breaks off here. "
                    'If the game was given up in this deal, mark the record "unfinished": true.'
                )
            if deal.score is not None and tuple(deal.score) != position.score:
                raise InputError(
                    f"{place}: the score is {list(position.score)}, "
                    f"but the record says {list(deal.score)}."
                )

    def _first_position(self) -> Position:
        if self.start is None:
            return Position.from_deck(self.deals[0].deck, self.rules, self.episode)
        if (self.start.rules, self.start.episode) != (self.rules, self.episode):
            raise InputError(
                f"the start is of a {self.start.episode} of {self.start.rules}, and the record of "
                f"a {self.episode} of {self.rules}. Give both the same rules and episode."
            )
        if len(self.deals[0].deck):
            raise InputError("the record has both a start and a first deck. Drop one.")
        return self.start

    def narrate(self) -> str:
        """The game as text: each deal's cards, a line for each play, and the points."""
        # repr keeps a name's control codes from reaching the terminal.
        lines = ["players  " + ", ".join(map(repr, self.players))] if self.players else []
        for position in self.positions():
            if position is self.start or not position.history:
                lines.append(position.render())
                continue
            play = str(position.history[-1])
            lines.append(f"{position.plays:4}. {play:44} table {format_cards(position.table)}")
            if position.to_move is None:
                lines += (
                    f"side {side} has {position.score[side]}: {describe_points(points)}"
                    for side, points in enumerate(position.points)
                )
        return "\n".join(lines)

    def to_json(self) -> str:
        """The record as one line of JSON, in the oldest format that can hold it."""
        deals = [
            ({"deck": format_cards(deal.deck)} if len(deal.deck) else {})
            | {"moves": [str(move) for move in deal.moves]}
            | ({} if deal.score is None else {"score": list(deal.score)})
            for deal in self.deals
        ]
        added = {"start": self.start and str(self.start), "unfinished": self.unfinished}
        added = {key: value for key, value in added.items() if value}
        return json.dumps(
            {
                "format": FORMAT if added else 1,
                "game": self.rules.game,
                "rules": house_rules(self.rules),
                "episode": self.episode,
                "players": list(self.players),
                **({"levels": list(self.levels)} if self.levels else {}),
                **added,
                "deals": deals,
            }
        )

    @classmethod
    def from_json(cls, line: str) -> Self:
        """Read one line of JSON, and check every move against the rules.

        Raises:
            InputError: If the line is no record, or breaks the rules. The message names the move.
        """
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(_describe_broken(line, error)) from None
        version = data.get("format") if isinstance(data, dict) else None
        if not isinstance(version, int | float):
            raise InputError('a record is an object with "format": 1, and this is not.')
        if version not in range(1, FORMAT + 1):
            raise InputError(
                f"the record has format {version}, and this release reads up to {FORMAT}. "
                "Upgrade scopa-env."
            )
        rules = resolve_rules(_field(data, "game", str), data.get("rules"))
        start = Position.parse(_field(data, "start", str)) if "start" in data else None
        deals = enumerate(_field(data, "deals", list), 1)
        record = cls(
            rules,
            tuple(_deal(deal, n, rules, needs_deck=n > 1 or not start) for n, deal in deals),
            one_of("episode", data.get("episode", "deal"), EPISODES),
            _texts(data, "players"),
            _texts(data, "levels"),
            start,
            "unfinished" in data and _field(data, "unfinished", bool),
        )
        for _ in record.positions():
            pass
        return record


def _field(data: Any, key: str, kind: type) -> Any:
    if not isinstance(data, dict) or not isinstance(data.get(key), kind):
        raise InputError(f"a record needs an object whose {key!r} is of the type {kind.__name__}.")
    return data[key]


def _texts(data: Any, key: str) -> tuple[str, ...]:
    return tuple(map(str, _field(data, key, list) if key in data else ()))


def _deal(data: Any, number: int, rules: Rules, needs_deck: bool) -> DealRecord:
    place = f"deal {number}"
    try:
        texts, moves = _field(data, "moves", list), []
        deck = parse_deck(data.get("deck"), rules.pack) if needs_deck or "deck" in data else ()
        score = tuple(_field(data, "score", list)) if "score" in data else None
        for count, text in enumerate(texts, 1):
            place = f"deal {number}, move {count}"
            moves.append(Move.parse(str(text)))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return DealRecord(deck, tuple(moves), score)


def _describe_broken(line: str, error: Exception) -> str:
    """Where a line stops being JSON, as a deal and a move."""
    deals = re.split(r'"moves"\s*:\s*\[', line[: getattr(error, "pos", len(line))])[1:]
    place = "before the first move"
    if deals:
        moves, closed, _ = deals[-1].partition("]")
        count = moves.count('"') // 2
        place = f"deal {len(deals)}, " + (f"after move {count}" if closed else f"move {count + 1}")
    return f"{place}: the line is cut short or is not JSON. Each record must be one whole line."


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Yield the records in a file, each checked against the rules.

    Raises:
        InputError: If the file cannot be read, or a record is wrong. The message names the line.
    """
    number = 0
    try:
        with Path(path).open(encoding="utf-8") as file:
            while line := file.readline(MAX_LINE + 1):
                number += 1
                if len(line) > MAX_LINE:
                    raise InputError(f"the line is longer than the limit of {MAX_LINE:,} letters.")
                # Files that were joined have a byte-order mark where each began.
                if line := line.lstrip("\ufeff").strip():
                    yield Record.from_json(line)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError as error:
        raise not_utf8(path, error) from None
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write records to a new file, one on each line.

    Raises:
        InputError: If the file exists or cannot be written.
    """
    with creating(Path(path)) as file:
        for record in records:
            file.write(f"{record.to_json()}\n".encode())
