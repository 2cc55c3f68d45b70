"""Players that the tests name by import path."""

import os
import random
import time
from pathlib import Path

import numpy as np

from scopa_env import Move, Player, Views


class First(Player):
    def choose(self, view):
        return view.legal_moves[0]


class Chatty:
    def choose(self, view):
        print("thinking")
        return random.choice(view.legal_moves)


class Tiring(First):
    """Plays three deals well, and then does its worst."""

    calls = 0

    def choose(self, view):
        self.calls += 1
        return self.misbehave() if self.calls > 110 else super().choose(view)


class Crashing(Tiring):
    def misbehave(self):
        return 1 / 0


class Exiting(Tiring):
    def misbehave(self):
        os._exit(3)


class Hanging(Tiring):
    def misbehave(self):
        time.sleep(20)


class Cheating(Tiring):
    def misbehave(self):
        return Move("7D", "7C 7S 7B")


class Babbling(Tiring):
    def misbehave(self):
        return "the red one"


class OutOfRange(First):
    def choose_batch(self, views):
        return np.full(len(views), 99)


class AwayFromHome(First):
    def choose(self, view):
        return super().choose(view) if os.environ["RANK"] == "0" else None


class Saving:
    """No subclass of Player."""

    def choose(self, view):
        return view.legal_moves[0]

    def close(self):
        Path(f"saved-{os.getpid()}-{id(self)}").touch()


class SavingBatches(Saving, Player):
    def choose_batch(self, views):
        return np.zeros(len(views), int)


class BadAtGoodbyes(SavingBatches):
    def close(self):
        raise OSError("the disk is full")


class Tallying(SavingBatches):
    """On closing, writes down how many moves it has made."""

    moves = 0

    def choose_batch(self, views):
        self.moves += len(views)
        return super().choose_batch(views)

    def close(self):
        Path("tally").write_text(str(self.moves))


class Fractional(First):
    def choose_batch(self, views):
        return np.full(len(views), 0.5)


class Leaning(Player):
    """Mostly makes its last move, expects the next seat to hold the low cards, and likes coins."""

    def choose(self, view):
        chances = self.probabilities(Views.of([view]))
        return view.legal_moves[np.random.default_rng(self.roll()).choice(len(chances), p=chances)]

    def probabilities(self, views):
        weights = [np.arange(1.0, count + 1) ** 4 for count in views.moves().counts]
        return np.concatenate([row / row.sum() for row in weights])

    def values(self, view):
        return {move: sum(card < 10 for card in move.taken) for move in view.legal_moves}

    def belief(self, view):
        belief = np.zeros((40, view.rules.seats + 1))
        belief[list(view.unseen), -1] = belief[list(view.hand), view.seat] = 1
        belief[list(view.unseen[: len(view.hand)])] = np.eye(view.rules.seats + 1)[1 - view.seat]
        return belief


class Spoilt(First):
    """Uniform, but for one position of scopa_tiny."""

    POSITION = "scopa_tiny; seat 1; hand 3D 4D 3C; table 1D 7C; history 7C"
    answer = (0.5, float("nan"), 0.5)

    def probabilities(self, views):
        parts = [np.full(count, 1 / count) for count in views.moves().counts]
        if (views.seat == 1).all():
            parts = [
                self.answer if str(view) == self.POSITION else part
                for view, part in zip(views, parts, strict=True)
            ]
        return np.concatenate(parts)
