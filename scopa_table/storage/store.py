"""Tables, each browser's shelf of them, and daily attempts. Each method is one transaction."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from scopa_env import Record
from scopa_table.play.clock import DAY_SECONDS, timestamp, utc_day
from scopa_table.play.display import shelf_lines
from scopa_table.play.limits import Limits
from scopa_table.play.table import Table
from scopa_table.storage.codec import decode, encode

BOARD_ROWS = SHELF_ROWS = 20
_PUT_AWAY = "open = 0 AND finished IS NULL"


def shelve(database: sqlite3.Connection, table: Table) -> None:
    """List a table for each of its browsers. A list is then read without replaying any match."""
    database.execute("DELETE FROM shelf WHERE table_id = ?", [table.id])
    database.executemany(
        "INSERT INTO shelf VALUES (?, ?, ?)",
        [(who, table.id, json.dumps(line)) for who, line in shelf_lines(table).items()],
    )


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def secret(self) -> bytes:
        return bytes(self._database.execute("SELECT value FROM secret").fetchone()[0])

    def save(self, table: Table) -> None:
        over = table.stage == "over"
        with self._database as database:
            database.execute(
                "INSERT INTO tables (id, open, finished, content) VALUES (?, 1, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET open = 1, "
                "finished = coalesce(finished, excluded.finished), content = excluded.content",
                [table.id, timestamp() if over else None, encode(table)],
            )
            if over:
                shelve(database, table)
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

    def put_away(self, table: Table) -> None:
        """Take a table off the open ones, and keep its match."""
        with self._database as database:
            database.execute(
                "UPDATE tables SET open = 0, closed = ?, invite = ?, content = ? WHERE id = ?",
                [timestamp(), table.invite, encode(table), table.id],
            )
            shelve(database, table)

    def amend(self, table: Table) -> None:
        """Change a match that was put away. It is kept for no longer than before."""
        with self._database as database:
            query = "UPDATE tables SET content = ? WHERE id = ?"
            database.execute(query, [encode(table), table.id])
            shelve(database, table)

    def delete(self, table: Table) -> None:
        with self._database as database:
            database.execute("DELETE FROM tables WHERE id = ?", [table.id])

    def forget_old_matches(self, limits: Limits) -> None:
        """Of those put away. Today's attempts are spared, or they could be started afresh."""
        old = f"{_PUT_AWAY} AND id NOT IN (SELECT table_id FROM attempts WHERE day = :today)"
        with self._database as database:
            database.execute(
                f"""
                DELETE FROM tables WHERE {old} AND (closed < :oldest OR closed <= (
                    SELECT closed FROM tables WHERE {old} ORDER BY closed DESC LIMIT 1 OFFSET :most
                ))
                """,
                {
                    "oldest": timestamp() - limits.kept_days * DAY_SECONDS,
                    "most": limits.kept_matches,
                    "today": utc_day(),
                },
            )

    def _tables(self, condition: str, *values: object) -> Iterator[Table]:
        query = f"SELECT id, content FROM tables WHERE {condition}"
        for identity, content in self._database.execute(query, values):
            try:
                yield decode(content)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise sqlite3.DataError(f"table {identity}: {error}") from None

    def open_tables(self) -> list[Table]:
        """Those that are over come last, in the order in which they ended."""
        return list(self._tables("open = 1 ORDER BY finished"))

    def records(self) -> Iterator[Record]:
        """Every finished match, the oldest first."""
        return (table.record() for table in self._tables("finished NOT NULL ORDER BY finished"))

    def closed_tables(self) -> Iterator[Table]:
        """Those that belong on a shelf."""
        return self._tables("open = 0 OR finished NOT NULL")

    def match_of(self, browser: str, identity: str) -> Table | None:
        condition = "id = (SELECT table_id FROM shelf WHERE browser = ? AND table_id = ?)"
        return next(self._tables(condition, browser, identity), None)

    def put_away_under(self, invite: str) -> Table | None:
        return next(self._tables(f"invite = ? AND {_PUT_AWAY}", invite), None)

    def _shelf(self, browser: str, condition: str, time: str, skip: int) -> list[dict[str, Any]]:
        rows = self._database.execute(
            f"SELECT summary, {time} FROM shelf CROSS JOIN tables ON id = table_id "
            f"WHERE browser = ? AND {condition} ORDER BY {time} DESC LIMIT ? OFFSET ?",
            [browser, SHELF_ROWS, skip],
        )
        return [json.loads(text) | {"time": when} for text, when in rows]

    def unfinished(self, browser: str) -> list[dict[str, Any]]:
        """The latest matches that were put away, each with the time of that."""
        return self._shelf(browser, _PUT_AWAY, "closed", 0)

    def finished(self, browser: str, skip: int = 0) -> list[dict[str, Any]]:
        """A page of matches, the latest first."""
        return self._shelf(browser, "finished NOT NULL", "finished", skip)

    def finished_at(self, table: Table) -> float:
        query = "SELECT finished FROM tables WHERE id = ?"
        return float(self._database.execute(query, [table.id]).fetchone()[0])

    def daily(self, day: str, browser: str) -> dict[str, Any]:
        """How a browser's first attempt stands."""
        query = "SELECT score FROM attempts WHERE day = ? AND browser = ?"
        row = self._database.execute(query, [day, browser]).fetchone()
        state = "new" if row is None else "waiting" if row[0] is None else "done"
        return {"day": day, "state": state, "score": row and row[0]}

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
