"""RLlib's multi-agent PPO with one policy for every seat, in one process and without starting Ray.

pip install '.[rllib]'
python -m examples.self_play.train_rllib scopone --minutes 5
"""

from typing import Any

from torch import nn

from examples.harness import Budget, extra
from examples.self_play.harness import main
from examples.self_play.network import WIDTH
from scopa_env.adapters.rllib import make_multi_agent_env

with extra("rllib"):
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune.registry import register_env

GAMES, STEPS, RATE = 32, 4096, 2e-3


def configure(game: str, seed: int) -> Any:
    register_env("scopa_env_all_seats", make_multi_agent_env)
    network = {"fcnet_hiddens": [WIDTH], "fcnet_activation": "relu", "vf_share_layers": False}
    shared = RLModuleSpec(ActionMaskingTorchRLModule, model_config=network)
    return (
        PPOConfig()
        # RLlib's check of an environment plays actions that the mask forbids.
        .environment("scopa_env_all_seats", env_config={"game": game}, disable_env_checking=True)
        .env_runners(
            num_env_runners=0, num_envs_per_env_runner=GAMES, batch_mode="complete_episodes"
        )
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs={"shared": shared}))
        .training(
            train_batch_size_per_learner=STEPS,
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


def train(game: str, budget: Budget, seed: int) -> nn.Module:
    config = configure(game, seed)
    runner: Any = MultiAgentEnvRunner(config=config)
    learners = config.build_learner_group(spaces=runner.get_spaces())
    runner.module.set_state(learners.get_weights())
    for _ in budget.rounds(STEPS):
        learners.update(
            episodes=runner.sample(num_timesteps=STEPS),
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
        runner.module.set_state(learners.get_weights())
        runner.get_metrics()  # Until it is asked for these, the runner keeps every episode.
    module = runner.module["shared"]
    return nn.Sequential(*module.encoder.actor_encoder.net.mlp, *module.pi.net.mlp)


if __name__ == "__main__":
    main(train, "rllib", "scopone")
