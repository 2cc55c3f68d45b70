"""After a match: the moves of one seat that the adviser would clearly have bettered."""

from statistics import fmean
from typing import Any

from scopa_env import Move, View
from scopa_table.bots.adviser import Adviser
from scopa_table.play.scene import card_names, describe_move
from scopa_table.play.table import Table

# In chance to win the match.
CLEARLY = 0.05
_SECOND_LOOKS = 3


async def _better_move(adviser: Adviser, view: View, played: Move) -> dict[str, Any] | None:
    chances = await adviser.chances(view, 0)
    best = max(chances, key=chances.__getitem__)
    if chances[best] - chances[played] < 0.6 * CLEARLY:
        return None
    # The best of several noisy estimates flatters itself, so fresh samples have the last word.
    looks = [await adviser.chances(view, 1 + look) for look in range(_SECOND_LOOKS)]
    own, better = (fmean(look[move] for look in looks) for move in (played, best))
    if better - own < CLEARLY:
        return None
    return {
        "play": len(view.history) + 1,
        "hand": card_names(view.hand),
        "table": card_names(view.table),
        "played": describe_move(played) | {"chance": own},
        "better": describe_move(best) | {"chance": better},
    }


async def review(adviser: Adviser, table: Table, seat: int) -> dict[str, Any]:
    """Each choice is judged on what the seat could see when it made it."""
    record, found = table.record(), []
    deal = turn = choices = 0
    for position in record.positions():
        if position.to_move is None:
            deal += 1
            continue
        own = position.to_move == seat and turn not in table.seat(seat).covered
        if own and len(position.legal_moves) > 1:
            choices += 1
            played = record.deals[deal].moves[len(position.history)]
            if better := await _better_move(adviser, position.view(seat), played):
                found.append(better | {"deal": deal + 1})
        turn += 1
    return {"choices": choices, "moves": found}
