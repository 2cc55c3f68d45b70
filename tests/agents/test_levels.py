from pathlib import Path

import numpy as np
import pytest

import agents
from agents.evaluation.quick import measure
from agents.levels import WEIGHTS
from agents.lockstep import Decks
from scopa_env import CONTEXT, GAMES, InputError, Rules
from scopa_env.game.move_list import Moves
from tests.helpers import SAMPLES, python, random_positions


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("level", ["easy", "medium", "hard_net"])
def test_each_shipped_file_loads_and_beats_random(level, game):
    figures = measure(Decks(Rules(game), 0), 200, agents.load(level, game), agents.load("random"))
    assert figures["margin_ci"][0] > 0.5


def test_the_levels_play_without_pytorch():
    script = """
import sys, agents, scopa_env
view = scopa_env.Position.from_deck(range(40), scopa_env.Rules()).view(0)
for level in ("easy", "medium", "hard", "master"):
    assert agents.load(level).choose(view) in view.legal_moves
print("torch" in sys.modules)
"""
    assert python("-c", script).stdout == "False\n"


def test_the_shipped_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.rglob("*.safetensors")) < 15e6


@pytest.mark.parametrize("game", GAMES)
def test_easy_has_no_memory_of_cards_gone(game):
    easy, position = agents.load("easy", game), list(random_positions(Rules(game), 0))[24]
    forgetful = position._games.copy()
    forgetful["piles"] = forgetful["history"] = forgetful["played"] = 0
    moves, other = Moves.of(position._games), Moves.of(forgetful)
    assert (moves.context != other.context)[:, CONTEXT["unseen"]].any()
    assert np.array_equal(easy.scores(moves), easy.scores(other))


def test_a_users_own_network_plays_as_hard_and_as_master():
    path = SAMPLES / "run_v1" / "agent.safetensors"
    players = [agents.load(name) for name in (path, f"hard:{path}", f"master:9:{path}")]
    assert len({player.weights_hash for player in players}) == 1
    assert players[2].search.rolled_worlds == 9


@pytest.mark.slow
def test_levels_are_exported_only_if_each_beats_the_one_below():
    with pytest.raises(InputError, match=r"hard against medium.*Nothing was written"):
        agents.export_levels(SAMPLES / "run_v1", "weak", deals=500, progress=False)
    assert not Path("weak").exists()
    figures = agents.export_levels(WEIGHTS / "scopa/hard.safetensors", "ours", deals=1000)
    assert all(one["margin_ci"][0] > 0 for one in figures.values())
    [pairing] = agents.evaluate(["ours/medium.safetensors", "expert"], deals=4000)["pairings"]
    assert abs(pairing["margin"]) < 0.2
    with pytest.raises(InputError, match="already holds levels"):
        agents.export_levels(SAMPLES / "run_v1", "ours")


@pytest.mark.parametrize("name", ["master@1:3", "master:3@1", " MASTER@1:3"])
def test_a_numbered_level_takes_its_argument(name):
    assert agents.load(name).search.rolled_worlds == 3


def test_a_level_of_a_later_release_is_refused():
    with pytest.raises(InputError, match="Did you mean 'hard@1'"):
        agents.load("hard@2")


def test_results_say_what_each_bare_level_stood_for():
    players = ["easy+Medium", "hard_net@1", "greedy"]
    results = agents.evaluate(players, game="scopone", deals=2, progress=False)
    assert results["levels"] == {"easy": "easy@1", "medium": "medium@1"}
