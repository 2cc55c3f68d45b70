"""Clone a player from a data set, and rate the clone.

scopa-export expert --deals 20000 --numpy data/expert
python examples/clone.py data/expert
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

import agents
from scopa_env import PolicyPlayer

BATCH = 512


def clone(folder: Path, steps: int, history: bool) -> PolicyPlayer:
    seen, masks, actions = (
        np.load(folder / f"{name}.npy", mmap_mode="r")
        for name in ("observation", "action_mask", "action")
    )
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(seen.shape[1], 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 40)
    )

    def logits(observations: np.ndarray, legal: np.ndarray) -> Tensor:
        scores: Tensor = network(torch.tensor(observations))
        return scores.masked_fill(torch.tensor(legal) == 0, -torch.inf)

    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    choices = np.flatnonzero(masks.sum(axis=1) > 1)  # A forced touch teaches nothing.
    generator = np.random.default_rng(0)
    for _ in trange(steps):
        rows = generator.choice(choices, BATCH)
        guesses = logits(seen[rows], masks[rows])
        loss = nn.functional.cross_entropy(guesses, torch.tensor(actions[rows]))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return PolicyPlayer(lambda *batch: logits(*batch).argmax(1).numpy(), "clone", history=history)


def main() -> None:
    parser = argparse.ArgumentParser(description="Clone a player from a data set, and rate it.")
    parser.add_argument("folder", type=Path, help="what scopa-export --numpy wrote")
    parser.add_argument("--steps", type=int, default=10_000, help="updates (default 10000)")
    parser.add_argument("--deals", type=int, default=5000, help="decks to evaluate (default 5000)")
    given = parser.parse_args()
    if not (described := given.folder / "dataset.json").is_file():
        parser.error(f"{given.folder} is no data set. Write one with scopa-export --numpy.")
    if given.steps < 1 or given.deals < 2:
        parser.error("--steps must be at least 1, and --deals at least 2")
    about = json.loads(described.read_text())
    torch.set_num_threads(1)
    player = clone(given.folder, given.steps, about["history"])
    agents.evaluate(
        [player, "expert", "greedy", "random"],
        game=about["game"],
        rules=about["rules"],
        deals=given.deals,
        workers=1,
    )


if __name__ == "__main__":
    main()
