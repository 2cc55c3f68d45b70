"""Many views at once, for players that decide in batches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from scopa_env.copies import OwnsItsArrays
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.record import GAME, Games
from scopa_env.errors import InputError
from scopa_env.game.move_list import Moves
from scopa_env.game.position import View, require_turn
from scopa_env.game.rules import Rules
from scopa_env.game.sight import observe


@dataclass(frozen=True, eq=False)
class Views(OwnsItsArrays, Sequence[View]):
    """The views of the seats to move in many games, for players that decide in batches."""

    _games: Games
    rules: Rules

    @classmethod
    def of(cls, views: View | Iterable[View]) -> "Views":
        """Views under one set of rules, each of the seat to move."""
        if isinstance(views, Views):
            return views
        given = list(views) if isinstance(views, Iterable) else [views]
        if not given:
            raise InputError("There is no view in this list. Give at least one.")
        for index, view in enumerate(given):
            if not isinstance(view, View):
                raise InputError(
                    f"Item {index} is a {type(view).__name__}, not a View. "
                    "A position gives one with view(seat)."
                )
            if view.rules != given[0].rules:
                raise InputError(
                    f"View {index} is of {view.rules}, but view 0 is of {given[0].rules}. "
                    "Make a batch for each set of rules."
                )
            require_turn(view)
        games = np.empty(len(given), GAME)
        for index, view in enumerate(given):
            games[index] = view._games[0]
        return cls(games, given[0].rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Views) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __len__(self) -> int:
        return len(self._games)

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray[Any, Any]) -> "Views": ...
    def __getitem__(self, index: Any) -> "View | Views":
        """One view, or by a slice, a mask or an array of indices, several."""
        if isinstance(index, slice) or np.ndim(index):
            return Views(np.ascontiguousarray(self._games[index]), self.rules)
        index = range(len(self))[index]
        games = self._games[index : index + 1]
        return View(games, self.rules, int(games["seat"][0]))

    def __iter__(self) -> Iterator[View]:
        return (self[index] for index in range(len(self)))

    @property
    def seat(self) -> np.ndarray[Any, np.dtype[np.int64]]:
        return np.array(self._games["seat"])

    def observation(self, *, history: bool = False) -> dict[str, Any]:
        """Every view's observation and mask, stacked."""
        rows, masks = observe(self._games, self.seat, history)
        return {"observation": rows, "action_mask": masks}

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """Every view's legal moves, with their features."""
        return Moves.of(self._games, features=features)
