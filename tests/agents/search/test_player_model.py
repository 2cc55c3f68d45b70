import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import agents
from agents.search import GreedyModel, Models, OpponentModel, PlayerModel, Preset, SearchPlayer
from agents.search.presets import HARD_1
from scopa_env import InputError, Move, Rules, View
from tests.agents.bots import First, Leaning
from tests.helpers import SAMPLES, minimax, play_beside_the_reference, random_positions

SCOPA = View.from_cards("scopa", "1D 5C 10S", "7D 1C 1S 1B")


def search_on(player, **settings):
    return SearchPlayer(Models(PlayerModel(player)), replace(HARD_1, **settings))


@pytest.mark.parametrize("name", ["hard:random", "master:2:py:tests.agents.bots.First"])
def test_a_search_on_any_player_is_perfect_where_nothing_is_hidden(name):
    player, overruled = agents.load(name), 0
    for seed in range(10):
        position = list(random_positions(Rules(), seed))[-6]
        move = player.choose(position.view(0))
        assert minimax(position.play(move), 0) == minimax(position, 0)
        overruled += move != position.legal_moves[0]
    assert overruled


def test_hard_follows_the_player_until_the_endgame_and_master_tries_all_its_other_moves():
    assert search_on(Leaning()).choose(SCOPA) == SCOPA.legal_moves[-1]
    assert search_on(First()).choose(SCOPA) == SCOPA.legal_moves[0]
    master = search_on(First(), rollout_worlds=12, rollout_from=40, horizon=8, candidates=40)
    assert master.choose(SCOPA) == Move("10S", "7D 1C 1S 1B") == SCOPA.legal_moves[4]


def test_the_search_uses_the_players_values_and_belief():
    hands = []

    class Sure(Leaning):
        def values(self, view):
            hands.append(view.hand)
            assert (view.episode, view.score) == ("deal", (0, 0))
            return dict.fromkeys(view.legal_moves, 3)

    player = search_on(Sure())
    assert list(player.values(SCOPA).values()) == pytest.approx([-3] * 5)
    assert np.mean([card in SCOPA.unseen[:3] for hand in hands for card in hand]) > 0.7
    assert player.belief(SCOPA)[list(SCOPA.unseen[:3]), 1] == pytest.approx(0.9, abs=0.02)
    probabilities = player.values(View.parse(f"{SCOPA}; match; score 1-1"))
    assert max(probabilities.values()) < 0.4


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [("probabilities", [1.0], "each of the 5 moves"), ("probabilities", "text", "each of the 5"),
     ("probabilities", [2, -1, 0, 0, 0], r"gave \[2.0, -1.0"),
     ("probabilities", [np.nan] * 5, "NaN"), ("probabilities", [0.1] * 5, "sum to 1"),
     ("values", {}, "must map each legal move"), ("values", [1, 2], "must map"),
     ("belief", np.zeros(40), r"shape \(40, 3\)"),
     ("belief", np.ones((40, 3)), "for 1D .* sum to 1"), ("belief", [[2, -1, 0]] * 40, "for 1D"),
     ("belief", [[0, 0, 1]] * 40, "for 7D")],
)  # fmt: skip
def test_an_answer_that_makes_no_sense_is_refused(method, answer, message):
    broken = type("Broken", (Leaning,), {method: lambda self, view: answer})
    with pytest.raises(InputError, match=f"Broken.{method}.*{message}") as refusal:
        getattr(search_on(broken()), "choose" if method == "probabilities" else "values")(SCOPA)
    assert method != "probabilities" or "<scopa, seat 0" in str(refusal.value)


def test_the_search_closes_its_player():
    closed = []
    search_on(type("Closing", (First,), {"close": lambda self: closed.append(1)})()).close()
    assert closed == [1]


@pytest.mark.parametrize("outer", ["", "hard:", "master:2:", "sample:"])
def test_a_name_comes_before_a_folder_that_is_spelled_the_same(outer):
    named = agents.load("medium").network_hashes()[0]
    shutil.copytree(SAMPLES / "run_v1", "medium")
    assert agents.load(f"{outer}medium").network_hashes()[0] == named
    for path in ("./medium", "file:medium"):
        assert (
            agents.load(outer + path).network_hashes()[0]
            == agents.load(Path("medium")).network_hashes()[0]
        )
        assert agents.load(outer + path).network_hashes()[0] != named


def with_one_opponent(prior, **settings):
    opponent = OpponentModel(GreedyModel(), prior=1, temperature=1, epsilon=0.1)
    return SearchPlayer(Models(prior, opponents=(opponent,)), Preset(**settings))


@pytest.mark.parametrize(
    ("make", "message"),
    [(lambda: SearchPlayer(Models(GreedyModel()), Preset()), "needs opponent models"),
     (lambda: Models(First()), r"PlayerModel\(player\)"),
     (lambda: OpponentModel(First(), 1, 1, 0.1), r"PlayerModel\(player\)"),
     (lambda: OpponentModel(GreedyModel(), 1, 0, 0.1), "temperature above 0"),
     (lambda: OpponentModel(GreedyModel(), 1, 1, 0), "epsilon above 0"),
     (lambda: Preset(tree_worlds=0), "tree_worlds is 0"), (lambda: Preset(steps=-1), "steps is -1"),
     (lambda: with_one_opponent(PlayerModel(First())).values(SCOPA), "by_round=False")],
)  # fmt: skip
def test_a_search_that_cannot_work_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize("game", ["scopa", "scopone"])
def test_a_search_of_ones_own_needs_no_partner_model_and_no_critic(game):
    few = {"tree_from": 6, "solve_from": 6, "rollout_from": 10, "rollout_worlds": 4}
    player = with_one_opponent(PlayerModel(First()), by_round=False, **few)
    play_beside_the_reference(player, Rules(game))
