"""Players by name: the one parser of names, and the loader.

Packages add names through the entry-point group `scopa_env.players`.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from scopa_env.errors import InputError, unknown, whole_number
from scopa_env.game.rules import GameLike, Rules, RulesLike, resolve_rules
from scopa_env.pickling import Pickled
from scopa_env.players.base import Player
from scopa_env.players.built_in import GreedyPlayer, Pair, RandomPlayer
from scopa_env.seeds import to_key

GROUP = "scopa_env.players"
# An entry point gets the text after the name's colon, or None, and the rules.
Factory = Callable[[str | None, Rules], Player]
Levels = dict[str, str]
"""What bare levels stand for, as in `{"hard": "hard@1"}`. A whole name may be a key too."""

_BUILT_IN = {"random": RandomPlayer, "greedy": GreedyPlayer}
# The kinds that are built on another player, and those of them that may have a count before it.
_WRAPPERS = ("sample", "hard", "master", "best_response", "responder")
_COUNTED = ("master", "responder")
_RUN_CODE = ("py", "cmd", "net")


@cache
def _plugins() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def _is_known(entry: str) -> bool:
    return entry in _BUILT_IN or entry in _plugins()


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (never raise)


@dataclass(frozen=True)
class PlayerName(Pickled):
    """What a player's name says. `PlayerName.parse("master@1:8:runs/first")` has these values.

    Attributes:
        text: The name as it was given.
        kind: "master". A path has the kind "file", and "a+b" the kind "pair".
        level: 1, the number after the @.
        argument: "8:runs/first", all that follows the first colon. For a file, its path.
        count: "8", the N of `master:N` and `responder:N`.
        inner: The player that it is built on, here the file runs/first.
        pair: The two members of a pair.
    """

    public_name = "scopa_env.players.PlayerName"

    text: str
    kind: str
    level: int | None = None
    argument: str | None = None
    count: str | None = None
    inner: "PlayerName | None" = None
    pair: "tuple[PlayerName, ...]" = ()

    @classmethod
    def parse(cls, name: "str | os.PathLike[str] | PlayerName") -> "PlayerName":
        """Read a name without loading anything. A name comes before a path that is spelled alike.

        Raises:
            InputError: If it is no text or path, or names more than two players.
        """
        if isinstance(name, PlayerName):
            return name
        if isinstance(name, os.PathLike):
            path = os.fspath(name)
            # Written as text, a path must not read as a name, nor as training's `self` or `past`.
            is_a_name = cls._single(path).is_known and not cls._single(path).is_bare_path
            prefix = f".{os.sep}" * (is_a_name or path.lower() in ("self", "past"))
            return cls(prefix + path, "file", argument=prefix + path)
        if not isinstance(name, str):
            raise InputError(f"A player's name is a text such as 'greedy', not {name!r}.")
        return cls._pair(name.strip()) or cls._single(name.strip())

    @classmethod
    def of(cls, entry: str, argument: str | None) -> "PlayerName":
        """The name for which an entry point was called with this argument."""
        return cls._single(entry if argument is None else f"{entry}:{argument}")

    @classmethod
    def _pair(cls, text: str) -> "PlayerName | None":
        """None for a single player. A command runs to the end, and a path may hold a '+'."""
        first, _, second = text.partition("+")
        only_names = all(cls._single(part).kind != "file" for part in (first, second))
        is_command = any(name.kind == "cmd" for name in cls._single(first).walk())
        if is_command or (_exists(text) and not only_names):
            return None
        cuts = [place for place, letter in enumerate(text) if letter == "+"]
        for end in (len(text), *reversed(cuts)):
            argument = [*cls._single(text[:end].strip()).walk()][-1].class_argument
            if argument and _exists(argument):
                cuts = [cut for cut in cuts if cut >= end]
        for cut in cuts:
            left = cls._single(text[:cut].strip())
            if _exists(left.text) or left.kind != "file":
                if (right := cls.parse(text[cut + 1 :])).pair:
                    raise InputError(f"{text!r} names more than two players. Write a pair as a+b.")
                return cls(text, "pair", pair=(left, right))
        return None

    @classmethod
    def _single(cls, text: str) -> "PlayerName":
        entry, colon, argument = text.partition(":")
        entry = entry.strip().lower()
        if (late := re.fullmatch(r"(\d+)(@\d+)", argument)) and entry + late[2] in _plugins():
            entry, argument = entry + late[2], late[1]  # master:8@1 is master@1:8
        looks_like_a_path = Path(text).suffix or "/" in text or os.sep in text
        if not _is_known(entry) and (looks_like_a_path or _exists(text)):
            return cls(text, "file", argument=text)
        numbered = re.fullmatch(r"(.+)@([1-9]\d{0,8})", entry)
        kind, level = (numbered[1], int(numbered[2])) if numbered else (entry, None)
        count, rest = None, argument
        if kind in _COUNTED and (found := re.fullmatch(r"(?s)(-?\d*\.?\d+)(?::(.*))?", argument)):
            count, rest = found[1], found[2]
        inner = cls._single(rest) if kind in _WRAPPERS and rest else None
        return cls(text, kind, level, argument if colon else None, count, inner)

    def __str__(self) -> str:
        return self.text

    @property
    def entry(self) -> str:
        """The kind with its level, as an entry point is called: "master@1"."""
        return self.kind if self.level is None else f"{self.kind}@{self.level}"

    @property
    def is_known(self) -> bool:
        """Whether an installed package has a player of this kind and level."""
        return _is_known(self.entry)

    @property
    def is_bare_path(self) -> bool:
        """Whether the name is a path with nothing before it."""
        return self.kind == "file" and self.argument == self.text

    @property
    def members(self) -> "tuple[PlayerName, ...]":
        """The two players of a pair, or else this one alone."""
        return self.pair or (self,)

    def walk(self) -> "Iterator[PlayerName]":
        """Every single player in the name: the members, and those that they are built on."""
        for member in self.members:
            yield member
            if member.inner is not None:
                yield from member.inner.walk()

    @property
    def runs_code(self) -> bool:
        """Whether it is, or is built on, a user's own class or program."""
        return any(name.kind in _RUN_CODE for name in self.walk())

    @property
    def class_path(self) -> str | None:
        """The `module.Class` of a `py:` or a `net:` player."""
        return (self.argument or "").partition(":")[0] if self.kind in ("py", "net") else None

    @property
    def class_argument(self) -> str | None:
        """The ARG of `py:module.factory:ARG`, with any colons of its own, or None."""
        _, colon, text = (self.argument or "").partition(":")
        return text if colon and self.kind == "py" else None

    @property
    def file(self) -> str:
        """The agent's file that ends the name, as in expert+hard:runs/first, or ""."""
        last = [*self.walk()][-1]
        if last.kind == "net":
            return (last.argument or "").partition(":")[2]
        # A file that is gone, such as "first", may look like an unknown name.
        return (last.argument or last.text) if last.kind == "file" or not last.is_known else ""

    @property
    def recipe(self) -> tuple[object, ...]:
        """A single player apart from its spelling and its file, for which its weights speak."""
        if self.kind == "net":
            return self.kind, self.class_path, ""
        if self.kind == "file" or not self.is_known:
            return "file", None, ""
        setting = self.count if self.kind in _WRAPPERS else self.argument or None
        return self.entry, setting, self.inner.recipe if self.inner else ""

    def with_levels(self, levels: Levels) -> "PlayerName":
        """The name with these numbered levels in place of its bare ones."""
        if not any(name.entry in levels or name.text in levels for name in self.walk()):
            return self
        if self.pair:
            pair = tuple(member.with_levels(levels) for member in self.pair)
            return PlayerName("+".join(map(str, pair)), "pair", pair=pair)
        rest = [self.argument]
        if self.inner is not None:
            rest = [self.count, self.inner.with_levels(levels).text]
        entry = levels.get(self.text) or levels.get(self.entry, self.entry)
        return self._single(":".join(filter(None, [entry, *rest])))

    def number(self, default: int, most: int) -> int:
        """The N of "name:N", or the default without one.

        Raises:
            InputError: If N is not a whole number from 1 to `most`.
        """
        text = self.count if self.kind in _WRAPPERS else self.argument
        if text is None:
            return default
        number = int(text) if re.fullmatch(r"\s*-?\d{1,18}\s*", text) else text
        return whole_number(f"The N of {self.kind}:N", number, 1, most)

    def refuse_argument(self) -> None:
        """Raise an `InputError` if the name has an argument."""
        if self.argument is not None:
            raise InputError(f"The player {self.kind} takes no argument. Drop ':{self.argument}'.")

    def load(self, rules: Rules) -> Player:
        """The player itself, with the seed that its entry point gave it.

        Raises:
            InputError: If there is no such player, or it cannot play under these rules.
        """
        if self.pair:
            if rules.seats != 4:
                raise InputError(
                    f"{self.text!r} is a pair, but {rules} has no partners. Name one player."
                )
            return Pair(self.pair[0].load(rules), self.pair[1].load(rules))
        if self.entry in _BUILT_IN:
            self.refuse_argument()
            return _BUILT_IN[self.entry]()
        if not self.is_known:
            raise unknown("player", self.text, [*_BUILT_IN, *_plugins()])
        entry_point = _plugins()[self.entry]
        try:
            factory: Factory = entry_point.load()
        except ImportError as error:
            raise InputError(
                f"The player {self.text!r} needs {entry_point.module}, which cannot be imported "
                f"({error}). If another package owns that name, use a separate virtual environment."
            ) from None
        return factory(self.argument, rules)


def numbered_levels(names: Iterable[str | PlayerName], kept: Levels | None = None) -> Levels:
    """What each bare level among these players stands for, as in {"hard": "hard@2"}.

    That is today's newest, unless `kept` says what it stood for when a job was started.
    """
    offered = [PlayerName.of(entry, None) for entry in _plugins() if "@" in entry]
    newest = {name.kind: name.entry for name in sorted(offered, key=lambda name: name.level or 0)}
    known = newest | (kept or {})
    singles = (single for name in names for single in PlayerName.parse(name).walk())
    keys = (single.text if single.text in known else single.entry for single in singles)
    return {key: known[key] for key in keys if key in known}


def load(
    name: str | os.PathLike[str],
    game: GameLike = "scopa",
    seed: int = 0,
    *,
    rules: RulesLike = None,
) -> Player:
    """Load a player by its name. Call its `close` when you are done with it.

    Args:
        name: Such as "greedy", "ismcts:32000", the path of an exported agent, or a pair "a+b".
        game: The name of a game, or whole `Rules`.
        seed: Seeds the player's random numbers.
        rules: House rules, such as `{"napola": True}`.

    Raises:
        InputError: If there is no such player, or it cannot play this game.
    """
    resolved = resolve_rules(game, rules)
    to_key(seed)
    player = PlayerName.parse(name).load(resolved)
    player.reseed(seed)
    return player
