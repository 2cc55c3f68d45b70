"""A sparse agent's file holds one row for each input, so the inputs may never change."""

import hashlib
import json

import pytest

import agents
from agents.networks.inputs import Inputs
from scopa_env import GAMES, Positions, Rules, Views
from tests.helpers import SAMPLES, random_positions, some_views

FOLDER = SAMPLES / "sparse_v1"


def inputs_digest(game):
    deals = (random_positions(Rules(game), seed) for seed in range(5))
    inputs = Inputs(Positions.of(position for deal in deals for position in deal), features=1)
    picks = inputs["picks"].tobytes() + inputs["position_picks"].tobytes()
    return hashlib.sha256(picks).hexdigest()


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
