"""Checks of the arrays that users give to many games at once."""

from contextlib import suppress
from typing import Any

import numpy as np

from scopa_env.arrays import Bools
from scopa_env.errors import InputError
from scopa_env.game.cards import Card, parse_deck
from scopa_env.seeds import check_seed

MAX_GAMES = 2**20


def check_decks(decks: Any, size: int, pack: tuple[Card, ...]) -> Any:
    if not hasattr(decks, "__len__") or len(decks) != size:
        raise InputError(f"decks must hold one deck for each of the {size} games.")
    if (
        isinstance(decks, np.ndarray)
        and decks.dtype.kind in "iu"
        and decks.shape[1:] == (len(pack),)
        and (np.sort(decks) == pack).all()
    ):
        return decks
    checked = []
    for index, deck in enumerate(decks):
        try:
            checked.append(parse_deck(deck, pack))
        except InputError as error:
            raise InputError(f"Game {index}: {error}") from None
    return checked


def check_seeds(seeds: Any, size: int) -> int | list[int | None] | None:
    """One seed for all games, or a list with a seed or None for each."""
    if not isinstance(seeds, list | tuple | range) and np.ndim(seeds) != 1:
        return check_seed(seeds)
    if len(seeds) != size:
        raise InputError(f"Give one seed, or one for each of the {size} games, not {len(seeds)}.")
    return [check_seed(seed) for seed in seeds]


def check_mask(mask: Any, size: int) -> Bools:
    with suppress(ValueError):
        if (array := np.array(mask)).shape == (size,) and array.dtype == np.bool_:
            return array
    raise InputError(f"reset_mask must be an array of {size} booleans, one for each game.")
