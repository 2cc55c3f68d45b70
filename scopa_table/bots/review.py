"""After a match: one seat's mistakes, as the page shows them."""

from functools import partial
from typing import Any

from agents.analysis.review import Verdict, turns
from scopa_table.bots.adviser import Adviser
from scopa_table.bots.tries import twice
from scopa_table.play.scene import card_names, describe_move
from scopa_table.play.table import Table


def _shown(verdict: Verdict) -> dict[str, Any]:
    return {
        "deal": verdict.deal,
        "play": verdict.play,
        "hand": card_names(verdict.view.hand),
        "table": card_names(verdict.view.table),
        "played": describe_move(verdict.move) | {"chance": verdict.value},
        "better": describe_move(verdict.best) | {"chance": verdict.best_value},
    }


async def review(adviser: Adviser, table: Table, seat: int) -> dict[str, Any]:
    """Moves go to the adviser one by one, so that several reviews take turns."""
    covered = table.seat(seat).covered
    verdicts = [
        await twice(adviser.name, partial(adviser.judge, turn), None)
        for number, turn in enumerate(turns(table.record()))
        if turn.seat == seat and not turn.forced and number not in covered
    ]
    return {"choices": len(verdicts), "moves": [_shown(one) for one in verdicts if one.mistake]}
