"""Whole moves, entered touch by touch as in an environment, with a note of every touch."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scopa_env import Rules, Views
from scopa_env.arrays import Bools, Doubles, Floats, Ints
from scopa_env.engine import learner_kernels
from scopa_env.engine.rules.bits import CARDS, card_of, holds, taken_by
from scopa_env.engine.rules.record import GAME, Games

_EVERY_CARD: Any = np.arange(CARDS)
# NumPy copies records field by field, and plain bytes many times faster.
_BYTES = np.dtype((np.void, GAME.itemsize))


def pick(games: Games, which: Ints) -> Games:
    """Copies of some games."""
    return games.view(_BYTES).take(which).view(GAME)


def among(games: Games, which: Ints) -> Games:
    """Like `pick` for rising indices, but all of the games are the array itself."""
    return games if len(which) == len(games) else pick(games, which)


class Candidates(NamedTuple):
    """The moves that might have been made in each of some games, and the one that is."""

    moves: Any  # [moves], in the engine's form
    owners: Ints  # [moves]: the game that a move belongs to
    chances: Doubles  # [moves]; NaN where they are unknown
    chosen: Ints  # [games]: an index into `moves`

    def only(self, moves: Bools, games: Bools) -> "Candidates":
        return Candidates(
            self.moves[moves],
            (games.cumsum() - 1)[self.owners[moves]],
            self.chances[moves],
            (moves.cumsum() - 1)[self.chosen[games]],
        )


class Notes(NamedTuple):
    """One entry for each touch."""

    games: Games  # just before it
    place: Ints  # which of the logbook's episodes
    lead: Ints  # the sum of side 0's rewards before it
    card: Ints
    chances: Floats  # [touches, 40]


class Logbook:
    """Episodes that are played in lockstep. Those still running have the same seat to move."""

    def __init__(self, games: Games, rules: Rules, first: int, players: NDArray[np.int32]) -> None:
        """`first` is the first episode's number, and `players` is [episodes, seats]."""
        self.games, self.rules, self.first, self.players = games, rules, first, players
        self.leads = np.zeros(len(games), np.int64)
        self._notes: list[Notes] = []

    def running(self) -> Ints:
        return np.flatnonzero(~self.games["over"])

    def play(self, candidates: Candidates) -> None:
        """Make a move in each running game, with the touches that `Player.act` would make.

        A touch's chance is that of the moves which go on with it, among those that began alike.
        """
        places = self.running()
        touches: Any = card_of(candidates.moves)
        while True:
            cards = touches[candidates.chosen]
            slots = candidates.owners * CARDS + touches
            chances = np.bincount(slots, candidates.chances, len(places) * CARDS).reshape(-1, CARDS)
            self._touch(places, cards, chances / chances.sum(axis=1, keepdims=True))
            midway = self.games["touched"][places] != 0
            if not midway.any():
                return
            alike = midway[candidates.owners] & (touches == cards[candidates.owners])
            candidates, places = candidates.only(alike, midway), places[midway]
            masks = Views(pick(self.games, places), self.rules).observation()["action_mask"]
            taken = holds(taken_by(candidates.moves[:, None]), _EVERY_CARD)
            touches = (masks[candidates.owners] & taken).argmax(axis=1)

    def _touch(self, places: Ints, cards: Ints, chances: NDArray[Any]) -> None:
        games, leads = among(self.games, places), self.leads[places]
        before = pick(self.games, places)
        self._notes.append(Notes(before, places, leads.copy(), cards, chances.astype(np.float32)))
        learner_kernels.touch_all(games, cards, leads, np.empty(len(games), np.bool_))
        self.leads[places] = leads
        if games is not self.games:
            self.games.view(_BYTES)[places] = games.view(_BYTES)

    def take_notes(self) -> Notes:
        """All touches, in the order in which they were made. The logbook keeps none."""
        games, *columns = zip(*self._notes, strict=True)
        self._notes = []
        joined = np.concatenate([part.view(_BYTES) for part in games]).view(GAME)
        return Notes(joined, *map(np.concatenate, columns))
