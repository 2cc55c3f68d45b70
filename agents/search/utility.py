"""What the end of a deal is worth: its margin, or in a match the probability of winning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scopa_env import Positions, Rules, View, Views
from scopa_env.arrays import Doubles, Ints
from scopa_env.players import GreedyPlayer

# More than a side can score in one deal, under any rules.
POINTS = 64
_GRID = np.arange(POINTS)
_MARGINS = np.subtract.outer(_GRID, _GRID).astype(float)
# A prediction of a deal's margin misses by about this many points.
_PREDICTION_ERROR = 1.5
# Where the match's outcome is not at stake, points still break the tie.
_MARGIN_WEIGHT = 1e-4
_ODDS_FROM_DEALS = 1024
_PREDICTIONS = np.linspace(-15, 15, 61)


@dataclass(frozen=True)
class Utility:
    """What each ending of a deal, and each prediction of its margin, is worth to one side."""

    payoffs: Doubles  # by the deal's points: own side's, then the other's
    by_prediction: Doubles  # at each of _PREDICTIONS
    point: float  # about what one point is worth

    def of_predictions(self, margins: NDArray[np.floating]) -> Doubles:
        return np.asarray(np.interp(margins, _PREDICTIONS, self.by_prediction))


FOR_POINTS = Utility(_MARGINS, _PREDICTIONS, 1.0)


class MatchOdds:
    """The probability of winning a match from any score.

    Args:
        endings: `[deals, 2]`: a sample of the points that the leader and the dealer get in a deal.
        target: The score that wins.
    """

    def __init__(self, endings: NDArray[np.int64], target: int) -> None:
        self._endings, counts = np.unique(endings, axis=0, return_counts=True)
        self._probabilities = counts / counts.sum()
        self._target = target
        # For the side about to lead. Level at the target, a decisive deal ends the match.
        gap = lead(self._endings)
        ahead, level = self._probabilities[gap > 0].sum(), self._probabilities[gap == 0].sum()
        self._overtime = (ahead + level) / (1 + level)
        self._leading = np.zeros((target, target))
        for total in range(2 * target - 2, -1, -1):
            own = np.arange(max(total - target + 1, 0), min(total, target - 1) + 1)[:, None]
            after = self.winning(
                own + self._endings[:, 0], total - own + self._endings[:, 1], False
            )
            self._leading[own[:, 0], total - own[:, 0]] = after @ self._probabilities
        self._utilities: dict[tuple[int, int, bool], Utility] = {}

    def winning(self, own: NDArray[np.int64], other: NDArray[np.int64], leads: bool) -> Doubles:
        """The probability of winning from these totals. We play first next deal if `leads`."""
        if not leads:
            return 1 - self.winning(other, own, True)
        last = self._target - 1
        running = self._leading[np.minimum(own, last), np.minimum(other, last)]
        reached = np.where(own == other, self._overtime, own > other)
        return np.where(np.maximum(own, other) > last, reached, running)

    def utility(self, view: View) -> Utility:
        side = view.seat % 2
        standing = view.score[side], view.score[1 - side], view.leader % 2 == side
        if standing not in self._utilities:
            self._utilities[standing] = self._work_out_utility(*standing)
        return self._utilities[standing]

    def _work_out_utility(self, own: int, other: int, leads: bool) -> Utility:
        payoffs = self.winning(own + _GRID[:, None], other + _GRID, not leads)
        payoffs = payoffs + _MARGIN_WEIGHT * _MARGINS
        ours, theirs = self._endings.T if leads else self._endings.T[::-1]
        misses = (_PREDICTIONS[:, None] - (ours - theirs)) / _PREDICTION_ERROR
        weights = self._probabilities * np.exp(-(misses**2) / 2)
        by_prediction = weights @ payoffs[ours, theirs] / weights.sum(axis=1)
        return Utility(
            payoffs, by_prediction, float(np.abs(np.gradient(by_prediction, _PREDICTIONS)).max())
        )


def odds_of_play(rules: Rules, choose: Callable[[Views], Ints]) -> MatchOdds:
    """The odds if deals end as they do when a player meets itself."""
    games = Positions.deal(rules, _ODDS_FROM_DEALS, seed=0, domain="selection")
    for _ in range(rules.deal_length):
        games.play_in_place(choose(games.views()))
    return MatchOdds(games.score, rules.target)


@cache
def greedy_odds(rules: Rules) -> MatchOdds:
    return odds_of_play(rules, GreedyPlayer().choose_batch)


def utility_of(view: View, odds: Callable[[Rules], MatchOdds]) -> Utility:
    """What `Player.values` counts in: points, or in a match the probability of winning."""
    return odds(view.rules).utility(view) if view.episode == "match" else FOR_POINTS


def in_range(view: View, values: Doubles) -> Doubles:
    """Without the small tie-breakers that could take a probability beyond 0 or 1."""
    return values.clip(0, 1) if view.episode == "match" else values


def lead(pairs: Ints) -> Ints:
    """Side 0's number less side 1's, from `[games, 2]`."""
    return pairs[:, 0] - pairs[:, 1]


def scope_lead(games: Positions) -> Ints:
    """Side 0's scope in the deal, less side 1's."""
    return lead(games.scope)


def seen_from(seats: int | Ints, margins: NDArray[Any]) -> NDArray[Any]:
    """Side 0's margins as those of a seat's side, or the other way round."""
    return np.where(seats % 2, -margins, margins)
