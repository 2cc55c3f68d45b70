import gymnasium
import numpy as np
import pytest
import torch
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.data import Collector
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net

from scopa_env import CARDS_OBSERVATION, OBSERVATION
from scopa_env.adapters.tianshou import Env
from tests.scopa_env.envs.test_gymnasium import SCOPONE


def test_only_the_keys_differ_from_gymnasiums():
    env = Env("scopone", history=True)
    seen, usual = env.reset(seed=2)[0], gymnasium.make(SCOPONE, history=True).reset(seed=2)[0]
    assert seen in env.observation_space
    assert np.array_equal(seen["obs"], usual["observation"])
    assert np.array_equal(seen["mask"], usual["action_mask"])


def test_the_last_mask_allows_a_pass():
    env, ended = Env("scopa_tiny"), False
    seen = env.reset(seed=0)[0]
    while not ended:
        seen, _, ended, *_ = env.step(seen["mask"].argmax())
    assert np.flatnonzero(seen["mask"]).tolist() == [0]


@pytest.mark.parametrize(
    ("kind", "layout"), [("default", OBSERVATION), ("cards", CARDS_OBSERVATION)]
)
def test_dqn_finds_the_mask_also_when_it_explores(kind, layout):
    torch.manual_seed(0)
    envs = DummyVectorEnv([lambda: Env(illegal="raise", observation=kind)] * 4)
    network = Net(state_shape=layout.size, action_shape=40)
    policy = DiscreteQLearningPolicy(
        model=network, action_space=envs.action_space[0], eps_inference=0.5
    )
    collector = Collector(policy, envs, exploration_noise=True)
    assert collector.collect(n_episode=8, reset_before_collect=True).lens.min() >= 18
