"""Game records: one episode on each line of JSON."""

import codecs
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from scopa_env.errors import InputError, one_of
from scopa_env.files import refuse_existing, replacing
from scopa_env.game.cards import Card, Move, names, parse_deck
from scopa_env.game.position import Position
from scopa_env.game.rules import Rules, house_rules, resolve_rules
from scopa_env.game.snapshot import EPISODES

FORMAT = 1
MAX_LINE = 2**20


@dataclass(frozen=True)
class DealRecord:
    """A deck and the moves made. `score`, if given, is the episode's by side after the deal."""

    deck: Sequence[Card]
    moves: Sequence[Move]
    score: Sequence[int] | None = None


@dataclass(frozen=True)
class Record:
    """One whole episode. `players` names who sat in each seat.

    `levels` are the numbered levels that the bare ones among them stood for, such as "hard@2".
    """

    rules: Rules
    deals: Sequence[DealRecord]
    episode: str = "deal"
    players: Sequence[str] = ()
    levels: Sequence[str] = ()

    def positions(self) -> Iterator[Position]:
        """Each deal's start and the position after each move, all checked against the rules."""
        position = None
        for number, deal in enumerate(self.deals, 1):
            place = f"deal {number}"
            try:
                if position is None:
                    position = Position.from_deck(deal.deck, self.rules, self.episode)
                else:
                    position = position.next_deal(deal.deck)
                yield position
                for count, move in enumerate(deal.moves, 1):
                    place = f"deal {number}, move {count}"
                    position = position.play(move)
                    yield position
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if position.to_move is not None:
                raise InputError(
                    f"deal {number}, move {len(deal.moves) + 1}: the record breaks off here."
                )
            if deal.score is not None and tuple(deal.score) != position.score:
                raise InputError(
                    f"{place}: the score is {list(position.score)}, "
                    f"but the record says {list(deal.score)}."
                )
        if position is None or not position.done:
            raise InputError(f"deal {len(self.deals) + 1}, move 1: the record breaks off here.")

    def to_json(self) -> str:
        deals = [
            {"deck": names(map(Card, deal.deck)), "moves": [str(move) for move in deal.moves]}
            | ({} if deal.score is None else {"score": list(deal.score)})
            for deal in self.deals
        ]
        return json.dumps(
            {
                "format": FORMAT,
                "game": self.rules.game,
                "rules": house_rules(self.rules),
                "episode": self.episode,
                "players": list(self.players),
                **({"levels": list(self.levels)} if self.levels else {}),
                "deals": deals,
            }
        )

    @classmethod
    def from_json(cls, line: str) -> Self:
        """Parse one line and check it against the rules."""
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(_describe_broken(line, error)) from None
        version = data.get("format") if isinstance(data, dict) else None
        if not isinstance(version, int | float):
            raise InputError(f'a record is an object with "format": {FORMAT}, and this is not.')
        if version != FORMAT:
            raise InputError(
                f"the record has format {version}, and this release reads format {FORMAT}. "
                "Upgrade scopa-env."
            )
        rules = resolve_rules(_field(data, "game", str), data.get("rules"))
        record = cls(
            rules,
            tuple(_deal(deal, n, rules) for n, deal in enumerate(_field(data, "deals", list), 1)),
            one_of("episode", data.get("episode", "deal"), EPISODES),
            *(
                tuple(map(str, _field(data, key, list) if key in data else ()))
                for key in ("players", "levels")
            ),
        )
        for _ in record.positions():
            pass
        return record


def _field(data: Any, key: str, kind: type) -> Any:
    if not isinstance(data, dict) or not isinstance(data.get(key), kind):
        raise InputError(f"a record needs an object whose {key!r} is of the type {kind.__name__}.")
    return data[key]


def _deal(data: Any, number: int, rules: Rules) -> DealRecord:
    place = f"deal {number}"
    try:
        texts, moves = _field(data, "moves", list), []
        deck = parse_deck(data.get("deck"), rules.pack)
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
    """The records in a file, each checked against the rules."""
    number = 0
    try:
        with Path(path).open("rb") as raw:
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            # Only a player's name can hold text that is not ASCII, so a wrong guess loses no move.
            file = io.TextIOWrapper(raw, "utf-16" if wide else "utf-8", errors="replace")
            while line := file.readline(MAX_LINE + 1):
                number += 1
                if len(line) > MAX_LINE:
                    raise InputError(f"the line is longer than the limit of {MAX_LINE:,} letters.")
                # Files that were joined have a byte-order mark where each began.
                if line := line.lstrip("\ufeff").strip():
                    yield Record.from_json(line)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write records to a new file."""
    refuse_existing(path)
    with replacing(Path(path)) as file:
        for record in records:
            file.write(f"{record.to_json()}\n".encode())


def nth_record(path: str | os.PathLike[str], wanted: int) -> Record:
    """Counting from 1."""
    number = 0
    for number, record in enumerate(read_records(path) if wanted > 0 else (), 1):
        if number == wanted:
            return record
    held = f"{path} holds {number} records" if wanted > 0 else "Records count from 1"
    raise InputError(f"{held}, so there is no record {wanted}.")
