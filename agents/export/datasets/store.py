"""What a form of data set is, and the folder in which it is whole or absent."""

import os
import secrets
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from agents.export.datasets.rows import Block
from agents.export.datasets.source import Source
from agents.runtime.terminal import deferred_stop
from scopa_env import InputError
from scopa_env.files import refuse_existing

# An export stops before it leaves the disk less than this.
_SPARE_BYTES = 64 * 10**6


class Store(ABC):
    path: Path

    @abstractmethod
    def begin(self, draft: Path, source: Source, stack: ExitStack) -> None:
        """Open files in the folder that will become `path`. `stack` closes them."""

    @abstractmethod
    def append(self, block: Block) -> None: ...

    @abstractmethod
    def finish(self, description: dict[str, Any]) -> None: ...


def require_room(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if size + _SPARE_BYTES > free:
        raise InputError(
            f"The data set needs at least {(size + _SPARE_BYTES) / 1e9:,.2f} GB more, and the disk "
            f"of {folder.parent.resolve()} has {free / 1e9:,.2f} GB free. "
            "Export fewer games, or write to another disk."
        )


@contextmanager
def undisturbed() -> Iterator[None]:
    """Ctrl-C takes effect at the end. A library might else lose it, or be left half way."""
    with deferred_stop() as asked_to_stop:
        yield
    if asked_to_stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A hidden folder that takes the name `path` only once all of it is on the disk."""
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
