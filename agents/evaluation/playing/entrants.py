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
from agents.players.members import Members, with_members
from agents.players.outside.code import code_of_player
from agents.players.outside.program import Hosted, Program
from agents.players.outside.python import AdoptedPlayer, decides_in_batches, find_class, opened
from agents.players.outside.watched import Failure, Watched, close_or_warn
from agents.runtime.code import code_of_class
from agents.runtime.processes import current_group
from agents.search import SearchPlayer
from scopa_env import Player, Rules, TextPlayer
from scopa_env.players import Levels, Mixture, Pair, PlayerName, is_list, load, numbered_levels


class PlayerCopy:
    """One worker's copy of what fills a side.

    Attributes:
        player: It plays the side's seats.
        members: The watched players in it: itself, or the members that its name lists.
    """

    def __init__(self, player: Player) -> None:
        self.player, self.members = player, _watched_in(player)

    def prepare(self, seed: int, stop: Event) -> None:
        """Reseed the player and reset its clocks for a task, which ends once `stop` is set."""
        self.player.reseed(seed)
        for member in self.members:
            member.seconds, member.moves, member.stop = 0.0, 0, stop

    def seconds_a_move(self) -> float:
        """The mean time of a move since `prepare`, or NaN if none was timed."""
        moves = sum(member.moves for member in self.members)
        return sum(member.seconds for member in self.members) / moves if moves else math.nan


def _watched_in(player: Player) -> list[Watched]:
    if isinstance(player, Watched):
        return [player]
    assert isinstance(player, Mixture | Pair)
    return [watched for member in player.members for watched in _watched_in(member)]


def _python_player(name: PlayerName, rules: Rules) -> Player:
    """A `py:` player, in a process of its own where it can be.

    The protocol has no batches or components, and another process cannot import a notebook's class.
    """
    make = find_class(name.class_path)
    has_components = getattr(make, "components", Player.components) is not Player.components
    if decides_in_batches(make) or has_components or make.__module__ == "__main__":
        return load(name.text, rules)
    if not isinstance(make, type):
        # Only what a function gives shows which kind of player it makes.
        player = load(name.text, rules)
        if decides_in_batches(type(player)) and not isinstance(player, AdoptedPlayer):
            return player
        close_or_warn(name.text, player)
    return Hosted(name.text, rules)


class Entrant:
    """A player in a tournament, with a pool of copies for the workers to borrow.

    Args:
        name: What it is loaded by, or what the `given` object is called.
        config: The evaluation's settings.
        levels: What the bare levels stand for.
        given: The player itself, if it is an object or a list that holds one. It has no copies, so
            it plays on one worker.

    Attributes:
        copyable: Whether it is loaded by its name.
        batch_size: The most games that it is asked about at once.
        gives_replies: Whether it, or one of its members, is a `TextPlayer`.
        searches: How many of its members, or itself, are searches.
        is_pair: Whether it is two partners.
        weights: The SHA-256 of each of its networks.
        code: The hashes of its code, if that is a user's.
        identity: Is equal for two entries of the same player, however they were spelled.
        levels: The numbered levels that it uses.
        is_users_code: Whether it is, or is built on, a user's object, class or program.

    Raises:
        InputError: If it cannot be loaded for this game.
    """

    def __init__(
        self, name: str, config: EvaluateConfig, levels: Levels, given: Any = None
    ) -> None:
        self.name, self.config, self._levels = name, config, levels
        self.copyable = given is None
        self._given, self._limits = given, (config.time_limit, config.start_limit)
        self._made: list[PlayerCopy] = []
        self._responses: dict[tuple[PlayerName, int | None], Player] = {}
        self._closing = ExitStack()
        self._idle = [first := self._make()]
        singles = Members(name, first.player).players
        self.searches = sum(isinstance(single, SearchPlayer) for single in singles)
        self.gives_replies = any(isinstance(single, TextPlayer) for single in singles)
        whole = first.player.player if isinstance(first.player, Watched) else first.player
        self.is_pair = isinstance(whole, Pair)
        if self.copyable:
            players, parsed = singles, PlayerName.parse(name)
            self.levels = [*numbered_levels([parsed], levels).values()]
            self.code, self.is_users_code = code_of_player(name), parsed.runs_code
            recipe: object = parsed.with_levels(levels).recipe, self.code
        else:
            players, recipe = [whole], id(given)
            self.levels, self.code = (
                [],
                code_of_class(type(players[0] if is_list(given) else given)),
            )
            self.is_users_code = True
        self.batch_size = min(p.batch_size if decides_in_batches(type(p)) else 1 for p in players)
        self.weights = first.player.network_hashes()
        self.identity = (recipe, self.weights)

    def _make(self) -> PlayerCopy:
        with loading(self.config.progress):
            if self._given is None:
                player = self._load(PlayerName.parse(self.name))
            else:
                given = opened(self._given, self.config.resolved_rules())
                player = Watched(self.name, self._closing.enter_context(given), *self._limits)
        self._made.append(instance := PlayerCopy(player))
        return instance

    def _load(self, name: PlayerName) -> Player:
        """The player of a name, with a watch on each member that the name lists."""
        if any(member.mixture for member in name.members):
            # Its draws follow from its members' levels, which a resumed evaluation keeps.
            name = name.with_levels(self._levels)
        return self._watched(name, name.load(self.config.resolved_rules(), self._load_single))

    def _load_single(self, name: PlayerName) -> Player:
        rules = self.config.resolved_rules()
        if name.kind == "best_response" and name.inner and name.is_known:
            return self._response_to(name.inner, name.with_levels(self._levels).level)
        if name.kind == "py":
            return _python_player(name, rules)
        return load(name.with_levels(self._levels).text, rules.game, rules=rules)

    def _watched(self, name: PlayerName, player: Player) -> Player:
        if isinstance(player, Mixture | Pair) and (names := name.pair or name.mixture):
            return with_members(player, [*map(self._watched, names, player.members)])
        if isinstance(player, Program):
            player.time_limit, player.start_limit = self._limits
        elif name.kind == "py":
            return Watched(name.text, player, *self._limits)
        return Watched(name.text, player)

    def _response_to(self, name: PlayerName, level: int | None) -> Player:
        """The best response to a player as it would play here, computed once for all copies."""
        if (name, level) not in self._responses:
            rules = solvable_rules(self.config.resolved_rules(), None)
            with closing(self._load(name)) as answered:
                response = best_response(answered, rules, deviate="seat" if level == 1 else "side")
            self._responses[name, level] = response
        return copy(self._responses[name, level])

    def for_game(self, game: str) -> "Entrant":
        """The same player, entered for another game. The caller closes it."""
        config = self.config.model_copy(update={"game": game})
        return Entrant(self.name, config, self._levels, self._given)

    def owns(self, member: Watched) -> bool:
        """Whether a watched player belongs to one of this entrant's copies."""
        return any(member in instance.members for instance in self._made)

    def failure(self, player: str, position: str, reason: str) -> Failure:
        """A failure that another process saw in its copy of a member, as one of this process."""
        culprit = next(member for member in self._made[0].members if member.name == player)
        return Failure(culprit, position, reason)

    @contextmanager
    def borrow(self) -> Iterator[PlayerCopy]:
        """Lend a copy that no other worker is using. A new one is loaded if none is idle."""
        try:
            instance = self._idle.pop()
        except IndexError:
            instance = self._make()
        try:
            yield instance
        finally:
            self._idle.append(instance)

    def check_clocks(self) -> None:
        """Raise a `Failure` if one of its copies has overrun its time."""
        for instance in self._made:
            for member in instance.members:
                member.check_clock()

    def close(self) -> None:
        """Close the copies that were loaded here. A given object stays open for its owner."""
        members = [
            member for instance in self._made if self.copyable for member in instance.members
        ]
        with self._closing as stack:
            for member in members:
                stack.callback(member.close)
                if isinstance(member.player, Program):
                    member.player.end_input()


@dataclass(frozen=True)
class Team:
    """What fills one side: an entrant, or two as partners."""

    entrants: list[Entrant]

    @property
    def levels(self) -> list[str]:
        """The numbered levels that its entrants use."""
        return [level for entrant in self.entrants for level in entrant.levels]

    @contextmanager
    def borrow(self) -> Iterator[PlayerCopy]:
        """Lend a copy of each entrant, together as one player."""
        with ExitStack() as stack:
            first, *partner = (stack.enter_context(entrant.borrow()) for entrant in self.entrants)
            yield PlayerCopy(Pair(first.player, partner[0].player)) if partner else first


T = TypeVar("T")
_POLL_SECONDS = 0.1


def in_order(
    work: Callable[[int, Event], T], tasks: range, entrants: Sequence[Entrant], workers: int | None
) -> Generator[T]:
    """Share tasks among the threads of all processes, each of which must make this call.

    Args:
        work: Does one task. Its second argument is set when the result is no longer wanted.
        tasks: The tasks' numbers.
        entrants: The players that `work` uses. Their clocks are checked meanwhile.
        workers: The threads of each process. None takes all its cores.

    Yields:
        Each task's result, in order and in every process.

    Raises:
        Failure: In every process, if a player fails in any.
    """
    group = current_group()
    workers = (workers or group.cores()) if all(entrant.copyable for entrant in entrants) else 1
    with closing(_on_threads(work, tasks[group.index :: group.size], entrants, workers)) as done:
        for _ in range(0, len(tasks), group.size):
            result, fault, failure = None, None, None
            try:
                result = next(done, None)
            except Failure as caught:
                owner = [entrant.owns(caught.culprit) for entrant in entrants].index(True)
                failure, fault = caught, (owner, caught.details)
            for index, (theirs, their_fault) in enumerate(group.gather((result, fault))):
                if failure is not None and index == group.index:
                    raise failure
                if their_fault is not None:
                    owner, details = their_fault
                    raise entrants[owner].failure(**details)
                if theirs is not None:
                    yield theirs


def _on_threads(
    work: Callable[[int, Event], T], tasks: range, entrants: Sequence[Entrant], workers: int
) -> Generator[T]:
    """The results of this process's tasks in order. The threads work a few tasks ahead."""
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
