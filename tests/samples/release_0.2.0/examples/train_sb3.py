"""Stable-Baselines3's MaskablePPO.

pip install '.[sb3]'
python -m examples.train_sb3 scopa --minutes 5
"""

import torch

from examples.harness import Budget, extra, main
from scopa_env import PolicyPlayer

with extra("sb3"):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.utils import ConstantSchedule

    from scopa_env.adapters.sb3 import VecEnv

GAMES, STEPS, RATE = 256, 32, 4e-3


def train(game: str, budget: Budget, seed: int) -> PolicyPlayer:
    model = MaskablePPO(
        "MlpPolicy",
        VecEnv(GAMES, game, opponent="greedy", illegal="raise"),
        n_steps=STEPS,
        batch_size=1024,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.5,
        ent_coef=0.01,
        policy_kwargs={"net_arch": {"pi": [128], "vf": [64]}, "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    for left in budget.rounds(GAMES * STEPS):
        model.lr_schedule = ConstantSchedule(RATE * left)
        model.learn(GAMES * STEPS, reset_num_timesteps=False)

    return PolicyPlayer(
        lambda seen, masks: model.predict(seen, action_masks=masks, deterministic=True)[0], "sb3"
    )


if __name__ == "__main__":
    main(train)
