"""A stored version selects the encoder. A second version is made up for these tests."""

from pathlib import Path

import pytest

import agents
from agents.neural.agent import read_agent
from agents.training.checkpoint import read_checkpoint, save_checkpoint
from agents.training.config import TrainConfig
from agents.training.learner import Learner
from scopa_env import Rules
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.encoding.versions import ENCODERS, Encoder
from tests.helpers import random_positions


@pytest.fixture
def rows_encoded(monkeypatch):
    rows = []

    def fill(games, offsets, contexts, features):
        rows.append(len(games))
        contexts[:] = 0.5
        features[offsets[0] : offsets[len(games)]] = 0.25

    parts = {"hand": (2, ""), "table": (1, "")}, {"rank": (2, ""), "wins": (1, ""), "left": (2, "")}
    monkeypatch.setitem(ENCODERS, 2, Encoder(*(Layout(**part) for part in parts), fill))
    return rows


def test_an_agent_and_its_checkpoint_keep_their_feature_version(rows_encoded):
    settings = {"deals": 4, "threads": 1, "evaluations": 0, "evaluation_deals": 2}
    Path("a").mkdir()
    save_checkpoint(Path("a"), Learner(TrainConfig.parse(settings), features=2))
    resumed = agents.train(resume="a", progress=False)
    child = agents.train(init="a", progress=False, **settings)
    for run in (resumed, child):
        agent = read_agent(run.agent)
        assert (agent.features, read_checkpoint(run.folder).features) == (2, 2)
        assert agent.weights["policy.context.weight"].shape[1] == 3
    view = next(random_positions(Rules(), 0)).view(0)
    for name in ("a", "hard:a", "master:2:a"):
        rows_encoded.clear()
        agents.load(name).choose(view)
        assert rows_encoded[0] == 1
