"""Confidence intervals and the sequential test.

A sample is always one seed's two episodes. Where a function takes `sequential`, True says that a
sequential test chose when to stop, and the interval is widened to allow for that.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Numbers = NDArray[Any]
Interval = list[float]  # its low end and its high end
Z95 = float(special.ndtri(0.975))
# The sequential test rests on the central limit theorem, so it waits for this many samples.
FIRST_LOOK = 50
# Its bound is tightest around this many samples, and valid at any number.
_TUNED_FOR = 500
# Beyond so many blocks, several decks share a bootstrap weight, which keeps resampling quick.
_RESAMPLES, _MOST_BLOCKS = 500, 2000


def added(first: Numbers, second: Numbers) -> Numbers:
    """The sum of two arrays by sample. The shorter counts as zeros where it has no samples."""
    total = np.zeros(max(len(first), len(second)))
    total[: len(first)] += first
    total[: len(second)] += second
    return total


def widening(size: int, sequential: bool) -> float:
    """The factor by which a 95% interval of so many samples is widened, if a test stopped them."""
    return (
        float(_anytime_radius(size, size**0.5, 0.05) / Z95)
        if sequential and size >= FIRST_LOOK
        else 1
    )


def weighted_interval(
    terms: Iterable[tuple[float, Numbers, Numbers]], sequential: bool = False
) -> tuple[float, Interval]:
    """A weighted sum of ratios, with Student's 95% interval by the delta method.

    Args:
        terms: Each is a weight, `[samples]` totals and `[samples]` counts, and stands for
            `weight * totals.sum() / counts.sum()`. They may differ in length, but sample i is the
            same deck in all.
        sequential: Whether a sequential test chose when to stop.
    """
    estimate, errors, sizes = 0.0, np.zeros(0), []
    for weight, totals, counts in terms:
        ratio, size = float(totals.sum() / counts.sum()), len(totals)
        estimate += weight * ratio
        scale = weight / counts.sum() * np.sqrt(size / (size - 1))
        errors = added(errors, scale * (totals - ratio * counts))
        sizes.append(size)
    size = min(sizes, default=2)
    reach = special.stdtrit(size - 1, 0.975) * widening(size, sequential)
    radius = float(reach * np.linalg.norm(errors))
    return estimate, [estimate - radius, estimate + radius]


def ratio_interval(
    totals: Numbers, counts: Numbers, sequential: bool = False
) -> tuple[float, Interval]:
    """`totals.sum() / counts.sum()`, such as points a deal, with its 95% interval."""
    return weighted_interval([(1, totals, counts)], sequential)


def share_interval(shares: Numbers, sequential: bool = False) -> Interval:
    """Wilson's 95% interval for the mean of `[samples]` shares, such as of wins.

    It takes the sample size that their spread implies. Unlike Student's interval, it keeps a width
    when a player wins every time.
    """
    mean, spread = float(shares.mean()), float(shares.var(ddof=1))
    size = len(shares) * (mean * (1 - mean) / spread if spread > 0 else 1)
    return wilson_interval(mean, size / widening(len(shares), sequential) ** 2)


def wilson_interval(mean: float, size: float) -> Interval:
    """Wilson's 95% interval for a share that was `mean` in `size` trials."""
    weight = Z95**2 / size
    centre = (mean + weight / 2) / (1 + weight)
    radius = float(np.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight))
    return [max(min(centre - radius, mean), 0.0), min(max(centre + radius, mean), 1.0)]


def _anytime_radius(size: float | Numbers, spread: float | Numbers, alpha: float) -> Any:
    """Half the width of a confidence sequence (a normal mixture): it holds at all sizes at once."""
    rate = (np.log(1 - 2 * np.log(alpha)) - 2 * np.log(alpha)) / _TUNED_FOR
    grown = size * rate + 1
    return spread * np.sqrt(2 * grown / (size**2 * rate) * np.log(np.sqrt(grown) / alpha))


def resampled_ratios(ratios: Sequence[tuple[Numbers, Numbers]], sequential: bool) -> Numbers:
    """The Bayesian bootstrap of some ratios, widened as Student's interval widens the normal one.

    Args:
        ratios: The `[samples]` totals and counts of each. Sample i is the same deck in all, and
            gets the same random weight.
        sequential: Whether a sequential test chose when to stop.

    Returns:
        `[resamples, ratios]`.
    """
    blocks = min(max(len(totals) for totals, _ in ratios), _MOST_BLOCKS)
    weights = np.random.default_rng(0).exponential(size=(_RESAMPLES, blocks))
    resampled = np.empty((_RESAMPLES, len(ratios)))
    for column, (totals, counts) in zip(resampled.T, ratios, strict=True):
        size, ratio = len(totals), totals.sum() / counts.sum()
        above, below = (
            weights @ np.bincount(np.arange(size) % blocks, part, blocks)
            for part in (totals, counts)
        )
        reach = special.stdtrit(size - 1, 0.975) * np.sqrt((size + 1) / (size - 1)) / Z95
        column[:] = ratio + (above / below - ratio) * reach * widening(size, sequential)
    return resampled


def percentile_interval(estimate: float, resampled: Numbers) -> Interval:
    """The middle 95% of `[resamples]` values, stretched if need be to hold the estimate."""
    low, high = np.quantile(resampled, [0.025, 0.975], method="weibull").tolist()
    return [min(low, estimate), max(high, estimate)]


class SequentialTest:
    """Takes samples in order, until their mean is shown not to be zero.

    Args:
        alpha: If the mean is zero, about the largest probability of ever saying otherwise.

    Attributes:
        size: How many samples it has taken.
        settled: Whether it has shown that. It then takes no more.
    """

    def __init__(self, alpha: float) -> None:
        self.alpha = alpha
        self.size = 0
        self.settled = False
        self._sum = self._squares = 0.0

    def add(self, values: Numbers) -> None:
        """Take in samples up to the one that settles the question."""
        if self.settled or not len(values):
            return
        sizes = self.size + np.arange(1.0, len(values) + 1)
        sums = self._sum + np.cumsum(values, dtype=float)
        squares = self._squares + np.cumsum(np.square(values, dtype=float))
        apart = np.abs(sums / sizes) > self._radius(sizes, sums, squares)
        decisive = np.flatnonzero(apart & (sizes >= FIRST_LOOK))
        self.settled = len(decisive) > 0
        last = decisive[0] if self.settled else -1
        self.size, self._sum, self._squares = int(sizes[last]), sums[last], squares[last]

    def _radius(self, size: Any, total: Any, squares: Any) -> Any:
        variance = np.maximum(squares - total**2 / size, 0) / np.maximum(size - 1, 1)
        return _anytime_radius(size, np.sqrt(variance), self.alpha)

    def interval(self) -> Interval:
        """The mean's interval at the level `alpha`. It stays valid after stopping early."""
        mean, radius = self._sum / self.size, self._radius(self.size, self._sum, self._squares)
        return [float(mean - radius), float(mean + radius)]
