"""metrics.csv: what TensorBoard gets, with a row for each iteration and a column for each tag."""

import csv
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from agents.jobs.labels import as_cell, csv_text
from scopa_env import InputError
from scopa_env.internal import replacing

METRICS_FILE, EVENTS = "metrics.csv", "tensorboard"
_CLOCKS = ["deals", "seconds"]
Row = dict[str, float]


def holds_metrics(folder: Path) -> bool:
    """Whether a run wrote the file. Before runs did, users wrote their own under this name."""
    try:
        with (folder / METRICS_FILE).open(encoding="utf-8-sig", newline="") as file:
            return next(filter(any, csv.reader(file)), [])[:2] == _CLOCKS
    except (OSError, UnicodeError, csv.Error):
        return False


def logged(folder: Path) -> Iterator[Row]:
    """A run's rows. Release 0.1.0 kept them only in TensorBoard's files."""
    return _from_csv(folder / METRICS_FILE) if holds_metrics(folder) else _from_events(folder)


def _from_csv(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines, deals = csv.reader(file), 0.0
        try:
            tags = next(filter(any, lines))
            for cells in filter(any, lines):
                if len(cells) < len(tags) and not any(map(any, lines)):
                    return  # The run was killed as it wrote its last row.
                row = {tag: float(cell) for tag, cell in zip(tags, cells, strict=True) if cell}
                if not row["deals"] > deals or "seconds" not in row:
                    raise ValueError
                deals = row["deals"]
                yield row
        except (ValueError, KeyError, csv.Error):
            raise InputError(
                f"Line {lines.line_num} of {path} is not a row of numbers after those above it. "
                f"Mend it, or delete the file: {EVENTS}/ holds the same figures."
            ) from None


def _from_events(folder: Path) -> Iterator[Row]:
    if not (folder / EVENTS).is_dir():
        return
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(folder / EVENTS), size_guidance={"scalars": 0}).Reload()
    rows = defaultdict[int, Row](dict)
    for tag in events.Tags()["scalars"]:
        for event in events.Scalars(tag):
            rows[event.step][tag] = event.value
    seconds = 0.0
    for before, deals in itertools.pairwise([0, *sorted(rows)]):
        if speed := rows[deals].get("speed/deals_per_second"):
            seconds += (deals - before) / speed
            yield _row(deals, seconds, rows[deals])


def _row(deals: int, seconds: float, metrics: Mapping[str, float]) -> Row:
    # An algorithm may log a number under any tag.
    tagged = {f"algorithm/{k}" if k in _CLOCKS else as_cell(k): one for k, one in metrics.items()}
    return {"deals": deals, "seconds": seconds} | tagged


class MetricsFile:
    """It grows by a line at a time, and is replaced when a tag is new."""

    def __init__(self, folder: Path, deals: int) -> None:
        """Rows after so many deals belong to an attempt that was lost."""
        self._folder = folder
        self._tags = [
            *dict.fromkeys(_CLOCKS) | {tag: None for row in logged(folder) for tag in row}
        ]
        self._replace(row for row in logged(folder) if row["deals"] <= deals)

    def add(self, deals: int, seconds: float, metrics: Mapping[str, float]) -> None:
        row = _row(deals, seconds, metrics)
        if new := [tag for tag in row if tag not in self._tags]:
            self._tags += new
            self._replace(logged(self._folder))
        with (self._folder / METRICS_FILE).open("ab") as file:
            file.write(self._line(row))

    def _replace(self, rows: Iterable[Row]) -> None:
        with replacing(self._folder / METRICS_FILE) as file:
            file.write(csv_text([self._tags]).encode())
            file.writelines(map(self._line, rows))

    def _line(self, row: Row) -> bytes:
        """In TensorBoard's precision."""
        numbers = (np.float32(row[tag]) if tag in row else None for tag in self._tags[1:])
        return csv_text([[int(row["deals"]), *numbers]]).encode()
