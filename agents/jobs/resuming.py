"""The players of a job that is resumed: their code may not be trusted, and their files may move."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agents.jobs.settings import user_path
from scopa_env import InputError
from scopa_env.internal import is_known, names_in, split_inner, split_name, split_pair


def runs_code(name: str) -> bool:
    """Whether a player is, or is built on, a user's own class or program."""
    return any(split_name(single)[0] in ("py", "cmd", "net") for single in names_in(name))


def refuse_unnamed_code(players: Iterable[str], key: str, settings: Mapping[str, Any]) -> None:
    """A folder may have come from anyone, so resuming runs no code that only the folder names."""
    for name in players:
        if runs_code(name) and key not in settings:
            raise InputError(
                f"Resuming would run the code of {name!r}. "
                f"If you trust it, give {key}= again, as at the start."
            )


def refuse_missing_files(players: Iterable[str], key: str, settings: Mapping[str, Any]) -> None:
    """Say how to go on if a stored player's file is gone, unless the players were given again."""
    for name in players if key not in settings else ():
        for _, file in map(_without_file, _members(name)):
            if file and not os.path.exists(user_path(file)):  # noqa: PTH110 (never raises)
                raise InputError(
                    f"{file} does not exist. If it has moved, give {key}= again with its new path."
                )


def same_but_for_files(old: Sequence[Any], new: Any) -> bool:
    """Whether two lists name the same players, if their files turn out to hold the same weights."""
    if not isinstance(new, list | tuple) or len(old) != len(new):
        return False
    for name, after in zip(old, map(_members, new), strict=True):
        before = _members(name)
        if len(before) == 1 < len(after):
            before = name.split("+", 1)  # A path that is gone may seem to hold the "+".
        if not after or [_without_file(one)[0] for one in before] != [
            _without_file(one)[0] for one in after
        ]:
            return False
    return True


def last_file(name: str) -> str:
    """The file with which a name ends, as in expert+hard:runs/first, or ""."""
    return _without_file(_members(name)[-1])[1]


def path_as_name(path: os.PathLike[str]) -> str:
    """A run that is called `greedy` or `self` must not turn into that player."""
    text = os.fspath(path)
    is_a_name = is_known(split_name(text)[0]) and split_name(text)[1] != text
    return f".{os.sep}{text}" if is_a_name or text.lower() in ("self", "past") else text


def recipe_of(name: str) -> tuple[object, ...]:
    """A single player apart from its spelling and its file, for which the weights speak."""
    (outer, inner), (kind, argument) = split_inner(name), split_name(name)
    if kind == "net":
        return kind, (argument or "").partition(":")[0], ""
    argument = None if kind == "file" else split_name(outer)[1] or None
    return kind, argument, inner and recipe_of(inner)


def _members(name: Any) -> list[str]:
    if isinstance(name, os.PathLike):
        return [f"file:{os.fspath(name)}"]
    return split_pair(name.strip()) if isinstance(name, str) else []


def _without_file(member: str) -> tuple[str, str]:
    """One player's name without the file that it reads, and that file or ""."""
    kind, argument = split_name(member)
    if kind == "file" or not is_known(kind):
        return "", argument or member
    if kind == "net":
        network, _, file = (argument or "").partition(":")
        return f"net:{network}", file
    outer, inner = split_inner(member)
    rest, file = _without_file(inner) if inner else ("", "")
    return f"{outer}:{rest}", file
