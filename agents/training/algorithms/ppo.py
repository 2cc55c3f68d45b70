"""Proximal policy optimisation (Schulman et al., 2017), with one network in every learner's seat.

An iteration plays a batch of episodes, estimates each decision's advantage by GAE, and makes
minibatch steps on the clipped objective, with an entropy bonus and the losses of the heads.
docs/reference/training.md lists where this and the other algorithms depart from their papers.
"""

import torch
from torch import Tensor

from agents.training.experience import Decisions
from agents.training.interface import Algorithm, Iteration, Setup


class PPO(Algorithm):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.settings = setup.config.ppo
        self.games = self.settings.games
        self.untrained = self.settings.untrained_heads("ppo")
        self.optimizer = setup.optimizer(self.model, self.settings)

    def act(self, batch: Decisions) -> dict[str, Tensor]:
        output = self.model(batch, self.settings.oracle)
        choice = batch.sample(output.log_policy)
        log_prob = batch.chosen(output.log_policy, choice)
        return {"choice": choice, "log_prob": log_prob, "value": output.value}

    def learn(self, iteration: Iteration) -> dict[str, float]:
        ppo = self.settings
        lr = ppo.lr * (1 - iteration.share_used)
        entropy_weight = ppo.entropy + (ppo.final_entropy - ppo.entropy) * iteration.share_used

        data = iteration.play(self.act)
        data["target"] = data.lambda_returns(data["value"], ppo.gae_lambda)
        errors = data["target"] - data["value"]
        data["advantage"] = (errors - errors.mean()) / (errors.std() + 1e-8)

        def loss(batch: Decisions) -> tuple[Tensor, dict[str, Tensor]]:
            output = self.model(batch, ppo.oracle)
            log_ratio = batch.chosen(output.log_policy) - batch["log_prob"]
            ratio, advantage, entropy = log_ratio.exp(), batch["advantage"], output.entropy
            clipped = ratio.clamp(1 - ppo.clip, 1 + ppo.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            heads, logged = self.model.head_losses(output, batch, batch["target"], ppo)
            return policy_loss - entropy_weight * entropy + heads, logged | {
                "loss/policy": policy_loss,
                "policy/entropy": entropy,
                "policy/kl": (ratio - 1 - log_ratio).mean(),
                "policy/clip_fraction": (ratio != clipped).float().mean(),
            }

        minibatches = iteration.minibatches(data, ppo.minibatch, ppo.epochs)
        return self.optimizer.descend(loss, minibatches, lr) | {
            "value/explained_variance": 1 - float(errors.var() / (data["target"].var() + 1e-8)),
            "schedule/lr": lr,
            "schedule/entropy_weight": entropy_weight,
        }
