"""Players by name. Packages add names through the entry-point group `scopa_env.players`."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from scopa_env.errors import InputError, unknown, whole_number
from scopa_env.game.rules import GameLike, Rules, RulesLike, resolve_rules
from scopa_env.players.base import Player
from scopa_env.players.built_in import GreedyPlayer, Pair, RandomPlayer
from scopa_env.seeds import to_key

GROUP = "scopa_env.players"
# A factory gets the text after the name's colon, or None, and the rules.
Factory = Callable[[str | None, Rules], Player]

# What bare levels stand for, as in {"hard": "hard@1"}.
Levels = dict[str, str]

_BUILT_IN = {"random": RandomPlayer, "greedy": GreedyPlayer}
_COUNT = r"\d+(?=:|$)|"
# The kinds whose argument may end in another player's name, and what comes before that.
_BUILDERS = {"sample": "", "hard": "", "master": _COUNT, "best_response": "", "responder": _COUNT}


@cache
def _plugins() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def refuse_argument(name: str, argument: str | None) -> None:
    if argument is not None:
        raise InputError(f"The player {name} takes no argument. Drop ':{argument}'.")


def count_argument(name: str, argument: str | None, default: int, most: int) -> int:
    """The N of "name:N"."""
    if argument is None:
        return default
    try:
        number: int | str = int(argument)
    except ValueError:
        number = argument
    return whole_number(f"The N of {name}:N", number, 1, most)


def _is_file(name: str) -> bool:
    return os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111 (never raise)


def split_pair(name: str) -> list[str]:
    """The one or two players in a name. A command runs to the end, and a path may hold a '+'."""
    first, _, second = name.partition("+")
    only_names = all(split_name(part)[0] != "file" for part in (first, second))
    if "cmd" in kinds_in(first) or (_is_file(name) and not only_names):
        return [name]
    cuts = [place for place, letter in enumerate(name) if letter == "+"]
    for cut in cuts:
        first = name[:cut].strip()
        if _is_file(first) or split_name(first)[0] != "file":
            second, *more = split_pair(name[cut + 1 :].strip())
            if more:
                raise InputError(f"{name!r} names more than two players. Write a pair as a+b.")
            return [first, second]
    return [name]


def is_known(kind: str) -> bool:
    return kind in _BUILT_IN or kind in _plugins()


def split_name(name: str) -> tuple[str, str | None]:
    """A single player's kind, and its argument if it has one."""
    kind, colon, argument = name.partition(":")
    kind = kind.strip().lower()
    if (late := re.fullmatch(r"(\d+)(@\d+)", argument)) and kind + late[2] in _plugins():
        return kind + late[2], late[1]  # master:8@1 is master@1:8
    if not is_known(kind):
        path = Path(name)
        if path.suffix or len(path.parts) > 1 or _is_file(name):
            return "file", name
    return kind, argument if colon else None


def split_inner(name: str) -> tuple[str, str]:
    """A name without the player that it is built on, and that player or "": master:8 and easy."""
    kind, argument = split_name(name)
    before = _BUILDERS.get(kind.partition("@")[0])
    found = before is not None and re.fullmatch(f"({before}):?(.*)", argument or "", re.DOTALL)
    return (f"{kind}:{found[1]}", found[2]) if found else (name, "")


def kinds_in(name: str) -> list[str]:
    """A player's kind, and the kinds of those that it is built on, as in master:8:sample:easy."""
    inner = split_inner(name)[1]
    return [split_name(name)[0], *(kinds_in(inner) if inner else [])]


def names_in(name: str) -> list[str]:
    """Every single player in a name: the members of a pair, and those that they are built on."""
    found = []
    for member in split_pair(name.strip()):
        while member:
            found.append(member)
            member = split_inner(member)[1]
    return found


def numbered_levels(names: Iterable[str]) -> Levels:
    """What each bare level among these players stands for today."""
    kinds = [split_name(single)[0] for name in names for single in names_in(name)]
    numbered = (re.fullmatch(r"(.+)@(\d+)", name) for name in _plugins())
    oldest_first = sorted(filter(None, numbered), key=lambda found: int(found[2]))
    newest = {found[1]: found[0] for found in oldest_first}
    return {kind: newest[kind] for kind in kinds if kind in newest}


def first_levels(names: Iterable[str]) -> Levels:
    """What they stood for in release 0.1.0, which stored no levels."""
    return {kind: f"{kind}@1" for kind in numbered_levels(names)}


def stored_levels(stored: object) -> Levels | None:
    """Levels from a file, which may name nothing but a number for each. Raises ValueError."""
    if stored is not None and not (
        isinstance(stored, dict)
        and all(re.fullmatch(rf"{re.escape(kind)}@\d+", str(stored[kind])) for kind in stored)
    ):
        raise ValueError("these are no levels")
    return stored


def with_levels(name: str, levels: Levels) -> str:
    """A name with these numbered levels in place of its bare ones."""
    members = split_pair(name.strip())
    if not any(kind in levels for one in members for kind in kinds_in(one)):
        return name
    if len(members) > 1:
        return "+".join(with_levels(one, levels) for one in members)
    (outer, inner), kind = split_inner(members[0]), split_name(members[0])[0]
    parts = levels.get(kind, kind), split_name(outer)[1], inner and with_levels(inner, levels)
    return ":".join(filter(None, parts))


def load_single(name: str, rules: Rules) -> Player:
    """One player, and no pair. A name comes before a path that is spelled the same."""
    kind, argument = split_name(name)
    if kind in _BUILT_IN:
        refuse_argument(kind, argument)
        return _BUILT_IN[kind]()
    if kind not in _plugins():
        raise unknown("player", name, [*_BUILT_IN, *_plugins()])
    try:
        factory: Factory = _plugins()[kind].load()
    except ImportError as error:
        raise InputError(
            f"The player {name!r} needs {_plugins()[kind].module}, which cannot be imported "
            f"({error}). If another package owns that name, use a separate virtual environment."
        ) from None
    return factory(argument, rules)


def load(
    name: str | os.PathLike[str],
    game: GameLike = "scopa",
    seed: int = 0,
    *,
    rules: RulesLike = None,
) -> Player:
    """A player by name, such as "greedy", "ismcts:32000", an exported file or "a+b"."""
    resolved = resolve_rules(game, rules)
    to_key(seed)
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"A player's name is a text such as 'greedy', not {name!r}.")
    names = split_pair(name.strip()) if isinstance(name, str) else [f"file:{os.fspath(name)}"]
    if len(names) == 2 and resolved.seats != 4:
        raise InputError(f"{name!r} is a pair, but {resolved} has no partners. Name one player.")
    members = [load_single(member, resolved) for member in names]
    player = members[0] if len(members) == 1 else Pair(members[0], members[1])
    player.reseed(seed)
    return player
