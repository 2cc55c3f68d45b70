import numpy as np
import pytest

import agents
from agents.evaluation.duplicate import Decks, advantage, leads, play_duplicate
from agents.evaluation.statistics.intervals import SequentialTest, ratio_interval, share_interval
from agents.evaluation.statistics.rankings import rate
from scopa_env import Rules


def real_outcomes(a, b, samples, match=False):
    choosers = (agents.load(a, seed=0).choose_batch, agents.load(b, seed=1).choose_batch)
    return play_duplicate(Decks(Rules(), 0, match), range(samples), *choosers)


@pytest.mark.parametrize("match", [False, True])
def test_intervals_cover_the_truth_95_times_in_100(match):
    """The truth is that of a population of real games, from which small evaluations are drawn."""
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


def test_rating_intervals_cover_the_truth_on_shared_decks():
    generator, elo, covered = np.random.default_rng(0), [0, 150, -100], []
    chances = {
        (a, b): 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400)) for a, b in [(0, 1), (0, 2), (1, 2)]
    }
    for _ in range(600):
        luck = generator.random((200, 2))
        ratings = rate({pair: (luck < p).sum(axis=1) for pair, p in chances.items()}, 3, 0)
        covered += [ratings[n][1][0] <= elo[n] <= ratings[n][1][1] for n in (1, 2)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_an_unbeaten_player_has_a_finite_rating_and_a_stranger_none():
    ratings = rate({(0, 1): np.full(1000, 2.0), (2, 3): np.ones(5)}, 4, anchor=1)
    elo, (low, high) = ratings[0]
    assert elo == pytest.approx(400 * np.log10(2000.5 / 0.5))
    assert 0 < low < elo < high < 3000
    assert (set(ratings), ratings[1]) == ({0, 1}, (0, [0, 0]))
