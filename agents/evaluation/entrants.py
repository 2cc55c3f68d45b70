"""The players of a tournament: copies for the workers, each watched and timed."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any

import numpy as np

from agents.evaluation.config import EvaluateConfig
from agents.outside.faults import PlayerError, describe, too_slow
from agents.outside.program import Hosted, Program
from agents.outside.python import as_player, decides_in_batches
from scopa_env import InputError, Player, Views
from scopa_env.engine import kernels
from scopa_env.engine.bits import Ints
from scopa_env.names import load, split_name, split_pair
from scopa_env.players import BatchPlayer, Pair


class Stopped(Exception):
    """Ends a worker's games once nobody wants them."""


class Watched(BatchPlayer):
    """Times a player, and blames it by name and position for whatever it does wrong."""

    def __init__(self, entrant: "Entrant", name: str, player: Player, limit: float) -> None:
        self.entrant, self.name, self.player = entrant, name, player
        self.seconds, self.moves = 0.0, 0
        self.stop = Event()
        self._limit = limit
        self._warm = False
        self._asked: tuple[Views, float, float] | None = None

    def choose_batch(self, views: Views) -> Ints:
        if self.stop.is_set():
            raise Stopped
        started = time.perf_counter()
        allowed = self._limit * len(views) + (0 if self._warm else self.entrant.config.start_limit)
        self._asked = (views, started, allowed)
        try:
            choices = np.asarray(self.player.choose_batch(views))
        except (Exception, SystemExit) as error:
            raise self._blame(views, describe(error)) from error
        finally:
            self._asked = None
        # The first call also starts a program or compiles a kernel.
        if self._warm:
            self.seconds += time.perf_counter() - started
            self.moves += len(views)
        self._warm = True
        if choices.shape != (len(views),) or choices.dtype.kind not in "iu":
            raise self._blame(views, "Its choose_batch must give one integer for each view.")
        choices = choices.astype(np.int64)
        if (index := kernels.find_moves(views._games, choices, np.empty_like(choices))) >= 0:
            raise self._blame(views[index:][:1], f"There is no move of index {choices[index]}.")
        return choices

    def check_clock(self) -> None:
        """Raise, in the caller's thread, if the player is stuck in its own."""
        if asked := self._asked:
            views, started, allowed = asked
            if time.perf_counter() - started > allowed:
                raise self._blame(views, too_slow(allowed))

    def _blame(self, views: Views, reason: str) -> "Failure":
        position = f"{views[0]}" + (f", the first of {len(views)} views" if len(views) > 1 else "")
        return Failure(self.entrant, self.name, position, reason)

    def reseed(self, seed: int) -> None:
        self.player.reseed(seed)


class Failure(PlayerError):
    def __init__(self, entrant: "Entrant", player: str, position: str, reason: str) -> None:
        super().__init__(f"The player {player} failed at {position}. {reason}")
        self.entrant = entrant
        self.details = {"player": player, "position": position, "reason": reason}


class Side:
    """One copy of an entrant: a player, or the two of a mixed pair."""

    def __init__(self, members: list[Watched]) -> None:
        self.members = members
        self.player = members[0] if len(members) == 1 else Pair(members[0], members[1])

    def prepare(self, seed: int, stop: Event) -> None:
        self.player.reseed(seed)
        for member in self.members:
            member.seconds, member.moves, member.stop = 0.0, 0, stop

    def seconds_a_move(self) -> float:
        moves = sum(member.moves for member in self.members)
        return sum(member.seconds for member in self.members) / moves if moves else math.nan


def entrant_name(player: Any) -> str:
    return str(getattr(player, "name", type(player).__name__))


class Entrant:
    """A name can be loaded once for each worker. An object cannot, so it plays on one."""

    def __init__(self, name: str, config: EvaluateConfig, given: Any = None) -> None:
        self.name, self.config = name, config
        self.copyable = given is None
        self._given = given
        self._made: list[Side] = []
        self._idle = [self._make()]
        players = [member.player for member in self._made[0].members]
        self.batch_size = min(p.batch_size if decides_in_batches(p) else 1 for p in players)
        self.member_names = [member.name for member in self._made[0].members]
        self.weights = [p.weights_hash for p in players if hasattr(p, "weights_hash")]

    def _make(self) -> Side:
        if self._given is not None:
            members = [Watched(self, self.name, as_player(self._given), self.config.time_limit)]
        else:
            names = split_pair(self.name.strip())
            if len(names) == 2 and self.config.resolved_rules().seats != 4:
                raise InputError(f"{self.name!r} is a pair, but this game has no partners.")
            members = [self._load(name) for name in names]
        self._made.append(side := Side(members))
        return side

    def _load(self, name: str) -> Watched:
        config = self.config
        player = load(name, config.game, rules=config.rules)
        kind, argument = split_name(name)
        limit = math.inf
        if kind == "py":
            # A class from a notebook or a script cannot be imported by another process.
            if decides_in_batches(player) or (argument or "").startswith("__main__"):
                limit = config.time_limit
            else:
                player.close()
                player = Hosted(name, config.resolved_rules())
        if isinstance(player, Program):
            player.time_limit, player.start_limit = config.time_limit, config.start_limit
        return Watched(self, name, player, limit)

    @contextmanager
    def side(self) -> Iterator[Side]:
        try:
            side = self._idle.pop()
        except IndexError:
            side = self._make()
        try:
            yield side
        finally:
            self._idle.append(side)

    def check_clocks(self) -> None:
        for side in self._made:
            for member in side.members:
                member.check_clock()

    def close(self) -> None:
        for side in self._made if self.copyable else ():
            for member in side.members:
                member.player.close()
