"""Stable-Baselines3's MaskablePPO.

pip install '.[sb3]'
python -m examples.train_sb3 scopa --minutes 5
"""

from typing import Any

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

    def logits(seen: Any, masks: Any) -> Any:
        over_touches: Any = model.policy.get_distribution(torch.as_tensor(seen), masks)
        return over_touches.distribution.logits

    return PolicyPlayer(
        logits=logits,
        value=lambda seen: model.policy.predict_values(torch.as_tensor(seen)),
        samples=False,
        name="sb3",
    )


if __name__ == "__main__":
    main(train)
