"""The default run's speed and strength in time, beside those of an earlier release.

python -m benchmarks.training OLD [speed] [busy] [strength]

OLD is a checkout of that release. Both trees run by their command lines, in turns, in this Python.
Nothing else should run meanwhile.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from agents.evaluation.quick import measure
from agents.networks.agent import Agent, read_agent
from agents.players.network import NetworkPlayer
from benchmarks.seeds import fresh_decks, over_seeds
from scopa_env.players import load

HERE = Path(__file__).parents[1]
GAMES = ("scopa", "scopone")
ROUNDS, SEEDS, DECKS = 5, (1, 2, 3), 30_000


def trained(tree: Path, *words: str) -> Agent:
    with tempfile.TemporaryDirectory() as folder:
        quiet = ["evaluations=0", "evaluation_deals=2", "progress=false", f"out={folder}"]
        command = [sys.executable, "train.py", *words, *quiet]
        subprocess.run(command, cwd=tree, env=os.environ | {"PYTHONPATH": str(tree)}, check=True)
        return read_agent(Path(folder))


def rate(tree: Path, *words: str) -> float:
    origin = trained(tree, "minutes=0.15", *words).origin
    return float(origin["deals"] / origin["seconds"])


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def report(what: str, pairs: list[tuple[float, float]]) -> None:
    ratios = [new / old for old, new in pairs]
    old, new = (median(rates) for rates in zip(*pairs, strict=True))
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"{what}: {old:,.0f} and {new:,.0f} deals a second, ratio {spread}", flush=True)


def speed(old: Path) -> None:
    for word in (f"game={game}" for game in GAMES):
        report(f"{word}, old and new", [(rate(old, word), rate(HERE, word)) for _ in range(ROUNDS)])


def busy(_: Path) -> None:
    def beside_one() -> float:
        with busy_process():
            return rate(HERE)

    pairs = [(rate(HERE, "threads=1"), beside_one()) for _ in range(ROUNDS)]
    report("one thread alone, and the default beside a busy process", pairs)


def strength(old: Path) -> None:
    for game in GAMES:
        margins = {old: list[float](), HERE: list[float]()}
        for seed in SEEDS:
            decks = fresh_decks(game, seed)
            for tree in (old, HERE):
                agent = trained(tree, f"game={game}", "minutes=1", f"seed={seed}")
                figures = measure(decks, DECKS, NetworkPlayer(agent), load("greedy"))
                margins[tree].append(figures["margin"])
        before, after = map(over_seeds, margins.values())
        print(f"{game} against greedy after a minute: old {before}, new {after}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for part in (speed, busy, strength):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]).resolve())
