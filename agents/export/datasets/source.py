"""What a source of games is, and how one is told from another."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agents.export.datasets.logbook import Logbook
from scopa_env import InputError, Rules
from scopa_env.players import PlayerName

RECORDS_PREFIX = "records:"
_DEALS_AT_ONCE = 1024
_POINTS_A_DEAL = 3  # of the side that wins a match, roughly


class Source(ABC):
    """Episodes of one environment. The rows' `player` is an index into `names`."""

    rules: Rules
    episode: str
    names: list[str]
    # How many episodes will come, if that is known beforehand.
    planned: int | None = None

    @abstractmethod
    def logbooks(self) -> Iterator[Logbook]:
        """Finished episodes, some at a time."""

    @abstractmethod
    def origin(self) -> dict[str, Any]:
        """What the data set says of where its games came from. Ask it after the last logbook."""

    def lineup(self) -> dict[str, str]:
        """The Gymnasium keywords that put these games' players in the other seats."""
        return {}

    @property
    def usual_deals(self) -> int:
        """About how many deals an episode has."""
        return math.ceil(self.rules.target / _POINTS_A_DEAL) if self.episode == "match" else 1

    @property
    def episodes_at_once(self) -> int:
        return _DEALS_AT_ONCE // self.usual_deals


def records_file(source: object) -> str | None:
    """The path, if a source is one that ends in .jsonl or is written records:PATH."""
    if not isinstance(source, str | os.PathLike):
        return None
    text = os.fspath(source)
    if text.lower().startswith(RECORDS_PREFIX):
        if not (path := text[len(RECORDS_PREFIX) :]):
            raise InputError(f"Name the file, as in {RECORDS_PREFIX}games.txt.")
        return path
    return text if is_bare_path(text) and Path(text).suffix.lower() == ".jsonl" else None


def is_bare_path(name: str) -> bool:
    """Whether a name is a path with no kind of player before it."""
    return PlayerName.parse(name).is_bare_path
