"""Files that are either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from scopa_env.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    draft = path.with_name(f".{path.name}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def refuse_existing(path: str | os.PathLike[str]) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")


@contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """Like `replacing`, for a user's new file: one that is there already is refused."""
    refuse_existing(path)
    try:
        with replacing(path) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Check the path.") from None
