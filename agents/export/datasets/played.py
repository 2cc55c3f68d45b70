"""Games that players play for the data set."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from agents.export.datasets.config import DEFAULT_DEALS, ExportConfig
from agents.export.datasets.logbook import Candidates, Logbook, among
from agents.export.datasets.source import RECORDS_PREFIX, Source, is_bare_path
from agents.lockstep import Decks
from agents.players.levels import levels_used
from agents.players.outside.program import Program
from agents.players.outside.python import as_player, name_of
from agents.players.outside.watched import close_or_warn, describe
from agents.ragged import draw_moves
from scopa_env import InputError, Player, Views
from scopa_env.arrays import Doubles, Ints
from scopa_env.engine.rules.sizes import side_of
from scopa_env.errors import PlayerError
from scopa_env.game.move_list import list_moves
from scopa_env.game.snapshot import known_to
from scopa_env.players import Pair, PlayerName, checked_probabilities, load, numbered_levels
from scopa_env.seeds import sub_seed

_DOMAIN = "training"


class Played(Source):
    """One player on both sides, or two: the first has side 0 in the even episodes."""

    def __init__(self, sources: Sequence[Any], config: ExportConfig, stack: ExitStack) -> None:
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
        # For each source, who takes a side's first seat and who its second.
        self._sides = np.array([self._enter(n, one, stack) for n, one in enumerate(sources)])

    def _enter(self, number: int, source: Any, stack: ExitStack) -> tuple[int, int]:
        named = isinstance(source, str | os.PathLike)
        player = self._load(source) if named else as_player(source)
        members = player.members if isinstance(player, Pair) else (player,)
        if named:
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
        decks = Decks(self.rules, seed, self.episode == "match", _DOMAIN)
        size = min(self.episodes_at_once, *(player.batch_size for player in self._players))
        for number, player in enumerate(self._players):
            player.reseed(sub_seed(seed, number))
        generator = np.random.default_rng(seed)
        for first in range(0, self.planned, size):
            episodes = range(first, min(first + size, self.planned))
            games = decks.start(episodes)
            games["reward_wins"] = self._config.reward == "win"
            sources = (np.array(episodes)[:, None] + side_of(seats)) % len(self._sides)
            logbook = Logbook(games, self.rules, first, self._sides[sources, seats // 2])
            while len(places := logbook.running()):
                logbook.play(self._decide(logbook, places, generator))
            yield logbook

    def _decide(self, logbook: Logbook, places: Ints, generator: np.random.Generator) -> Candidates:
        """Ask each player once, and draw its moves from its answer."""
        known = known_to(among(logbook.games, places))
        offsets, moves = list_moves(known)
        owners = np.repeat(np.arange(len(places)), np.diff(offsets))
        movers = logbook.players[places, known["seat"]]
        chances, stated = np.empty(len(moves)), np.empty(len(moves))
        for number in np.unique(movers).tolist():
            mine = movers == number
            answer = self._ask(number, Views(among(known, np.flatnonzero(mine)), self.rules))
            chances[mine[owners]] = answer
            exact = self._players[number].probabilities_are_exact()
            stated[mine[owners]] = answer if exact else np.nan
        chosen = offsets[:-1] + draw_moves(chances, offsets, generator)
        return Candidates(moves, owners, stated, chosen)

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
            "levels": levels_used(self._loaded.values(), self.rules),
            "weights_sha256": [
                next(iter(player.network_hashes()), None) for player in self._players
            ],
        }

    def lineup(self) -> dict[str, str]:
        """The learner stands in for the first source. Files, code and objects do not travel."""
        roles = {"opponent": len(self._sides) - 1} | (
            {"partner": 0} if self.rules.seats > 2 else {}
        )
        names = {role: _lasting(self._loaded.get(number)) for role, number in roles.items()}
        return {role: name for role, name in names.items() if name}


def _lasting(name: str | None) -> str | None:
    """A name that means the same on any machine and in any release, if there is one."""
    if name is None:
        return None
    levels, members = numbered_levels([name]), []
    for member in PlayerName.parse(name).members:
        kind, argument = member.entry, member.argument
        if kind == "file" or not re.fullmatch(r"\d*", argument or ""):
            return None
        members.append(levels.get(kind, kind) + (f":{argument}" if argument else ""))
    return "+".join(members)
