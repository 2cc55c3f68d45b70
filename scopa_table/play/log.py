"""Where the server reports what goes wrong."""

import logging
import sqlite3

log = logging.getLogger("scopa_table")


def log_failure(deed: str, error: Exception) -> None:
    if isinstance(error, sqlite3.Error):
        log.error("Cannot %s (%s). Check the data folder's disk.", deed, error)
    else:
        log.error("Cannot %s. This is a fault of scopa-table.", deed, exc_info=error)
