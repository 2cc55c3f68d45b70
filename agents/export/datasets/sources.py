"""The two sources of a data set's games: players that play them now, and records."""

import math
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.export.datasets.config import DEFAULT_DEALS, ExportConfig
from agents.export.datasets.rows import Logbook
from agents.players.outside.program import Program
from agents.players.outside.python import as_player, name_of
from agents.players.outside.watched import close_or_warn
from agents.ragged import draw_moves
from agents.runtime.imports import describe
from agents.runtime.settings import user_path
from scopa_env import (
    InputError,
    Player,
    Positions,
    Record,
    Rules,
    Views,
    read_records,
    write_house_rules,
)
from scopa_env.arrays import Doubles, Ints
from scopa_env.errors import PlayerError
from scopa_env.players import Pair, PlayerName, checked_probabilities, load, numbered_levels
from scopa_env.seeds import sub_seed

RECORDS_PREFIX = "records:"
_DEALS_AT_ONCE = 1024
_POINTS_A_DEAL = 3  # of the side that wins a match, roughly


class Source(ABC):
    """Where a data set's episodes come from. They are all of one environment.

    Attributes:
        names: The players' names. The column `player` is an index into them.
    """

    rules: Rules
    episode: str
    names: list[str]
    # How many episodes will come, if that is known beforehand.
    planned: int | None = None

    @abstractmethod
    def logbooks(self) -> Iterator[Logbook]:
        """Yield the finished episodes, in batches."""

    @abstractmethod
    def origin(self) -> dict[str, Any]:
        """The entries of dataset.json that say where the games came from. Call it at the end."""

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
    """The path of a source that ends in .jsonl or is written records:PATH, or else None."""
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


_DOMAIN = "training"


class Played(Source):
    """Games that players play now. Of two players, the first has side 0 in the even episodes."""

    def __init__(self, sources: Sequence[object], config: ExportConfig, stack: ExitStack) -> None:
        """`stack` closes the players that are loaded by name."""
        if len(sources) > 2:
            raise InputError(
                f"A game has two sides, and these are {len(sources)} players. Name one or two; "
                "partners are written a+b."
            )
        if config.episode is not None:
            raise InputError("episode chooses among records. For players, give deals or matches.")
        self.rules, self._config = config.resolved_rules(), config
        self.episode = "deal" if config.matches is None else "match"
        self.planned: int = config.matches or config.deals or DEFAULT_DEALS
        self.names = []
        self._players: list[Player] = []
        self._loaded: dict[int, str] = {}
        # For each source, the numbers of the players in a side's first seat and in its second.
        self._sides = np.array([self._enter(*numbered, stack) for numbered in enumerate(sources)])

    def _enter(self, number: int, source: object, stack: ExitStack) -> tuple[int, int]:
        """Add a source's players, and return their numbers for a side's first and second seat."""
        player = self._load(source) if isinstance(source, str | os.PathLike) else as_player(source)
        members = player.members if isinstance(player, Pair) else (player,)
        if isinstance(source, str | os.PathLike):
            self._loaded[number] = name = os.fspath(source).strip()
            names = [*map(str, PlayerName.parse(name).members)] if len(members) > 1 else [name]
            for name, member in zip(names, members, strict=True):
                stack.callback(close_or_warn, name, member)
                if isinstance(member, Program):
                    member.time_limit = self._config.time_limit
        else:
            names = [*map(name_of, members if len(members) > 1 else [source])]
        first = len(self.names)
        self.names += names
        self._players += members
        return first, len(self.names) - 1

    def _load(self, name: str | os.PathLike[str]) -> Player:
        try:
            return load(name, self.rules.game, rules=self.rules)
        except InputError as error:
            if not is_bare_path(path := os.fspath(name)) or path.endswith(".safetensors"):
                raise
            raise InputError(f"{error} For records, write {RECORDS_PREFIX}{path}.") from None

    def logbooks(self) -> Iterator[Logbook]:
        seed, seats = self._config.seed, np.arange(self.rules.seats)
        size = min(self.episodes_at_once, *(player.batch_size for player in self._players))
        for number, player in enumerate(self._players):
            player.reseed(sub_seed(seed, number))
        generator = np.random.default_rng(seed)
        for first in range(0, self.planned, size):
            episodes = range(first, min(first + size, self.planned))
            games = Positions.deal(
                self.rules,
                len(episodes),
                seed,
                episode=self.episode,
                reward=self._config.reward,
                domain=_DOMAIN,
                first=first,
            )
            sources = (np.array(episodes)[:, None] + seats % 2) % len(self._sides)
            logbook = Logbook(games, first, self._sides[sources, seats // 2])
            while logbook.games:
                logbook.play(*self._decide(logbook, generator))
            yield logbook

    def _decide(self, logbook: Logbook, generator: np.random.Generator) -> tuple[Ints, Doubles]:
        """Draw each game's move by its player's probabilities. Also give those that are exact."""
        moves, views = logbook.games.move_list, logbook.games.views()
        movers = logbook.players[logbook.running, views.seat]
        answers, exact = np.empty(len(moves)), np.empty(len(moves), np.bool_)
        for number in np.unique(movers).tolist():
            mine = movers == number
            own_moves = mine.repeat(moves.counts)
            answers[own_moves] = self._ask(number, views if mine.all() else views[mine])
            exact[own_moves] = self._players[number].probabilities_are_exact()
        return draw_moves(answers, moves.offsets, generator), np.where(exact, answers, np.nan)

    def _ask(self, number: int, views: Views) -> Doubles:
        try:
            return checked_probabilities(self._players[number], views)
        except (Exception, SystemExit) as error:  # A user's player may fail in any way.
            asked = repr(views[0]) if len(views) == 1 else f"one of {len(views)} views"
            raise PlayerError(
                f"The player {self.names[number]} failed at {asked}. {describe(error)}"
            ) from error

    def origin(self) -> dict[str, Any]:
        return {
            "source": "players",
            "seed": self._config.seed,
            "domain": _DOMAIN,
            "levels": numbered_levels(self._loaded.values()),
            "weights_sha256": [
                next(iter(player.network_hashes()), None) for player in self._players
            ],
        }

    def lineup(self) -> dict[str, str]:
        """The learner replaces the first player. Files, classes and objects are left out."""
        roles = {"opponent": len(self._sides) - 1} | (
            {"partner": 0} if self.rules.seats > 2 else {}
        )
        names = {role: _portable_name(self._loaded.get(number)) for role, number in roles.items()}
        return {role: name for role, name in names.items() if name}


def _portable_name(name: str | None) -> str | None:
    """A name that means the same on any machine and in any release, if there is one."""
    if name is None:
        return None
    levels, members = numbered_levels([name]), []
    for member in PlayerName.parse(name).members:
        if member.kind == "file" or (member.argument and not member.argument.isdecimal()):
            return None
        members.append(
            PlayerName.of(levels.get(member.entry, member.entry), member.argument or None).text
        )
    return "+".join(members)


_ONLY_FOR_PLAYERS = ("deals", "matches", "seed", "time_limit")
_KINDS_SHOWN = 12
# A record takes many times the memory of its game in a batch, so fewer are replayed at once.
_FEWER_AT_ONCE = 4


class _Kind(NamedTuple):
    """The environment that a record is of."""

    rules: Rules
    episode: str

    def __str__(self) -> str:
        """The command's options that choose it."""
        rules = (f" --rule {word}" for word in write_house_rules(self.rules))
        return f"--game {self.rules.game}{''.join(rules)} --episode {self.episode}"


class Recorded(Source):
    """Games from records, all of one environment. The settings may choose it among several."""

    def __init__(self, sources: Sequence[str | Record], config: ExportConfig) -> None:
        for key in _ONLY_FOR_PLAYERS:
            if key in config.model_fields_set:
                raise InputError(f"{key} is for players, and records are played already. Drop it.")
        self._config, self._skipped = config, Counter[_Kind]()
        self._files = [source for source in sources if isinstance(source, str)]
        records = self._chosen(chain.from_iterable(map(_read, sources)))
        if (first := next(records, None)) is None:
            if self._skipped:
                raise _choose("No record is of the kind that was asked for.", self._skipped)
            raise InputError(f"There is no record in {', '.join(self._files)}. Check the path.")
        self.rules, self.episode, self.names = first.rules, first.episode, []
        self._numbers: dict[str, int] = {}
        self._records = self._all_alike(chain([first], records))

    def _chosen(self, records: Iterator[Record]) -> Iterator[Record]:
        config = self._config
        rules = None if config.game is None and config.rules is None else config.resolved_rules()
        for record in records:
            if rules in (None, record.rules) and config.episode in (None, record.episode):
                yield record
            else:
                self._skipped[_kind(record)] += 1

    def _all_alike(self, records: Iterator[Record]) -> Iterator[Record]:
        kind = _Kind(self.rules, self.episode)
        for count, record in enumerate(records):
            if _kind(record) != kind:
                kinds = Counter({kind: count}) + Counter(map(_kind, chain([record], records)))
                raise _choose("A data set is of one environment, but these records differ.", kinds)
            yield record

    def logbooks(self) -> Iterator[Logbook]:
        first = 0
        while records := list(islice(self._records, self.episodes_at_once // _FEWER_AT_ONCE)):
            yield self._replay(records, first)
            first += len(records)

    def _replay(self, records: list[Record], first: int) -> Logbook:
        reward = self._config.reward
        games = Positions.deal(self.rules, len(records), 0, episode=self.episode, reward=reward)
        names = [record.players or [""] * self.rules.seats for record in records]
        players = np.array([[*map(self._number, seats)] for seats in names], np.int32)
        logbook = Logbook(games, first, players)
        for number in range(max(len(record.deals) for record in records)):
            deals = [records[index].deals[number] for index in logbook.running]
            logbook.games = logbook.games.with_decks([deal.deck for deal in deals])
            for ply in range(self.rules.deal_length):
                legal, made = (
                    logbook.games.move_list,
                    np.array([deal.moves[ply].code for deal in deals]),
                )
                choices = np.flatnonzero(legal.codes == made[legal.owner]) - legal.offsets[:-1]
                logbook.play(choices, np.full(len(legal), np.nan))
        return logbook

    def _number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
        return self._numbers[name]

    def origin(self) -> dict[str, Any]:
        return {
            "source": "records",
            "seed": None,
            "files": [user_path(file).name for file in self._files],
            "skipped": self._skipped.total(),
        }


def _kind(record: Record) -> _Kind:
    return _Kind(record.rules, record.episode)


def _read(source: str | Record) -> Iterator[Record]:
    """The records of a source, each checked to be a whole, legal episode."""
    in_file = isinstance(source, str)
    records = read_records(user_path(source)) if isinstance(source, str) else [_checked(source)]
    for number, record in enumerate(records, 1):
        which = f"{source}, record {number}" if in_file else "A record"
        if not _is_whole(record):
            raise InputError(
                f"{which} begins at a position or was given up, and a data set holds whole "
                "episodes. Leave it out."
            )
        if len(record.players) not in (0, record.rules.seats):
            raise InputError(
                f"{which} names {len(record.players)} players for {record.rules.seats} seats. "
                "Name one for each seat, or none."
            )
        yield record


def _is_whole(record: Record) -> bool:
    if record.start is not None or record.unfinished:
        return False
    return record.episode == "deal" or [*record.positions()][-1].done


def _checked(record: Record) -> Record:
    try:
        return Record.from_json(record.to_json())
    except InputError as error:
        raise InputError(f"A record among the sources is wrong: {error}") from None


def _choose(cause: str, kinds: Counter[_Kind]) -> InputError:
    lines = [f"{count:9,} of {kind}" for kind, count in kinds.most_common(_KINDS_SHOWN)]
    if len(kinds) > _KINDS_SHOWN:
        lines.append(f"and {len(kinds) - _KINDS_SHOWN} rarer kinds")
    advice = "Choose one kind by these options (in Python: game=, rules= and episode=):"
    return InputError("\n".join([f"{cause} {advice}", *lines]))
