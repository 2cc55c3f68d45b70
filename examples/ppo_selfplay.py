"""Self-play PPO for Scopa and Scopone, from scratch, on the public API and plain PyTorch.

    python examples/ppo_selfplay.py --game scopa --minutes 2
    tensorboard --logdir runs

One network plays every seat. Two things differ from PPO for a single agent: only a few of the 40
actions are legal (see `Agent.logits`), and the turn passes between sides whose rewards are
opposite (see `advantages`). docs/tutorials/ppo.md walks through the file.
"""

import argparse
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

import agents
import scopa_env
from scopa_env import CARDS, OBSERVATION, STATE, Player, PolicyPlayer, Positions


@dataclass
class Config:
    game: str = "scopa"
    minutes: float = 2.0  # of processor time, on one core
    seed: int = 0
    games: int = 256  # played side by side
    steps: int = 40  # in each game, between two updates
    minibatch: int = 512
    lr: float = 3e-3  # it falls linearly to 0
    gae_lambda: float = 0.8
    clip: float = 0.2
    entropy_weight: float = 0.1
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
        self.card_facts = nn.Linear(2 * self.seen_planes + 1, width)
        self.card_rank = nn.Embedding.from_pretrained(0.3 * torch.randn(10, width), freeze=False)
        self.situation = nn.Linear(OBSERVATION.size - 20 * self.seen_planes, 2 * width)
        self.scorer = mlp(width, width, 1)
        self.critic = mlp(STATE.size - 20 * self.state_planes, width, 1)

    def logits(self, observation: Tensor, mask: Tensor) -> Tensor:
        """`[n, 40]`: a score for each legal card, from layers that all the cards share."""
        planes, summary = split(observation, self.seen_planes)
        row, card = mask.nonzero(as_tuple=True)
        suit, rank = card // 10, card % 10
        facts = (planes[row, :, suit, rank], planes[row, :, :, rank].sum(2), suit[:, None] == 0)
        hidden = self.card_facts(torch.cat(facts, 1)) + self.card_rank(rank)
        # What a card is worth depends on the situation, so let that scale it as well as shift it.
        scale, shift = self.situation(summary)[row].chunk(2, 1)
        scores = self.scorer((hidden * (1 + scale) + shift).relu()).squeeze(1)
        # An illegal card gets probability 0, and no gradient. With -inf the entropy would be NaN.
        return torch.full(mask.shape, -1e9).index_put((row, card), scores)

    def value(self, state: Tensor) -> Tensor:
        """`[n]`: the points that the side to move will still gain, less the other side's."""
        values: Tensor = self.critic(split(state, self.state_planes)[1]).squeeze(1)
        return values


def advantages(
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
    result, running = torch.zeros_like(rewards), torch.zeros(rewards.shape[1])
    for t in reversed(range(len(rewards))):
        goes_on = ~dones[t]
        error = rewards[t] + goes_on * values[t + 1] - values[t]
        result[t] = running = error + gae_lambda * goes_on * running
    return sign[:-1] * result


@torch.no_grad()
def collect(
    agent: Agent, games: scopa_env.batch, step: scopa_env.Step, config: Config
) -> tuple[dict[str, Tensor], scopa_env.Step]:
    """Play on from `step`. Returns a row for each decision, and the step to go on from."""
    rows = []
    for _ in range(config.steps):
        observation, mask = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
        state, seat = torch.from_numpy(games.state()), torch.from_numpy(step.seat)
        log_probs = agent.logits(observation, mask).log_softmax(1)
        action = torch.multinomial(log_probs.exp(), 1)
        step = games.step(action[:, 0].numpy())  # A finished game starts again by itself.
        row = {"observation": observation, "mask": mask, "state": state, "seat": seat}
        row |= {"action": action, "log_prob": log_probs.gather(1, action)[:, 0]}
        row |= {"value": agent.value(state), "done": torch.from_numpy(step.done)}
        rows.append(row | {"reward": torch.from_numpy(step.rewards[:, 0])})  # that of seat 0
    data = {name: torch.stack([row[name] for row in rows]) for name in rows[0]}
    values = torch.cat([data["value"], agent.value(torch.from_numpy(games.state()))[None]])
    seats = torch.cat([data["seat"], torch.from_numpy(step.seat)[None]])
    data["advantage"] = advantages(data["reward"], values, seats, data["done"], config.gae_lambda)
    data["return"] = data["advantage"] + data["value"]
    return {name: column.flatten(0, 1) for name, column in data.items()}, step


def update(
    agent: Agent, optimizer: torch.optim.Optimizer, data: dict[str, Tensor], config: Config
) -> dict[str, float]:
    """One pass of PPO over the decisions in `data`. Returns the last minibatch's metrics."""
    count = len(data["action"])
    for rows in torch.randperm(count).chunk(max(1, count // config.minibatch)):
        batch = {name: column[rows] for name, column in data.items()}
        # The mask must be the one under which the action was drawn.
        log_probs = agent.logits(batch["observation"], batch["mask"]).log_softmax(1)
        ratio = (log_probs.gather(1, batch["action"])[:, 0] - batch["log_prob"]).exp()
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
    """The agent as a player that makes its likeliest move, for `agents.evaluate`."""

    @torch.no_grad()
    def logits(observation: object, mask: object) -> Tensor:
        return agent.logits(torch.tensor(observation), torch.tensor(mask))

    # The critic sees hidden cards, so it cannot be the player's `value`.
    return PolicyPlayer(logits=logits, samples=False, name="ppo_selfplay")


def margin_against_greedy(player: Player, game: str, decks: int = 500) -> float:
    """A quick figure for the curve, in points a deal. Each deck is played from both sides."""
    greedy, total = agents.load("greedy", game), 0.0
    for side in (0, 1):
        games = Positions.deal(game, decks, seed=0, domain="selection")
        while not games.done.all():  # All the games have the same seat to move.
            mover = player if games.to_move[0] % 2 == side else greedy
            games = games.play(mover.choose_batch(games.views()))
        total += float(games.returns[:, side].mean())
    return total / 2


def train(agent: Agent, config: Config, writer: SummaryWriter) -> dict[int, float]:
    """Train by self-play until the time is up. Returns the margin by the number of deals played."""
    # The decks of the domain "training" are never dealt in an evaluation.
    games = scopa_env.batch(config.game, config.games, seed=config.seed, domain="training")
    optimizer = torch.optim.AdamW(agent.parameters(), config.lr, weight_decay=0.1, fused=True)
    curve = {0: margin_against_greedy(as_player(agent), config.game)}
    step, deals, used, start = games.reset(), 0, 0.0, time.process_time()
    with tqdm(total=20, bar_format="{l_bar}{bar}| {remaining} left{postfix}") as bar:
        while used < 1:
            optimizer.param_groups[0]["lr"] = config.lr * (1 - used)
            data, step = collect(agent, games, step, config)
            deals += int(data["done"].sum())
            metrics = update(agent, optimizer, data, config)
            used = (time.process_time() - start) / 60 / config.minutes
            if (twentieths := min(int(20 * used), 20)) > bar.n:
                curve[deals] = margin_against_greedy(as_player(agent), config.game)
                metrics["strength/greedy"] = curve[deals]
                bar.set_postfix_str(f"{curve[deals]:+.2f} against greedy", refresh=False)
                bar.update(twentieths - bar.n)
            for name, number in metrics.items():
                writer.add_scalar(name, number, deals)
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description="Train by self-play PPO, and evaluate the agent.")
    parser.add_argument("--game", default=Config.game, choices=scopa_env.ALL_GAMES)
    parser.add_argument("--minutes", type=float, default=Config.minutes, help="of processor time")
    parser.add_argument("--seed", type=int, default=Config.seed)
    config = Config(**vars(parser.parse_args()))
    if not (0 < config.minutes < float("inf") and 0 <= config.seed < 2**63):
        parser.error("--minutes must be above 0, and --seed from 0 to 2**63 - 1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It then stops as Ctrl-C does.
    torch.set_num_threads(1)
    torch.manual_seed(config.seed)
    Path("runs").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"ppo_selfplay-{config.game}-", dir="runs"))
    agent = Agent()
    try:
        with SummaryWriter(folder) as writer:
            try:
                train(agent, config, writer)
            finally:
                save_file(agent.state_dict(), folder / "weights.safetensors")
                print(f"The weights and the curves are in {folder}")
        players: list[Player | str] = [as_player(agent), "greedy"]
        agents.evaluate(
            players, game=config.game, deals=10_000, seed=config.seed, out=folder / "result"
        )
    except KeyboardInterrupt:
        parser.exit(130, "Stopped.\n")


if __name__ == "__main__":
    main()
