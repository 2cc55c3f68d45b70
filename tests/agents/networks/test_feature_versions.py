"""A stored version selects the encoder."""

import pytest

import agents
from agents.networks.agent import read_agent
from agents.training.checkpoint import read_checkpoint
from scopa_env import Rules, feature_layouts
from tests.agents.training.runs import train
from tests.helpers import some_views


@pytest.mark.parametrize("features", [1, 2])
def test_an_agent_and_its_checkpoint_keep_their_feature_version(features):
    train(deals=4, features=features, out="a")
    for run in (agents.train(resume="a", deals=8, progress=False), train(init="a", deals=4)):
        agent = read_agent(run.agent)
        assert agent.features == read_checkpoint(run.folder).config["features"] == features
        assert agent.weights["policy.context.weight"].shape[1] == feature_layouts(features)[0].size
    view = some_views(Rules())[2]
    for name in ("a", "hard:a", "master:2:a"):
        assert agents.load(name).choose(view) in view.legal_moves
