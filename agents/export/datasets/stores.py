"""Where a data set is written: what every format does, and the folder of .npy files."""

import json
import os
import secrets
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from numpy.lib.format import write_array_header_1_0

from agents.export.datasets.rows import Block, columns
from agents.export.datasets.sources import Source
from agents.runtime.settings import user_path
from agents.runtime.terminal import deferred_stop
from scopa_env import InputError
from scopa_env.files import refuse_existing

# An export stops before it leaves the disk less than this.
_SPARE_BYTES = 64 * 10**6


class Store(ABC):
    """Writes blocks of rows in one format, to what will become the folder `path`."""

    path: Path

    @abstractmethod
    def begin(self, draft: Path, source: Source, stack: ExitStack) -> None:
        """Open files in the folder that will become `path`. `stack` closes them."""

    @abstractmethod
    def append(self, block: Block) -> None:
        """Write some trajectories."""

    @abstractmethod
    def finish(self, description: dict[str, Any]) -> None:
        """Write the metadata, after the last block."""


def require_room(folder: Path, size: int) -> None:
    """Raise an `InputError` unless the folder's disk has room for so many more bytes."""
    free = shutil.disk_usage(folder).free
    if size + _SPARE_BYTES > free:
        raise InputError(
            f"The data set needs at least {(size + _SPARE_BYTES) / 1e9:,.2f} GB more, and the disk "
            f"of {folder.parent.resolve()} has {free / 1e9:,.2f} GB free. "
            "Export fewer games, or write to another disk."
        )


@contextmanager
def undisturbed() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. A library might lose it, or be left half way."""
    with deferred_stop() as asked_to_stop:
        yield
    if asked_to_stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield a hidden folder, which is renamed to `path` once all of it is on the disk."""
    draft = path.with_name(f".draft-{secrets.token_hex(4)}")
    try:
        draft.mkdir(parents=True)
        yield draft
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("r+b") as opened:
                os.fsync(opened.fileno())
        refuse_existing(path)
        draft.rename(path)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {path} ({reason}). Choose another place.") from None
    finally:
        with undisturbed():
            shutil.rmtree(draft, ignore_errors=True)


class NumpyStore(Store):
    """A folder with an .npy file for each column, and dataset.json."""

    def __init__(self, folder: str, history: bool) -> None:
        self.path, self._columns = user_path(folder), columns(history)

    def begin(self, draft: Path, source: Source, stack: ExitStack) -> None:
        self._draft = draft
        self._files = {
            name: stack.enter_context((draft / f"{name}.npy").open("wb"))
            for name in self._columns.names or ()
        }
        self._write_headers(0)
        self._waiter = stack.enter_context(ThreadPoolExecutor(1))
        self._flushed = self._waiter.submit(self._flush)

    def _write_headers(self, rows: int) -> None:
        """NumPy pads a header, so that its length does not depend on the number of rows."""
        for name, file in self._files.items():
            column = self._columns[name]
            shape = (rows, *column.shape)
            file.seek(0)
            write_array_header_1_0(
                file, {"descr": column.base.str, "fortran_order": False, "shape": shape}
            )

    def append(self, block: Block) -> None:
        for name, file in self._files.items():
            file.write(block.rows[name].data)
        if self._flushed.done():
            self._flushed.result()
            self._flushed = self._waiter.submit(self._flush)

    def _flush(self) -> None:
        """Write to the disk while the next games are played, and not all at the end."""
        for file in self._files.values():
            os.fsync(file.fileno())
            if sys.platform == "linux":
                # Memory that the system uses again is cheaper to write to than fresh memory.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def finish(self, description: dict[str, Any]) -> None:
        self._flushed.result()
        self._write_headers(description["rows"])
        (self._draft / "dataset.json").write_text(json.dumps(description, indent=2) + "\n")
