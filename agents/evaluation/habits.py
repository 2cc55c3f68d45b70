"""How each player plays: counts of its moves, and the rates that follow from them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from agents.evaluation.duplicate import Outcomes
from agents.evaluation.statistics import Numbers, added, ratio_interval
from agents.lockstep import Chooser
from scopa_env import Views
from scopa_env.arrays import Ints
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.rules.bits import NO_MOVE, SEVENS, card_of, holds, taken_by
from scopa_env.engine.rules.moves import first_move, next_move, nth_move
from scopa_env.engine.rules.record import SCOPE, Games

# Moves are counted in a pairing's first samples only, so a long evaluation is no slower for it.
COUNTED_SAMPLES = 1000
_COUNTS = ("moves", "sevens_laid", "could_take", "passed_up", "judged", "agreed")
# Of one sample. Each count is by player, and all are 0 if the sample was not counted.
HABIT = np.dtype([(name, "<i4", 2) for name in _COUNTS])
Habits = Numbers
# Each rate is one count over another.
RATES = {
    "scope_made": ("scope_made", "deals"),
    "scope_conceded": ("scope_conceded", "deals"),
    "sevens_laid": ("sevens_laid", "counted_deals"),
    "captures_passed_up": ("passed_up", "could_take"),
    "agreement": ("agreed", "judged"),
}


@kernel
def _count(games: Games, choices: Ints, habits: Any, rows: Ints, player: int, free: Any) -> None:
    """Add each game's move to its row. `free` is set where there was a choice."""
    for index in range(len(games)):
        game, habit = games[index], habits[rows[index]]
        could_take, moves, move = False, 0, first_move(game)
        while move != NO_MOVE and not (could_take and moves > 1):
            could_take |= taken_by(move) != 0
            moves, move = moves + 1, next_move(game, move)
        made = nth_move(game, choices[index])
        laid = taken_by(made) == 0
        free[index] = moves > 1
        habit.moves[player] += 1
        habit.sevens_laid[player] += laid and holds(SEVENS, card_of(made))
        habit.could_take[player] += could_take
        habit.passed_up[player] += could_take and laid


class Counter:
    """Counts a chunk's moves. The judge is asked what it would have played."""

    def __init__(self, samples: int, judge: Chooser | None = None) -> None:
        self.habits, self._judge = np.zeros(samples, HABIT), judge

    def __call__(self, rows: Ints, player: int, views: Views, choices: Ints) -> None:
        free = np.empty(len(rows), bool)
        _count(views.raw, choices, self.habits, rows, player, free)
        if self._judge is not None and free.any():
            self.habits["judged"][rows[free], player] += 1
            self.habits["agreed"][rows[free], player] += self._judge(views[free]) == choices[free]


def rates_of(
    played: Iterable[tuple[Outcomes, Habits, int]], sequential: bool = False
) -> dict[str, Any]:
    """One entrant's rates over its pairings, in each of which it was player 0 or 1."""
    totals: dict[str, Numbers] = {}
    for outcomes, habits, player in played:
        scope, deals = outcomes["points"][..., SCOPE].sum(axis=1), outcomes["deals"].sum(axis=1)
        counts = {name: habits[name][:, player] for name in _COUNTS}
        counts["counted_deals"] = deals[: len(habits)] * (counts["moves"] > 0)
        counts |= {"scope_made": scope[:, player], "scope_conceded": scope[:, 1 - player]}
        for name, values in (counts | {"deals": deals}).items():
            # Pairings share their decks, so a sample's counts in all of them are one sample.
            totals[name] = added(totals.get(name, np.zeros(0)), values)
    rates: dict[str, Any] = {}
    for name, (above, below) in RATES.items():
        if np.count_nonzero(totals.get(below, ())) > 1:
            rates[name], rates[f"{name}_ci"] = ratio_interval(
                totals[above], totals[below], sequential
            )
    return rates
