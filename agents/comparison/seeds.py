"""Estimates over training seeds, each with its 95% interval, or None if the seeds are too few.

Agarwal et al. (2021) recommend the interquartile mean and the probability of improvement. Their
plain bootstrap pools many tasks. With one task and a handful of seeds it is far too narrow.
"""

import numpy as np
from scipy import special, stats

from agents.evaluation.statistics import Interval, Numbers, wilson_interval

Estimate = tuple[float, Interval | None]
# With fewer, even the range of the seeds misses the median more than once in twenty.
ENOUGH_SEEDS = 6
# With fewer, Student's interval needs results that vary about normally.
MANY_SEEDS = 30
_RESAMPLES = 4000


def student_radius(values: Numbers) -> Numbers:
    """Half the width of the interval for the mean of the first axis."""
    return np.asarray(special.stdtrit(len(values) - 1, 0.975) * stats.sem(values))


def mean(values: Numbers) -> Estimate:
    middle = float(values.mean())
    if len(values) < 2:
        return middle, None
    radius = float(student_radius(values))
    return middle, [middle - radius, middle + radius]


def _middle_half(values: Numbers, axis: int = -1) -> Numbers:
    return np.asarray(stats.trim_mean(values, 0.25, axis=axis))


def interquartile_mean(values: Numbers) -> Estimate:
    """A percentile bootstrap, widened as Student's interval widens the normal one."""
    middle, seeds = float(_middle_half(values)), len(values)
    if seeds < ENOUGH_SEEDS:
        return middle, None
    reach = special.stdtrit(seeds - 1, 0.975) * np.sqrt(seeds / (seeds - 1))
    found = stats.bootstrap(
        (np.sort(values),),
        _middle_half,
        n_resamples=_RESAMPLES,
        confidence_level=2 * special.ndtr(reach) - 1,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return middle, [float(found.low), float(found.high)]


def difference(values: Numbers, baseline: Numbers) -> Estimate:
    """Of the means, with Welch's interval."""
    middle = float(values.mean() - baseline.mean())
    if min(len(values), len(baseline)) < 2:
        return middle, None
    shares = np.array([stats.sem(one) ** 2 for one in (values, baseline)])
    if not shares.any():
        return middle, [middle, middle]
    freedom = shares.sum() ** 2 / (shares**2 / [len(values) - 1, len(baseline) - 1]).sum()
    radius = float(special.stdtrit(freedom, 0.975) * np.sqrt(shares.sum()))
    return middle, [middle - radius, middle + radius]


def improvement(values: Numbers, baseline: Numbers) -> Estimate:
    """The chance that a run is above a run of the baseline, a tie counting a half.

    Whatever the distributions, that varies no more than a share of the smaller group's seeds, which
    gives Wilson's interval. A bootstrap would claim certainty whenever the groups do not overlap.
    """
    chance = float((1 + np.sign(values[:, None] - baseline)).mean() / 2)
    seeds = min(len(values), len(baseline))
    return chance, wilson_interval(chance, seeds) if seeds >= ENOUGH_SEEDS else None
