"""Intervals hold the truth about 95 times in 100, and the sequential test keeps its error rate.

The truth is that of a population of real games, from which small evaluations are drawn.
"""

from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import agents
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Decks, advantage, leads, play_duplicate
from agents.evaluation.playing.journal import Journal
from agents.evaluation.playing.pairings import pairings_of, sequential_test
from agents.evaluation.reports.results import gather
from agents.evaluation.statistics.intervals import SequentialTest, ratio_interval, share_interval
from scopa_env import Rules


def real_outcomes(a, b, samples, match=False):
    choosers = (agents.load(a, seed=0).choose_batch, agents.load(b, seed=1).choose_batch)
    return play_duplicate(Decks(Rules(), 0, match), range(samples), *choosers)


@pytest.mark.parametrize("match", [False, True])
def test_intervals_cover_the_truth_95_times_in_100(match):
    outcomes, generator = real_outcomes("expert", "greedy", 3000, match), np.random.default_rng(0)
    margins, deals = leads(outcomes).sum(axis=1), outcomes["deals"].sum(axis=1)
    wins = (leads(outcomes) > 0).mean(axis=1)
    covered = []
    for drawn in generator.integers(len(margins), size=(3000, 100)):
        low, high = ratio_interval(margins[drawn], deals[drawn])[1]
        least, most = share_interval(wins[drawn])
        covered.append([low <= margins.sum() / deals.sum() <= high, least <= wins.mean() <= most])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.015)


def test_a_share_keeps_an_interval_when_a_player_always_wins():
    assert share_interval(np.ones(20)) == [pytest.approx(0.839, abs=0.001), 1]


def sequential_tests(population, runs, alpha):
    generator = np.random.default_rng(0)
    for _ in range(runs):
        test = SequentialTest(alpha)
        test.add(generator.choice(population, 10_000))
        yield test


@pytest.mark.parametrize("alpha", [0.01, 0.05])
def test_the_sequential_test_keeps_its_error_rate(alpha):
    values = advantage(real_outcomes("random", "random", 3000), match=False)
    alarms = [test.settled for test in sequential_tests(values - values.mean(), 1500, alpha)]
    assert alpha / 10 < np.mean(alarms) <= alpha


def test_the_sequential_test_settles_a_real_difference_early():
    values = advantage(real_outcomes("expert", "greedy", 3000), match=False)
    tests = list(sequential_tests(values, 100, 0.05))
    assert all(test.settled and test.interval()[0] > 0 for test in tests)
    assert np.mean([test.size for test in tests]) < 200


STUDIES = 300
# With so many studies, an interval that is right falls below this once in 5,000 times.
LEAST = 0.90


class Drawn:
    """Stands for a journal that has only some of its samples."""

    def __init__(self, journal, rows):
        self._parts = [part()[rows] for part in (journal.read, journal.habits, journal.luck)]
        self.replies = journal.replies  # There are none.

    def read(self):
        return self._parts[0]

    def habits(self):
        return self._parts[1]

    def luck(self):
        return self._parts[2]


def intervals(results, place=()):
    """By its place, each figure that has an interval, and that interval."""
    if isinstance(results, list):
        for number, item in enumerate(results):
            name = item.get("index", number) if isinstance(item, dict) else number
            yield from intervals(item, (*place, name))
    elif isinstance(results, dict):
        for key, value in results.items():
            if key.endswith("_ci"):
                yield (*place, key), (results[key.removesuffix("_ci")], value)
            else:
                yield from intervals(value, (*place, key))


def coverage(settings, population, size, monkeypatch):
    for module in ("statistics.habits", "playing.journal", "playing.pairings"):
        monkeypatch.setattr(f"agents.evaluation.{module}.COUNTED_SAMPLES", population)
    config = EvaluateConfig.parse(settings | {"deals": population, "exploitability": False})
    everything = config.model_dump(exclude={"out", "progress"}) | {"sequential": False}
    truth = dict(intervals(agents.evaluate(**everything, out="all", progress=False)))
    journals = {
        pairing: Journal(Path("all"), pairing.stem, False, config.luck)
        for pairing in pairings_of(config)
    }
    entrants = [SimpleNamespace(identity=name) for name in config.entrants]
    generator, held = np.random.default_rng(0), defaultdict(list)
    for rows in generator.integers(population, size=(STUDIES, size)):
        if config.sequential:
            [journal] = journals.values()
            rows = rows[: sequential_test(config, journal.read()[rows]).size]
        drawn = {pairing: Drawn(journal, rows) for pairing, journal in journals.items()}
        results = gather(config, [{}] * len(entrants), entrants, drawn, [], {})
        for place, (_, (low, high)) in intervals(results):
            held[place].append(low - 1e-9 <= truth[place][0] <= high + 1e-9)
    assert held.keys() == truth.keys()
    return {place: np.mean(answers) for place, answers in held.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "size"),
    [
        # The first two are so close that either may seem the best.
        ({"players": ["expert", "medium", "greedy"]}, 100),
        ({"players": ["greedy", "easy"], "against": ["expert", "medium"], "game": "scopone"}, 100),
        ({"players": ["expert", "greedy"], "crossplay": True, "game": "scopone"}, 100),
        ({"players": ["expert", "random"], "luck": True, "game": "scopa_small"}, 300),
        ({"players": ["expert", "medium"], "sequential": True}, 2000),
    ],
    ids=["round robin", "references", "cross-play", "luck", "sequential"],
)
def test_every_interval_in_the_results_covers_the_truth(settings, size, monkeypatch):
    shares = coverage(settings, 4000, size, monkeypatch)
    assert {place: share for place, share in shares.items() if share < LEAST} == {}
    # Nor may they be needlessly wide, but for the price of stopping at any time.
    assert 0.94 < np.mean([*shares.values()]) < (1 if settings.get("sequential") else 0.975)
