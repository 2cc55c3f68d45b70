"""Imitation of a search's soft targets, and of a search around the learner itself."""

import numpy as np
import pytest
import torch

import agents
from agents.networks.agent import read_agent
from agents.training.checkpoint import read_checkpoint
from scopa_env import InputError
from tests.agents.training.runs import digest, iteration_of, learner, stopped_after, train


def imitating(teacher, game="scopa_tiny", **more):
    return {"game": game, "algorithm": "imitation", "imitation": {"teacher": teacher, **more}}


@pytest.mark.parametrize("temperature", [0.5, 0])
def test_the_loss_is_the_cross_entropy_of_the_searchs_targets(temperature):
    trainee = learner(**imitating("hard:expert", temperature=temperature))
    algorithm, iteration = trainee.algorithm, iteration_of(trainee)
    data = algorithm.examples(iteration)
    batch, views, search = iteration.decisions(data), data.games.views(), algorithm.teacher.player
    targets = (
        search.soft_targets(views, temperature) if temperature else search.probabilities(views)
    )
    assert ((targets > 0.1) & (targets < 0.9)).any() == bool(temperature)
    log_policy = batch.listed(algorithm.model(batch).log_policy).detach().numpy()
    assert algorithm.loss(batch)[1]["loss/policy"].item() == pytest.approx(
        -(targets @ log_policy) / len(data), rel=1e-5
    )


def test_a_memory_from_before_soft_targets_teaches_the_moves_that_were_made():
    hard, soft = (learner(**imitating("hard:expert", temperature=t)) for t in (0, 0.5))
    hard.iterate()
    soft.restore(hard.state())
    losses = [
        some.algorithm.loss(some.encoder.decisions(some.algorithm.memory.take(np.arange(8))))[0]
        for some in (hard, soft)
    ]
    torch.testing.assert_close(*losses)


def test_the_teacher_searches_around_the_current_network_whose_critic_learns():
    trainee, critics = learner(**imitating("hard:self", "scopa", games=1)), []
    for _ in range(2):
        current = trainee.agent()
        trainee.iterate()
        search = trainee.algorithm.teacher.player
        assert search.models.prior.agent.digest() == current.digest()
        assert search.preset.by_round
        critics.append(search.models.prior.agent.weights["heads.critic2.weight"])
    assert not np.array_equal(*critics)


@pytest.mark.parametrize(
    ("teacher", "levels"), [("master:8:self", {"master": "master@2"}), ("hard@1:self", {})]
)
def test_expert_iteration_resumes_exactly(teacher, levels):
    settings = imitating(teacher, games=2) | {"deals": 6}
    train(**settings, out="whole")
    stopped_after(1, **settings, out="parts")
    assert read_checkpoint(agents.train(resume="parts", progress=False).folder).levels == levels
    assert digest("parts") == digest("whole")


@pytest.mark.parametrize(
    ("settings", "message"),
    [(imitating("master:0:self"), "N of master"), (imitating("hard@9:self"), "no level"),
     (imitating("expert", temperature=0.2), "soft targets")],
    ids=str,
)  # fmt: skip
def test_a_teacher_that_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        train(**settings, deals=2)


@pytest.mark.slow
def test_expert_iteration_learns_in_two_processes():
    settings = imitating("hard:self", games=16, minibatch=32, replays=16, temperature=0.1)
    run = train(**settings | {"threads": 2, "deals": 320})
    assert read_agent(run.agent).origin["ranks"] == 2
    margin = agents.expected_margin(run.agent, "greedy", "scopa_tiny")
    assert margin > 0
