"""A user's Python class, as a player."""

from typing import Any

from agents.imports import import_class
from agents.outside.faults import describe
from scopa_env import InputError, Move, Player, Rules, View


class _Adopted(Player):
    """Any object with a `choose` method."""

    def __init__(self, bot: Any) -> None:
        self._bot = bot

    def choose(self, view: View) -> Move:
        move: Move = self._bot.choose(view)
        return move


def as_player(bot: Any) -> Player:
    if isinstance(bot, Player):
        return bot
    if isinstance(bot, type) or not callable(getattr(bot, "choose", None)):
        raise InputError(f"{bot!r} is no player. Give a name, or an object with choose(view).")
    return _Adopted(bot)


def decides_in_batches(player: Player) -> bool:
    return type(player).choose_batch is not Player.choose_batch


def load_class(argument: str | None, rules: Rules) -> Player:
    if not argument:
        raise InputError("Name the class, as in py:my_module.MyBot.")
    make = import_class(argument)
    try:
        bot = make()
    except Exception as error:
        raise InputError(f"Cannot make {argument}() without arguments. {describe(error)}") from None
    return as_player(bot)
