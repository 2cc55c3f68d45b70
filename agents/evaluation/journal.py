"""What an evaluation has played so far, on disk, so that it can be resumed.

Outcomes and records are only ever appended. Reading them back drops a torn end.
"""

import itertools
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from agents.evaluation.duplicate import OUTCOME, Outcomes
from agents.neural.tensors import too_new
from scopa_env import InputError
from scopa_env.files import write_atomically

MANIFEST = "tournament.json"
FORMAT = 1


def write_manifest(folder: Path, settings: dict[str, Any], players: list[dict[str, Any]]) -> None:
    manifest = {"format": FORMAT, "settings": settings, "players": players}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def read_manifest(folder: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The settings and players with which an evaluation was started."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] <= FORMAT:
            return dict(manifest["settings"]), list(manifest["players"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} holds no readable {MANIFEST}. Give the out= folder of an evaluation."
        ) from None
    raise too_new(path, "format", manifest["format"], FORMAT)


class Journal:
    """One pairing's outcomes and, if wanted, its records: two lines for each sample."""

    def __init__(self, folder: Path, pairing: tuple[int, int], records: bool) -> None:
        stem = "{}-{}".format(*pairing)
        self._outcomes = folder / "outcomes" / f"{stem}.bin"
        self._records = folder / "records" / f"{stem}.jsonl" if records else None
        for path in filter(None, (self._outcomes, self._records)):
            path.parent.mkdir(exist_ok=True)
            path.touch()

    def __len__(self) -> int:
        return self._outcomes.stat().st_size // OUTCOME.itemsize

    def read(self) -> Outcomes:
        return np.fromfile(self._outcomes, OUTCOME, len(self))

    def append(self, outcomes: Outcomes, records: list[str]) -> None:
        if self._records is not None:
            with self._records.open("ab") as file:
                file.write("".join(f"{line}\n" for line in records).encode())
        with self._outcomes.open("ab") as file:
            file.write(outcomes.tobytes())

    def keep(self, samples: int) -> None:
        """Drop all but the first samples."""
        os.truncate(self._outcomes, samples * OUTCOME.itemsize)
        if self._records is not None:
            with self._records.open("rb") as file:
                size = sum(map(len, itertools.islice(file, 2 * samples)))
            os.truncate(self._records, size)
