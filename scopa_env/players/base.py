"""What a player is."""

from abc import ABC, abstractmethod

import numpy as np

from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.rules.randomness import PLAYER_DOMAIN
from scopa_env.errors import InputError
from scopa_env.game.cards import Move, from_set
from scopa_env.game.position import View
from scopa_env.game.snapshot import index_of
from scopa_env.game.views import Views
from scopa_env.seeds import sub_seed, to_key


class Player(ABC):
    """Implement `choose`. Implement `choose_batch` too if many views at once are faster."""

    # How many games an evaluation gives `choose_batch` at once. Slow players want few.
    batch_size = 1024

    # Class-level defaults, so that a subclass need not call `__init__`.
    _seed = 0
    _rolls = 0
    # False promises that no choice depends on `roll` or `reseed`.
    _draws_randomly = True
    _plan: tuple[int, Move] | None = None

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    @abstractmethod
    def choose(self, view: View) -> Move:
        """One of `view.legal_moves`."""

    def choose_batch(self, views: Views) -> Ints:
        """For each view, the index of the chosen move among its legal moves."""
        indices = [index_of(self.choose(view), view.legal_moves) for view in views]
        return np.array(indices, np.int64)

    def act(self, view: View) -> int | None:
        """The next card to touch, or None once the episode is over. Chooses once a move."""
        if view.to_move is None:
            return None
        legal = view.legal_moves
        if not legal:
            raise InputError(
                f"It is seat {view.to_move}'s turn, but this is seat {view.seat}'s view."
            )
        ply = view._field("plays")
        if (
            view.pending is None
            or not self._plan
            or self._plan[0] != ply
            or self._plan[1] not in legal
        ):
            self._plan = (ply, legal[index_of(self.choose(view), legal)])
        move = self._plan[1]
        if view.pending is None:
            return int(move.card)
        options = from_set(kernels.touchable_cards(view._games))
        return next(int(card) for card in move.taken if card in options)

    def reseed(self, seed: int) -> None:
        """Start the player's random numbers afresh."""
        self._seed, self._rolls = to_key(seed) % 2**64, 0

    def roll(self) -> int:
        """The next 64 random bits of the player's own generator, which no deck shares."""
        self._rolls += 1
        return sub_seed(PLAYER_DOMAIN, self._seed, self._rolls)

    def close(self) -> None:  # noqa: B027
        """Release what the player holds, such as an outside program."""


class BatchPlayer(Player):
    """A player whose one view is a batch of one."""

    @abstractmethod
    def choose_batch(self, views: Views) -> Ints: ...

    def choose(self, view: View) -> Move:
        if not view.legal_moves:
            raise InputError(f"Seat {view.seat} has no move to make in this view.")
        return view.legal_moves[int(self.choose_batch(Views(view._games, view.rules))[0])]
