"""What an evaluation has played so far, on disk, so that it can be resumed.

Outcomes and records are written in order. Reading them back drops a torn end.
"""

import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation.duplicate import OUTCOME, Outcomes
from agents.evaluation.habits import COUNTED_SAMPLES, HABIT, Habits
from agents.evaluation.luck import LUCK
from agents.evaluation.statistics import Numbers
from agents.jobs.formats import too_new
from agents.lockstep import Decks
from scopa_env import Card, InputError
from scopa_env.internal import Levels, decks_of, names, stored_levels, write_atomically

MANIFEST = "tournament.json"
FORMAT = 2


def write_manifest(
    folder: Path, settings: dict[str, Any], players: list[dict[str, Any]], levels: Levels
) -> None:
    manifest = {"format": FORMAT, "settings": settings, "players": players, "levels": levels}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def read_manifest(folder: Path) -> tuple[dict[str, Any], list[dict[str, Any]], Levels | None]:
    """The settings, players and levels with which an evaluation was started."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if type(manifest["format"]) is not int or manifest["format"] < 1:
            raise ValueError
        if manifest["format"] <= FORMAT:
            levels = stored_levels(manifest.get("levels"))
            return dict(manifest["settings"]), list(manifest["players"]), levels
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} holds no readable {MANIFEST}. Give the out= folder of an evaluation."
        ) from None
    raise too_new(path, "format", manifest["format"], FORMAT)


class Journal:
    """One pairing's outcomes, habits and, if wanted, luck and records: two lines a sample."""

    def __init__(self, folder: Path, stem: str, records: bool, luck: bool = False) -> None:
        self._luck = folder / "outcomes" / f"{stem}.luck" if luck else None
        self._habits = folder / "outcomes" / f"{stem}.habits"
        self._outcomes = folder / "outcomes" / f"{stem}.bin"
        self.records = folder / "records" / f"{stem}.jsonl" if records else None
        for path in filter(None, (self._outcomes, self._habits, self._luck, self.records)):
            path.parent.mkdir(exist_ok=True)
            path.touch()
        self._written: int | None = None

    def __len__(self) -> int:
        return self._outcomes.stat().st_size // OUTCOME.itemsize

    def read(self) -> Outcomes:
        return np.fromfile(self._outcomes, OUTCOME, len(self))

    def habits(self) -> Habits:
        """Format 1 has none, so the samples that it played have zeros or are missing."""
        whole = self._habits.stat().st_size // HABIT.itemsize
        return np.fromfile(self._habits, HABIT, min(whole, len(self), COUNTED_SAMPLES))

    def luck(self) -> Numbers:
        """Where it was lost it is zero, which costs precision and brings no bias."""
        luck = np.zeros(len(self), LUCK)
        if self._luck is not None:
            whole = min(self._luck.stat().st_size // LUCK.itemsize, len(luck))
            luck[:whole] = np.fromfile(self._luck, LUCK, whole)
        return luck

    def _record_lines(self, samples: int) -> Iterator[tuple[bytes, int]]:
        """The whole lines of the first samples, each with the place where it ends."""
        if self.records is not None:
            with self.records.open("rb") as file:
                whole = (line for line in file if line.strip() and line.endswith(b"\n"))
                for line in itertools.islice(whole, 2 * samples):
                    yield line, file.tell()

    def recorded(self, decks: Decks) -> int:
        """How many samples have their records, if records are kept. A user may delete some."""
        if self.records is None:
            return len(self)
        lines, last = 0, b""
        for line, _ in self._record_lines(len(self)):
            lines, last = lines + 1, line
        # If a line is missing from the middle, the last one is that of another sample.
        sample = max(lines - 1, 0) // 2
        deck = names(map(Card, decks_of(decks.start(range(sample, sample + 1)))[0]))
        return lines // 2 if lines % 2 == 0 and deck.encode() in last else 0

    def write(
        self,
        start: int,
        outcomes: Outcomes,
        habits: Habits | None,
        records: list[str],
        luck: Numbers | None = None,
    ) -> None:
        """Store the samples from `start` on. Later outcomes stay until they are played again."""
        if self.records is not None:
            if self._written != start:
                self._keep_records(start)
            with self.records.open("ab") as file:
                file.write("".join(f"{line}\n" for line in records).encode())
        for path, rows in ((self._habits, habits), (self._luck, luck), (self._outcomes, outcomes)):
            if path is not None and rows is not None:
                with path.open("r+b") as file:
                    file.seek(start * rows.strides[0])
                    file.write(rows.tobytes())
        self._written = start + len(outcomes)

    def keep(self, samples: int) -> None:
        """Drop all but the first samples."""
        os.truncate(self._outcomes, samples * OUTCOME.itemsize)
        self._keep_records(samples)

    def _keep_records(self, samples: int) -> None:
        if self.records is not None:
            os.truncate(
                self.records, max((end for _, end in self._record_lines(samples)), default=0)
            )
