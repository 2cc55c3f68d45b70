"""The default run's speed, its strength after a minute, and that of the transformer after five.

python -m benchmarks.training [speed] [busy] [strength] [tokens]

`busy` shows what the run keeps of its speed beside another process. Nothing else should run
meanwhile.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from agents.evaluation.quick import measure
from agents.evaluation.reports.tables import plus_minus
from agents.networks.agent import Agent, read_agent
from agents.players.network import NetworkPlayer
from benchmarks.seeds import fresh_decks, over_seeds
from scopa_env.players import load

TRAIN = Path(__file__).parents[1] / "train.py"
GAMES = ("scopa", "scopone")
ROUNDS, SEEDS, DECKS = 5, (1, 2, 3), 30_000
SPEED_MINUTES, STRENGTH_MINUTES, TOKENS_MINUTES = 0.15, 1, 5


def trained(*words: str) -> Agent:
    """Trains by the command line, so that every run has a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        quiet = ["evaluations=0", "evaluation_deals=2", "progress=false", f"out={folder}"]
        subprocess.run([sys.executable, TRAIN, *words, *quiet], check=True)
        return read_agent(Path(folder))


def rate(*words: str) -> float:
    origin = trained(f"minutes={SPEED_MINUTES}", *words).origin
    return float(origin["deals"] / origin["seconds"])


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def report(what: str, rates: list[float]) -> None:
    spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
    print(f"{what}: {median(rates):,.0f} deals a second ({spread})", flush=True)


def speed() -> None:
    for game in GAMES:
        report(game, [rate(f"game={game}") for _ in range(ROUNDS)])


def busy() -> None:
    alone, beside = [], []
    # In turns, so that a slow spell of the machine falls on both alike.
    for _ in range(ROUNDS):
        alone.append(rate("threads=1"))
        with busy_process():
            beside.append(rate())
    report("one thread, alone", alone)
    report("the default, beside a busy process", beside)


def against_greedy(*words: str) -> None:
    for game in GAMES:
        margins = []
        for seed in SEEDS:
            agent = trained(f"game={game}", f"seed={seed}", *words)
            figures = measure(fresh_decks(game, seed), DECKS, NetworkPlayer(agent), load("greedy"))
            margins.append(figures["margin"])
            print(
                f"seed {seed}: {plus_minus(figures)}, {agent.origin['deals']:,} deals", flush=True
            )
        print(f"{game} {' '.join(words)}, against greedy: {over_seeds(margins)}", flush=True)


def strength() -> None:
    against_greedy(f"minutes={STRENGTH_MINUTES}")


def tokens() -> None:
    against_greedy(f"minutes={TOKENS_MINUTES}", "network=tokens")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, busy, strength, tokens)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
