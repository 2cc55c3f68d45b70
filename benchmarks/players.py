"""Time per move of named players on one core, forced moves included.

python -m benchmarks.players expert ismcts
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import agents
import scopa_env
from scopa_env.engine.rules.sizes import deal_length


def microseconds(name: str, game: str, seconds: float = 2.0) -> float:
    """Over whole deals of self-play, in the batches that an evaluation would use."""
    player = agents.load(name, game)
    games = scopa_env.batch(game, player.batch_size, seed=0)
    games.reset()
    spent: list[float] = []
    # The first deal is left out, because it compiles.
    while len(spent) < 2 or sum(spent[1:]) < seconds:
        spent.append(0.0)
        for _ in range(deal_length(games.rules)):
            views, started = games.views(), time.perf_counter()
            choices = player.choose_batch(views)
            spent[-1] += time.perf_counter() - started
            games.step_moves(choices)
    return 1e6 * float(np.mean(spent[1:])) / len(games) / (deal_length(games.rules))


def main() -> None:
    print(f"{'microseconds a move':20}" + "".join(f"{game:>18}" for game in scopa_env.GAMES))
    with threadpool_limits(1):
        for name in sys.argv[1:] or ["random", "greedy", "expert", "ismcts"]:
            times = [microseconds(name, game) for game in scopa_env.GAMES]
            print(f"{name:20}" + "".join(f"{value:18,.2f}" for value in times), flush=True)


if __name__ == "__main__":
    main()
