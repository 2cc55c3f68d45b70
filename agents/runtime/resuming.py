"""Checks on the players that a resumed job finds named in its folder."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agents.runtime.settings import user_path
from scopa_env import InputError
from scopa_env.players import PlayerName


def refuse_unnamed_code(players: Iterable[str], key: str, settings: Mapping[str, Any]) -> None:
    """Refuse to run a player's code that only the folder names: it may have come from anyone.

    Args:
        players: The names stored in the folder.
        key: The setting that holds them.
        settings: What the user gave on resuming. Giving `key` again shows trust.
    """
    for name in players:
        if key not in settings and PlayerName.parse(name).runs_code:
            raise InputError(
                f"Resuming would run the code of {name!r}. "
                f"If you trust it, give {key}= again, as at the start."
            )


def refuse_missing_files(players: Iterable[str], key: str, settings: Mapping[str, Any]) -> None:
    """Raise InputError if a stored player's file is gone and `key` was not given again."""
    for name in players if key not in settings else ():
        for file in (member.file for member in PlayerName.parse(name).members):
            if file and not os.path.exists(user_path(file)):  # noqa: PTH110 (never raises)
                raise InputError(
                    f"{file} does not exist. If it has moved, give {key}= again with its new path."
                )


def same_but_for_files(old: Sequence[Any], new: Any) -> bool:
    """Whether two lists of players' names differ at most in the paths of their files."""
    if not isinstance(new, list | tuple) or len(old) != len(new):
        return False
    if not all(isinstance(name, str | os.PathLike) for name in new):
        return False
    for name, other in zip(old, new, strict=True):
        before, after = PlayerName.parse(name).members, PlayerName.parse(other).members
        if len(before) == 1 < len(after):
            # A path that is gone may seem to hold the "+".
            before = tuple(map(PlayerName.parse, name.split("+", 1)))
        if [member.recipe for member in before] != [member.recipe for member in after]:
            return False
    return True
