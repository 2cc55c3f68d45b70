"""What the training examples share: a budget, a command line and the evaluation."""

import argparse
import math
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from threading import Event
from typing import Any

import torch
from tqdm import tqdm

import agents
from scopa_env import GAMES, SMALL_GAMES, InputError, Player
from scopa_env.errors import needs
from scopa_env.files import refuse_existing


@dataclass(frozen=True)
class Budget:
    """Minutes of this process's CPU time, or steps of the learner: whichever ends first."""

    minutes: float = math.inf
    steps: float = math.inf
    stop: Event = field(default_factory=Event)  # Once it is set, no further round begins.

    def rounds(self, size: int) -> Iterator[float]:
        """Before each round of `size` steps, the share of the budget that is left."""
        start, steps, used = time.process_time(), 0, 0.0
        with tqdm(total=1, bar_format="Training {l_bar}{bar}| {remaining} left{postfix}") as bar:
            while used < 1 and not self.stop.is_set():
                yield 1 - used
                steps += size
                used = max((time.process_time() - start) / 60 / self.minutes, steps / self.steps)
                bar.set_postfix_str(f"{steps:,} steps", refresh=False)
                bar.update(min(used, 1) - bar.n)


@contextmanager
def on_stop(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """In this context, Ctrl-C and SIGTERM call the handler."""
    usual = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, before in usual.items():
            signal.signal(number, before)


@contextmanager
def clean_exit() -> Iterator[None]:
    """End with one message, and no traceback, on bad input, Ctrl-C or SIGTERM."""
    try:
        with on_stop(signal.default_int_handler):
            yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        sys.exit(130)


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Goes around a library's imports, and ends with one message if it is missing."""
    with clean_exit(), needs(name):
        yield


def within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], Any]:
    """An option's type for argparse: an `int` or a `float` from `low` to `high`."""

    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"give a number from {low:,} to {high:,}")
        return value

    return number


def game_parser(description: str, game: str = "scopa") -> argparse.ArgumentParser:
    """The command line that every example begins with: a game and a seed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("game", nargs="?", default=game, choices=GAMES + SMALL_GAMES)
    parser.add_argument("--seed", type=within(int, 0, 2**31 - 1), default=0, help="(default 0)")
    return parser


def make_parser(description: str, game: str = "scopa") -> argparse.ArgumentParser:
    """The command line of an example that trains for some minutes, and then evaluates."""
    parser = game_parser(description, game)
    minutes, decks = within(float, 1e-9, 10**6), within(int, 2, 10**7)
    parser.add_argument("--minutes", type=minutes, default=5, help="CPU time to train (default 5)")
    parser.add_argument(
        "--deals", type=decks, default=5000, help="decks to evaluate (default 5000)"
    )
    return parser


def new_path(given: Path | None, name: str) -> Path:
    """Where to save: the given path, or a dated one in runs/. It is checked before any training."""
    path = given or Path("runs", f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{name}")
    refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()
    return path


def evaluate(player: Player, given: argparse.Namespace) -> None:
    """Print the player's margins against the two baselines."""
    players: list[Player | str] = [player, "greedy", "random"]
    agents.evaluate(players, game=given.game, deals=given.deals, seed=given.seed, workers=1)


def main(train: Callable[[str, Budget, int], Player]) -> None:
    """Read the command line, call `train(game, budget, seed)`, and evaluate the player."""
    given = make_parser("Train against greedy, then evaluate.").parse_args()
    with clean_exit():
        torch.set_num_threads(1)
        evaluate(train(given.game, Budget(minutes=given.minutes), given.seed), given)
