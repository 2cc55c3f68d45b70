"""All finished matches as records."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from scopa_env import InputError, Record, write_records
from scopa_table.storage import database
from scopa_table.storage.store import Store


def export(folder: Path, file: Path) -> int:
    """Gives how many were written."""
    count = 0

    def counted(records: Iterator[Record]) -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    with database.reading(folder) as connection:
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
