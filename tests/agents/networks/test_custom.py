"""A user's network: mistakes get a clear message, and ordinary PyTorch layers work."""

import random
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import agents
from agents.training.config import ALGORITHMS
from agents.training.devices import torch_settings
from agents.training.objects import with_names
from examples.recurrent import Recurrent
from scopa_env import CARD_FACTS, InputError, Rules, Views
from tests.agents.networks import OnCards
from tests.agents.training.runs import digest, iteration_of, learner, stopped_after, train
from tests.helpers import SAMPLES, some_views


class Through(nn.Module):
    """It passes the cards' tokens, `[decisions, 40, 8]`, through a layer."""

    inputs = ("cards", "move_card", "owner")
    summary_size = 8

    def __init__(self, layer="dropout"):
        super().__init__()
        self.card, self.layer = nn.Linear(CARD_FACTS.size, 8), LAYERS[layer]()
        self.identity = nn.Embedding(40, 8, sparse=layer == "sparse")

    def forward(self, cards, move_card, owner):
        tokens = self.layer(self.card(cards))
        tokens = tokens[0] if isinstance(tokens, tuple) else tokens
        summary = tokens.mean(1)
        return ((tokens[owner, move_card] + self.identity(move_card)) * summary[owner]).sum(
            1
        ), summary


class FromGlobalGenerators(nn.Linear):
    def __init__(self):
        super().__init__(8, 8)
        self.bias.data += np.random.rand() + random.random()  # noqa: NPY002


NOISY = ("dropout", "batch norm", "transformer")
LAYERS = {
    "dropout": lambda: nn.Dropout(0.5),
    "batch norm": lambda: nn.BatchNorm1d(40),
    "transformer": lambda: nn.TransformerEncoderLayer(8, 2, 8, dropout=0.5, batch_first=True),
    "gru": lambda: nn.GRU(8, 8, batch_first=True),
    "convolution": lambda: nn.Conv1d(40, 40, 1),
    "lazy": lambda: nn.LazyLinear(8),
    "frozen": lambda: nn.Linear(8, 8).requires_grad_(False),
    "sparse": nn.Identity,
    "global generators": FromGlobalGenerators,
}


def through(layer):
    return with_names({"network": {"custom": Through, "options": {"layer": layer}}})


@pytest.mark.parametrize("layer", LAYERS)
def test_no_ratio_moves_before_the_weights_do(layer):
    run = learner(**through(layer), ppo={"lr": 1e-12, "minibatch": 64, "clip": 1e-3})
    assert run.algorithm.model.noisy_in_training == (layer in NOISY)
    metrics = run.iterate()
    assert metrics["policy/clip_fraction"] == 0
    assert metrics["policy/kl"] < 1e-6


@pytest.mark.parametrize("layer", LAYERS)
def test_the_same_seed_gives_the_same_weights_even_when_resumed(layer):
    settings = through(layer) | {"game": "scopa_tiny", "deals": 64, "evaluation_deals": 2}
    stopped_after(1, **settings, out="broken")
    assert digest(train(**settings, out="broken").folder) == digest(train(**settings).folder)


def test_the_same_seed_gives_the_same_gradients_on_several_threads():
    rows, owner = torch.randn(4, 64, requires_grad=True), torch.arange(20_000) % 4
    weights = torch.randn(20_000, 64)
    with torch_settings(2, torch.device("cpu")):
        found = [torch.autograd.grad((rows[owner] * weights).sum(), rows)[0] for _ in range(5)]
    assert all(torch.equal(found[0], gradient) for gradient in found)
    assert torch.get_deterministic_debug_mode() == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_dropout_is_on_in_the_steps_and_off_in_play(algorithm):
    run, modes = learner(**through("dropout"), algorithm=algorithm, game="scopa_small"), set()
    layer = run.algorithm.model.policy.layer

    def note(module, _):
        if module is layer:  # and not a copy
            modes.add((torch.is_grad_enabled(), module.training))

    layer.register_forward_pre_hook(note)
    run.iterate()
    assert modes - {(False, False)} == {(True, True)}


def test_a_users_algorithm_sees_in_its_steps_the_probabilities_that_it_played_with():
    run = learner(**through("dropout"))
    model, iteration = run.algorithm.model, iteration_of(run)
    model.train()  # as it may have left it
    data = iteration.play(run.algorithm.act)
    model.eval()

    def loss(batch):
        error = (batch.chosen(model(batch).log_policy) - batch["log_prob"]).abs().max()
        return error, {"error": error}

    assert run.algorithm.optimizer.descend(loss, [data], 0.0)["error"] < 1e-5
    assert run.algorithm.optimizer.descend(loss, [data], 0.0, train_mode=True)["error"] > 1e-2


def broken(forward=OnCards.forward, **attributes):
    return type("Net", (OnCards,), {"forward": forward, **attributes})


def changing(change):
    return broken(lambda self, *inputs: change(*OnCards.forward(self, *inputs)))


SHAPES = r"\[moves\] and \[decisions, summary_size\]\. For 7 decisions with (\d+) moves that is "


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (broken(lambda self, x: x), r"call for forward\(self, cards, history, observation, move"),
        (
            broken(lambda self, cards, move_card, owner: 0, inputs=None),
            r"inputs = \('cards', 'move_card', 'owner'\)",
        ),
        (
            broken(lambda self, owner, cards: 0, inputs=("cards", "owner")),
            r"call for forward\(self, cards, owner\)",
        ),
        (
            broken(lambda self, cards: self.play(cards), inputs="cards"),
            r"test_custom.py:\d+.* given cards \[7, 40, 10\]",
        ),
        (changing(lambda scores, summary: scores), SHAPES + r"\[\1\] and \[7, 8\], but"),
        (changing(lambda scores, summary: (scores[:, None], summary)), r"returned \[\d+, 1\] and"),
        (changing(lambda scores, summary: (summary, scores)), r"returned \[7, 8\] and"),
        (changing(lambda scores, summary: (scores, None)), "and a NoneType"),
        (changing(lambda scores, summary: (scores.double(), summary)), "float32"),
        (changing(lambda scores, summary: (scores.exp().add_(1), summary)), "inplace"),
        (broken(summary_size=9), r"and \[7, 9\], but it returned"),
        (broken(__init__=lambda self: 1 / 0), "ZeroDivisionError"),
        (nn.Identity, "summary_size"),
    ],
)
def test_a_wrong_network_gets_a_message_before_anything_is_written(network, message):
    with pytest.raises(InputError, match=message):
        train(network=network, deals=8, out="run")
    assert not Path("run").exists()


def test_a_network_that_mixes_its_decisions_is_warned_of():
    network = changing(lambda scores, summary: (scores, summary.cumsum(0)))
    with pytest.warns(UserWarning, match="batch_first=True"):
        train(network=network, game="scopa_tiny", deals=2)


def test_the_transformer_tells_suits_apart_and_keeps_decisions_apart():
    views = Views.of(some_views(Rules("scopone")))
    model = learner(network="tokens", game="scopone").player().model
    assert not {"context", "features", "observation"} & {*model.module.inputs}
    together = model.logits(views)
    alone = np.concatenate([model.logits(views[n : n + 1]) for n in range(len(views))])
    np.testing.assert_allclose(together, alone, atol=1e-5)
    swapped = model.logits(views.permute_suits([0, 2, 3, 1]))
    assert np.abs(np.sort(together) - np.sort(swapped)).max() > 1e-3


def test_the_recurrent_example_heeds_every_play_so_far_and_no_padding():
    network = Recurrent(16)
    history, *others = agents.network_inputs(network, Views.of(some_views(Rules())[1]))
    history.requires_grad_()
    [gradient] = torch.autograd.grad(network(history, *others)[1].sum(), history)
    assert gradient[0].any(1).tolist() == [True] * 5 + [False] * 35


def test_a_stored_transformer_plays_as_it_did():
    player = agents.load(SAMPLES / "tokens_v3/agent.safetensors")
    logits = player.model.logits(Views.of(some_views(Rules())))
    np.testing.assert_allclose(logits, np.load(SAMPLES / "tokens_v3/logits.npy"), atol=1e-4)
