"""Time per move of named players on one core, forced moves included.

python -m benchmarks.players expert ismcts
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import agents
import scopa_env


def microseconds(name: str, game: str, seconds: float = 2.0) -> float:
    """Over whole deals of self-play, in the batches that an evaluation would use."""
    player = agents.load(name, game)
    spent: list[float] = []
    # The first deal is left out, because it compiles.
    while len(spent) < 2 or sum(spent[1:]) < seconds:
        games = scopa_env.Positions.deal(game, player.batch_size, seed=len(spent))
        spent.append(0.0)
        while not games.done.all():
            views, started = games.views(), time.perf_counter()
            choices = player.choose_batch(views)
            spent[-1] += time.perf_counter() - started
            games = games.play(choices)
    return 1e6 * float(np.mean(spent[1:])) / len(games) / games.rules.deal_length


def main() -> None:
    print(f"{'microseconds a move':20}" + "".join(f"{game:>18}" for game in scopa_env.GAMES))
    with threadpool_limits(1):
        for name in sys.argv[1:] or ["random", "greedy", "expert", "ismcts"]:
            times = [microseconds(name, game) for game in scopa_env.GAMES]
            print(f"{name:20}" + "".join(f"{value:18,.2f}" for value in times), flush=True)


if __name__ == "__main__":
    main()
