import gymnasium
import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.data import Collector
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net

from scopa_env import OBSERVATION
from scopa_env.adapters.tianshou import Env
from tests.scopa_env.envs.test_gymnasium import SCOPONE


def test_only_the_keys_differ_from_gymnasiums():
    env = Env("scopone", history=True)
    seen, usual = env.reset(seed=2)[0], gymnasium.make(SCOPONE, history=True).reset(seed=2)[0]
    assert seen in env.observation_space
    assert np.array_equal(seen["obs"], usual["observation"])
    assert np.array_equal(seen["mask"], usual["action_mask"])


def test_dqn_finds_the_mask_also_when_it_explores():
    torch.manual_seed(0)
    envs = DummyVectorEnv([lambda: Env(illegal="raise")] * 4)
    network = Net(state_shape=OBSERVATION.size, action_shape=40)
    policy = DiscreteQLearningPolicy(
        model=network, action_space=envs.action_space[0], eps_inference=0.5
    )
    collector = Collector(policy, envs, exploration_noise=True)
    assert collector.collect(n_episode=8, reset_before_collect=True).lens.min() >= 18
