"""What the end of a deal is worth: its margin, or in a match the chance of winning that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agents.lockstep import Chooser, Decks, play_deal
from scopa_env import Move, Rules, View
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles
from scopa_env.engine.rules.sizes import side_of
from scopa_env.internal import games_of

# More than a side can score in one deal, under any rules.
POINTS = 64
_GRID = np.arange(POINTS)
_MARGINS = np.subtract.outer(_GRID, _GRID).astype(float)
# A forecast of a deal's margin misses by about this many points.
_FORECAST_ERROR = 1.5
# Where the match's outcome is not at stake, points still break the tie.
_MARGIN_WEIGHT = 1e-4
_ODDS_FROM_DEALS = 1024
_FORECASTS = np.linspace(-15, 15, 61)


@dataclass(frozen=True)
class Stakes:
    payoffs: Doubles  # by the deal's points: own side's, then the other's
    by_forecast: Doubles  # at each of _FORECASTS
    point: float  # about what one point is worth

    def of_forecasts(self, margins: NDArray[np.floating]) -> Doubles:
        return np.asarray(np.interp(margins, _FORECASTS, self.by_forecast))


FOR_POINTS = Stakes(_MARGINS, _FORECASTS, 1.0)


class MatchOdds:
    """The chance of winning from any score, if deals end like these [leader, dealer] points."""

    def __init__(self, endings: NDArray[np.int64], target: int) -> None:
        self._endings, counts = np.unique(endings, axis=0, return_counts=True)
        self._chances = counts / counts.sum()
        self._target = target
        # For the side about to lead. Level at the target, a decisive deal ends the match.
        lead = self._endings[:, 0] - self._endings[:, 1]
        ahead, level = self._chances[lead > 0].sum(), self._chances[lead == 0].sum()
        self._overtime = (ahead + level) / (1 + level)
        self._leading = np.zeros((target, target))
        for total in range(2 * target - 2, -1, -1):
            own = np.arange(max(total - target + 1, 0), min(total, target - 1) + 1)[:, None]
            after = self.winning(
                own + self._endings[:, 0], total - own + self._endings[:, 1], False
            )
            self._leading[own[:, 0], total - own[:, 0]] = after @ self._chances
        self._stakes: dict[tuple[int, int, bool], Stakes] = {}

    def winning(self, own: NDArray[np.int64], other: NDArray[np.int64], leads: bool) -> Doubles:
        """The chance of winning from these totals, for a side that leads the next deal or deals."""
        if not leads:
            return 1 - self.winning(other, own, True)
        last = self._target - 1
        running = self._leading[np.minimum(own, last), np.minimum(other, last)]
        reached = np.where(own == other, self._overtime, own > other)
        return np.where(np.maximum(own, other) > last, reached, running)

    def stakes(self, view: View) -> Stakes:
        side = side_of(view.seat)
        standing = view.score[side], view.score[1 - side], side_of(view.leader) == side
        if standing not in self._stakes:
            self._stakes[standing] = self._work_out_stakes(*standing)
        return self._stakes[standing]

    def _work_out_stakes(self, own: int, other: int, leads: bool) -> Stakes:
        payoffs = self.winning(own + _GRID[:, None], other + _GRID, not leads)
        payoffs = payoffs + _MARGIN_WEIGHT * _MARGINS
        ours, theirs = self._endings.T if leads else self._endings.T[::-1]
        misses = (_FORECASTS[:, None] - (ours - theirs)) / _FORECAST_ERROR
        weights = self._chances * np.exp(-(misses**2) / 2)
        by_forecast = weights @ payoffs[ours, theirs] / weights.sum(axis=1)
        return Stakes(
            payoffs, by_forecast, float(np.abs(np.gradient(by_forecast, _FORECASTS)).max())
        )


def odds_of_play(rules: Rules, choose: Chooser) -> MatchOdds:
    """The odds if deals end as they do when a player meets itself."""
    games = Decks(rules, 0, domain="selection").start(range(_ODDS_FROM_DEALS))
    play_deal(games, rules, [choose] * 2)
    return MatchOdds(np.asarray(games["score"]), rules.target)


@cache
def casual_odds(rules: Rules) -> MatchOdds:
    return odds_of_play(rules, lambda views: kernels.choose_greedy(games_of(views)))


def stakes_of(view: View, odds: Callable[[Rules], MatchOdds]) -> Stakes:
    return odds(view.rules).stakes(view) if view.episode == "match" else FOR_POINTS


def by_move(view: View, values: Doubles) -> dict[Move, float]:
    """The answer of `Player.values`."""
    values = values.clip(0, 1) if view.episode == "match" else values
    return dict(zip(view.legal_moves, values.tolist(), strict=True))
