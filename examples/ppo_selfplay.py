"""Self-play PPO for Scopa and Scopone, from scratch, on the public API and plain PyTorch.

    python examples/ppo_selfplay.py --game scopa --minutes 2
    tensorboard --logdir runs

One network plays every seat. Two things differ from PPO for a single agent: only a few of the 40
actions are legal (see `Agent.logits`), and the turn passes between sides whose rewards are
opposite (see `estimate_advantages`). docs/tutorials/ppo.md walks through the file.
"""

import time
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

import scopa_env
from scopa_env import CARDS, OBSERVATION, STATE, PolicyPlayer


@dataclass
class Config:
    game: str = "scopa"
    minutes: float = 2.0  # of processor time, on one core
    seed: int = 0
    games: int = 256  # played side by side
    steps: int = 40  # in each game, between two updates
    minibatch: int = 512
    lr: float = 2e-3  # it falls linearly to 0
    gae_lambda: float = 0.8
    clip: float = 0.2
    entropy_weight: float = 0.03
    max_grad_norm: float = 1.0


def split(vector: Tensor, planes: int) -> tuple[Tensor, Tensor]:
    """The card planes at a vector's front as `[n, planes, suits, ranks]`, and a summary by rank.

    Captures go by rank, and of the suits only coins score. So the summary counts the cards of each
    rank, and keeps the coins apart. That spares the network much learning.
    """
    cards = vector[:, : planes * CARDS].unflatten(1, (planes, 4, 10))
    parts = (cards.sum(2).flatten(1), cards[:, :, 0].flatten(1), vector[:, planes * CARDS :])
    return cards, torch.cat(parts, 1)


def mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))


class Agent(nn.Module):
    """A policy that sees one seat's observation, and a critic that sees all the cards."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        # Both vectors begin with planes that have a number for each card, such as "in my hand".
        self.seen_planes = OBSERVATION["opens"].stop // CARDS
        self.state_planes = STATE["pack"].stop // CARDS
        self.situation = nn.Linear(OBSERVATION.size - 20 * self.seen_planes, width)
        self.card_facts = nn.Linear(2 * self.seen_planes, width)
        self.card_identity = nn.Embedding.from_pretrained(torch.zeros(CARDS, width), freeze=False)
        self.scorer = mlp(width, width, 1)
        self.critic = mlp(STATE.size - 20 * self.state_planes, width, 1)

    def logits(self, observation: Tensor, mask: Tensor) -> Tensor:
        """`[n, 40]`: a score for each legal card, from layers that all the cards share."""
        planes, summary = split(observation, self.seen_planes)
        row, card = mask.nonzero(as_tuple=True)
        same_rank = planes[row, :, :, card % 10]
        facts = torch.cat([planes[row, :, card // 10, card % 10], same_rank.sum(2)], 1)
        hidden = self.card_facts(facts) + self.card_identity(card) + self.situation(summary)[row]
        scores = self.scorer(hidden.relu()).squeeze(1)
        # An illegal card gets probability 0, and no gradient. With -inf the entropy would be NaN.
        return torch.full(mask.shape, -1e9).index_put((row, card), scores)

    def value(self, state: Tensor) -> Tensor:
        """`[n]`: the points that the side to move will still gain, less the other side's."""
        values: Tensor = self.critic(split(state, self.state_planes)[1]).squeeze(1)
        return values


@torch.no_grad()
def collect(
    agent: Agent, games: scopa_env.batch, step: scopa_env.Step, steps: int
) -> tuple[dict[str, Tensor], scopa_env.Step]:
    """Play on from `step`. Returns arrays of `[steps, games, ...]`, and the step to go on from."""
    rows = []
    for _ in range(steps):
        observation, mask = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
        state, seat = torch.from_numpy(games.state()), torch.from_numpy(step.seat)
        log_probs = agent.logits(observation, mask).log_softmax(1)
        action = torch.multinomial(log_probs.exp(), 1)
        step = games.step(action.squeeze(1).numpy())  # A finished game starts again by itself.
        rows.append(
            {
                "observation": observation,
                "mask": mask,
                "state": state,
                "seat": seat,
                "action": action,
                "log_prob": log_probs.gather(1, action).squeeze(1),
                "reward": torch.from_numpy(step.rewards[:, 0]),  # that of seat 0, whoever moved
                "done": torch.from_numpy(step.done),
            }
        )
    return {name: torch.stack([row[name] for row in rows]) for name in rows[0]}, step


def estimate_advantages(
    rewards: Tensor, values: Tensor, seats: Tensor, dones: Tensor, gae_lambda: float
) -> Tensor:
    """Generalised advantage estimation (GAE) through the turns of all seats, without discount.

    A seat is also paid on the others' turns: most points come with the deal's last card, whoever
    plays it. But the game is zero-sum and partners are paid alike, so one stream of rewards, that
    of seat 0, says everything. We run the usual GAE on that stream, and flip the sign of values
    and advantages wherever an odd seat, an opponent of seat 0, is to move.

    `rewards` and `dones` are `[steps, games]`. `values` and `seats` have one more step. Values and
    the result are from the point of view of the seat to move.
    """
    sign = 1.0 - 2.0 * (seats % 2)
    values = sign * values
    advantages, running = torch.zeros_like(rewards), torch.zeros(rewards.shape[1])
    for t in reversed(range(len(rewards))):
        goes_on = ~dones[t]
        error = rewards[t] + goes_on * values[t + 1] - values[t]
        advantages[t] = running = error + gae_lambda * goes_on * running
    return sign[:-1] * advantages


def update(
    agent: Agent, optimizer: torch.optim.Optimizer, data: dict[str, Tensor], config: Config
) -> dict[str, float]:
    """One pass of PPO over the decisions in `data`. Returns the last minibatch's metrics."""
    count = len(data["action"])
    for rows in torch.randperm(count).chunk(max(1, count // config.minibatch)):
        batch = {name: column[rows] for name, column in data.items()}
        # The mask must be the one under which the action was drawn.
        log_probs = agent.logits(batch["observation"], batch["mask"]).log_softmax(1)
        ratio = (log_probs.gather(1, batch["action"]).squeeze(1) - batch["log_prob"]).exp()
        advantage = (batch["advantage"] - batch["advantage"].mean()) / batch["advantage"].std()
        clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
        value_loss = (agent.value(batch["state"]) - batch["return"]).square().mean()
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()

        optimizer.zero_grad()
        (policy_loss + 0.5 * value_loss - config.entropy_weight * entropy).backward()
        nn.utils.clip_grad_norm_(agent.parameters(), config.max_grad_norm)
        optimizer.step()
    return {"loss/value": value_loss.item(), "policy/entropy": entropy.item()}


def as_player(agent: Agent) -> PolicyPlayer:
    """The agent as a player that touches its likeliest card, for `agents.evaluate`."""

    @torch.no_grad()
    def policy(observation: object, mask: object) -> object:
        return agent.logits(torch.tensor(observation), torch.tensor(mask)).argmax(1).numpy()

    return PolicyPlayer(policy, name="ppo_selfplay")


def train(agent: Agent, config: Config, writer: SummaryWriter) -> None:
    """Train `agent` by self-play until the time is up."""
    # No deck of the domain "training" is ever dealt in an evaluation.
    games = scopa_env.batch(config.game, config.games, seed=config.seed, domain="training")
    optimizer = torch.optim.Adam(agent.parameters(), config.lr, fused=True)
    step, deals, start = games.reset(), 0, time.process_time()
    while (used := (time.process_time() - start) / 60 / config.minutes) < 1:
        optimizer.param_groups[0]["lr"] = config.lr * (1 - used)
        data, step = collect(agent, games, step, config.steps)
        with torch.no_grad():
            last_value = agent.value(torch.from_numpy(games.state()))
            values = agent.value(data["state"].flatten(0, 1)).view_as(data["reward"])
        data["advantage"] = estimate_advantages(
            data["reward"],
            torch.cat([values, last_value[None]]),
            torch.cat([data["seat"], torch.from_numpy(step.seat)[None]]),
            data["done"],
            config.gae_lambda,
        )
        data["return"] = data["advantage"] + values
        metrics = update(agent, optimizer, {k: v.flatten(0, 1) for k, v in data.items()}, config)
        deals += int(data["done"].sum())
        for name, number in metrics.items():
            writer.add_scalar(name, number, deals)
    print(deals, metrics)
