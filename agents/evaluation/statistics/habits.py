"""How each player plays: counts of its moves, and the rates that follow from them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from agents.evaluation.duplicate import Chooser, Outcomes
from agents.evaluation.statistics.intervals import Numbers, added, ratio_interval
from scopa_env import CARDS, CATEGORIES, Card, Views
from scopa_env.arrays import Ints

# Moves are counted in a pairing's first samples only, so a long evaluation is no slower for it.
COUNTED_SAMPLES = 1000
_COUNTS = ("moves", "sevens_laid", "could_take", "passed_up", "judged", "agreed")
# One sample's counts, each by player. All are 0 if the sample was not counted.
HABIT = np.dtype([(name, "<i4", 2) for name in _COUNTS])
Habits = Numbers
_IS_SEVEN = np.array([Card(card).rank == 7 for card in range(CARDS)])
_SCOPE = CATEGORIES.index("scope")
# Each rate's numerator and denominator.
RATES = {
    "scope_made": ("scope_made", "deals"),
    "scope_conceded": ("scope_conceded", "deals"),
    "sevens_laid": ("sevens_laid", "counted_deals"),
    "captures_passed_up": ("passed_up", "could_take"),
    "agreement": ("agreed", "judged"),
}


class HabitCounter:
    """Counts what the players of `play_duplicate` do, as its `move_watcher`.

    Args:
        samples: How many samples are played.
        judge: The player with whose choices theirs are compared, wherever there is a choice.

    Attributes:
        habits: `[samples]`, of the dtype `HABIT`.
    """

    def __init__(self, samples: int, judge: Chooser | None = None) -> None:
        self.habits, self._judge = np.zeros(samples, HABIT), judge

    def __call__(self, rows: Ints, player: int, views: Views, choices: Ints) -> None:
        moves, habits = views.move_list, self.habits
        starts, captures = moves.offsets[:-1], moves.taken != 0
        made = starts + choices
        laid, could_take = ~captures[made], np.logical_or.reduceat(captures, starts)
        habits["moves"][rows, player] += 1
        habits["sevens_laid"][rows, player] += laid & _IS_SEVEN[moves.card[made]]
        habits["could_take"][rows, player] += could_take
        habits["passed_up"][rows, player] += could_take & laid
        if self._judge is not None and (free := moves.counts > 1).any():
            habits["judged"][rows[free], player] += 1
            habits["agreed"][rows[free], player] += self._judge(views[free]) == choices[free]


def rates_of(
    played: Iterable[tuple[Outcomes, Habits, int]], sequential: bool = False
) -> dict[str, Any]:
    """One entrant's rates over all its pairings.

    Args:
        played: For each pairing, its outcomes and habits, and which player the entrant was.
        sequential: Whether a sequential test chose when to stop.

    Returns:
        Each of `RATES` that at least two samples bear on, and under "NAME_ci" its 95% interval.
    """
    totals: dict[str, Numbers] = {}
    for outcomes, habits, player in played:
        scope, deals = outcomes["points"][..., _SCOPE].sum(axis=1), outcomes["deals"].sum(axis=1)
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
