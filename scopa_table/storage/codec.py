"""A table as the JSON text that the database holds."""

import json
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from scopa_env import DealRecord, Move, Rules, format_cards, parse_cards
from scopa_table.play.table import LEVELS, Former, Match, Seat, Table

# The fields that JSON does not hold as they are. Versions before 4 had only the first.
_SEQUENCES: dict[str, TypeAdapter[Any]] = {
    "seats": TypeAdapter(tuple[Seat | None, ...]),
    "former": TypeAdapter(tuple[Former, ...]),
    "excused": TypeAdapter(tuple[str, ...]),
    "resigned": TypeAdapter(tuple[str, ...]),
}


# A table is stored after every move, and its finished deals are the same each time.
@lru_cache(maxsize=8192)
def _spelled(deal: DealRecord) -> dict[str, Any]:
    return {"deck": format_cards(deal.deck), "moves": [str(move) for move in deal.moves]}


def encode(table: Table) -> str:
    fields = {key: value for key, value in vars(table).items() if key != "match"}
    fields |= {key: kind.dump_python(fields[key]) for key, kind in _SEQUENCES.items()}
    fields["deals"] = [_spelled(deal) for deal in table.match.deals] if table.match else []
    return json.dumps(fields)


def decode(text: str) -> Table:
    """The moves are played again, so the engine checks each of them."""
    fields: dict[str, Any] = json.loads(text)
    match = None
    for deal in fields.pop("deals"):
        deck = parse_cards(deal["deck"])
        match = match.next_deal(deck) if match else Match.start(Rules(fields["game"]), deck)
        for move in deal["moves"]:
            match = match.play(Move.parse(move))
    for key in _SEQUENCES.keys() & fields.keys():
        fields[key] = _SEQUENCES[key].validate_python(fields[key])
    # Version 1 stored no level.
    fields.setdefault("level", f"{fields['bot']}@1" if fields["bot"] in LEVELS else None)
    return Table(**fields, match=match)
