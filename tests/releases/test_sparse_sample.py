"""A sparse agent's file holds one row for each input, so the inputs may never change."""

import hashlib
import json

import numpy as np
import pytest

import agents
from agents.networks.sparse_inputs import pick_moves, pick_positions
from scopa_env import GAMES, Rules, Views
from scopa_env.game.move_list import list_moves
from tests.helpers import SAMPLES, random_positions, some_views

FOLDER = SAMPLES / "sparse_v1"


def inputs_digest(game):
    positions = [one for seed in range(5) for one in random_positions(Rules(game), seed)]
    games = np.concatenate([one._games for one in positions if not one.done])
    picks = pick_moves(games, *list_moves(games)), pick_positions(games, game != "scopa")
    return hashlib.sha256(b"".join(map(np.ndarray.tobytes, picks))).hexdigest()


def probabilities():
    player = agents.load(f"sample:{FOLDER / 'agent.safetensors'}")
    return player.probabilities(Views.of(some_views(Rules(), step=1))).tolist()


def expected(key):
    return json.loads((FOLDER / "expected.json").read_text())[key]


@pytest.mark.parametrize("game", GAMES)
def test_the_inputs_are_those_of_version_1(game):
    assert inputs_digest(game) == expected(game)


def test_the_stored_agent_gives_its_probabilities_again():
    assert probabilities() == pytest.approx(expected("probabilities"), abs=1e-4)
