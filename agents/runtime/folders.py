"""The folder of a training run or an evaluation."""

import glob
import itertools
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from agents.runtime.settings import user_path
from scopa_env import InputError
from scopa_env.files import DRAFTS

SNAPSHOTS = "snapshots"
_LOCK = ".lock"
_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e-\d+)?)", re.ASCII)


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sort paths with the numbers in them by value: 2 before 10, and 1e-05 before 0.003."""

    def key(path: Path) -> list[str | float]:
        parts = _NUMBER.split(str(path))
        return [float(part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(sorted(paths), key=key)


def is_glob(text: str) -> bool:
    """Whether a text is a pattern with wildcards, rather than the path of an existing file."""
    return glob.has_magic(text) and not os.path.lexists(user_path(text))


def matching(pattern: str) -> list[Path]:
    """The paths that match a glob, in natural order. `**` matches nested folders."""
    return in_natural_order(map(Path, glob.glob(str(user_path(pattern)), recursive=True)))  # noqa: PTH207


def dated_folder(parent: str, game: str) -> Path:
    """Make a new folder such as runs/2027-01-31_14-05-59_scopa."""
    stem = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{game}"
    for number in itertools.count(1):
        folder = Path(parent, stem if number == 1 else f"{stem}_{number}")
        if not os.path.lexists(folder):
            try:
                folder.mkdir(parents=True)
            except FileExistsError:
                continue
            except OSError as error:
                raise _unwritable(folder, error) from None
            return folder
    raise AssertionError


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder} ({error.strerror}). Choose another out=.")


def resume_hint(folder: Path | str) -> str:
    """The sentence that tells a user how to resume the job in a folder, quoted for the shell."""
    word = f"resume={folder}"
    quoted = subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)
    return f"To go on, run the command with {quoted}"


def refuse_if_used(out: str | None, names: tuple[str, ...]) -> None:
    """Raise InputError if the folder `out` holds a file of one of these names."""
    for name in names:
        if out and os.path.lexists(user_path(out) / name):
            raise InputError(f"{out} already holds a run ({name}). Choose another out=.")


@contextmanager
def locked(folder: Path, unused: tuple[str, ...] = ()) -> Iterator[Path]:
    """Make a folder, and keep other jobs out of it. The lock ends with its process.

    Args:
        folder: The job's folder. Unfinished files that a killed job left in it are removed.
        unused: Names of files that must not exist in it, checked once the lock is held.

    Raises:
        InputError: If the folder is locked, cannot be written, or holds an `unused` file.
    """
    lock = FileLock(folder / _LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another job is working in {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise _unwritable(folder, error) from None
    try:
        refuse_if_used(str(folder), unused)
        for draft in [*folder.glob(DRAFTS), *folder.glob(f"{SNAPSHOTS}/{DRAFTS}")]:
            with suppress(OSError):  # A killed job left it.
                draft.unlink()
        yield folder
    finally:
        lock.release()
