"""Training speed on one device, from the default run up to a recipe.

python -m benchmarks.gpu DEVICE [THREADS]

Run it with cpu and with cuda to find the size from which the GPU is faster.
"""

import csv
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import agents

SECONDS = 4
LARGE = {"network": "large"}
RUNS: dict[str, dict[str, Any]] = {
    "default": {},
    "default network, minibatch 4096": {"ppo": {"games": 2048, "minibatch": 4096}},
    "large network": LARGE,
    "large network, minibatch 4096": LARGE | {"ppo": {"games": 2048, "minibatch": 4096}},
    "large network, minibatch 16384": LARGE | {"ppo": {"games": 16384, "minibatch": 16384}},
}


def deals_a_second(**settings: Any) -> float:
    """The median over a short run's iterations. The first warms up, and counts only if alone."""
    quiet: dict[str, Any] = {"evaluations": 0, "evaluation_deals": 2, "progress": False}
    with tempfile.TemporaryDirectory() as folder:
        agents.train(game="scopone", minutes=SECONDS / 60, out=folder, **quiet, **settings)
        with Path(folder, "metrics.csv").open(encoding="utf-8") as file:
            rates = [float(row["speed/deals_per_second"]) for row in csv.DictReader(file)]
    return median(rates[1:] or rates)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    machine = {"device": sys.argv[1], "threads": int(sys.argv[2]) if sys.argv[2:] else None}
    for name, settings in RUNS.items():
        print(f"{name}: {deals_a_second(**settings, **machine):,.0f} deals a second", flush=True)
