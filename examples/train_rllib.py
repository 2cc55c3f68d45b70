"""RLlib's PPO with its action-mask module, in one process and without starting Ray.

pip install '.[rllib]'
python -m examples.train_rllib scopa --minutes 5
"""

from typing import Any

import torch

from examples.harness import Budget, extra, main
from scopa_env import PolicyPlayer
from scopa_env.adapters.rllib import make_env

with extra("rllib"):
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core import DEFAULT_MODULE_ID
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune.registry import register_env

GAMES, STEPS, RATE = 64, 64, 2e-3


def configure(game: str, seed: int) -> Any:
    register_env("scopa_env", make_env)
    keywords = {"game": game, "opponent": "greedy", "illegal": "raise"}
    network = {"fcnet_hiddens": [128], "fcnet_activation": "relu", "vf_share_layers": False}
    return (
        PPOConfig()
        .environment("scopa_env", env_config=keywords)
        .env_runners(
            num_env_runners=0,
            num_envs_per_env_runner=GAMES,
            gym_env_vectorize_mode="vector_entry_point",
        )
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
        .training(
            train_batch_size_per_learner=GAMES * STEPS,
            minibatch_size=512,
            num_epochs=3,
            lr=RATE,
            gamma=1.0,
            lambda_=0.5,
            clip_param=0.2,
            entropy_coeff=0.01,
            use_kl_loss=False,
            grad_clip=0.5,
        )
        .debugging(seed=seed)
    )


def train(game: str, budget: Budget, seed: int) -> PolicyPlayer:
    config = configure(game, seed)
    runner: Any = SingleAgentEnvRunner(config=config)
    learners = config.build_learner_group(spaces=runner.get_spaces())
    module = runner.module
    module.set_state(learners.get_weights()[DEFAULT_MODULE_ID])
    for _ in budget.rounds(GAMES * STEPS):
        learners.update(
            episodes=runner.sample(num_timesteps=GAMES * STEPS),
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
        module.set_state(learners.get_weights()[DEFAULT_MODULE_ID])
        runner.get_metrics()  # Until it is asked for these, the runner keeps every episode.

    def logits(seen: Any, masks: Any) -> Any:
        batch = {"observations": torch.from_numpy(seen), "action_mask": torch.from_numpy(masks)}
        return module.forward_inference({"obs": batch})["action_dist_inputs"]

    return PolicyPlayer(logits=logits, samples=False, name="rllib")


if __name__ == "__main__":
    main(train)
