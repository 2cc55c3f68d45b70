"""TorchRL's PPO on the PettingZoo environment: one policy plays every seat.

pip install '.[torchrl]'
python -m examples.self_play.train_torchrl scopone --minutes 5

The critic is central: it sees the state, with every hand. Only the policy is saved.
"""

import torch
from torch import nn

from examples.harness import Budget, extra
from examples.self_play.harness import main
from examples.self_play.network import new_network
from scopa_env import STATE

with extra("torchrl"):
    from tensordict import TensorDictBase
    from tensordict.nn import TensorDictModule
    from torchrl.collectors import Collector
    from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value.functional import generalized_advantage_estimate

    from scopa_env.adapters.torchrl import MultiAgentEnv

GAMES, STEPS, RATE, GAE_LAMBDA = 128, 40, 4e-3, 0.7


def actor_of(network: nn.Module, *group: str) -> ProbabilisticActor:
    """The network as a masked policy that reads and writes the keys under a group."""
    return ProbabilisticActor(
        TensorDictModule(network, [(*group, "observation")], [(*group, "logits")]),
        in_keys={"logits": (*group, "logits"), "mask": (*group, "action_mask")},
        out_keys=[(*group, "action")],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )


@torch.no_grad()
def decisions_in(rollout: TensorDictBase, critic: nn.Module) -> TensorDictBase:
    """A row for each step, of the seat that moved, with its advantage and its value's target.

    A seat is also paid on the others' turns. So each seat's advantage runs over all the steps,
    and only then are the steps at which it passed dropped.
    """

    def values(steps: TensorDictBase) -> torch.Tensor:
        """`[games, steps, seats, 1]`. The critic speaks for the mover, and the game is zero-sum."""
        to_move = steps["player", "to_move"]
        turns_away = torch.arange(to_move.shape[-1]) - to_move.int().argmax(-1, keepdim=True)
        by_seat: torch.Tensor = critic(steps["state"]) * (1 - 2 * (turns_away % 2))
        return by_seat[..., None]

    rewards, to_move = rollout["next", "player", "reward"], rollout["player", "to_move"]
    done = rollout["next", "done"][:, :, None].expand_as(rewards)
    advantage, target = generalized_advantage_estimate(
        1.0, GAE_LAMBDA, values(rollout), values(rollout["next"]), rewards, done, time_dim=1
    )
    decisions = rollout["player"].update({"advantage": advantage, "value_target": target})[to_move]
    return decisions.set("state", rollout["state"].flatten(0, 1))


def train(game: str, budget: Budget, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    env = MultiAgentEnv(GAMES, game)
    env.set_seed(seed)
    network = new_network()
    critic = MLP(STATE.size, 1, num_cells=[64], activation_class=nn.ReLU)
    loss = ClipPPOLoss(
        actor_of(network), ValueOperator(critic, ["state"]), normalize_advantage=True
    )
    optimizer = torch.optim.Adam(loss.parameters())
    collector = Collector(
        env,
        actor_of(network, "player"),
        frames_per_batch=GAMES * STEPS,
        auto_register_policy_transforms=False,
    )
    for left, rollout in zip(budget.rounds(GAMES * STEPS), collector, strict=False):
        optimizer.param_groups[0]["lr"] = RATE * left
        decisions = decisions_in(rollout, critic)
        for _ in range(2):
            for rows in torch.randperm(len(decisions)).split(1024):
                parts = loss(decisions[rows])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
    collector.shutdown()
    return network


if __name__ == "__main__":
    main(train, "torchrl", "scopone")
