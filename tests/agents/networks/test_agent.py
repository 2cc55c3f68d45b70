import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import agents
from agents.networks.agent import read_agent, write_agent
from agents.networks.torch_agents import TorchModel
from agents.training.config import TrainConfig
from agents.training.learner import Learner
from scopa_env import InputError, Positions, Rules
from tests.helpers import SAMPLES, play_beside_the_reference, python

SAMPLE = SAMPLES / "run_v1" / "agent.safetensors"


@pytest.mark.parametrize(
    "network", [{}, {"blocks": 2, "gate": False}, {"inputs": "plain"}, "history"]
)
def test_the_exported_file_chooses_as_the_trained_network(network):
    settings = {"game": "scopone", "network": network, "ppo": {"games": 128}, "threads": 1}
    learner = Learner(TrainConfig.parse(settings))
    learner.iterate()
    write_agent(Path("agent.safetensors"), learner.agent())
    exported, trained = agents.load("agent.safetensors", "scopone"), TorchModel(learner.agent())
    games = Positions.deal("scopone", 20, seed=0)
    for _ in range(40):
        views = games.views()
        assert np.allclose(exported.model.logits(views), trained.logits(views), atol=2e-5)
        assert np.allclose(
            exported.model.state_values(games), trained.state_values(games), atol=2e-5
        )
        assert np.allclose(exported.model.belief(views[0]), trained.belief(views[0]), atol=2e-5)
        choices = trained.best_moves(views)
        assert exported.choose(views[0]) == views[0].legal_moves[choices[0]]
        games = games.play(choices)


def test_the_stored_agent_plays_as_ever_without_pytorch():
    script = f"""
import sys, agents, scopa_env
player, env = agents.load({str(SAMPLE)!r}, "scopa"), scopa_env.env()
env.reset(seed=0)
for agent in env.agent_iter():
    env.step(player.act(env.view(agent)))
print(*(play.card for play in env.position().history[:12]), "torch" in sys.modules)
"""
    assert python("-c", script).stdout == "9S 10S 1B 1C 3C 7D 10B 2B 3D 9B 1D 6B False\n"


def test_a_history_network_plays_without_pytorch():
    script = f"""
import sys, agents, scopa_env
games = scopa_env.batch("scopone", 2, rules={{"target": 4}})
games.reset()
player = agents.load({str(SAMPLES / "run_v2")!r}, "scopone", rules=games.rules)
for _ in range(40):
    games.step_moves(player.choose_batch(games.views()))
print(player.agent.architecture.history, "torch" in sys.modules)
"""
    assert python("-c", script).stdout == "4 False\n"


def rewritten(**changes):
    with safe_open(SAMPLE, "numpy") as file:
        header = json.loads(file.metadata()["scopa_env"]) | changes
    save_file(load_file(SAMPLE), "bad.safetensors", {"scopa_env": json.dumps(header)})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Path("bad.safetensors").write_bytes(SAMPLE.read_bytes()[:-9]), "truncated"),
        (lambda: Path("bad.safetensors").write_bytes(b""), "truncated"),
        (lambda: Path("bad.safetensors").write_bytes(b"\x80\x04pickle" * 9), "not a safetensors"),
        (lambda: save_file({"x": np.ones(1)}, "bad.safetensors"), "not written by scopa-env"),
        (lambda: rewritten(game="scopone"), "trained for scopone, not scopa"),
        (lambda: rewritten(format=4), "newer scopa-env"),
        (lambda: rewritten(features=3), "newer scopa-env"),
        *(
            (partial(rewritten, features=bad), "no feature version")
            for bad in (0, "x", None, True, 1.0)
        ),
        *((partial(rewritten, format=bad), "no format") for bad in (0, "1", None)),
        (lambda: rewritten(origin=7), "damaged header"),
        (lambda: rewritten(kind="checkpoint"), "of the kind 'checkpoint'"),
        (lambda: rewritten(architecture={"trunk": 5}), "do not fit"),
        (lambda: rewritten(architecture=7), "damaged header"),
    ],
)
def test_a_bad_file_is_refused(make, message):
    make()
    with pytest.raises(InputError, match=message):
        agents.load("bad.safetensors", "scopa")


def test_an_agent_under_other_rules_plays_legally_and_warns_once():
    rules = Rules("scopa", quindici=True, seats=4)
    player = agents.load(SAMPLE, "scopa", rules=rules)
    with pytest.warns(UserWarning, match="trained for scopa and is used for") as caught:
        play_beside_the_reference(player, rules)
    assert len(caught) == 1


def test_weights_are_stored_by_their_values_whatever_their_strides():
    agent = read_agent(SAMPLE)
    weights = {name: np.asfortranarray(array) for name, array in agent.weights.items()}
    write_agent(Path("a.safetensors"), replace(agent, weights=weights))
    assert read_agent(Path("a.safetensors")).digest() == agent.digest()


def test_weights_that_are_not_finite_are_refused():
    agent = read_agent(SAMPLE)
    agent.weights["policy.context.bias"][0] = np.nan
    write_agent(Path("bad.safetensors"), agent)
    with pytest.raises(InputError, match="weights that are damaged"):
        agents.load("bad.safetensors")
