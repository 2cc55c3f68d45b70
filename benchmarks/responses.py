"""How much of the exact exploitability a trained best response finds.

python -m benchmarks.responses [GAME...]

Each margin is exact, so only the training's seed varies: the mean is followed by the range.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean

import agents
from scopa_env import SMALL_GAMES

SELF_PLAY_DEALS = 500_000
BUDGETS = (30_000, 300_000)
SEEDS = (1, 2, 3)


def trained(folder: str, game: str, deals: int, seed: int, opponent: str | None = None) -> str:
    run = agents.train(
        game=game,
        deals=deals,
        seed=seed,
        opponent=opponent,
        threads=1,
        evaluations=0,
        evaluation_deals=2,
        progress=False,
        out=Path(tempfile.mkdtemp(dir=folder)),
    )
    return str(run.agent)


def main() -> None:
    margin = partial(agents.expected_margin, progress=False)
    print("game", "player", "exploitability", *BUDGETS, sep=" | ")
    with tempfile.TemporaryDirectory() as folder:
        for game in sys.argv[1:] or SMALL_GAMES:
            own = trained(folder, game, SELF_PLAY_DEALS, 0)
            for label, player in {"greedy": "greedy", "expert": "expert", "self-play": own}.items():
                cells = [f"{agents.exploitability(player, game, progress=False):.3f}"]
                for deals in BUDGETS:
                    answers = (trained(folder, game, deals, seed, player) for seed in SEEDS)
                    taken = [margin(answer, player, game) for answer in answers]
                    cells.append(f"{fmean(taken):+.3f} ({min(taken):+.3f} to {max(taken):+.3f})")
                print(game, label, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
