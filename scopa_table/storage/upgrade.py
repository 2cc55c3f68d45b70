"""Bringing a database up to this release's version, in one transaction."""

import sqlite3

from agents.runtime.terminal import ProgressBar
from scopa_table.play.clock import timestamp
from scopa_table.storage.store import Store, shelve

VERSION = 3
# Version 2 changed only what a row of `tables` holds, and the codec reads both kinds.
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
