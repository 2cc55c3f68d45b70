"""Writes files so that each is either whole or absent, and finds the user's cache folder."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from scopa_env.engine.compiling.cache import personal_cache
from scopa_env.errors import InputError

__all__ = [
    "DRAFTS",
    "creating",
    "personal_cache",
    "refuse_existing",
    "replacing",
    "write_atomically",
]

# A file has such a name until it is whole. Only a hard kill leaves one behind.
DRAFTS = ".draft-*.tmp"


@contextmanager
def _drafting(path: Path, publish: Callable[[Path, Path], object]) -> Iterator[BinaryIO]:
    draft = path.with_name(DRAFTS.replace("*", secrets.token_hex(8)))
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    try:
        with _drafting(path, Path.replace) as file:
            yield file
    except OSError as error:
        # The draft's name would mean nothing to a user.
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_atomically(path: Path, content: bytes | str) -> None:
    """Write a file, or replace it, in one step. A text is written as UTF-8."""
    with replacing(path) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def _exists_already(path: str | os.PathLike[str]) -> InputError:
    return InputError(f"{path} exists already. Choose another name, or delete it first.")


def refuse_existing(path: str | os.PathLike[str]) -> None:
    """Raise an `InputError` if a file, folder or link has this name."""
    if os.path.lexists(path):
        raise _exists_already(path)


def _take_free_name(draft: Path, path: Path) -> None:
    """Of several writers, only one can make the empty file that its draft then replaces."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise _exists_already(path) from None
    try:
        draft.replace(path)
    except BaseException:
        path.unlink()
        raise


@contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """Like `replacing`, for a new file. It never replaces one, even one that appears meanwhile."""
    refuse_existing(path)
    try:
        with _drafting(path, _take_free_name) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Check the path.") from None
