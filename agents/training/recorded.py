"""Records as decisions to learn from."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from agents.jobs.progress import ProgressBar
from agents.jobs.settings import user_path
from agents.training.config import TrainConfig
from agents.training.experience import Experience
from agents.training.memory import PLAYS, Lines, lines_of, replayed
from agents.training.playing import lead
from scopa_env import InputError, Record, read_records
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Bools, Ints
from scopa_env.engine.rules.sizes import deal_length, side_of
from scopa_env.internal import decks_of, new_games, pack_move

MOST_DEALS = 1_000_000
_AT_ONCE = 1024


class RecordedDeals:
    """The deals in `imitation.records`, a file or a folder of files."""

    def __init__(self, config: TrainConfig, source: str) -> None:
        self._rules, self._match = config.resolved_rules(), config.episode == "match"
        self._only, names = config.imitation.only, set[str]()
        parts: list[tuple[Lines, Ints, Bools]] = []
        records = self._read(user_path(source))
        with ProgressBar(
            desc="Reading", unit=" deals", disable=not config.progress, delay=1
        ) as bar:
            while some := list(islice(records, _AT_ONCE)):
                names.update(name for record in some for name in record.players)
                parts += self._replay(some)
                bar.update(sum(len(record.deals) for record in some))
                if sum(len(part[0]) for part in parts) > MOST_DEALS:
                    raise InputError(f"{source} holds over {MOST_DEALS:,} deals. Give fewer.")
        if not parts:
            raise InputError(f"There is no record in {source}. Give a .jsonl file, or its folder.")
        lines, margins, wanted = map(np.concatenate, zip(*parts, strict=True))
        if not (kept := wanted.any(axis=1)).any():
            raise InputError(
                f"Nobody in {source} is called {self._only!r}. Drop imitation.only, or give one "
                f"of: {', '.join(sorted(names)[:20]) or 'there are no names'}."
            )
        self._lines, self._margins, self._wanted = lines[kept], margins[kept], wanted[kept]
        self.digest = hashlib.sha256(self._lines.tobytes() + self._wanted.tobytes()).hexdigest()
        self.draw(1, np.random.default_rng(0))  # Compiling does not count as learning.

    def _read(self, source: Path) -> Iterator[Record]:
        found = (path for path in source.rglob("*") if path.suffix.lower() == ".jsonl")
        for path in sorted(found) if source.is_dir() else [source]:
            for record in read_records(path):
                if record.rules != self._rules:
                    raise InputError(
                        f"{path} holds a record of {record.rules}, and the run is for "
                        f"{self._rules}. Give its game= and rules., or other records."
                    )
                if record.start is not None or record.unfinished:
                    raise InputError(
                        f"{path} holds a record that begins or stops in the middle of a deal, and "
                        "imitation learns from whole deals. Leave it out."
                    )
                yield record

    def _replay(self, records: list[Record]) -> Iterator[tuple[Lines, Ints, Bools]]:
        """For the first deals, the second, and so on: their lines, margins and wanted seats."""
        rules, games = self._rules, new_games(self._rules, len(records), match=True)
        for number in range(max(len(record.deals) for record in records)):
            longer = [len(record.deals) > number for record in records]
            games, records = games[longer], [one for one in records if len(one.deals) > number]
            games["deal"], before = number, games["score"].copy()
            decks_of(games)[:] = [one.deals[number].deck for one in records]
            kernels.deal_given_decks(games)
            for ply in range(deal_length(rules)):
                moves = [pack_move(one.deals[number].moves[ply]) for one in records]
                kernels.play_moves(games, np.array(moves))
            ended = games.copy()
            ended["score"] = before
            wanted = [
                [self._only in (None, *one.players[seat : seat + 1]) for seat in range(rules.seats)]
                for one in records
            ]
            yield lines_of(ended), lead(games["score"] - before), np.array(wanted)

    def draw(self, deals: int, generator: np.random.Generator) -> Experience:
        """The decisions of so many deals, drawn uniformly and with replacement."""
        plies = deal_length(self._rules)
        rows = generator.integers(len(self._lines), size=deals).repeat(plies)
        lines = self._lines[rows]
        lines[:, PLAYS] = np.tile(np.arange(plies), deals)
        data = replayed(lines, self._rules, self._match)
        seats = data.games["seat"]
        data["margin"] = (self._margins[rows] - lead(data.games["scope"])) * (
            1.0 - 2 * side_of(seats)
        )
        open_ = np.diff(kernels.move_offsets(data.games)) > 1
        return data.take(np.flatnonzero(open_ & self._wanted[rows, seats]))
