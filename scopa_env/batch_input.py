"""Checks of the arrays that users give to many games at once."""

from typing import Any

import numpy as np

from scopa_env.cards import parse_deck
from scopa_env.engine.bits import CARDS, Ints
from scopa_env.errors import InputError, is_integer

MAX_GAMES = 2**20


def check_decks(decks: Any, size: int) -> Any:
    if not hasattr(decks, "__len__") or len(decks) != size:
        raise InputError(f"decks must hold one deck for each of the {size} games.")
    if (
        isinstance(decks, np.ndarray)
        and decks.dtype.kind in "iu"
        and decks.shape[1:] == (CARDS,)
        and (np.sort(decks) == np.arange(CARDS)).all()
    ):
        return decks
    checked = []
    for index, deck in enumerate(decks):
        try:
            checked.append(parse_deck(deck))
        except InputError as error:
            raise InputError(f"Game {index}: {error}") from None
    return checked


def check_integers(values: Any, what: str, size: int) -> Ints:
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.empty(0)
    if array.shape != (size,):
        raise InputError(
            f"Give one {what} for each of the {size} games, not an array of shape {array.shape}."
        )
    if array.dtype.kind not in "iu":
        for index, value in enumerate(values):
            if not is_integer(value) or abs(int(value)) >= 2**63:
                raise InputError(
                    f"Game {index}: the {what} must be a small integer, not {value!r}. "
                    "No game was advanced."
                )
    return np.require(array, np.int64, ["C", "W", "A"])
