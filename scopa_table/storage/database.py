"""The data folder and its SQLite file: making, checking, locking, upgrading and exporting it."""

import itertools
import os
import secrets
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from agents.runtime.terminal import ProgressBar
from scopa_env import InputError, Record, write_records
from scopa_env.files import replacing
from scopa_table.play.clock import timestamp
from scopa_table.storage.store import Store, shelve

FILE = "table.sqlite"
_APPLICATION = b"Scop"
# A new database starts at the first version, and takes the same upgrades as an old one.
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION)};
PRAGMA user_version = 1;
CREATE TABLE secret (value BLOB NOT NULL);
CREATE TABLE tables (
    id TEXT PRIMARY KEY, open INTEGER NOT NULL, finished REAL, content TEXT NOT NULL
);
CREATE INDEX open_tables ON tables (open, finished);
CREATE TABLE attempts (
    day TEXT NOT NULL, browser TEXT NOT NULL, table_id TEXT NOT NULL, nickname TEXT NOT NULL,
    score INTEGER, own INTEGER, other INTEGER, PRIMARY KEY (day, browser)
);
"""
# A write runs on the event loop, so it may not wait long for another program's lock.
_BUSY_SECONDS = 0.05


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged or cannot be read ({cause}). "
        "Restore a backup, or choose another --data."
    )


def _create(path: Path) -> None:
    with replacing(path) as file:
        Path(file.name).chmod(0o600)
        with closing(sqlite3.connect(file.name)) as database:
            database.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
            with database:
                database.execute("INSERT INTO secret VALUES (?)", [secrets.token_bytes(32)])


def _keep_copy_before_upgrade(database: sqlite3.Connection, folder: Path) -> None:
    """An upgrade goes one way. The release before can still open the copy."""
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version == VERSION:
        return
    names = (f"table-v{version}{f'-{n}' * (n > 1)}.sqlite" for n in itertools.count(1))
    copy = next(folder / name for name in names if not os.path.lexists(folder / name))
    try:
        with replacing(copy) as file:
            Path(file.name).chmod(0o600)
            with closing(sqlite3.connect(file.name)) as target:
                database.backup(target)
    except (OSError, sqlite3.Error) as error:
        raise _unwritable(copy, getattr(error, "strerror", error)) from None
    print(f"Upgrading the database. A copy of it as it was is in {copy}", file=sys.stderr)


def _check_version(path: Path, version: int) -> None:
    if not 1 <= version <= VERSION:
        raise InputError(
            f"{path} has version {version}, and this release reads up to {VERSION}. "
            "Upgrade scopa-env, or choose another --data."
        )


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection that cannot write. It works while a server runs."""
    path = folder / FILE
    try:
        # The header is read by hand because SQLite would leave files beside a foreign database.
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check --data.") from None
    if not header.startswith(b"SQLite format 3\0") or header[68:72] != _APPLICATION:
        raise InputError(
            f"{path} is not a database of scopa-table. Move it away, or choose another --data."
        )
    _check_version(path, int.from_bytes(header[60:64]))
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            # After a crash the newest header may still lie in the write-ahead log.
            _check_version(path, database.execute("PRAGMA user_version").fetchone()[0])
            yield database
    except sqlite3.Error as error:
        raise damaged(path, error) from None


@contextmanager
def writing(folder: Path) -> Iterator[sqlite3.Connection]:
    """The connection of the one server that may use a folder. The lock dies with its process."""
    path, lock = folder / FILE, FileLock(folder / ".lock")
    try:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(blocking=False)
            if new := not os.path.lexists(path):
                _create(path)
        except Timeout:
            raise InputError(
                f"Another scopa-table is using {folder}. Stop it, or choose another --data."
            ) from None
        except OSError as error:
            raise _unwritable(folder, error.strerror) from None
        except sqlite3.Error as error:
            raise _unwritable(folder, error) from None
        with reading(folder) as database:
            if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise damaged(path, " ".join(verdict.split()))
            if not new:
                _keep_copy_before_upgrade(database, folder)
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database:
            try:
                database.execute("PRAGMA journal_mode = WAL")
                # A commit then outlives this process, without waiting for the disk.
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute("PRAGMA foreign_keys = ON")
                upgrade(database)
            except sqlite3.DataError as error:
                raise damaged(path, error) from None
            except sqlite3.Error as error:
                raise _unwritable(path, error) from None
            yield database
    finally:
        lock.release()


def _unwritable(path: Path, cause: object) -> InputError:
    return InputError(
        f"Cannot write to {path} ({cause}). Put that right, or choose another --data."
    )


VERSION = 4
# Versions 2 and 4 changed only what a row of `tables` holds, and the codec reads every kind.
_ADDED_IN_3 = (
    "ALTER TABLE tables ADD COLUMN closed REAL",
    "ALTER TABLE tables ADD COLUMN invite TEXT",
    "DROP INDEX open_tables",
    "CREATE INDEX open_tables ON tables (open, finished, closed)",
    "CREATE INDEX invites ON tables (invite, open, finished) WHERE invite NOT NULL",
    """CREATE TABLE shelf (
        browser TEXT NOT NULL, table_id TEXT NOT NULL REFERENCES tables ON DELETE CASCADE,
        summary TEXT NOT NULL, PRIMARY KEY (browser, table_id)
    )""",
    "CREATE INDEX shelved_tables ON shelf (table_id)",
)


def upgrade(database: sqlite3.Connection) -> None:
    """Bring a database up to this release's version, in one transaction."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        if database.execute("PRAGMA user_version").fetchone()[0] < 3:
            for statement in _ADDED_IN_3:
                database.execute(statement)
            database.execute("UPDATE tables SET closed = ? WHERE open = 0", [timestamp()])
            tables = Store(database).closed_tables()
            for table in ProgressBar(tables, "Upgrading the database", unit=" matches", delay=2):
                shelve(database, table)
        # This also tells whether writing works.
        database.execute(f"PRAGMA user_version = {VERSION}")


def export(folder: Path, file: Path) -> int:
    """Write all finished matches to a new file of records, and return their number."""
    count = 0

    def counted(records: Iterator[Record]) -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    with reading(folder) as connection:
        records = Store(connection).records()
        first = next(records, None)
        if first is None:
            raise InputError(f"{folder} holds no finished match yet. Play one, or check --data.")
        try:
            write_records(file, counted(chain([first], records)))
        except OSError as error:
            raise InputError(
                f"Cannot write {file} ({error.strerror}). Choose another file."
            ) from None
    return count
