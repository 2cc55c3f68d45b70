"""Learner steps a second of the Gymnasium environments on one core, under random legal play.

python -m benchmarks.vector     (needs the `bench` extra)
"""

from typing import Any

import gymnasium
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.peers import Burst
from benchmarks.speed import SIZE, pick, race

NAMES = ("Scopa", "Scopone", "ScoponeClassico")


def learner(name: str, mode: str, player: str, steps: int) -> Burst:
    players: dict[str, Any] = {"opponent": player} | (
        {} if name == "Scopa" else {"partner": player}
    )
    envs = gymnasium.make_vec(f"scopa_env/{name}-v0", SIZE, mode, **players)
    masks, generator = envs.reset(seed=0)[0]["action_mask"], np.random.default_rng(0)
    cards, restarting = np.empty(SIZE, np.int64), 0

    def burst() -> int:
        """A step that only restarts a game is not counted."""
        nonlocal masks, restarting
        made = 0
        for _ in range(steps):
            pick(masks.view(np.int64), generator.random(SIZE), cards)
            observations, _, ended, _, _ = envs.step(cards)
            made += SIZE - restarting
            masks, restarting = observations["action_mask"], int(np.count_nonzero(ended))
        return made

    return burst


def main() -> None:
    print(f"{'':16}{'native':>12}{'synchronous':>13}{'ratio':>7}{'native, medium':>16}")
    with threadpool_limits(1):
        for name in NAMES:
            bursts = {
                "native": learner(name, "vector_entry_point", "greedy", 40),
                "sync": learner(name, "sync", "greedy", 2),
                "medium": learner(name, "vector_entry_point", "medium", 20),
            }
            native, sync, medium = race(bursts, rounds=11).values()
            print(f"{name:16}{native:12,.0f}{sync:13,.0f}{native / sync:7.0f}{medium:16,.0f}")


if __name__ == "__main__":
    main()
