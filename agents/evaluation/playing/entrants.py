"""The players of a tournament, and the threads and processes that share their work.

Each worker has its own copy of a player, which is watched and timed. Every task seeds its players
afresh, so it does not matter which worker does it. Kernels and programs run free of the GIL.
"""

import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar

from agents.evaluation.config import EvaluateConfig
from agents.exact.measures import best_response
from agents.exact.strategies import loading
from agents.exact.tree import solvable_rules
from agents.players.levels import levels_used
from agents.players.outside.code import code_of_class, code_of_player
from agents.players.outside.program import Hosted, Program
from agents.players.outside.python import as_player, decides_in_batches, find_class
from agents.players.outside.watched import Failure, Watched
from agents.runtime.processes import current_group
from scopa_env import InputError, Player
from scopa_env.players import Levels, Pair, PlayerName, load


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


def _can_be_hosted(make: Any) -> bool:
    """The protocol has no batches, and another process cannot import a notebook's class."""
    return not decides_in_batches(make) and make.__module__ != "__main__"


class Entrant:
    """A name can be loaded once for each worker. An object cannot, so it plays on one."""

    def __init__(
        self, name: str, config: EvaluateConfig, levels: Levels, given: Any = None
    ) -> None:
        self.name, self.config, self._levels = name, config, levels
        self.copyable = given is None
        self._given, self._limits = given, (config.time_limit, config.start_limit)
        self._made: list[Side] = []
        self._responses: dict[PlayerName, Player] = {}
        self._idle = [self._make()]
        players = [member.player for member in self._made[0].members]
        self.batch_size = min(p.batch_size if decides_in_batches(type(p)) else 1 for p in players)
        self.member_names = [member.name for member in self._made[0].members]
        self.weights = [digest for player in players for digest in player.network_hashes()]
        # The same for a player that was entered twice.
        named = self.member_names if self.copyable else []
        recipes = [PlayerName.parse(member).with_levels(levels).recipe for member in named]
        self.identity = (recipes or id(given), self.weights)
        self.levels = [*levels_used(named, config.resolved_rules(), levels).values()]
        self.is_users_code = not self.copyable or PlayerName.parse(name).runs_code
        self.code = code_of_player(name) if self.copyable else code_of_class(type(given))

    def _make(self) -> Side:
        if self._given is not None:
            members = [Watched(self.name, as_player(self._given), *self._limits)]
        else:
            names = PlayerName.parse(self.name).members
            if len(names) == 2 and self.config.resolved_rules().seats != 4:
                raise InputError(f"{self.name!r} is a pair, but this game has no partners.")
            with loading(self.config.progress):
                members = [self._load(name) for name in names]
        self._made.append(side := Side(members))
        return side

    def _load(self, parsed: PlayerName) -> Watched:
        name, kind, argument = parsed.text, parsed.kind, parsed.argument
        rules = self.config.resolved_rules()
        if kind == "best_response" and parsed.inner:
            player = self._response_to(parsed.inner)
        elif kind == "py" and _can_be_hosted(find_class(argument)):
            player = Hosted(name, rules)
        else:
            player = load(parsed.with_levels(self._levels).text, rules.game, rules=rules)
        if isinstance(player, Program):
            player.time_limit, player.start_limit = self._limits
            return Watched(name, player)
        return Watched(name, player, *self._limits) if kind == "py" else Watched(name, player)

    def _response_to(self, name: PlayerName) -> Player:
        """Worked out once, of the player as it would play here. All copies share its table."""
        if name not in self._responses:
            rules = solvable_rules(self.config.resolved_rules(), None)
            with closing(self._load(name)) as answered:
                self._responses[name] = best_response(answered, rules)
        return copy(self._responses[name])

    def for_game(self, game: str) -> "Entrant":
        config = self.config.model_copy(update={"game": game})
        return Entrant(self.name, config, self._levels, self._given)

    def fields(self, member: Watched) -> bool:
        return any(member in side.members for side in self._made)

    def failure(self, player: str, position: str, reason: str) -> Failure:
        """A failure that another process saw in its copy of a member."""
        return Failure(self._made[0].members[self.member_names.index(player)], position, reason)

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
        members = [member for side in self._made if self.copyable for member in side.members]
        with ExitStack() as stack:
            for member in members:
                stack.callback(member.close)
                if isinstance(member.player, Program):
                    member.player.end_input()


@dataclass(frozen=True)
class Team:
    """What fills one side: an entrant, or two as partners."""

    entrants: list[Entrant]

    @property
    def member_names(self) -> list[str]:
        return [name for one in self.entrants for name in one.member_names]

    @property
    def levels(self) -> list[str]:
        return [level for one in self.entrants for level in one.levels]

    @contextmanager
    def side(self) -> Iterator[Side]:
        with ExitStack() as stack:
            sides = [stack.enter_context(one.side()) for one in self.entrants]
            yield Side([member for side in sides for member in side.members])


T = TypeVar("T")
_POLL_SECONDS = 0.1


def in_order(
    work: Callable[[int, Event], T], tasks: range, entrants: Sequence[Entrant], workers: int | None
) -> Generator[T]:
    """Each task's result, in every process. `work` is given an event that says to stop."""
    group = current_group()
    workers = (workers or group.cores()) if all(one.copyable for one in entrants) else 1
    with closing(_here(work, tasks[group.index :: group.size], entrants, workers)) as done:
        for _ in range(0, len(tasks), group.size):
            result, fault, failure = None, None, None
            try:
                result = next(done, None)
            except Failure as caught:
                owner = [one.fields(caught.culprit) for one in entrants].index(True)
                failure, fault = caught, (owner, caught.details)
            for index, (theirs, their_fault) in enumerate(group.gather((result, fault))):
                if failure is not None and index == group.index:
                    raise failure
                if their_fault is not None:
                    owner, details = their_fault
                    raise entrants[owner].failure(**details)
                if theirs is not None:
                    yield theirs


def _here(
    work: Callable[[int, Event], T], tasks: range, entrants: Sequence[Entrant], workers: int
) -> Generator[T]:
    """This process's results in order, while the workers go ahead."""
    stop, unqueued = Event(), iter(tasks)
    waiting: deque[Future[T]] = deque()
    queue: SimpleQueue[tuple[int, Future[T]] | None] = SimpleQueue()

    def serve() -> None:
        for task, future in iter(queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(task, stop))
                except BaseException as error:
                    future.set_exception(error)

    # Unlike an executor's, these threads are daemons: a player that hangs cannot block the exit.
    for _ in range(workers):
        Thread(target=serve, daemon=True).start()
    try:
        while True:
            for task in itertools.islice(unqueued, 4 * workers - len(waiting)):
                waiting.append(Future())
                queue.put((task, waiting[-1]))
            if not waiting:
                return
            while not wait([waiting[0]], _POLL_SECONDS).done:
                for entrant in entrants:
                    entrant.check_clocks()
            yield waiting.popleft().result()
    finally:
        stop.set()
        running = [future for future in waiting if not future.cancel()]
        for _ in range(workers):
            queue.put(None)
        # Let the workers hand their players back, unless they are stuck.
        wait(running, 1)
