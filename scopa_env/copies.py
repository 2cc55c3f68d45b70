"""Copies and pickles that share nothing with the original, nor with each other."""

import copy
from typing import Any, Self

import numpy as np
from gymnasium import Space

from scopa_env.engine.rules.bits import ALL, CARDS
from scopa_env.engine.rules.record import GAME, Games

_RECORD_OF_0_1_0 = {*(GAME.names or ())} - {"pack", "_deck_size", "_deal_length"}


def _with_full_pack(old: Games) -> Games:
    games = np.zeros(old.shape, GAME)
    games[list(old.dtype.names)] = old
    games["pack"], games["_deck_size"] = ALL, CARDS
    games["_deal_length"] = CARDS - games["table_size"]
    return games


def _owned(value: Any) -> Any:
    """Pickle's protocol 5 may lend arrays the caller's buffers, which may even be read-only."""
    if isinstance(value, np.ndarray):
        if {*(value.dtype.names or ())} == _RECORD_OF_0_1_0:
            return _with_full_pack(value)
        return value if value.flags.owndata and value.flags.writeable else value.copy()
    if isinstance(value, Space):
        _owned(vars(value))
    elif isinstance(value, dict):
        # In place, because two objects may hold one dict on purpose.
        value.update({key: _owned(item) for key, item in value.items()})
    return value


class OwnsItsArrays:
    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_owned(state))


class NeverShared(OwnsItsArrays):
    def __copy__(self) -> Self:
        """A shallow copy would play in the original's game."""
        return copy.deepcopy(self)
