"""Tables and daily attempts in the database. Each method is one transaction."""

import sqlite3
import time
from collections.abc import Iterator
from typing import Any

from scopa_env import Record
from scopa_table.play.table import Table
from scopa_table.storage.codec import decode, encode

BOARD_ROWS = 20


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def secret(self) -> bytes:
        return bytes(self._database.execute("SELECT value FROM secret").fetchone()[0])

    def save(self, table: Table) -> None:
        over = table.stage == "over"
        with self._database as database:
            database.execute(
                "INSERT INTO tables VALUES (?, 1, ?, ?) ON CONFLICT (id) DO UPDATE SET open = 1, "
                "finished = coalesce(finished, excluded.finished), content = excluded.content",
                [table.id, time.time() if over else None, encode(table)],
            )
            if table.counted and table.match:
                seat = table.seat(0)
                result = [table.match.score_against_computer(0), *table.match.position.score]
                database.execute(
                    "INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?)",
                    [
                        table.day,
                        seat.browser,
                        table.id,
                        seat.name,
                        *(result if over else [None] * 3),
                    ],
                )

    def close(self, table: Table) -> None:
        """A finished match is kept for export, and a first attempt so that it can be taken up."""
        with self._database as database:
            if table.stage == "over" or table.counted:
                database.execute("UPDATE tables SET open = 0 WHERE id = ?", [table.id])
            else:
                database.execute("DELETE FROM tables WHERE id = ?", [table.id])

    def drop_attempts_given_up(self, today: str) -> None:
        with self._database as database:
            database.execute(
                "DELETE FROM tables WHERE open = 0 AND finished IS NULL "
                "AND id NOT IN (SELECT table_id FROM attempts WHERE day = ?)",
                [today],
            )

    def _tables(self, condition: str, *values: object) -> Iterator[Table]:
        query = f"SELECT id, content FROM tables WHERE {condition}"
        for identity, content in self._database.execute(query, values):
            try:
                yield decode(content)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise sqlite3.DatabaseError(f"table {identity}: {error}") from None

    def open_tables(self) -> list[Table]:
        return list(self._tables("open = 1"))

    def records(self) -> Iterator[Record]:
        """Every finished match, the oldest first."""
        return (table.record() for table in self._tables("finished NOT NULL ORDER BY finished"))

    def first_attempt(self, day: str, browser: str) -> Table | None:
        condition = "id = (SELECT table_id FROM attempts WHERE day = ? AND browser = ?)"
        return next(self._tables(condition, day, browser), None)

    def board(self, day: str, browser: str) -> dict[str, Any]:
        """A day's best rows, and this browser's own. Equal scores share a rank."""
        rows = self._database.execute(
            """
            SELECT rank, nickname, score, own, other, browser = :browser FROM (
                SELECT *, rank() OVER (ORDER BY score DESC) AS rank,
                    row_number() OVER (ORDER BY score DESC, rowid) AS place
                FROM attempts WHERE day = :day AND score NOT NULL
            ) WHERE place <= :rows OR browser = :browser ORDER BY place
            """,
            {"day": day, "browser": browser, "rows": BOARD_ROWS},
        )
        keys = ("rank", "name", "score", "own", "other", "you")
        return {"day": day, "rows": [dict(zip(keys, row, strict=True)) for row in rows]}
