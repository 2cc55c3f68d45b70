"""Games that were played before, from their records."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from agents.export.datasets.config import ExportConfig
from agents.export.datasets.logbook import Candidates, Logbook, pick
from agents.export.datasets.source import Source
from agents.runtime.settings import user_path
from scopa_env import InputError, Record, Rules, read_records
from scopa_env.engine import kernels
from scopa_env.engine.rules.sizes import deal_length
from scopa_env.game.cards import pack_move
from scopa_env.game.notation import write_house_rules
from scopa_env.game.rules import decks_of, new_games

_ONLY_FOR_PLAYERS = ("deals", "matches", "seed", "time_limit")
_KINDS_SHOWN = 12
# A record is a tree of small objects, which takes many times the memory of its rows' notes.
_FEWER_AT_ONCE = 4


class _Kind(NamedTuple):
    rules: Rules
    episode: str

    def __str__(self) -> str:
        """The options that choose it."""
        rules = (f" --rule {word}" for word in write_house_rules(self.rules))
        return f"--game {self.rules.game}{''.join(rules)} --episode {self.episode}"


class Recorded(Source):
    """Records of one kind. If the settings name a game or an episode, the others are skipped."""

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
        games = new_games(self.rules, len(records), match=self.episode == "match")
        games["reward_wins"] = self._config.reward == "win"
        names = [record.players or [""] * self.rules.seats for record in records]
        players = np.array([[*map(self._number, seats)] for seats in names], np.int32)
        logbook = Logbook(games, self.rules, first, players)
        for number in range(max(len(record.deals) for record in records)):
            places = logbook.running()
            deals = [records[place].deals[number] for place in places]
            dealt = pick(games, places)
            decks_of(dealt)[:] = [deal.deck for deal in deals]
            kernels.deal_given_decks(dealt)
            games[places] = dealt
            each, unknown = np.arange(len(deals)), np.full(len(deals), np.nan)
            for ply in range(deal_length(self.rules)):
                moves = np.array([pack_move(deal.moves[ply]) for deal in deals])
                logbook.play(Candidates(moves, each, unknown, each))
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
    """Records that keep the rules. One from Python is checked as one from a file is."""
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
