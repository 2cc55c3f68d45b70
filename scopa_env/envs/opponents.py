"""The players in the seats that the learner does not fill: their pools and their random numbers."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scopa_env.arrays import Doubles, Ints
from scopa_env.engine.learner_kernels import ANY_SEAT, LEARNER
from scopa_env.engine.rules.record import Games
from scopa_env.errors import InputError, whole_number
from scopa_env.game.batches import Positions, Views
from scopa_env.game.rules import Rules
from scopa_env.pickling import Data
from scopa_env.players.base import Player, PlayerLike
from scopa_env.players.combined import Combined, Mixture, draw, edges_of
from scopa_env.players.loading import name_of, resolve
from scopa_env.players.names import PlayerName
from scopa_env.players.weights import is_list, weighted
from scopa_env.seeds import sub_seed

ROLES = ("opponent", "partner")
# A role's seats, by their exclusive or with the learner's.
_STEPS = {"opponent": (1, 3), "partner": (2,)}
_POOL_SALT = 0


@dataclass
class Entry:
    """A player in a lineup."""

    player: Player
    loaded: bool  # from a name or a class, and so ours to close
    label: tuple[int, ...]  # mixed into its seed, so that no two players draw alike
    parts: tuple[Player, ...] = ()  # what was loaded for a nested list, and is ours to close too


@dataclass(frozen=True)
class _GivenPool:
    """A pool of opponents or partners, as the user gave it."""

    role: str
    given: Any
    members: tuple[PlayerLike, ...]
    weights: tuple[float, ...] | None = None  # None if they are all equal

    @classmethod
    def read(cls, role: str, given: Any) -> Self:
        listed = [*given] if is_list(given) else [given]
        if not listed or not all(map(_is_a_player, listed)):
            raise InputError(
                f"{role} must be a player's name, a scopa_env.Player, or a list or a mapping of "
                f"these, not {given!r}."
            )
        members, weights = zip(*weighted(given), strict=True)
        _refuse_self_play(role, members)
        return cls(role, _own(given), members, weights if len({*weights}) > 1 else None)

    @property
    def identity(self) -> object:
        """Equal for pools that may share their players."""
        return self.weights, *(
            id(m) if isinstance(m, Player) or is_list(m) else m for m in self.members
        )


def _is_a_player(member: object) -> bool:
    kind = member if isinstance(member, type) else type(member)
    return issubclass(kind, Player) or isinstance(member, str | os.PathLike) or is_list(member)


def _refuse_self_play(role: str, members: Iterable[object]) -> None:
    """The trainer's words `self` and `past` mean nothing here, where the policy is the user's."""
    for member in members:
        if is_list(member):
            _refuse_self_play(role, (inner for inner, _ in weighted(member)))
        for name in PlayerName.parse(member).walk() if isinstance(member, str) else ():
            if re.fullmatch("self([-_ ]?play)?|past", name.kind):
                raise InputError(
                    f"{role}={name.kind!r} needs your policy, which the environment does not have. "
                    "Wrap it, or copies of it, in scopa_env.PolicyPlayer(logits=...), and give "
                    f"that or a list of them as {role}=. To play every seat yourself, use "
                    "scopa_env.env or scopa_env.batch. See docs/guides/environments/self_play.md."
                )


def _own(given: Any) -> Any:
    """A list or a dict that the caller goes on changing must not seem to be the pool."""
    return given.copy() if isinstance(given, list | dict) else given


def _names(player: Player, name: str) -> list[str]:
    """What may be drawn for a player: itself, or the members of a mixture, however nested."""
    if not isinstance(player, Mixture):
        return [name]
    return [n for both in zip(player.members, player.names, strict=True) for n in _names(*both)]


def _places(player: Player, views: Views) -> Ints:
    """`[views]`: who is drawn in each view's episode, as an index into `_names`."""
    if not isinstance(player, Mixture):
        return np.zeros(len(views), np.int64)
    drawn = player.drawn(views)
    places = drawn.copy()
    for index, member in enumerate(player.members):
        if isinstance(member, Mixture):
            places[drawn > index] += len(_names(member, "")) - 1
            places[drawn == index] += _places(member, views[drawn == index])
    return places


class Lineup:
    """Who is to sit in each game from its next episode on, and the players that this takes.

    Each player gets a number that is never used again, and a pool is a range of such numbers. A
    player that no pool holds any more is kept until the last episode in which it sits is over.
    """

    def __init__(self, rules: Rules, size: int) -> None:
        self.rules = rules
        self.seats = np.full(size, ANY_SEAT, np.int64)
        # By role and game: the pool's first number, and its size.
        self.pools = {role: np.zeros((size, 2), np.int64) for role in ROLES}
        self.entries: dict[int, Entry] = {}
        self._given: dict[int, _GivenPool] = {}  # by first number
        self._issued = 0
        self._seed: int | None = None
        self._may_retire = False
        # By number: the names of its pool, and the place of its own first name among them.
        self._named: dict[int, tuple[tuple[str, ...], int]] = {}
        self._mixtures: dict[int, Mixture] = {}  # by number
        self._edges: dict[int, Doubles] = {}  # by the first number of a weighted pool

    def to_data(self) -> Data:
        return {
            "seats": self.seats,
            "pools": self.pools,
            "players": {number: vars(entry) for number, entry in self.entries.items()},
            "given": {first: vars(pool) for first, pool in self._given.items()},
            "issued": self._issued,
            "seed": self._seed,
        }

    def load_data(self, data: Data) -> None:
        self.seats[:] = data["seats"]
        for role in ROLES:
            self.pools[role][:] = data["pools"][role]
        self.entries = {number: Entry(**entry) for number, entry in data["players"].items()}
        self._given = {first: _GivenPool(**pool) for first, pool in data["given"].items()}
        self._named, self._mixtures, self._edges = {}, {}, {}
        self._issued, self._seed, self._may_retire = data["issued"], data["seed"], True
        for first in self._given:
            self._index(first)

    def set_seats(self, games: Sequence[int], seats: Sequence[Any]) -> None:
        """Set the learner's seat in these games. None stands for any seat."""
        last = self.rules.seats - 1
        checked = [
            ANY_SEAT if seat is None else whole_number("seat", seat, 0, last) for seat in seats
        ]
        self.seats[list(games)] = checked

    def given(self, role: str, game: int) -> Any:
        """A game's pool for a role, as the user gave it, or None."""
        first, size = self.pools[role][game].tolist()
        return _own(self._given[first].given) if size else None

    def set_pools(self, role: str, games: Sequence[int], pools: Sequence[Any]) -> None:
        """Give each game a pool. Games with equal pools share the players, for large batches."""
        if role == "partner" and self.rules.seats == 2:
            if any(pool is not None for pool in pools):
                raise InputError(f"{self.rules} has no partners. Drop partner=.")
            return
        # A file may have changed since it was loaded, so only other players are kept on.
        firsts = {
            pool.identity: first
            for first, pool in self._given.items()
            if pool.role == role and all(map(_reads_no_file, pool.members))
        }
        self._may_retire, places = True, {}
        for key, given in {id(given): given for given in pools}.items():
            pool = _GivenPool.read(role, "greedy" if role == "partner" and given is None else given)
            if pool.identity not in firsts:
                firsts[pool.identity] = self._add(pool)
            places[key] = firsts[pool.identity], len(pool.members)
        self.pools[role][list(games)] = np.reshape([places[id(pool)] for pool in pools], (-1, 2))

    def _add(self, pool: _GivenPool) -> int:
        """Load and number a pool's players. Returns the first number."""
        first = self._issued
        with ExitStack() as closing:  # if a later member fails to load
            entries = [
                self._load(member, number, closing)
                for number, member in enumerate(pool.members, first)
            ]
            closing.pop_all()
        self._given[first] = pool
        self.entries |= enumerate(entries, first)
        self._issued += len(entries)
        self._index(first)
        return first

    def _load(self, member: PlayerLike, number: int, closing: ExitStack) -> Entry:
        made: list[Player] = []

        def note(_name: str, player: Player) -> None:
            made.append(player)
            closing.callback(player.close)

        player = resolve(member, self.rules, note)
        if self._seed is not None:
            player.reseed(sub_seed(self._seed, number, 1))
        if is_list(member):
            return Entry(player, False, (number, 1), tuple(made))
        return Entry(player, bool(made), (number, 1))

    def _index(self, first: int) -> None:
        """Work out what follows from a pool: its names, and what in it draws by signals."""
        pool, names, starts = self._given[first], list[str](), {}
        for number, member in enumerate(pool.members, first):
            player, starts[number] = self.entries[number].player, len(names)
            names += _names(player, name_of(member))
            if isinstance(player, Mixture):
                self._mixtures[number] = player
        shared = tuple(names)
        self._named |= {number: (shared, start) for number, start in starts.items()}
        if pool.weights:
            self._edges[first] = edges_of(pool.weights)

    def draw_by_weights(self, games: Games, fresh: Ints, seats: Ints, occupants: Ints) -> None:
        """Seat the members of weighted pools, in games where the engine has drawn them evenly."""
        for first, edges in self._edges.items():
            role = self._given[first].role
            rows = fresh[self.pools[role][fresh, 0] == first]
            for step in _STEPS[role][: self.rules.seats // 2]:
                theirs = seats[rows] ^ step
                signals = games["signals"][rows, theirs % 2].astype(np.int64)
                occupants[rows, theirs] = first + draw(edges, signals, _POOL_SALT)

    def who_was_drawn(self, games: Games, rows: Ints, seats: Ints, occupants: Ints) -> Ints:
        """`[rows, len(ROLES)]`: these games' players as indices into `names`, or -1 for none."""
        drawn = np.full((len(rows), len(ROLES)), -1, np.int64)
        for column, role in enumerate(ROLES[: self.rules.seats // 2]):
            theirs = seats[rows] ^ _STEPS[role][0]
            numbers = occupants[rows, theirs]
            drawn[:, column] = [self._named[number][1] for number in numbers.tolist()]
            for number, mixture in self._mixtures.items():
                if (its := numbers == number).any():
                    views = Positions(games.take(rows[its]), self.rules).views(theirs[its])
                    drawn[its, column] += _places(mixture, views)
        return drawn

    def names(self, role: str, game: int, seat: int, occupants: Ints) -> tuple[str, ...]:
        """Who could be drawn for a game's running episode, or before the first, for that one."""
        first, size = self.pools[role][game].tolist()
        if not size:
            return ()
        number = int(occupants[game, seat ^ _STEPS[role][0]])
        return self._named[first if number == LEARNER else number][0]

    def relabel(self) -> None:
        """Label and order the players as in a new environment, so that a seed plays the same."""
        wanted = {}
        for role in ROLES:
            firsts, games = np.unique(self.pools[role][:, 0], return_index=True)
            for first, game in zip(firsts.tolist(), games.tolist(), strict=True):
                before = int(self.pools["opponent"][game, 1]) if role == "partner" else 0
                for place in range(self.pools[role][game, 1]):
                    entry = wanted[first + place] = self.entries[first + place]
                    entry.label = (before + place,)
        self.entries = wanted | self.entries

    def reseed(self, seed: int) -> None:
        self._seed = seed
        for entry in self.entries.values():
            entry.player.reseed(sub_seed(seed, *entry.label))

    def retire(self, occupants: Ints) -> bool:
        """Let go of the pools that no game wants or still plays with. Returns whether any went."""
        if not self._may_retire:
            return False
        wanted = {
            first for pools in self.pools.values() for first in pools[pools[:, 1] > 0, 0].tolist()
        }
        seated, before = set(np.unique(occupants).tolist()), len(self._given)
        for first in self._given.keys() - wanted:
            numbers = range(first, first + len(self._given[first].members))
            if seated.isdisjoint(numbers):
                del self._given[first]
                self._edges.pop(first, None)
                for number in numbers:
                    del self._named[number]
                    self._mixtures.pop(number, None)
                _close([self.entries.pop(number) for number in numbers])
        self._may_retire = len(self._given) > len(wanted)
        return len(self._given) < before

    def close(self) -> None:
        _close(self.entries.values())


def _close(entries: Iterable[Entry]) -> None:
    """Players that were given as objects stay their owner's to close."""
    with ExitStack() as stack:
        for entry in entries:
            for player in (entry.player,) if entry.loaded else entry.parts:
                stack.callback(player.close)


def _reads_no_file(member: PlayerLike) -> bool:
    if isinstance(member, Player | type):
        return True
    if is_list(member):
        return False  # It may have been changed, too.
    name = PlayerName.parse(member)
    return name.is_known and name.argument is None


# The seed and the number of draws so far, for a player or for each member of a pair or a mixture.
_GeneratorState = list[tuple[int, int]]


def _singles(player: Player) -> list[Player]:
    if isinstance(player, Combined):
        return [single for member in player.members for single in _singles(member)]
    return [player]


def _generator_state(player: Player) -> _GeneratorState:
    return [(single._seed, single._rolls) for single in _singles(player)]


def _set_generator_state(player: Player, state: _GeneratorState) -> None:
    for single, (seed, rolls) in zip(_singles(player), state, strict=True):
        single._seed, single._rolls = seed, rolls


class Generators:
    """The players' random generators, kept apart for the games that have seeds of their own.

    A player draws for a whole batch at once. So two games with one seed only stay equal if the
    player is asked about each alone, from where its generator stood after that game's last move.
    """

    def __init__(self) -> None:
        self._seeds: dict[int, int] = {}  # by game
        self._states: dict[int, dict[int, _GeneratorState]] = {}  # by game and player

    def to_data(self) -> Data:
        return {"seeds": self._seeds, "states": self._states}

    def load_data(self, data: Data) -> None:
        self._seeds, self._states = data["seeds"], data["states"]

    def seed(self, game: int, seed: int) -> None:
        self._seeds[game], self._states[game] = seed, {}

    def keep_only(self, numbers: Iterable[int]) -> None:
        kept = set(numbers)
        for game, states in self._states.items():
            self._states[game] = {number: states[number] for number in states.keys() & kept}

    def apart(self, player: Player, games: Ints) -> list[int]:
        """The places, among these games, of those that the player must be asked about alone."""
        if not self._seeds or not any(single.draws_randomly for single in _singles(player)):
            return []
        return [place for place, game in enumerate(games.tolist()) if game in self._seeds]

    @contextmanager
    def of_game(
        self, game: int, number: int, entry: Entry, moment: Sequence[int]
    ) -> Iterator[None]:
        """In this context the player draws one game's random numbers.

        `moment` is the episode, the deal and the play, for a player that can only be reseeded.
        """
        player, states = entry.player, self._states[game]
        shared, seed = _generator_state(player), sub_seed(self._seeds[game], *entry.label)
        if any(type(single).reseed is not Player.reseed for single in _singles(player)):
            # It has a generator of its own kind, which can only be seeded.
            player.reseed(sub_seed(seed, *moment))
        elif number in states:
            _set_generator_state(player, states[number])
        else:
            player.reseed(seed)
        try:
            yield
        finally:
            states[number] = _generator_state(player)
            _set_generator_state(player, shared)
