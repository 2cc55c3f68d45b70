"""What an evaluation has played so far, kept on disk so that it can be resumed.

Samples are written in order. If a stop has left the last one half written, reading ignores it.
"""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from agents.evaluation.duplicate import OUTCOME, Decks, Outcomes
from agents.evaluation.statistics.habits import COUNTED_SAMPLES, HABIT, Habits
from agents.evaluation.statistics.intervals import Numbers
from agents.evaluation.statistics.luck import LUCK
from agents.evaluation.statistics.replies import REPLIES
from agents.runtime.formats import too_new
from agents.runtime.migrations import stored_levels
from scopa_env import InputError, format_cards
from scopa_env.files import write_atomically
from scopa_env.players import Levels

MANIFEST = "tournament.json"
# Before format 3, the settings have no `deviate`, and an exploitability is that of one seat.
FORMAT = 3
_PARTS = (
    "outcomes/{}.bin",
    "outcomes/{}.habits",
    "outcomes/{}.luck",
    "records/{}.jsonl",
    "outcomes/{}.replies",
)
# A folder of the files that are about to replace others. An empty one stands for a deletion. Its
# manifest is written last, and shows that it is complete.
_NEXT = ".next"


@dataclass(frozen=True)
class Manifest:
    """The content of tournament.json: what an evaluation was started with.

    Attributes:
        settings: Its settings.
        players: Each entrant's entry, as results.json has it.
        levels: What its bare levels stood for. Release 0.1.0 stored none.
        judge: The hashes of the `agreement` player's weights and code. Before 0.3.0, None.
    """

    settings: dict[str, Any]
    players: list[dict[str, Any]]
    levels: Levels | None
    judge: list[str] | None

    def write(self, folder: Path) -> None:
        """Store it in a folder."""
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=2)
        write_if_changed(folder / MANIFEST, text + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The manifest of a folder, which must be locked. An interrupted renaming is finished.

        Raises:
            InputError: If it is missing, damaged, or from a newer release.
        """
        _finish_renaming(folder)
        path = folder / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            if type(stored["format"]) is not int or stored["format"] < 1:
                raise ValueError
            if stored["format"] <= FORMAT:
                levels, judge = stored_levels(stored.get("levels")), stored.get("judge")
                return cls(dict(stored["settings"]), list(stored["players"]), levels, judge)
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} holds no readable {MANIFEST}. Give the out= folder of an evaluation."
            ) from None
        raise too_new(path, "format", stored["format"], FORMAT)

    def write_renaming(self, folder: Path, stems: Mapping[str, str | None]) -> Path:
        """Store it, and rename the pairings' files. An interruption leaves all of this or none.

        Args:
            folder: The evaluation's folder.
            stems: Each pairing's new stem by its old one. None puts its files aside.

        Returns:
            The folder that holds the files that were put aside.
        """
        aside = (
            folder / "dropped" / hashlib.sha256((folder / MANIFEST).read_bytes()).hexdigest()[:8]
        )
        aside.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / MANIFEST, aside)
        for part in _PARTS:
            found = {old: new for old, new in stems.items() if (folder / part.format(old)).exists()}
            for old in (old for old, new in found.items() if old != new):
                (folder / _NEXT / part).parent.mkdir(parents=True, exist_ok=True)
                (folder / _NEXT / part.format(old)).touch()
                if new := found[old]:
                    shutil.copy(folder / part.format(old), folder / _NEXT / part.format(new))
                else:
                    shutil.copy(folder / part.format(old), aside)
        (folder / _NEXT).mkdir(exist_ok=True)
        self.write(folder / _NEXT)
        _finish_renaming(folder)
        return aside


def _finish_renaming(folder: Path) -> None:
    staged = folder / _NEXT
    if (staged / MANIFEST).exists():
        for path in staged.glob("*/*"):
            if path.stat().st_size:
                path.replace(folder / path.relative_to(staged))
            else:
                (folder / path.relative_to(staged)).unlink(missing_ok=True)
        (staged / MANIFEST).replace(folder / MANIFEST)
    shutil.rmtree(staged, ignore_errors=True)


def write_if_changed(path: Path, text: str) -> None:
    """Write a file unless it holds this text already, as in a finished evaluation."""
    if not path.is_file() or path.read_bytes() != text.encode(errors="backslashreplace"):
        write_atomically(path, text)


def outcomes_in(folder: Path, stem: str) -> Outcomes:
    """A pairing's stored outcomes, which may be none. Unlike a `Journal`, this creates no file."""
    path = folder / _PARTS[0].format(stem)
    whole = path.stat().st_size // OUTCOME.itemsize if path.exists() else 0
    return np.fromfile(path, OUTCOME, whole) if whole else np.empty(0, OUTCOME)


class Journal:
    """The files of one pairing. Its length is the number of samples that it holds.

    Args:
        folder: The evaluation's folder.
        stem: The pairing's.
        records: Whether it keeps game records, two lines for each sample.
        luck: Whether it keeps the luck.
    """

    def __init__(self, folder: Path, stem: str, records: bool, luck: bool = False) -> None:
        self._folder, self._stem = folder, stem
        self._outcomes, self._habits, *optional = (folder / part.format(stem) for part in _PARTS)
        self._replies = optional[2]  # Only a pairing with a `TextPlayer` gets this file.
        self._luck, self.records = optional[0] if luck else None, optional[1] if records else None
        for path in filter(None, (self._outcomes, self._habits, self._luck, self.records)):
            path.parent.mkdir(exist_ok=True)
            path.open("ab").close()
        self._written: int | None = None

    def __len__(self) -> int:
        return self._outcomes.stat().st_size // OUTCOME.itemsize

    def read(self) -> Outcomes:
        """`[samples]`, of the dtype `OUTCOME`."""
        return outcomes_in(self._folder, self._stem)

    def habits(self) -> Habits:
        """The first samples' counts, of the dtype `HABIT`. Format 1's are zeros, or missing."""
        whole = self._habits.stat().st_size // HABIT.itemsize
        return np.fromfile(self._habits, HABIT, min(whole, len(self), COUNTED_SAMPLES))

    def luck(self) -> Numbers:
        """`[samples, 2]`. Luck that was lost is zero, which costs precision but brings no bias."""
        luck = np.zeros(len(self), LUCK)
        if self._luck is not None:
            whole = min(self._luck.stat().st_size // LUCK.itemsize, len(luck))
            luck[:whole] = np.fromfile(self._luck, LUCK, whole)
        return luck

    def replies(self) -> Numbers:
        """`[samples, 2]`, of the dtype `REPLIES`. It has no rows if no player gave replies."""
        if not self._replies.exists():
            return np.zeros((0, 2), REPLIES)
        whole = min(self._replies.stat().st_size // (2 * REPLIES.itemsize), len(self))
        return np.fromfile(self._replies, REPLIES, 2 * whole).reshape(-1, 2)

    def _record_lines(self, samples: int) -> Iterator[tuple[bytes, int]]:
        """The whole lines of the first samples, each with the place where it ends."""
        if self.records is not None:
            with self.records.open("rb") as file:
                whole = (line for line in file if line.strip() and line.endswith(b"\n"))
                for line in itertools.islice(whole, 2 * samples):
                    yield line, file.tell()

    def recorded(self, decks: Decks) -> int:
        """How many samples still have their records. All of them, if records are not kept."""
        if self.records is None:
            return len(self)
        lines, last = 0, b""
        for line, _ in self._record_lines(len(self)):
            lines, last = lines + 1, line
        # If a line is missing from the middle, the last one is that of another sample.
        sample = max(lines - 1, 0) // 2
        deck = format_cards(decks.deal(range(sample, sample + 1)).decks[0])
        return lines // 2 if lines % 2 == 0 and deck.encode() in last else 0

    def write(
        self,
        start: int,
        outcomes: Outcomes,
        habits: Habits | None,
        records: list[str],
        luck: Numbers | None = None,
        replies: Numbers | None = None,
    ) -> None:
        """Store the samples from `start` on. Later outcomes stay until they are played again."""
        if self.records is not None:
            if self._written != start:
                self._keep_records(start)
            with self.records.open("ab") as file:
                file.write("".join(f"{line}\n" for line in records).encode())
        if replies is not None:
            self._replies.touch()
        counts = (self._habits, habits), (self._luck, luck), (self._replies, replies)
        for path, rows in (*counts, (self._outcomes, outcomes)):
            if path is not None and rows is not None:
                with path.open("r+b") as file:
                    file.seek(start * rows.strides[0])
                    file.write(rows.tobytes())
        self._written = start + len(outcomes)

    def keep(self, samples: int) -> None:
        """Drop all but the first samples."""
        _cut(self._outcomes, samples * OUTCOME.itemsize)
        self._keep_records(samples)

    def _keep_records(self, samples: int) -> None:
        if self.records is not None:
            _cut(self.records, max((end for _, end in self._record_lines(samples)), default=0))


def _cut(path: Path, size: int) -> None:
    if path.stat().st_size != size:
        os.truncate(path, size)
