"""A bare torch module, written by PyTorch's exporter."""

import logging
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

import agents
from agents.networks.sparse_inputs import POLICY_ROWS
from benchmarks.onnx_agreement import varied_views
from scopa_env import CARD_FACTS, HISTORY, OBSERVATION, InputError, Positions, Rules, Views
from tests.agents.networks import Bilinear, OnCards
from tests.helpers import SAMPLES, python

pytestmark = pytest.mark.slow


class Ordinary(nn.Module):
    """Every usual layer, and every usual way between moves and decisions, bears on its logits."""

    inputs = ("cards", "history", "observation", "move_card", "move_taken", "picks", "owner")
    summary_size = 8

    def __init__(self):
        super().__init__()
        self.identity, self.card = nn.Embedding(40, 8), nn.Linear(CARD_FACTS.size, 8)
        layer = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 1)
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
        self.gru = nn.GRU(HISTORY.size, 8, batch_first=True)
        self.lstm = nn.LSTM(HISTORY.size, 8, batch_first=True)
        self.seen = nn.Sequential(nn.Linear(OBSERVATION.size, 8), nn.BatchNorm1d(8), nn.Dropout())
        self.rows = nn.Embedding(POLICY_ROWS, 8)
        self.norm, self.by_move = nn.LayerNorm(8), nn.BatchNorm1d(8)
        self.by_move.running_mean.normal_()

    def forward(self, cards, history, observation, move_card, move_taken, picks, owner):
        gone = cards[:, :, 2:4].sum(2) > 0
        tokens = self.encoder(self.card(cards) + self.identity.weight, src_key_padding_mask=gone)
        tokens = tokens * ~gone[:, :, None]
        last = (history[:, :, :40].sum((1, 2)).long() - 1).clamp(min=0)
        summary = self.gru(history)[0][torch.arange(len(history)), last]
        summary = summary + self.lstm(history)[0].mean(1) + self.seen(observation)
        summary = summary + self.attention(summary[:, None], tokens, tokens, gone)[0][:, 0]
        summary = summary + nn.functional.scaled_dot_product_attention(*[tokens] * 3).mean(1)
        moves = tokens[owner, move_card] + torch.einsum("mc,mcw->mw", move_taken, tokens[owner])
        moves = self.by_move(moves + self.identity(move_card) + self.rows(picks).mean(1))
        summary = self.norm(summary.index_add(0, owner, moves))
        self.latest = summary
        return (moves * summary[owner]).view(len(moves), 2, 4).sum((1, 2)), summary


def seeded(kind):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return kind()


def assert_scores_as(module, rules):
    views = Views.of(varied_views(rules, 150))
    assert views.move_counts.min() == 1
    assert views.move_counts.max() > 10
    with torch.no_grad():
        expected = module.eval()(*agents.network_inputs(module, views))[0]
    found = agents.load("bot.onnx", rules).move_logits(views)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=2e-4)


def test_ordinary_layers_are_exported_in_silence_and_the_module_stays_as_it_was(capfd, recwarn):
    module, rules = seeded(Ordinary), Rules("scopa", napola=True, target=7)
    module.attention.eval()
    before, generator = deepcopy(module), torch.get_rng_state()
    made = agents.export_onnx(module, "bot.onnx", game=rules)
    assert (made["player"], made["rules"]) == ("Ordinary", {"target": 7, "napola": True})
    assert (*capfd.readouterr(), *map(str, recwarn)) == ("", "")
    assert logging.getLogger().isEnabledFor(logging.WARNING)
    assert torch.equal(generator, torch.get_rng_state())
    assert not hasattr(module, "latest")
    assert [part.training for part in module.modules()] == [
        part.training for part in before.modules()
    ]
    torch.testing.assert_close(module.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert_scores_as(module, rules)

    onnx.checker.check_model("bot.onnx")
    assert Path(__file__).name.encode() not in Path("bot.onnx").read_bytes()


class Pooling(nn.Module):
    """It counts the decisions from `owner`, which only the exporter's second attempt can follow."""

    inputs, summary_size = ("move_card", "move_taken", "owner"), 8

    def __init__(self):
        super().__init__()
        self.card, self.taken = nn.Embedding(40, 8), nn.Linear(40, 8)

    def forward(self, move_card, move_taken, owner):
        moves = self.card(move_card) + self.taken(move_taken)
        summary = torch.zeros(int(owner.max()) + 1, 8).index_add(0, owner, moves).tanh()
        return (moves * summary[owner]).sum(1), summary


@pytest.mark.parametrize(
    "make",
    [
        lambda: seeded(Pooling),
        lambda: agents.load_network(SAMPLES / "sparse_v1"),
    ],
    ids=["pooling", "sparse"],
)
def test_other_modules_are_exported_too(make, recwarn):
    agents.export_onnx(module := make(), "bot.onnx")
    assert not recwarn
    assert_scores_as(module, Rules())


class Branching(Bilinear):
    def forward(self, context, features, owner):
        return super().forward(context, -features if context.sum() > 0 else features, owner)


class Counting(Bilinear):
    def forward(self, context, features, owner):
        return super().forward(context, -features if len(features) == 2 else features, owner)


class Noisy(Bilinear):
    def forward(self, context, features, owner):
        return super().forward(context, features + torch.rand_like(features), owner)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Branching, "PyTorch cannot write Branching in ONNX .*data-dependent"),
        (Counting, "branch .*on the number of moves"),
        (Noisy, "scores moves otherwise than in Python.* draw no random numbers"),
    ],
)
def test_a_class_that_cannot_be_traced_is_refused(network, message, capfd):
    with pytest.raises(InputError, match=f"{message}.*scopa-bot"):
        agents.export_onnx(seeded(network), "bot.onnx")
    assert (*Path().iterdir(), *capfd.readouterr()) == ("", "")


def test_the_file_plays_without_pytorch_or_the_class():
    module = seeded(OnCards)
    agents.export_onnx(module, "bot.onnx", game="scopone")
    assert_scores_as(module, Rules("scopone"))
    script = """
import sys
sys.modules["torch"] = sys.modules["tests"] = sys.modules["onnxscript"] = None
import agents, scopa_env
games = scopa_env.Positions.deal("scopone", 9, seed=0)
print(agents.load("bot.onnx", "scopone").choose_batch(games.views()).tolist())
"""
    moves = agents.load("bot.onnx", "scopone").choose_batch(Positions.deal("scopone", 9, 0).views())
    assert python("-c", script).stdout == f"{moves.tolist()}\n"
