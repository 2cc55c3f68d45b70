"""The network's forms agree, and the optimiser's steps are the published ones."""

import copy

import numpy as np
import pytest
import torch

from agents.networks.modules import MoveScorer
from agents.training.optimizer import orthogonalised
from scopa_env import Rules, Views
from tests.agents.training.runs import OWN, iteration_of, learner, played
from tests.helpers import random_positions


def test_training_goes_through_the_dense_networks_forward(monkeypatch):
    def trained():
        run = learner()
        run.iterate()
        return run.agent().digest()

    before, forward = trained(), MoveScorer.forward
    assert trained() == before

    def halved(self, *inputs):
        logits, summary = forward(self, *inputs)
        return logits / 2, summary

    monkeypatch.setattr(MoveScorer, "forward", halved)
    assert trained() != before


def test_a_users_algorithm_has_all_of_autograd():
    run = learner(algorithm=OWN)
    batch, weight = (
        iteration_of(run).decisions(played(run)),
        run.algorithm.model.policy["gate"].bias,
    )
    [gradient] = torch.autograd.grad(run.algorithm.model(batch).entropy, weight, create_graph=True)
    assert torch.autograd.grad(gradient.sum(), weight)[0].any()


def test_a_copy_of_a_network_plays_with_its_own_weights():
    run = learner()
    batch, model = iteration_of(run).decisions(played(run)), run.algorithm.model
    twin = copy.deepcopy(model)
    run.iterate()
    twin.load_state_dict(model.state_dict())
    assert torch.equal(twin.scores(batch), model.scores(batch))


@pytest.mark.parametrize(("network", "heeds"), [("history", True), ({}, False)])
def test_only_a_history_network_heeds_the_order_of_earlier_plays(network, heeds):
    position = list(random_positions(Rules(), 0))[24]
    views = Views.of(position.view(0))
    other = views.copy()
    other.raw["history"][0, :6] = views.raw["history"][0, :6][::-1]
    model = learner(network=network).player().model
    assert np.array_equal(model.logits(views), model.logits(other)) != heeds


@pytest.mark.parametrize("kind", ["adam", "muon"])
def test_the_optimiser_steps_as_pytorchs_adam_and_as_muon(kind):
    decay = 0.1 if kind == "muon" else 0.0
    run = learner(ppo={"optimizer": kind, "max_grad_norm": 0.5, "weight_decay": decay})
    data, model = played(run), run.algorithm.model
    twin, batch = copy.deepcopy(model), iteration_of(run).decisions(data)
    matrices = [w for w in twin.parameters() if kind == "muon" and min(w.shape) > 1 < w.ndim]
    momenta = dict.fromkeys(matrices, 0)
    adam = torch.optim.Adam([w for w in twin.parameters() if w not in momenta], 0.01)

    def loss(network, batch):
        output = network(batch)
        return (
            network.head_losses(output, batch, batch["outcome"], run.config.ppo)[0] + output.entropy
        )

    run.algorithm.optimizer.descend(lambda batch: (loss(model, batch), {}), [data] * 2, 0.01)
    for _ in range(2):
        twin.zero_grad()
        loss(twin, batch).backward()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 0.5)
        adam.step()
        for weight in matrices:
            momenta[weight] = 0.9 * momenta[weight] + 0.1 * weight.grad
            direction = orthogonalised(0.9 * momenta[weight] + 0.1 * weight.grad)
            weight.data = weight.data * 0.999 - 0.002 * max(weight.shape) ** 0.5 * direction
    torch.testing.assert_close(model(batch), twin(batch), atol=2e-3, rtol=1e-2)


@pytest.mark.parametrize("kind", [np.float32, torch.FloatTensor])
@pytest.mark.parametrize("shape", [(96, 266), (266, 96), (64, 64), (88, 96), (2, 3)], ids=str)
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(kind, shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), False)
    values = np.geomspace(1, 0.004, min(shape))
    for scale in (1e-4, 1e3):
        result = np.asarray(orthogonalised(kind(left * values * scale @ right)))
        levelled = left.T @ result @ right.T
        assert 0.66 < np.diag(levelled).min() < np.diag(levelled).max() < 1.18
        np.testing.assert_allclose(levelled, np.diag(np.diag(levelled)), atol=0.01)
    assert not orthogonalised(kind(np.zeros(shape))).any()
