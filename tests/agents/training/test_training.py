import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents.jobs.folders import locked
from agents.neural.agent import read_agent
from agents.training.algorithms.ppo import lambda_returns
from agents.training.checkpoint import read_checkpoint
from scopa_env import GAMES, InputError
from tests.helpers import ROOT, SAMPLES

QUICK = {"threads": 1, "evaluations": 0, "evaluation_deals": 20, "progress": False}


def train(**settings):
    return agents.train(**QUICK | {"ppo": {"games": 32}} | settings)


def digest(folder, game="scopa"):
    return read_agent(Path(folder), game).digest()


def test_a_short_run_beats_random_and_logs_its_course():
    run = train(deals=6000, ppo={"games": 128}, evaluations=2, evaluation_deals=1000)
    assert run.strength["random"]["margin_ci"][0] >= 1.5
    assert (run.deals, run.folder.parent.name) == (6000, "runs")
    log = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert len(log.Scalars("strength/greedy")) == 2
    manual = (ROOT / "docs/training.md").read_text()
    assert [tag for tag in log.Tags()["scalars"] if f"`{tag}`" not in manual] == []


@pytest.mark.parametrize("game", GAMES)
def test_the_seed_and_the_budget_decide_the_weights(game):
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(game=game, deals=70, seed=seed, out=out)
    assert digest("a", game) == digest("b", game) != digest("c", game)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(stop):
    words = [f"{key}={value}" for key, value in QUICK.items()]
    words += ["deals=1500", "ppo.games=32", "checkpoint_seconds=0.01", "out=broken"]
    job = subprocess.Popen([sys.executable, ROOT / "train.py", *words], stderr=subprocess.PIPE)
    checkpoint = Path("broken/checkpoint.safetensors")
    while not checkpoint.exists() or read_checkpoint(checkpoint.parent).progress.deals < 100:
        assert job.poll() is None
        time.sleep(0.02)
    job.send_signal(stop)
    message = job.communicate()[1].decode()
    if stop == signal.SIGINT:
        assert (job.returncode, message.split()[-1]) == (130, "resume=broken")
    assert read_checkpoint(checkpoint.parent).progress.deals < 1500
    agents.train(resume="broken", progress=False)
    train(deals=1500, out="whole")
    assert digest("broken") == digest("whole")


def test_the_stored_checkpoint_still_resumes():
    shutil.copytree(SAMPLES / "run_v1", "old")
    run = agents.train(resume="old", deals=128, progress=False)
    assert read_agent(run.agent, "scopa").origin["iterations"] == 4


def test_a_time_budget_ends_the_run():
    origin = read_agent(train(minutes=0.005).agent, "scopa").origin
    assert origin["seconds"] >= 0.3
    assert origin["config"]["minutes"] == 0.005


def test_init_starts_from_an_agent_and_takes_its_network():
    first = read_agent(train(deals=64, network={"trunk": 8}, out="a").agent, "scopa")
    second = read_agent(train(deals=1, init="a", seed=5, ppo={"lr": 1e-9}).agent, "scopa")
    assert second.architecture.trunk == 8
    assert all(np.allclose(second.weights[k], v, atol=1e-6) for k, v in first.weights.items())
    with pytest.raises(InputError, match="brings its own network"):
        train(deals=1, init="a", network={"trunk": 9})


def test_training_against_an_opponent_learns_to_beat_it():
    run = train(opponent="random", deals=3000, ppo={"games": 128}, evaluation_deals=500)
    assert run.strength["random"]["margin"] > 1


def test_a_custom_network_trains_and_runs_only_when_named():
    name = "tests.agents.networks.Bilinear"
    run = train(deals=64, network={"custom": name, "options": {"size": 4}}, out="a")
    assert agents.load(f"net:{name}:{run.agent}").agent.weights["policy.move.bias"].shape == (4,)
    with pytest.raises(InputError, match=f"name the player net:{name}"):
        agents.load(run.agent)
    for settings in ({"resume": "a"}, {"init": "a"}):
        with pytest.raises(InputError, match="If you trust it"):
            agents.train(**settings)


def test_returns_alternate_in_sign_and_skip_forced_moves():
    rewards, values = np.array([[[0.0], [1], [0], [2]], [[9], [5], [7], [4]]])
    valued = np.array([[True], [True], [False], [True]])
    # The last decision mixes its value and its return to 3; the one before it was forced.
    assert lambda_returns(rewards, values, valued, 0.5).ravel().tolist() == [-4.5, 4, -3, 2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"deals": 0}, "deals is 0"), ({"minutes": -1}, "greater than 0"), ({"deals": 2.5}, "integer"),
     ({"minutes": float("nan")}, "finite"), ({"deals": 1, "minutes": 1}, "one budget"),
     ({"minuts": 1}, "Did you mean 'minutes'"), ({"ppo": {"lrr": 1}}, "Did you mean 'ppo.lr'"),
     ({"game": "scopo"}, "Did you mean"), ({"device": "abacus"}, "device=cpu"),
     ({"opponent": "gredy"}, "Did you mean 'greedy'"), ({"init": "none.safetensors"}, "not exist"),
     ({"resume": "nowhere"}, "does not exist")],
)  # fmt: skip
def test_bad_settings_are_refused_and_write_nothing(settings, message):
    with pytest.raises(InputError, match=message):
        agents.train(**settings)
    assert list(Path().iterdir()) == []


def test_a_run_is_never_overwritten_changed_or_shared():
    train(deals=32, out="a")
    before = Path("a/checkpoint.safetensors").read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        train(deals=32, out="a")
    with pytest.raises(InputError, match="started with seed=0"):
        agents.train(resume="a", seed=1)
    with locked(Path("a")), pytest.raises(InputError, match="Another job"):
        agents.train(resume="a")
    assert Path("a/checkpoint.safetensors").read_bytes() == before


def test_an_opponent_must_stay_frozen_and_is_named_if_it_fails():
    shutil.copy(SAMPLES / "run_v1/agent.safetensors", "rival.safetensors")
    run = train(opponent="rival.safetensors", deals=32, out="a")
    shutil.copy(run.agent, "rival.safetensors")
    with pytest.raises(InputError, match="have changed"):
        agents.train(resume="a", deals=64)
    with pytest.raises(agents.PlayerError, match="Crashing failed at <scopa"):
        train(opponent="py:tests.agents.bots.Crashing", deals=32)
