import numpy as np
import pytest
from scipy import stats

from agents.comparison import statistics
from benchmarks.intervals import SPREADS, coverage


def test_the_estimates_are_those_of_the_textbook():
    ours, theirs = np.array([1, 2, 3, 4, 5, 6, 9, 100.0]), np.array([0, 2, 2, 3, 7, 8.0])
    assert statistics.mean(ours)[1] == pytest.approx(
        stats.ttest_1samp(ours, 0).confidence_interval()
    )
    assert statistics.interquartile_mean(ours)[0] == 4.5
    welch = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert statistics.difference(ours, theirs)[1] == pytest.approx(welch)
    assert (
        statistics.improvement(ours, theirs)[0] == stats.mannwhitneyu(ours, theirs).statistic / 48
    )


def test_groups_that_do_not_overlap_leave_some_doubt():
    chance, (low, _) = statistics.improvement(np.arange(6.0) + 10, np.arange(6.0))
    assert (chance, low) == (1, pytest.approx(0.61, abs=0.01))


def test_few_seeds_get_no_interval_that_would_not_hold():
    found = coverage(SPREADS["normal"], 5, 400)
    assert (found["IQM"], found["P(better)"]) == (None, None)
    assert 0.92 < found["mean"] < 0.98
    assert 0.92 < found["difference"] < 0.98


@pytest.mark.parametrize(
    "spread",
    [name if name == "skewed" else pytest.param(name, marks=pytest.mark.slow) for name in SPREADS],
)
def test_from_six_seeds_the_robust_intervals_cover_the_truth(spread):
    found = coverage(SPREADS[spread], statistics.ENOUGH_SEEDS, 500)
    assert 0.93 < found["IQM"] < 0.99
    assert found["P(better)"] > 0.93
