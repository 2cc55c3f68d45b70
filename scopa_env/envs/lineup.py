"""Who is to sit in each game from its next episode on, and the players that this takes."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from scopa_env.arrays import Ints
from scopa_env.copies import OwnsItsArrays
from scopa_env.engine.learner_kernels import ANY_SEAT
from scopa_env.errors import InputError, whole_number
from scopa_env.game.rules import Rules
from scopa_env.players.base import Player, PlayerLike
from scopa_env.players.names import PlayerName, load
from scopa_env.seeds import sub_seed

Pool = PlayerLike | Sequence[PlayerLike]
ROLES = ("opponent", "partner")


@dataclass
class Entry:
    player: Player
    loaded: bool  # by name, and so ours to close
    label: tuple[int, ...]  # tells its seed from those of the others


@dataclass(frozen=True)
class _Offer:
    """One pool, as it was given."""

    role: str
    given: Any
    members: tuple[PlayerLike, ...]


def _members(role: str, given: Any) -> tuple[PlayerLike, ...]:
    members = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not members or not all(isinstance(m, str | os.PathLike | Player) for m in members):
        raise InputError(
            f"{role} must be a player's name, a scopa_env.Player or a list of these, not {given!r}."
        )
    return tuple(members)


def _own(given: Any) -> Any:
    """A list that the caller goes on changing must not seem to be the pool."""
    return list(given) if isinstance(given, list) else given


def _identity(members: tuple[PlayerLike, ...]) -> tuple[object, ...]:
    return tuple(id(one) if isinstance(one, Player) else one for one in members)


class Lineup(OwnsItsArrays):
    """Players have numbers that are never used again. A pool is a run of them."""

    def __init__(self, rules: Rules, size: int) -> None:
        self.rules = rules
        self.seats = np.full(size, ANY_SEAT, np.int64)
        # By role and game: the pool's first number, and its size.
        self.pools = {role: np.zeros((size, 2), np.int64) for role in ROLES}
        self.entries: dict[int, Entry] = {}
        self._offers: dict[int, _Offer] = {}  # by first number
        self._issued = 0
        self._seed: int | None = None
        self._may_retire = False

    def want_seats(self, games: Sequence[int], seats: Sequence[Any]) -> None:
        last = self.rules.seats - 1
        checked = [ANY_SEAT if one is None else whole_number("seat", one, 0, last) for one in seats]
        self.seats[list(games)] = checked

    def given(self, role: str, game: int) -> Any:
        first, size = self.pools[role][game].tolist()
        return _own(self._offers[first].given) if size else None

    def field(self, role: str, games: Sequence[int], pools: Sequence[Any]) -> None:
        """Give each game a pool. Games with equal pools share the players, for large batches."""
        if role == "partner" and self.rules.seats == 2:
            if any(pool is not None for pool in pools):
                raise InputError(f"{self.rules} has no partners. Drop partner=.")
            return
        # A file may have changed since it was loaded, so only other players are kept on.
        firsts = {
            _identity(offer.members): first
            for first, offer in self._offers.items()
            if offer.role == role and all(map(_reads_no_file, offer.members))
        }
        self._may_retire, places = True, {}
        for key, pool in {id(pool): pool for pool in pools}.items():
            given = "greedy" if role == "partner" and pool is None else pool
            members = _members(role, given)
            if _identity(members) not in firsts:
                firsts[_identity(members)] = self.enter(
                    role, given, [self._load(m) for m in members]
                )
            places[key] = firsts[_identity(members)], len(members)
        self.pools[role][list(games)] = np.reshape([places[id(pool)] for pool in pools], (-1, 2))

    def _load(self, member: PlayerLike) -> tuple[Player, bool]:
        if isinstance(member, Player):
            return member, False
        return load(member, self.rules.game, rules=self.rules), True

    def enter(self, role: str, given: Any, players: list[tuple[Player, bool]]) -> int:
        """Number a pool's players, each with whether it was loaded. Gives the first number."""
        first = self._issued
        self._offers[first] = _Offer(role, _own(given), _members(role, given))
        for number, (player, loaded) in enumerate(players, first):
            self.entries[number] = Entry(player, loaded, (number, 1))
            if self._seed is not None:
                player.reseed(sub_seed(self._seed, number, 1))
        self._issued += len(players)
        return first

    def relabel(self) -> None:
        """Label and order the players as a new environment with these pools would."""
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

    def retire(self, chairs: Ints) -> bool:
        """Let go of the pools that no game wants or still plays with. Gives whether any went."""
        if not self._may_retire:
            return False
        wanted = {
            first for pools in self.pools.values() for first in pools[pools[:, 1] > 0, 0].tolist()
        }
        seated, before = set(np.unique(chairs).tolist()), len(self._offers)
        for first in self._offers.keys() - wanted:
            numbers = range(first, first + len(self._offers[first].members))
            if seated.isdisjoint(numbers):
                del self._offers[first]
                _close([self.entries.pop(number) for number in numbers])
        self._may_retire = len(self._offers) > len(wanted)
        return len(self._offers) < before

    def close(self) -> None:
        _close(self.entries.values())


def _close(entries: Iterable[Entry]) -> None:
    """Players that were given as objects stay their owner's to close."""
    with ExitStack() as stack:
        for entry in entries:
            if entry.loaded:
                stack.callback(entry.player.close)


def _reads_no_file(member: PlayerLike) -> bool:
    if isinstance(member, Player):
        return True
    name = PlayerName.parse(member)
    return name.is_known and name.argument is None
