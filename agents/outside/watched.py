"""A player under watch: timed, checked, and blamed for its own faults."""

import math
import time
from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TypeVar

import numpy as np

from agents.outside.faults import PlayerError, close_or_warn, describe, too_slow
from scopa_env import Player, Views
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.internal import (
    BatchPlayer,
    NoDistribution,
    checked_probabilities,
    games_of,
    probabilities_are_exact,
)

# A batch gets the time of at most this many moves, so that a hang does not go unseen for hours.
MOVES_A_CALL = 10
T = TypeVar("T")


class Stopped(Exception):
    """Ends a worker's games once nobody wants them."""


class Watched(BatchPlayer):
    """Times a player, and blames it by name and position for whatever it does wrong."""

    def __init__(
        self, name: str, player: Player, limit: float = math.inf, start_limit: float = 0
    ) -> None:
        self.name, self.player, self.batch_size = name, player, player.batch_size
        self.seconds, self.moves = 0.0, 0
        self.stop = Event()
        self._limit, self._start_limit = limit, start_limit
        self._warm = False
        self._asked: tuple[Views, float, float] | None = None

    def _ask(self, question: Callable[[Views], T], views: Views) -> T:
        if self.stop.is_set():
            raise Stopped
        allowed = self._limit * min(len(views), MOVES_A_CALL) + (
            0 if self._warm else self._start_limit
        )
        self._asked = (views, time.perf_counter(), allowed)
        try:
            return question(views)
        except NoDistribution as error:
            raise Failure(self, error.position, error.reason) from None
        except (Exception, SystemExit) as error:
            raise self._blame(views, describe(error)) from error
        finally:
            self._asked = None

    def probabilities(self, views: Views) -> Doubles:
        chances = self._ask(partial(checked_probabilities, self.player), Views.of(views))
        self._warm = True
        return chances

    @property
    def _probabilities_are_exact(self) -> bool:
        return probabilities_are_exact(self.player)

    def choose_batch(self, views: Views) -> Ints:
        started = time.perf_counter()
        choices = self._ask(lambda views: np.asarray(self.player.choose_batch(views)), views)
        # The first call also starts a program or compiles a kernel.
        if self._warm:
            self.seconds += time.perf_counter() - started
            self.moves += len(views)
        self._warm = True
        if choices.shape != (len(views),) or choices.dtype.kind not in "iu":
            raise self._blame(views, "Its choose_batch must give one integer for each view.")
        choices = choices.astype(np.int64)
        if (index := kernels.find_moves(games_of(views), choices, np.empty_like(choices))) >= 0:
            raise self._blame(views[index:][:1], f"There is no move of index {choices[index]}.")
        return choices

    def check_clock(self) -> None:
        """Raise, in the caller's thread, if the player is stuck in its own."""
        if asked := self._asked:
            views, started, allowed = asked
            if time.perf_counter() - started > allowed:
                raise self._blame(views, too_slow(allowed))

    def _blame(self, views: Views, reason: str) -> "Failure":
        position = f"{views[0]!r}" + (
            f", the first of {len(views)} views" if len(views) > 1 else ""
        )
        return Failure(self, position, reason)

    def reseed(self, seed: int) -> None:
        self.player.reseed(seed)

    def close(self) -> None:
        close_or_warn(self.name, self.player)


class Failure(PlayerError):
    def __init__(self, culprit: Watched, position: str, reason: str) -> None:
        super().__init__(f"The player {culprit.name} failed at {position}. {reason}")
        self.culprit = culprit
        self.details = {"player": culprit.name, "position": position, "reason": reason}

    def __reduce__(self) -> tuple[type[PlayerError], tuple[str]]:
        """The culprit stays in its own process."""
        return PlayerError, (str(self),)
