import copy
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents.jobs.folders import locked
from agents.neural.agent import read_agent
from agents.neural.hidden import CLASSES
from agents.search.beliefs import PLACES
from agents.training.algorithms.ppo import ClippedPPO, lambda_returns
from agents.training.checkpoint import Checkpoint, read_checkpoint
from agents.training.config import TrainConfig
from agents.training.decisions import sample
from agents.training.learner import Learner
from scopa_env import GAMES, InputError, Rules
from scopa_env.envs.batch import Batch
from tests import reference
from tests.helpers import ROOT, SAMPLES, some_views

QUICK = {"threads": 1, "evaluations": 0, "evaluation_deals": 20, "progress": False}


def train(**settings):
    return agents.train(**QUICK | {"ppo": {"games": 32}} | settings)


def digest(folder, game="scopa"):
    return read_agent(Path(folder), game).digest()


def learner(ppo=None, **settings):
    settings |= {"ppo": {"games": 8} | (ppo or {}), "device": "cpu"}
    return Learner(TrainConfig.parse(QUICK | settings))


@pytest.fixture
def watch(monkeypatch):
    """Runs an iteration up to its update. Gives its arrays by ply and game, and its experience."""
    plies, lessons, step = [], [], Batch.step_moves

    def noting(games, choices):
        views, out = games.views(), step(games, choices)
        plies.append((views, choices.copy(), out.rewards[:, 0].copy()))
        return out

    def watch(learner):
        plies.clear()
        learner.iterate()
        views, choices, rewards = zip(*plies, strict=True)
        return SimpleNamespace(
            views=views,
            sides=np.array([one.seat % 2 for one in views]),
            unforced=np.array([one.moves().counts > 1 for one in views]),
            choices=np.array(choices),
            first_sides_rewards=np.array(rewards),
            experience=lessons[-1],
        )

    monkeypatch.setattr(Batch, "step_moves", noting)
    monkeypatch.setattr(ClippedPPO, "_update", lambda _, data, __: lessons.append(data) or {})
    return watch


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
    manual = (ROOT / "docs/training.md").read_text()
    assert [tag for tag in log.Tags()["scalars"] if f"`{tag}`" not in manual] == []


@pytest.mark.parametrize("game", GAMES)
def test_the_seed_and_the_budget_decide_the_weights(game):
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(game=game, deals=70, seed=seed, out=out)
    assert digest("a", game) == digest("b", game) != digest("c", game)


@pytest.mark.slow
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


def test_training_against_an_opponent_plays_it_and_learns_to_beat_it():
    name = "py:tests.agents.bots.Tallying"
    run = train(opponent=name, deals=2000, ppo={"games": 128}, evaluation_deals=200)
    assert run.strength[name]["margin"] > 1
    # The evaluation asks for 36 moves a deck, and training for up to 18 a deal.
    assert 2000 * 9 < int(Path("tally").read_text()) - 200 * 36 < 2000 * 18


@pytest.mark.parametrize("game", ["scopa", "scopone"])
def test_the_opponent_deals_in_even_games_and_leads_in_odd_ones(watch, game):
    played, greedy = watch(learner(game=game, opponent="greedy")), agents.load("greedy")
    as_greedy = played.choices == [greedy.choose_batch(views) for views in played.views]
    always = [[as_greedy[side::2, index].all() for side in (0, 1)] for index in range(8)]
    assert always == [[False, True], [True, False]] * 4


@pytest.mark.parametrize("opponent", ["greedy", None])
def test_the_learner_learns_from_its_own_choices_and_the_margin_that_followed(watch, opponent):
    played = watch(learner({"gae_lambda": 1}, opponent=opponent))
    own = played.unforced & ((played.sides == np.arange(8) % 2) | (opponent is None))
    contexts = np.array([views.moves().context for views in played.views])
    to_come = played.first_sides_rewards[::-1].cumsum(axis=0)[::-1] * (1 - 2 * played.sides)
    assert np.array_equal(played.experience.context, contexts[own])
    assert np.array_equal(played.experience.choice, played.choices[own])
    assert np.array_equal(played.experience.target, to_come[own])


def test_each_iteration_deals_new_training_decks_under_the_runs_rules(watch):
    one = learner(rules={"napola": True})
    first, second = (watch(one).views[0] for _ in range(2))
    assert first.rules == Rules(napola=True)
    assert len({*first, *second}) == 16
    [seed] = set(one._games._games["seed"].tolist())
    deck = reference.deck(seed % 2**64, domain=1)
    assert list(second[0].hand) == sorted(deck[:3])


def test_a_random_opponent_plays_alike_after_a_checkpoint(watch):
    unbroken, resumed = (learner(opponent="random") for _ in range(2))
    watch(unbroken)
    copy.deepcopy(Checkpoint.of(unbroken)).restore(resumed)
    assert np.array_equal(watch(resumed).choices, watch(unbroken).choices)


def test_moves_are_sampled_by_their_probabilities():
    chances = torch.tensor([0.7, 0.2, 0.1, 0])
    drawn = sample(chances.log().repeat(20_000, 1), torch.Generator().manual_seed(0))
    assert torch.allclose(drawn.bincount(minlength=4) / 20_000, chances, atol=0.01)


def test_clipping_holds_the_policy_back_and_the_entropy_bonus_keeps_it_open():
    def metrics(**ppo):
        return learner({"epochs": 8, "entropy": 0, "lr": 0.03} | ppo).iterate()

    free = metrics(clip=100)
    assert metrics(clip=0.01)["policy/kl"] < free["policy/kl"] / 2
    assert metrics(clip=100, entropy=3)["policy/entropy"] > free["policy/entropy"]


@pytest.mark.parametrize("oracle", [True, False])
def test_only_an_oracles_critic_learns_from_the_hidden_cards(oracle):
    one = learner({"oracle": oracle, "optimizer": "adam"})
    before = one.agent().weights["heads.critic0.weight"]
    one.iterate()
    changed = one.agent().weights["heads.critic0.weight"] != before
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
        train(opponent="py:tests.agents.bots.Crashing", deals=32, out="b")
    assert not Path("b/agent.safetensors").exists()


def test_resuming_runs_no_opponent_that_only_the_checkpoint_names():
    train(opponent="py:tests.agents.bots.SavingBatches", deals=2, evaluation_deals=2, out="a")
    with pytest.raises(InputError, match="give opponent= again"):
        agents.train(resume="a", deals=4)
