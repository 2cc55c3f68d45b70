"""TorchRL's PPO loss, with a masked distribution.

pip install '.[torchrl]'
python -m examples.train_torchrl scopa --minutes 5
"""

import torch

from examples.harness import Budget, extra, main
from scopa_env import OBSERVATION, PolicyPlayer

with extra("torchrl"):
    from tensordict.nn import TensorDictModule
    from torchrl.collectors import Collector
    from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value import GAE

    from scopa_env.adapters.torchrl import Env

GAMES, STEPS, RATE = 256, 32, 4e-3


def train(game: str, budget: Budget, seed: int) -> PolicyPlayer:
    torch.manual_seed(seed)
    env = Env(GAMES, game, opponent="greedy", illegal="raise")
    env.set_seed(seed)
    network = MLP(OBSERVATION.size, 40, num_cells=[128], activation_class=torch.nn.ReLU)
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(OBSERVATION.size, 1, num_cells=[64], activation_class=torch.nn.ReLU))
    advantage = GAE(gamma=1.0, lmbda=0.5, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(loss.parameters())
    collector = Collector(
        env, actor, frames_per_batch=GAMES * STEPS, auto_register_policy_transforms=False
    )
    for left, rollout in zip(budget.rounds(GAMES * STEPS), collector, strict=False):
        optimizer.param_groups[0]["lr"] = RATE * left
        with torch.no_grad():
            steps = advantage(rollout).exclude("next").reshape(-1)
        for _ in range(2):
            for rows in torch.randperm(len(steps)).split(1024):
                parts = loss(steps[rows])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                torch.nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
    collector.shutdown()

    return PolicyPlayer(
        logits=lambda seen, masks: network(torch.from_numpy(seen)),
        value=lambda seen: critic.module(torch.from_numpy(seen)),
        samples=False,
        name="torchrl",
    )


if __name__ == "__main__":
    main(train)
