"""Expert iteration against PPO at equal time, from scratch and from PPO's result.

python -m benchmarks.expert_iteration FOLDER [MINUTES [DECKS]]

The two games run side by side, on one core each. Finished runs stay in FOLDER, so the command goes
on where it was stopped. Intervals are over the seeds, each measured on decks of its own.
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import agents
from agents.evaluation.quick import measure
from agents.networks.agent import AGENT_FILE, read_agent
from benchmarks.seeds import fresh_decks, over_seeds

MINUTES, DECKS, SEEDS = 2 / 3, 20_000, range(1, 4)
_SMALL_STEPS = {"teacher": "hard:self", "games": 16, "minibatch": 256}
# A row whose name begins with "ppo_then" starts from the same seed's "ppo".
ROWS: dict[str, dict[str, Any]] = {
    "ppo": {},
    "search": {"algorithm": "imitation", "imitation": _SMALL_STEPS | {"replays": 16}},
    "ppo_then_ppo": {},
    "ppo_then_search": {
        "algorithm": "imitation",
        "imitation": _SMALL_STEPS | {"replays": 4, "lr": 2e-4},
    },
}


def trained(folder: Path, row: str, game: str, seed: int, minutes: float) -> Path:
    out, settings = folder / row / f"{game}-{seed}", dict(ROWS[row])
    if row.startswith("ppo_then"):
        settings["init"] = folder / "ppo" / out.name
        seed += len(SEEDS)  # The same seed would deal the first run's decks again.
    if not (out / AGENT_FILE).exists():
        shutil.rmtree(out, ignore_errors=True)
        settings |= {"threads": 1, "evaluations": 0, "evaluation_deals": 2, "progress": False}
        agents.train(game=game, seed=seed, minutes=minutes, out=out, **settings)
    return out


def report(folder: Path, game: str, minutes: float, decks: int) -> None:
    expert = agents.load("expert", game)
    margins, deals = ({row: list[float]() for row in ROWS} for _ in range(2))
    # Seed by seed, so that a slow spell of the machine falls on all rows alike.
    for seed in SEEDS:
        for row in ROWS:
            run = trained(folder, row, game, seed, minutes)
            found = measure(fresh_decks(game, seed), decks, agents.load(run, game), expert)
            margins[row].append(found["margin"])
            deals[row].append(read_agent(run).origin["deals"])
    for row, own in margins.items():
        cells = [f"{fmean(deals[row]):,.0f} deals", f"expert {over_seeds(own)}"]
        if row.startswith("ppo_then"):
            gains = [after - before for after, before in zip(own, margins["ppo"], strict=True)]
            cells.append(f"gain {over_seeds(gains, '+.3f')}")
        print(row, game, *cells, sep=" | ", flush=True)


def main(folder: str, minutes: str | float = MINUTES, decks: str | int = DECKS) -> None:
    of_game = partial(report, Path(folder), minutes=float(minutes), decks=int(decks))
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(of_game, ("scopa", "scopone")))


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
