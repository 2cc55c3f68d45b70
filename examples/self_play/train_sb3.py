"""Stable-Baselines3's MaskablePPO against a pool of its own past selves.

pip install '.[sb3]'
python -m examples.self_play.train_sb3 scopa --minutes 5

It meets no other player. With four seats, its partner is drawn from the same pool.
"""

import copy
from collections import deque

from torch import nn

from examples.harness import Budget, extra
from examples.self_play.harness import main
from examples.self_play.network import WIDTH, as_player
from scopa_env import Player, Rules

with extra("sb3"):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.utils import ConstantSchedule

    from scopa_env.adapters.sb3 import VecEnv

GAMES, STEPS, RATE = 512, 16, 4e-3
# Each member is asked about its games in one call, so a larger pool is slower.
POOL, ROUNDS_APART = 4, 8


def train(game: str, budget: Budget, seed: int) -> nn.Module:
    roles = ("opponent", "partner")[: Rules(game).seats // 2]
    # These stand-ins never move: the pool replaces them before the first game is dealt.
    env = VecEnv(GAMES, game, illegal="raise", **dict.fromkeys(roles, "random"))
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=STEPS,
        batch_size=1024,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.5,
        ent_coef=0.01,
        policy_kwargs={"net_arch": {"pi": [WIDTH], "vf": [64]}, "activation_fn": nn.ReLU},
        seed=seed,
        device="cpu",
    )
    # The layers from observation to logits. They are the model's own, so they learn with it.
    network = nn.Sequential(*model.policy.mlp_extractor.policy_net, model.policy.action_net)
    pool: deque[Player] = deque(maxlen=POOL)
    for number, left in enumerate(budget.rounds(GAMES * STEPS)):
        if number % ROUNDS_APART == 0:
            pool.append(as_player(copy.deepcopy(network), f"round {number}", samples=True))
            for role in roles:
                env.set_attr(role, list(pool))  # Each game draws one, from its next deal on.
        model.lr_schedule = ConstantSchedule(RATE * left)
        model.learn(GAMES * STEPS, reset_num_timesteps=False)
    env.close()
    return network


if __name__ == "__main__":
    main(train, "sb3", "scopa")
