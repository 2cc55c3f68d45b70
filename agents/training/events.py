"""TensorBoard's file of a run.

`SummaryWriter` writes from a thread, where a full disk prints a traceback and may go unnoticed.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


@contextmanager
def logging_events(
    folder: Path, deals: int
) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
    """Gives a function of the deals so far and the metrics. It hides older points after `deals`."""
    folder.mkdir(exist_ok=True)
    with (folder / f"events.out.tfevents.{time.time():.6f}").open("xb") as file:
        records = RecordWriter(file)

        def write(**fields: object) -> None:
            records.write(Event(wall_time=time.time(), **fields).SerializeToString())

        def log(step: int, metrics: Mapping[str, float]) -> None:
            for tag, value in metrics.items():
                write(step=step, summary=Summary(value=[{"tag": tag, "simple_value": value}]))
            file.flush()

        write(file_version="brain.Event:2")
        write(step=deals + 1, session_log=SessionLog(status=SessionLog.START))
        yield log
