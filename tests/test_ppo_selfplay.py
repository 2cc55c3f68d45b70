import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import scopa_env
from examples.ppo_selfplay import Agent, Config, advantages, collect
from tests.helpers import ROOT, python

SCRIPT = ROOT / "examples/ppo_selfplay.py"


@pytest.mark.parametrize("game", scopa_env.GAMES)
def test_without_a_critic_an_advantage_is_what_the_mover_is_paid_from_then_on(game):
    games, generator = scopa_env.batch(game, 1, seed=1), np.random.default_rng(0)
    steps = [games.reset()]
    while sum(step.done[0] for step in steps) < 2:
        steps.append(games.step([generator.choice(steps[-1].action_mask[0].nonzero()[0])]))
    seats = np.array([step.seat for step in steps])
    paid, dones = (np.array([getattr(s, name) for s in steps[1:]]) for name in ("rewards", "done"))
    ends = dones[:, 0].nonzero()[0]
    expected = [paid[t : ends[ends >= t][0] + 1, 0, seats[t, 0]].sum() for t in range(len(paid))]
    rewards, zeros = torch.tensor(paid[:, :, 0]), torch.zeros(seats.shape)
    found = advantages(rewards, zeros, torch.tensor(seats), torch.tensor(dones), 1.0)
    assert found[:, 0].tolist() == expected
    assert any(expected)
    # A critic that knows those returns leaves no advantage, whatever λ is.
    values = torch.tensor([*expected, 7.0], dtype=torch.float32)[:, None]
    assert not advantages(rewards, values, torch.tensor(seats), torch.tensor(dones), 0.5).any()


def test_only_legal_cards_have_a_probability():
    agent, games = Agent(), scopa_env.batch("scopone", 8, seed=0)
    data, _ = collect(agent, games, games.reset(), Config())
    probabilities = agent.logits(data["observation"], data["mask"]).softmax(1)
    assert torch.equal(probabilities > 0, data["mask"] == 1)


@pytest.mark.slow
def test_the_script_trains_saves_and_evaluates():
    assert python(SCRIPT, "--game", "scopone", "--minutes", "0.01").returncode == 0
    [folder] = Path("runs").iterdir()
    Agent().load_state_dict(load_file(folder / "weights.safetensors"))
    assert list(folder.glob("events.*"))
    assert json.loads((folder / "result/results.json").read_text())["pairings"][0]["deals"] > 0


@pytest.mark.slow
def test_the_script_keeps_its_weights_when_it_is_stopped():
    job = subprocess.Popen([sys.executable, SCRIPT], stderr=subprocess.PIPE, text=True)
    assert any("%|" in line for line in job.stderr)
    job.send_signal(signal.SIGTERM)
    assert (job.stderr.read().split()[-1], job.wait()) == ("Stopped.", 130)
    assert list(Path("runs").glob("*/weights.safetensors"))
