"""Training with a weight for each category of points."""

from pathlib import Path

import numpy as np
import pytest
import yaml

import agents
from scopa_env import CATEGORIES, InputError
from tests.agents.training.runs import (
    OWN,
    digest,
    iteration_of,
    learner,
    played,
    stopped_after,
    train,
)

TRIPLE = dict.fromkeys(CATEGORIES[:5], 3)


def test_outcomes_are_weighted_and_margins_are_true():
    data = played(learner(reward=TRIPLE))
    assert data["margin"].any()
    assert (data["outcome"] == 3 * data["margin"]).all()


def test_a_branch_from_sampled_worlds_pays_the_runs_reward():
    trainee = learner(reward={"scope": 2})
    iteration = iteration_of(trainee)
    data = iteration.play(trainee.algorithm.act)
    episodes = iteration.branch(data.games.views().sample(1, 0), data["episode"])
    assert np.array_equal(episodes.games.returns, data.games.returns)
    assert data.games.returns.any()


@pytest.mark.parametrize("algorithm", ["ppo", "mmd", "dmc", "nfsp", "rollouts", OWN])
def test_every_algorithm_learns_from_the_weights(algorithm):
    def weights_after(reward):
        trainee = learner(algorithm=algorithm, reward=reward, deals=24)
        for _ in range(2):
            trainee.iterate()
        return trainee.agent().digest()

    assert weights_after({"cards": 2}) != weights_after({"cards": -2})


@pytest.mark.slow
def test_a_run_stores_resumes_and_is_compared_by_its_weights():
    settings = {"reward": {"scope": 2, "coins": 1}, "deals": 40, "evaluation_deals": 2}
    train(**settings, out="whole")
    assert yaml.safe_load(Path("whole/config.yaml").read_text())["reward"] == {"scope": 2}
    stopped_after(1, **settings, out="parts")
    for other in ({"scope": 3}, "points"):
        with pytest.raises(InputError, match="started with reward="):
            agents.train(resume="parts", reward=other)
    agents.train(resume="parts", progress=False)
    assert digest("parts") == digest("whole")

    train(**settings | {"reward": {"scope": 1}}, out="plain")
    with pytest.raises(InputError, match=r"reward=points, and this command has reward=\{'scope'"):
        train(**settings, out="plain")
    groups = agents.compare(["whole", "plain"], progress=False)["groups"]
    assert {group["name"] for group in groups} == {"reward.scope=2", "reward=points"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reward": {"napola": 2}}, "house rule napola"),
        ({"reward": {"scope": 2}, "algorithm": "imitation"}, "Drop reward.scope"),
    ],
)
def test_weights_that_would_do_nothing_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        train(**settings, out="run")
    assert not Path("run").exists()
