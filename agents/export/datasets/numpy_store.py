"""A data set as a folder of .npy files, one for each column."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from numpy.lib.format import write_array_header_1_0

from agents.export.datasets.rows import Block, columns
from agents.export.datasets.source import Source
from agents.export.datasets.store import Store
from agents.runtime.settings import user_path


class NumpyStore(Store):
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
        """Lets the disk work while the next games are played, and not all at the end."""
        for file in self._files.values():
            os.fsync(file.fileno())
            if sys.platform == "linux":
                # Memory that the system uses again is cheaper to write to than fresh memory.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def finish(self, description: dict[str, Any]) -> None:
        self._flushed.result()
        self._write_headers(description["rows"])
        (self._draft / "dataset.json").write_text(json.dumps(description, indent=2) + "\n")
