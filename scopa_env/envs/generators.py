"""Players' random numbers, kept apart for the games that were given seeds of their own.

A player draws for a whole batch at once. Two games with one seed only stay equal if it is asked
about each alone, from where its generator stood after that game's last move.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from scopa_env.arrays import Ints
from scopa_env.envs.lineup import Entry
from scopa_env.players.base import Player
from scopa_env.players.built_in import Pair
from scopa_env.seeds import sub_seed

_Standing = list[tuple[int, int]]


def _singles(player: Player) -> list[Player]:
    if isinstance(player, Pair):
        return [one for member in player.members for one in _singles(member)]
    return [player]


def _standing(player: Player) -> _Standing:
    return [(one._seed, one._rolls) for one in _singles(player)]


def _put_back(player: Player, standing: _Standing) -> None:
    for one, (seed, rolls) in zip(_singles(player), standing, strict=True):
        one._seed, one._rolls = seed, rolls


class Generators:
    def __init__(self) -> None:
        self._seeds: dict[int, int] = {}  # by game
        self._standings: dict[int, dict[int, _Standing]] = {}  # by game and player

    def seed(self, game: int, seed: int) -> None:
        self._seeds[game], self._standings[game] = seed, {}

    def keep_only(self, numbers: Iterable[int]) -> None:
        kept = set(numbers)
        for game, standings in self._standings.items():
            self._standings[game] = {
                number: standings[number] for number in standings.keys() & kept
            }

    def apart(self, player: Player, games: Ints) -> list[int]:
        """The places, among these games, of those that the player must be asked about alone."""
        if not self._seeds or not any(one.draws_randomly for one in _singles(player)):
            return []
        return [place for place, game in enumerate(games.tolist()) if game in self._seeds]

    @contextmanager
    def of_game(
        self, game: int, number: int, entry: Entry, moment: Sequence[int]
    ) -> Iterator[None]:
        """Within this, the player draws that game's numbers. `moment` tells its moves apart."""
        player, standings = entry.player, self._standings[game]
        shared, seed = _standing(player), sub_seed(self._seeds[game], *entry.label)
        if any(type(one).reseed is not Player.reseed for one in _singles(player)):
            # It has a generator of its own kind, which can only be seeded.
            player.reseed(sub_seed(seed, *moment))
        elif number in standings:
            _put_back(player, standings[number])
        else:
            player.reseed(seed)
        try:
            yield
        finally:
            standings[number] = _standing(player)
            _put_back(player, shared)
