"""Steps a second under random legal play, observation and mask included, beside the peers.

python -m benchmarks.speed               (needs the `bench` extra, on Linux)
python -m benchmarks.speed --positions   (only the moves and worlds of `Positions`; needs no extra)
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np
from numpy.typing import NDArray

import scopa_env
from benchmarks import peers
from benchmarks.peers import Burst
from scopa_env import Positions
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.rules.bits import count, lowest, nth
from scopa_env.threads import in_parallel

SIZE = 1024
FIRST_STEP = """
import scopa_env
env = scopa_env.env()
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
"""


@kernel
def pick(words: NDArray[np.int64], rolls: NDArray[np.float64], cards: NDArray[np.int64]) -> None:
    """A uniform legal card for each game, reading its mask eight bytes at a time."""
    for game in range(len(cards)):
        legal = 0
        for word in range(5):
            legal |= words[game, word] << word  # Card 8 * word + byte is bit 8 * byte + word.
        skip = int(rolls[game] * count(legal))
        # A loop of fixed length has no branch to mispredict. A hand has ten cards at most.
        for skipped in range(9):
            legal &= legal - (skipped < skip)
        bit = lowest(legal) if skip < 10 else nth(legal, skip - 9)
        cards[game] = 8 * (bit & 7) + (bit >> 3)


def batch(game: str, size: int, threads: int = 1, observation: str = "default") -> Burst:
    games = scopa_env.batch(
        game, size, seed=0, observation=observation, threads=threads, copy=False
    )
    words, generator = games.reset().action_mask.view(np.int64), np.random.default_rng(0)
    cards = np.empty(size, np.int64)

    def burst() -> int:
        for _ in range(40):
            pick(words, generator.random(size), cards)
            games.step(cards)
        return 40 * size

    return burst


def playthrough(game: str) -> tuple[list[Positions], list[NDArray[np.int64]]]:
    """The batch before each move of a random deal, and the indices played."""
    stages, indices, generator = [Positions.deal(game, SIZE, seed=0)], [], np.random.default_rng(0)
    while not stages[-1].done.any():
        indices.append(generator.integers(stages[-1].move_counts))
        stages.append(stages[-1].play(indices[-1]))
    return stages[:-1], indices


def position_bursts(game: str) -> dict[str, Burst]:
    """Whole deals, so that every stage counts alike."""
    stages, indices = playthrough(game)
    views, generator = [games.views() for games in stages], np.random.default_rng(0)
    belief = generator.random((40, stages[0].rules.seats + 1))

    def given_moves() -> int:
        games = stages[0]
        for chosen in indices:
            games = games.play(chosen)
        return SIZE * len(indices)

    def random_moves() -> int:
        games = Positions.deal(game, SIZE, generator)
        for _ in indices:
            games = games.play((generator.random(SIZE) * games.move_counts).astype(np.int64))
        return SIZE * len(indices)

    return {
        "play": given_moves,
        "random play": random_moves,
        "sample": lambda: sum(len(batch.sample(4, generator)) for batch in views),
        "with a belief": lambda: sum(len(batch.sample(4, generator, belief)) for batch in views),
    }


def report_positions() -> None:
    speeds = {game: race(position_bursts(game), rounds=5) for game in scopa_env.GAMES}
    print(f"{'moves or worlds a second':24}" + "".join(f"{name:>15}" for name in speeds["scopa"]))
    for game, row in speeds.items():
        print(f"{game:24}" + "".join(f"{speed:15,.0f}" for speed in row.values()))


def race(bursts: dict[str, Burst], rounds: int = 15, seconds: float = 0.1) -> dict[str, float]:
    """Median speeds. The contestants take turns, so that a slow moment hits them alike."""
    speeds: dict[str, list[float]] = {name: [] for name in bursts}
    for burst in bursts.values():
        burst()
    for _ in range(rounds):
        for name, burst in bursts.items():
            steps, started = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - started) < seconds:
                steps += burst()
            speeds[name].append(steps / elapsed)
    return {name: statistics.median(values) for name, values in speeds.items()}


def seconds_to_first_step(cache: str) -> float:
    started = time.perf_counter()
    variables = {**os.environ, "NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", FIRST_STEP], check=True, env=variables)
    return time.perf_counter() - started


def megabytes_of(size: int, observation: str) -> float:
    """The most that a batch and the random player's arrays take at any moment."""
    tracemalloc.start()
    batch("scopone", size, observation=observation)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def memory_bursts() -> dict[str, Burst]:
    """Add 1 to an array as large as the largest lean batch: all that memory allows, in bytes."""
    array = np.ones(15_000_000)

    def add(part: slice) -> None:
        array[part] += 1

    def burst(threads: int) -> int:
        in_parallel(add, len(array), threads)
        return array.nbytes

    return {str(threads): partial(burst, threads) for threads in (1, 2)}


def report_sizes() -> None:
    print(f"\n{'scopone':12}{'games':>8}{'one thread':>14}{'two threads':>14}{'ratio':>7}{'MB':>6}")
    sizes = SIZE, 10 * SIZE, 100 * SIZE
    for observation in ("default", "cards"):
        bursts = {f"{n} {t}": batch("scopone", n, t, observation) for n in sizes for t in (1, 2)}
        speeds = race(bursts, rounds=9)
        for size in sizes:
            one, two = speeds[f"{size} 1"], speeds[f"{size} 2"]
            memory = megabytes_of(size, observation)
            print(f"{observation:12}{size:8,}{one:14,.0f}{two:14,.0f}{two / one:7.2f}{memory:6.0f}")
    one, two = race(memory_bursts(), rounds=9).values()
    print(f"{'memory, bytes/s':20}{one:14.3g}{two:14.3g}{two / one:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the environments' speed.")
    parser.add_argument("--positions", action="store_true", help="measure only Positions and Views")
    only_positions, cores = parser.parse_args().positions, os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    report_positions()
    if only_positions:
        return
    others = {"tic-tac-toe": peers.tic_tac_toe(), "hearts": peers.hearts()}
    others["Leduc"] = peers.leduc(SIZE)
    ours = {f"AEC {game}": peers.aec(scopa_env.env(game)) for game in scopa_env.GAMES}
    ours |= {f"batch {game}": batch(game, SIZE) for game in scopa_env.GAMES}
    ours |= {f"lean {game}": batch(game, SIZE, observation="cards") for game in scopa_env.GAMES}
    speeds = race(others | ours, rounds=31)
    print(f"\n{'one core':24}{'steps/s':>12}" + "".join(f"{'x ' + name:>15}" for name in others))
    for name, speed in speeds.items():
        print(f"{name:24}{speed:12,.0f}" + "".join(f"{speed / speeds[o]:15.2f}" for o in others))
    gains = (f"{speeds[f'lean {game}'] / speeds[f'batch {game}']:.2f}" for game in scopa_env.GAMES)
    print(f"The lean batches make {', '.join(gains)} times the default's steps.")

    os.sched_setaffinity(0, cores)
    report_sizes()
    with tempfile.TemporaryDirectory() as cache:
        first, later = seconds_to_first_step(cache), seconds_to_first_step(cache)
    print(f"\nStart of Python to first step: {first:.1f} s the first time, then {later:.2f} s")


if __name__ == "__main__":
    main()
