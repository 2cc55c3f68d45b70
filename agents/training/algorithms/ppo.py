"""Proximal policy optimisation (Schulman et al., 2017), with one network in every seat.

An iteration plays a batch of deals in lockstep, works out how good each decision turned out, and
makes clipped steps towards the better ones.
"""

import time

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.jobs.formats import Tensors
from agents.jobs.processes import current_group
from agents.training.actor_critic import ActorCritic
from agents.training.algorithms.interface import Algorithm, Diverged, Iteration, Lesson
from agents.training.config import TrainConfig
from agents.training.decisions import Experience, decisions_of, minibatches, sample
from agents.training.optimizer import Optimizer
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.rules.sizes import deal_length, side_of
from scopa_env.internal import encode_moves, games_of

_METRICS = (
    "loss/policy",
    "loss/value",
    "loss/belief",
    "policy/entropy",
    "policy/kl",
    "policy/clip_fraction",
)


class ClippedPPO(Algorithm):
    def __init__(self, config: TrainConfig, features: int, device: torch.device) -> None:
        self.settings, self.features, self.device = config.ppo, features, device
        self.model = ActorCritic(config.network, features).to(device)
        self.optimizer = Optimizer(self.model, config.ppo)

    def learn(self, iteration: Iteration) -> Lesson:
        started = time.perf_counter()
        data = self._play(iteration)
        seconds = time.perf_counter() - started
        return Lesson(self._update(data, iteration), len(data.choice), seconds)

    @torch.no_grad()
    def _play(self, iteration: Iteration) -> Experience:
        """Play every game's deal. Against an opponent, the learner's side alternates by game."""
        games, opponent = iteration.games, iteration.opponent
        size, plies = len(games), deal_length(games.rules)
        learners_side = side_of(np.arange(size))
        columns: list[tuple[Tensor, ...]] = []
        # By ply and game, for the side to move. Seat 0 leads, so the ply tells the side.
        learned = np.zeros((plies, size), np.bool_)
        rewards, values = np.zeros((2, plies, size), np.float32)
        for ply in range(plies):
            choices = np.zeros(size, np.int64)
            moves = encode_moves(games_of(games), self.features, iteration.threads)
            learned[ply] = moves.counts > 1
            if opponent is not None:
                theirs = learned[ply] & (learners_side != side_of(ply))
                learned[ply] &= ~theirs
                if theirs.any():
                    choices[theirs] = opponent.choose_batch(games.views()[theirs])
            if (ours := learned[ply]).any():
                batch, counts = decisions_of(moves, games.state(), ours, self.device)
                log_policy, value, _ = self.model(batch, self.settings.oracle)
                choice = sample(log_policy, iteration.generator)
                log_chance = log_policy.gather(1, choice[:, None]).squeeze(1)
                columns.append(
                    (batch.context, batch.hidden, batch.features, counts, choice, log_chance, value)
                )
                choices[ours], values[ply, ours] = torch.stack([choice, value]).cpu().numpy()
                # Logits that have run away fall below those of the moves that do not exist.
                if (choices[ours] >= moves.counts[ours]).any() or not np.isfinite(
                    values[ply]
                ).all():
                    raise Diverged
            rewards[ply] = games.step_moves(choices).rewards[:, side_of(ply)]
        targets = lambda_returns(rewards, values, learned, self.settings.gae_lambda)[learned]
        parts = [torch.cat(column) for column in zip(*columns, strict=True)]
        return Experience(*parts, torch.from_numpy(targets).to(self.device))  # type: ignore[call-arg]

    def _update(self, data: Experience, iteration: Iteration) -> dict[str, float]:
        ppo, model, group = self.settings, self.model, current_group()
        lr = ppo.lr * (1 - iteration.share_used)
        entropy_weight = ppo.entropy + (ppo.final_entropy - ppo.entropy) * iteration.share_used
        errors = data.target - data.value
        advantages = (errors - errors.mean()) / (errors.std(correction=0) + 1e-8)
        # Every process takes part in every step, so they agree on the number of steps.
        decisions = group.gather(len(errors))
        steps = min(max(sum(decisions) // ppo.minibatch, 1), *decisions)
        totals = errors.new_zeros(len(_METRICS))

        for _ in range(ppo.epochs):
            order = torch.randperm(len(errors), generator=iteration.generator, device=self.device)
            for rows, batch in minibatches(data, order, steps):
                log_policy, value, summary = model(batch, ppo.oracle)
                log_chance = log_policy.gather(1, data.choice[rows, None])[:, 0]
                log_ratio = log_chance - data.log_chance[rows]
                ratio, advantage = log_ratio.exp(), advantages[rows]
                clipped = ratio.clamp(1 - ppo.clip, 1 + ppo.clip)
                policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
                entropy = -(log_policy.exp() * log_policy).sum(1).mean()
                value_loss = (value - data.target[rows]).square().mean()
                surprise = -(model.log_belief(summary) * batch.hidden).sum((1, 2))
                belief_loss = (surprise / batch.hidden.sum((1, 2)).clamp(min=1)).mean()
                loss = policy_loss - entropy_weight * entropy
                loss = loss + ppo.value_weight * value_loss + ppo.belief_weight * belief_loss

                model.zero_grad()
                loss.backward()
                group.average([one.grad for one in model.parameters() if one.grad is not None])
                nn.utils.clip_grad_norm_(model.parameters(), ppo.max_grad_norm)
                self.optimizer.step(lr)

                with torch.no_grad():
                    kl, clips = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
                    totals += torch.stack(
                        [policy_loss, value_loss, belief_loss, entropy, kl, clips]
                    )

        group.average([totals])
        # Different processors may round the same update differently.
        group.align(list(model.state_dict().values()))
        unexplained = errors.var(correction=0) / (data.target.var(correction=0) + 1e-8)
        return {
            **dict(zip(_METRICS, (totals / (steps * ppo.epochs)).tolist(), strict=True)),
            "value/explained_variance": 1 - float(unexplained),
            "schedule/lr": lr,
            "schedule/entropy_weight": entropy_weight,
        }

    def state(self) -> Tensors:
        parts = {"model": self.model.arrays(), "optimizer": self.optimizer.arrays()}
        return {f"{part}/{name}": one for part in parts for name, one in parts[part].items()}

    def restore(self, state: Tensors) -> None:
        for prefix, part in (("model/", self.model), ("optimizer/", self.optimizer)):
            part.load_arrays(
                {k.removeprefix(prefix): state[k] for k in state if k.startswith(prefix)}
            )

    def weights(self) -> Tensors:
        return self.model.arrays()

    def start_from(self, weights: Tensors) -> None:
        self.model.load_arrays(weights)


def lambda_returns(
    rewards: Floats, values: Floats, valued: NDArray[np.bool_], gae_lambda: float
) -> Floats:
    """TD(lambda) targets through every seat's decisions. The sides alternate, so signs do too."""
    targets = np.empty_like(rewards)
    ahead = np.zeros_like(rewards[0])
    for ply in reversed(range(len(rewards))):
        targets[ply] = rewards[ply] - ahead
        ahead = targets[ply] + valued[ply] * (values[ply] - targets[ply]) * (1 - gae_lambda)
    return targets
