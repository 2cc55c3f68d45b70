"""Tianshou's PPO, with an actor that applies the mask.

pip install '.[tianshou]'
python -m examples.train_tianshou scopa --minutes 5
"""

from typing import Any

import numpy as np
import torch

from examples.harness import Budget, extra, main
from scopa_env import OBSERVATION, PolicyPlayer
from scopa_env.adapters.tianshou import Env

with extra("tianshou"):
    from tianshou.algorithm.modelfree.ppo import PPO
    from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Batch, Collector, CollectStats, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import MLP, Net
    from tianshou.utils.torch_utils import policy_within_training_step

GAMES, STEPS, RATE = 128, 32, 2e-3


class MaskedActor(Net):
    def forward(self, obs: Any, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        return self.model(obs.obs).masked_fill(torch.as_tensor(obs.mask == 0), -1e9), state


class Critic(MLP):
    def forward(self, obs: Any) -> Any:
        return super().forward(obs.obs)


def train(game: str, budget: Budget, seed: int) -> PolicyPlayer:
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (Tianshou shuffles with it)
    envs = DummyVectorEnv([lambda: Env(game, opponent="greedy", illegal="raise")] * GAMES)
    envs.seed(seed * GAMES)
    actor = MaskedActor(state_shape=OBSERVATION.size, action_shape=40, hidden_sizes=[128])
    policy = DiscreteActorPolicy(actor=actor, action_space=envs.action_space[0])
    ppo = PPO(
        policy=policy,
        critic=Critic(input_dim=OBSERVATION.size, output_dim=1, hidden_sizes=[64]),
        optim=AdamOptimizerFactory(lr=RATE),
        gamma=1.0,
        gae_lambda=0.5,
        max_grad_norm=0.5,
    )
    collector = Collector[CollectStats](ppo, envs, VectorReplayBuffer(GAMES * STEPS, GAMES))
    collector.reset()
    with policy_within_training_step(policy):
        for _ in budget.rounds(GAMES * STEPS):
            collector.collect(n_step=GAMES * STEPS)
            ppo.update(collector.buffer, batch_size=512, repeat=3)
            collector.reset_buffer(keep_statistics=True)

    return PolicyPlayer(
        logits=lambda seen, masks: actor(Batch(obs=seen, mask=masks))[0],
        value=lambda seen: ppo.critic(Batch(obs=seen)),
        samples=False,
        name="tianshou",
    )


if __name__ == "__main__":
    main(train)
