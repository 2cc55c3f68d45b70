import shutil

import numpy as np
import pytest

from agents.evaluation.config import EvaluateConfig
from agents.evaluation.playing.entrants import Entrant
from agents.evaluation.reports.tables import notes
from agents.evaluation.statistics.rankings import elo_ratings, hardest_mixture, shortest_circle
from agents.players.levels import WEIGHTS
from scopa_env.players import numbered_levels
from tests.agents.evaluation.helpers import evaluate

ROCK_PAPER_SCISSORS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0.0]])


@pytest.mark.parametrize(
    ("margins", "mixture"),
    [
        (ROCK_PAPER_SCISSORS, [1 / 3] * 3),
        ([[0, -1, 2], [1, 0, -3], [-2, 3, 0]], [1 / 2, 1 / 3, 1 / 6]),
        ([[0, 1, 2], [-1, 0, 1], [-2, -1, 0]], [1, 0, 0]),
        (np.zeros((2, 2)), [0.5, 0.5]),
        # Any mixture of the first two is an equilibrium; with the last, only some are.
        ([[0, 0, 1], [0, 0, 2], [-1, -2, 0]], [0.5, 0.5, 0]),
        ([[0, 0, 1], [0, 0, -3], [-1, 3, 0]], [0.75, 0.25, 0]),
        # Players against references.
        ([[2, 0, 3], [0, 1, 3]], [1 / 3, 2 / 3, 0]),
    ],
)
def test_the_hardest_mixture_is_the_most_even_equilibrium(margins, mixture):
    assert hardest_mixture(np.array(margins, float)) == pytest.approx(mixture, abs=1e-5)


@pytest.mark.parametrize("size", [3, 4, 7, 30])
def test_no_nash_average_moves_when_a_player_is_entered_twice(size):
    random = np.random.default_rng(size)
    for trial in range(12):
        # Small whole numbers often give a game with many equilibria.
        half = (
            random.integers(-1, 2, (size, size)) if trial % 2 else random.normal(size=(size, size))
        )
        margins = np.triu(half, 1) - np.triu(half, 1).T
        averages = margins @ hardest_mixture(margins)
        assert averages.max() == pytest.approx(0, abs=1e-6)
        twice = [*range(size), random.integers(size)]
        again = margins[np.ix_(twice, twice)]
        assert again @ hardest_mixture(again) == pytest.approx(averages[twice], abs=1e-5)


@pytest.mark.parametrize("twin", ["ismcts:30", "ISMCTS:30", "random"])
def test_a_twin_in_a_tournament_moves_the_ratings_but_no_nash_average(twin):
    players = ["ismcts:30", "random", "greedy"]
    once, twice = (evaluate(names, deals=24) for names in (players, [*players, twin]))

    def by_place(rows, key):
        return [row[key] for row in sorted(rows, key=lambda row: row["index"])]

    averages = by_place(once["nash"]["averages"], "margin")
    assert by_place(twice["nash"]["averages"], "margin") == [
        *averages,
        averages[players.index(twin.lower())],
    ]
    assert sum(member["share"] for member in twice["nash"]["mixture"]) == pytest.approx(1)
    assert by_place(twice["ratings"], "elo")[:3] != by_place(once["ratings"], "elo")


def test_a_twin_is_known_by_its_level_and_its_weights():
    def identity(name):
        return Entrant(name, EvaluateConfig(), numbered_levels([name])).identity

    for copy in ("a", "b"):
        shutil.copy(WEIGHTS / "scopa/easy.safetensors", f"{copy}.safetensors")
    assert identity("sample:a.safetensors") == identity("Sample:b.safetensors")
    assert identity("master:2:easy") == identity("master@2:2:easy@1") != identity("master:3:easy")
    assert identity("sample:easy") != identity("easy") != identity("medium")


def test_where_one_player_beats_all_a_nash_average_is_the_margin_against_it():
    results = evaluate(["random", "expert", "greedy"], deals=200)
    assert results["nash"]["mixture"] == [{"player": "expert", "index": 1, "share": 1}]
    best, second, last = results["nash"]["averages"]
    assert (best["margin"], second["margin"]) == (0, -results["pairings"][2]["margin"])
    assert last["margin_ci"] == pytest.approx(results["pairings"][0]["margin_ci"], abs=0.05)
    assert results["circle"] == []


def test_the_shortest_circle_is_found_in_its_order():
    beats = np.zeros((6, 6), bool)
    beats[[0, 1, 2, 3, 3], [1, 2, 3, 4, 5]] = True
    assert shortest_circle(beats) == []
    beats[4, 0] = True
    assert sorted(shortest_circle(beats)) == [0, 1, 2, 3, 4]
    beats[4, 2] = True
    assert shortest_circle(beats) == [2, 3, 4]


def test_a_best_response_that_loses_to_another_player_makes_a_circle():
    players = ["expert", "greedy", "best_response:expert", "best_response:best_response:expert"]
    results = evaluate(players, game="scopa_tiny", deals=1000, exploitability=False)
    circle, margins = results["circle"], {}
    for pairing in results["pairings"]:
        margins[pairing["a"], pairing["b"]], margins[pairing["b"], pairing["a"]] = (
            pairing["margin"],
            -pairing["margin"],
        )
    assert len(circle) == 3
    assert all(margins[pair] > 0 for pair in zip(circle, np.roll(circle, -1), strict=True))
    assert any(f"circle: {circle[0]} beats {circle[1]}" in note for note in notes(results))
    assert len(results["nash"]["mixture"]) == 3


def test_rating_intervals_cover_the_truth_on_shared_decks():
    generator, elo, covered = np.random.default_rng(0), [0, 150, -100], []
    probabilities = {
        (a, b): 1 / (1 + 10 ** ((elo[b] - elo[a]) / 400)) for a, b in [(0, 1), (0, 2), (1, 2)]
    }
    for _ in range(600):
        luck = generator.random((200, 2))
        ratings = elo_ratings(
            {pair: (luck < p).sum(axis=1) for pair, p in probabilities.items()}, 3, 0
        )
        covered += [ratings[n][1][0] <= elo[n] <= ratings[n][1][1] for n in (1, 2)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_an_unbeaten_player_has_a_finite_rating_and_a_stranger_none():
    ratings = elo_ratings({(0, 1): np.full(1000, 2.0), (2, 3): np.ones(5)}, 4, anchor=1)
    elo, (low, high) = ratings[0]
    assert elo == pytest.approx(400 * np.log10(2000.5 / 0.5))
    assert 0 < low < elo < high < 3000
    assert (set(ratings), ratings[1]) == ({0, 1}, (0, [0, 0]))
