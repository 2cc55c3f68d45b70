"""What the training examples share: a budget, a command line and the evaluation."""

import argparse
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from tqdm import tqdm

import agents
from scopa_env import GAMES, SMALL_GAMES, InputError, Player
from scopa_env.errors import needs


@dataclass(frozen=True)
class Budget:
    """Minutes of this process's CPU time, or steps of the learner: whichever ends first."""

    minutes: float = math.inf
    steps: float = math.inf

    def rounds(self, size: int) -> Iterator[float]:
        """Before each round of `size` steps, the share of the budget that is left."""
        start, steps, used = time.process_time(), 0, 0.0
        with tqdm(total=1, bar_format="Training {l_bar}{bar}| {remaining} left{postfix}") as bar:
            while used < 1:
                yield 1 - used
                steps += size
                used = max((time.process_time() - start) / 60 / self.minutes, steps / self.steps)
                bar.set_postfix_str(f"{steps:,} steps", refresh=False)
                bar.update(min(used, 1) - bar.n)


@contextmanager
def clean_exit() -> Iterator[None]:
    """End with one message, and no traceback, on bad input or Ctrl-C."""
    try:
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


def main(train: Callable[[str, Budget, int], Player]) -> None:
    """Read the command line, call `train(game, budget, seed)`, and evaluate the player."""
    parser = argparse.ArgumentParser(description="Train against greedy, then evaluate.")
    parser.add_argument("game", nargs="?", default="scopa", choices=GAMES + SMALL_GAMES)
    parser.add_argument("--minutes", type=float, default=5, help="CPU time to train (default 5)")
    parser.add_argument("--deals", type=int, default=5000, help="decks to evaluate (default 5000)")
    parser.add_argument("--seed", type=int, default=0, help="for both (default 0)")
    given = parser.parse_args()
    if not 0 < given.minutes < math.inf:
        parser.error("--minutes must be a number above 0")
    if given.deals < 2:
        parser.error("--deals must be 2 or more")
    if not 0 <= given.seed < 2**31:
        parser.error(f"--seed must be from 0 to {2**31 - 1}")
    with clean_exit():
        torch.set_num_threads(1)
        player = train(given.game, Budget(minutes=given.minutes), given.seed)
        agents.evaluate(
            [player, "greedy", "random"],
            game=given.game,
            deals=given.deals,
            seed=given.seed,
            workers=1,
        )
