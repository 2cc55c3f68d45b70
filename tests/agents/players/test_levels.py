from pathlib import Path

import numpy as np
import pytest

import agents
from agents.evaluation.duplicate import Decks
from agents.evaluation.quick import measure
from agents.players.levels import WEIGHTS
from scopa_env import GAMES, InputError, Rules, Views, feature_layouts
from tests.helpers import SAMPLES, deck_with, minimax, python, random_positions


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("level", ["easy", "medium", "hard_net"])
def test_each_shipped_file_loads_and_beats_random(level, game):
    figures = measure(Decks(Rules(game), 0), 200, agents.load(level, game), agents.load("random"))
    assert figures["margin_ci"][0] > 0.5


def test_the_levels_find_a_scopa_without_pytorch():
    deck = list(map(int, deck_with("10S 5C 4C 9B 9C 9S 7D 1C 1S 1B")))
    script = f"""
import sys, agents, scopa_env
view = scopa_env.Position.from_deck({deck}, scopa_env.Rules()).view(0)
for level in ("easy", "medium", "hard", "master"):
    print(agents.load(level).choose(view))
print("torch" in sys.modules)
"""
    assert python("-c", script).stdout == "10S takes 7D 1C 1S 1B\n" * 4 + "False\n"


def test_the_shipped_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.rglob("*.safetensors")) < 35e6


@pytest.mark.parametrize("game", GAMES)
def test_easy_has_no_memory_of_cards_gone(game):
    easy, position = agents.load("easy", game), list(random_positions(Rules(game), 0))[24]
    views = Views.of(position.view(0))
    forgetful = views.copy()
    forgetful.raw["piles"] = forgetful.raw["history"] = forgetful.raw["played"] = 0
    context, other = (batch.moves(features=1).context for batch in (views, forgetful))
    assert (context != other)[:, feature_layouts(1)[0]["unseen"]].any()
    assert np.array_equal(easy.model.logits(views), easy.model.logits(forgetful))


def test_a_users_own_network_plays_as_the_first_hard_and_master():
    path = SAMPLES / "run_v1" / "agent.safetensors"
    bare, hard, master = map(agents.load, (path, f"hard@1:{path}", f"master@1:9:{path}"))
    assert master.preset.rollout_worlds == 9
    deals = [list(random_positions(Rules(), seed)) for seed in range(12)]

    def openings(player):
        return [player.choose(deal[0].view(0)) for deal in deals]

    def points_lost_in_endings(player):
        return sum(
            minimax(ending, 0) - minimax(ending.play(player.choose(ending.view(0))), 0)
            for ending in (deal[-6] for deal in deals)
        )

    # Neither searches before the first card is played.
    assert openings(hard) == openings(master) == openings(bare) != openings(agents.load("hard"))
    assert points_lost_in_endings(hard) == points_lost_in_endings(master) == 0
    assert points_lost_in_endings(bare) > 0


def test_levels_are_not_exported_unless_each_beats_the_one_below(monkeypatch):
    shipped = (agents.load(level).agent for level in ("easy", "medium"))
    monkeypatch.setattr("agents.training.ladder._train_up_to", lambda *_: next(shipped))
    with pytest.raises(InputError, match=r"hard against medium.*Nothing was written"):
        agents.export_levels(SAMPLES / "run_v1", "weak", deals=40, progress=False)
    assert not Path("weak").exists()


@pytest.mark.slow
def test_exported_levels_beat_the_one_below_and_medium_is_level_with_expert():
    figures = agents.export_levels(WEIGHTS / "scopa/sparse.safetensors", "ours", deals=600)
    assert all(level["margin_ci"][0] > 0 for level in figures.values())
    [pairing] = agents.evaluate(["ours/medium.safetensors", "expert"], deals=4000)["pairings"]
    assert abs(pairing["margin"]) < 0.2
    with pytest.raises(InputError, match="already holds levels"):
        agents.export_levels(SAMPLES / "run_v1", "ours")


@pytest.mark.parametrize("name", ["master@1:3", "master:3@1", " MASTER@1:3"])
def test_a_numbered_level_takes_its_argument(name):
    assert agents.load(name).preset.rollout_worlds == 3


def test_a_level_of_a_later_release_is_refused():
    with pytest.raises(InputError, match="Did you mean 'hard@2'"):
        agents.load("hard@3")


def test_results_say_what_each_bare_level_stood_for():
    players = ["easy+Medium", "hard_net@1", "greedy"]
    results = agents.evaluate(players, game="scopone", deals=2, progress=False)
    assert results["levels"] == {"easy": "easy@1", "medium": "medium@1"}
