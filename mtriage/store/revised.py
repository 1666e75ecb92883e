"""Corrected results as they were last worked out, so that search and the report need not run any step."""

import sqlite3
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from mtriage.model.layout import PRIVATE_FOLDER
from mtriage.store.database import Migration, open_database
from mtriage.store.rows import Forms

REVISED = f"{PRIVATE_FOLDER}/revised.sqlite"
MIGRATIONS: list[Migration] = [
    "CREATE TABLE revised (key BLOB PRIMARY KEY, gist TEXT, card BLOB, packed BLOB, result TEXT)"
]


class Revised:
    """It is apart from the cache, because a server writes it while a run may be writing that.

    A key is a hash of the result, its correction and the chain, so an entry is never out of date.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / REVISED
        self.new: dict[bytes, Forms] = {}
        self.used: set[bytes] = set()

    @cached_property
    def connection(self) -> sqlite3.Connection | None:
        return open_database(self.path, MIGRATIONS, durable=False) if self.path.exists() else None

    def close(self) -> None:
        if connection := vars(self).pop("connection", None):
            connection.close()

    def get(self, key: bytes, form: str) -> Any:
        """One of the Forms; None if it is not there."""
        self.used.add(key)
        if key in self.new or not self.connection:
            return getattr(self.new.get(key), form, None)
        rows = self.connection.execute(f"SELECT {form} FROM revised WHERE key = ?", [key]).fetchall()
        return rows[0][0] if rows else None

    def save(self) -> None:
        """After a pass over all the results: store what is new, and erase what was not asked for."""
        if self.new or self.path.exists():
            with closing(open_database(self.path, MIGRATIONS, durable=False)) as connection, connection:
                connection.execute("PRAGMA secure_delete = ON")
                unused = {key for (key,) in connection.execute("SELECT key FROM revised")} - self.used
                connection.executemany("DELETE FROM revised WHERE key = ?", zip(unused))
                rows = [(key, *forms) for key, forms in self.new.items()]
                connection.executemany("REPLACE INTO revised VALUES (?, ?, ?, ?, ?)", rows)
