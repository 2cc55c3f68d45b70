import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents.networks.agent import read_agent
from agents.networks.inputs import CLASSES, PLACES
from agents.runtime.folders import locked
from agents.training.checkpoint import read_checkpoint
from agents.training.experience import Experience
from agents.training.interface import Iteration
from scopa_env import GAMES, InputError, Rules
from tests import reference
from tests.agents.training.runs import QUICK, digest, learner, played, train
from tests.helpers import ROOT, SAMPLES, some_views


@pytest.mark.slow
def test_a_short_run_beats_random_and_logs_its_course():
    run = train(deals=6000, ppo={"games": 128}, evaluations=2, evaluation_deals=1000)
    assert run.strength["random"]["margin_ci"][0] >= 1.5
    assert (run.deals, run.folder.parent.name) == (6000, "runs")
    log = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert len(log.Scalars("strength/greedy")) == 2
    belief, explained, lr = (
        [point.value for point in log.Scalars(tag)]
        for tag in ("loss/belief", "value/explained_variance", "schedule/lr")
    )
    assert 0 < belief[-1] < belief[0] / 2
    assert explained[-1] > 0.2
    assert lr[-1] < lr[0] / 10


@pytest.mark.parametrize("game", GAMES)
def test_the_seed_and_the_budget_decide_the_weights(game):
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(game=game, deals=70, seed=seed, out=out)
    assert digest("a") == digest("b") != digest("c")


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(stop):
    words = [f"{key}={value}" for key, value in QUICK.items()]
    words += ["deals=1500", "ppo.games=32", "checkpoint_seconds=0.01", "out=broken"]
    job = subprocess.Popen([sys.executable, ROOT / "train.py", *words], stderr=subprocess.PIPE)
    checkpoint = Path("broken/checkpoint.safetensors")
    while not checkpoint.exists() or read_checkpoint(checkpoint.parent).progress.deals < 100:
        assert job.poll() is None
        time.sleep(0.02)
    job.send_signal(signal.Signals[stop])
    message = job.communicate()[1].decode()
    if stop == "SIGINT":
        assert (job.returncode, message.split()[-1]) == (130, "resume=broken")
    assert read_checkpoint(checkpoint.parent).progress.deals < 1500
    agents.train(resume="broken", progress=False)
    train(deals=1500, out="whole")
    assert digest("broken") == digest("whole")


def test_the_stored_checkpoint_still_resumes():
    shutil.copytree(SAMPLES / "run_v1", "old")
    run = agents.train(resume="old", deals=128, progress=False)
    assert read_agent(run.agent, "scopa").origin["iterations"] == 4


def test_only_a_stored_agent_brings_features_1():
    custom = {"custom": "tests.agents.networks.Bilinear"}
    runs = train(deals=1, network=custom), train(deals=1, init=SAMPLES / "run_v1"), train(deals=1)
    assert [read_agent(run.agent).features for run in runs] == [2, 1, 2]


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


def test_training_against_an_opponent_plays_it_and_learns_to_beat_it():
    name = "py:tests.agents.bots.Tallying"
    run = train(opponent=name, deals=2000, ppo={"games": 128}, evaluation_deals=200)
    assert run.strength[name]["margin"] > 1
    # The evaluation asks for 36 moves a deck, and training for up to 18 a deal.
    assert 2000 * 9 < int(Path("tally").read_text()) - 200 * 36 < 2000 * 18


def test_each_iteration_deals_new_training_decks_under_the_runs_rules(monkeypatch):
    trainee, seen, play = learner(rules={"napola": True}), [], Iteration.play
    monkeypatch.setattr(Iteration, "play", lambda *both: seen.append(play(*both)) or seen[-1])
    trainee.iterate()
    trainee.iterate()
    games = Experience.joined(seen).games
    assert games.rules.napola
    assert len(np.unique(games.decks, axis=0)) == 16
    assert games.decks[0].tolist() == reference.deck(int(games.raw["seed"][0]), domain=1)


def test_moves_are_sampled_by_their_probabilities():
    trainee, probabilities = learner(game="scopone"), torch.tensor([0.7, 0.2, 0.1, 0])
    openings = played(trainee).games[:1].repeat(5000)
    batch = trainee.encoder.in_play(openings, {}, np.random.default_rng(0))
    drawn = batch.sample(probabilities.log().repeat(5000, 1))
    assert torch.allclose(drawn.bincount(minlength=4) / 5000, probabilities, atol=0.02)


@pytest.mark.parametrize(("deals", "marks"), [(256, [64, 128, 192, 256]), (20, [5, 10, 15, 20])])
def test_snapshots_are_agents_spread_over_the_run(deals, marks):
    run = train(deals=deals, snapshots=4)
    files = sorted((run.folder / "snapshots").iterdir())
    assert [int(file.stem) for file in files] == marks
    assert [read_agent(file).origin["deals"] for file in files] == marks
    assert len(set(map(digest, files))) == 4
    assert digest(files[-1]) == digest(run.agent)


def test_a_small_game_logs_its_exact_exploitability_as_it_learns():
    run = train(game="scopa_tiny", deals=128, evaluations=2, snapshots=2)
    points = (
        EventAccumulator(str(run.folder / "tensorboard"))
        .Reload()
        .Scalars("strength/exploitability")
    )
    exact = [
        agents.exploitability(file, "scopa_tiny") for file in sorted(run.folder.glob("snap*/*"))
    ]
    assert [point.value for point in points] == pytest.approx(exact)
    assert run.exploitability == exact[-1]
    assert train(deals=1).exploitability is None


def test_memory_does_not_grow_with_the_run():
    trainee = learner()
    for _ in range(12):
        trainee.iterate()
    assert len(trainee.encoder._buffers["context"].array) < 3 * 8 * 36


def test_clipping_holds_the_policy_back_and_the_entropy_bonus_keeps_it_open():
    def metrics(**ppo):
        return learner(ppo={"epochs": 8, "entropy": 0, "lr": 0.03} | ppo).iterate()

    free = metrics(clip=100)
    assert metrics(clip=0.01)["policy/kl"] < free["policy/kl"] / 2
    assert metrics(clip=100, entropy=3)["policy/entropy"] > free["policy/entropy"]


@pytest.mark.parametrize("oracle", [True, False])
def test_only_an_oracles_critic_learns_from_the_hidden_cards(oracle):
    trainee = learner(ppo={"oracle": oracle, "optimizer": "adam"})
    before = trainee.agent().weights["heads.critic0.weight"]
    trainee.iterate()
    changed = trainee.agent().weights["heads.critic0.weight"] != before
    assert changed[:, -PLACES * CLASSES :].any() == oracle


def test_a_custom_network_trains_and_runs_only_when_named():
    name = "tests.agents.networks.Bilinear"
    run = train(deals=64, network={"custom": name, "options": {"size": 4}}, out="a")
    assert agents.load(f"net:{name}:{run.agent}").agent.weights["policy.move.bias"].shape == (4,)
    view = some_views(Rules())[0]
    for kind in ("", "sample:", "hard:", "master:2:"):
        player = agents.load(f"{kind}net:{name}:{run.agent}")
        assert player.choose(view) in player.values(view)
        assert player.belief(view)[list(view.unseen)].std(axis=0).any()
    with pytest.raises(InputError, match=f"name the player net:{name}"):
        agents.load(run.agent)
    for settings in ({"resume": "a"}, {"init": "a"}):
        with pytest.raises(InputError, match="If you trust it"):
            agents.train(**settings)


def test_returns_alternate_in_sign_and_keep_to_their_episode():
    columns = {"episode": [0, 1, 0, 0], "seat": [0, 0, 1, 3], "outcome": np.float32([-3, 6, 3, 2])}
    data = Experience(None, {name: np.array(column) for name, column in columns.items()})
    # The last decision mixes its value and its return to 3, to which the one before adds 1 point.
    assert data.lambda_returns(np.float32([9, 7, 5, 4]), 0.5).tolist() == [-4.5, 6, 4, 2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"deals": 0}, "deals is 0"), ({"minutes": -1}, "greater than 0"), ({"deals": 2.5}, "integer"),
     ({"minutes": float("nan")}, "finite"), ({"deals": 1, "minutes": 1}, "one budget"),
     ({"minuts": 1}, "Did you mean 'minutes'"), ({"ppo": {"lrr": 1}}, "Did you mean 'ppo.lr'"),
     ({"game": "scopo"}, "Did you mean"), ({"device": "abacus"}, "device=cpu"),
     ({"opponent": "gredy"}, "Did you mean 'greedy'"), ({"init": "none.safetensors"}, "not exist"),
     ({"resume": "nowhere"}, "does not exist"), ({"partner": "expert"}, "no partners"),
     ({"opponent": []}, "nobody to draw"), ({"opponent": {"greedy": 0}}, "nobody to draw"),
     ({"opponent": ["-1*greedy", "self"]}, "weight of greedy is -1"),
     ({"opponent": {"self": float("nan")}}, "weight of self is nan"),
     ({"opponent": ["self", 7]}, "a player's name"), ({"opponent": ["self", "pst"]}, "'pst'"),
     ({"game": "scopone", "partner": ["self", SAMPLES / "run_v1"]}, "trained for scopa, not"),
     ({"algorithm": "mmd", "ppo": {"lr": 0.006}}, "ppo.lr would do nothing.*algorithm=mmd"),
     ({"options": {"lr": 1}}, "options.lr would"), ({"algorithm": "mdd"}, "Did you mean 'mmd'"),
     ({"algorithm": "imitation", "reward": "win"}, "Drop reward"), ({"episode": "game"}, "'match'"),
     ({"algorithm": "imitation", "imitation": {"only": "a"}}, "in imitation.records"),
     ({"features": 3}, "features is 3"),
     ({"network": "histroy"}, "'history'"),
     ({"init": SAMPLES / "run_v1", "features": 2}, "brings its own"),
     ({"network": {"custom": "a.B", "history": 8}}, "Drop network.history"),
     ({"network": {"custom": "tests.agents.networks.Bilinear"}, "features": 1}, "feature_layouts"),
     ({"network": {"trunk": 1500}, "opponent": "past", "past_selves": 256}, "or fewer"),
     ({"opponent": "expert,greedy"}, "A pool is written"),
     ({"opponent": {"self": True}}, "number")],
)  # fmt: skip
def test_bad_settings_are_refused_and_write_nothing(settings, message):
    with pytest.raises(InputError, match=message):
        agents.train(**settings)
    assert list(Path().iterdir()) == []


def test_a_run_is_never_overwritten_changed_or_shared():
    train(deals=32, out="a")
    before = Path("a/checkpoint.safetensors").read_bytes()
    with pytest.raises(InputError, match="already holds a run"):
        train(deals=32, seed=1, out="a")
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
        train(opponent="py:tests.agents.bots.Crashing", deals=32, out="b")
    assert not Path("b/agent.safetensors").exists()


def test_resuming_runs_no_opponent_that_only_the_checkpoint_names():
    train(opponent="py:tests.agents.bots.SavingBatches", deals=2, evaluation_deals=2, out="a")
    with pytest.raises(InputError, match="give opponent= again"):
        agents.train(resume="a", deals=4)
