"""The PPO update."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from agents.ranks import current_team
from agents.training.config import PPO
from agents.training.model import Decisions, Model
from agents.training.optimizer import Optimizer
from agents.training.rollout import Experience, ragged

_METRICS = (
    "loss/policy",
    "loss/value",
    "loss/belief",
    "policy/entropy",
    "policy/kl",
    "policy/clip_fraction",
)


def _minibatches(
    data: Experience, order: Tensor, number: int
) -> Iterator[tuple[Tensor, Decisions]]:
    """The decisions in `order`, cut into parts. Indices are made once, to spare a GPU waits."""
    counts = data.counts[order]
    ends = counts.cumsum(0)
    owner, slot = ragged(counts, int(ends[-1]))
    sources = (data.counts.cumsum(0) - data.counts)[order][owner] + slot
    cuts = [len(order) * part // number for part in range(number + 1)]
    move_cuts = [0, *ends[[cut - 1 for cut in cuts[1:]]].tolist()]
    width = int(counts.max())
    for part in range(number):
        rows = order[cuts[part] : cuts[part + 1]]
        moves = slice(move_cuts[part], move_cuts[part + 1])
        yield rows, Decisions(
            data.context.index_select(0, rows),
            data.hidden.index_select(0, rows),
            data.features.index_select(0, sources[moves]),
            owner[moves] - cuts[part],
            slot[moves],
            width,
        )  # fmt: skip


def update(
    model: Model,
    optimizer: Optimizer,
    data: Experience,
    ppo: PPO,
    share_used: float,
    dice: torch.Generator,
) -> dict[str, float]:
    """Learn from one batch of deals, and give the metrics."""
    lr = ppo.lr * (1 - share_used)
    entropy_weight = ppo.entropy + (ppo.final_entropy - ppo.entropy) * share_used
    errors = data.target - data.value
    advantages = (errors - errors.mean()) / (errors.std(correction=0) + 1e-8)
    team = current_team()
    decisions = team.gather(len(errors))
    number = min(max(sum(decisions) // ppo.minibatch, 1), *decisions)
    totals = errors.new_zeros(len(_METRICS))

    for _ in range(ppo.epochs):
        order = torch.randperm(len(errors), generator=dice, device=dice.device)
        for rows, batch in _minibatches(data, order, number):
            log_policy, value, summary = model(batch, ppo.oracle)
            log_ratio = log_policy.gather(1, data.choice[rows, None])[:, 0] - data.log_chance[rows]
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
            team.average([weight.grad for weight in model.parameters() if weight.grad is not None])
            nn.utils.clip_grad_norm_(model.parameters(), ppo.max_grad_norm, foreach=True)
            optimizer.step(lr)

            with torch.no_grad():
                kl, clips = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
                totals += torch.stack([policy_loss, value_loss, belief_loss, entropy, kl, clips])

    team.average([totals])
    unexplained = errors.var(correction=0) / (data.target.var(correction=0) + 1e-8)
    return {
        **dict(zip(_METRICS, (totals / (number * ppo.epochs)).tolist(), strict=True)),
        "value/explained_variance": 1 - float(unexplained),
        "schedule/lr": lr,
        "schedule/entropy_weight": entropy_weight,
    }
