"""Checks of the actions that users give, and the words for an illegal one."""

from typing import Any

import numpy as np

from scopa_env.arrays import Ints
from scopa_env.engine import kernels
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.errors import InputError, is_integer
from scopa_env.game.cards import Card, cards_in, format_cards


def not_an_action(action: Any) -> InputError:
    return InputError(f"An action is a card's id, an integer from 0 to 39, not {action!r}.")


def as_cards(action: Any) -> Ints:
    """One integer of any size as an array. One that does not fit stays illegal."""
    return np.array([min(max(int(action), -(2**63)), 2**63 - 1)])


def describe_illegal(game: Games, action: int) -> str:
    """Why an action is refused in one game, with the legal ones."""
    legal = cards_in(kernels.touchable_cards(game))
    what = f"{Card(action)} (action {action})" if 0 <= action < CARDS else f"action {action}"
    return (
        f"seat {game['seat'][0]} cannot touch {what}. "
        f"The legal cards are {format_cards(legal)} (actions {[int(card) for card in legal]})."
    )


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
