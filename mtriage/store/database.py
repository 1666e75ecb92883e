"""Opens a versioned SQLite database."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from mtriage.errors import SetupError

WAIT_SECONDS = 120
UNWRITABLE = sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM

Migration = str | tuple[str, Callable[[sqlite3.Connection], None]]
"""SQL statements, alone or with a function that then rewrites the rows."""


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, migrations: list[Migration]) -> None:
    if version_of(connection) < len(migrations):
        with connection:
            connection.execute("BEGIN IMMEDIATE")  # Another process may be about to do the same.
            for migration in migrations[version_of(connection) :]:
                script, rewrite = (migration, None) if isinstance(migration, str) else migration
                for statement in script.split(";"):
                    connection.execute(statement)
                if rewrite:
                    rewrite(connection)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")


def refuse_newer(connection: sqlite3.Connection, path: Path, migrations: list[Migration]) -> None:
    if (version := version_of(connection)) > len(migrations):
        raise SetupError(f"{path} is in format {version}, from a newer mtriage; upgrade to open it")


def open_to_write(path: Path, migrations: list[Migration], durable: bool) -> sqlite3.Connection:
    """With a rollback journal, because WAL needs shared memory, which a network share cannot give."""
    connection = sqlite3.connect(path, timeout=WAIT_SECONDS)
    try:
        refuse_newer(connection, path, migrations)
        connection.execute("PRAGMA journal_mode = DELETE")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        connection.execute("PRAGMA cache_spill = OFF")  # A spill shuts readers out until the commit.
        migrate(connection, migrations)
    except BaseException:
        connection.close()
        raise
    return connection


def open_to_read(path: Path, migrations: list[Migration]) -> sqlite3.Connection:
    """A temporary copy in the newest format, of a file that cannot be brought to it."""
    logged = path.with_name(f"{path.name}-wal").exists()
    address = f"file:{quote(bytes(path), safe='')}"  # Slashes too, or a share is taken for a host.
    copy = sqlite3.connect("")
    with closing(sqlite3.connect(f"{address}?mode=ro&immutable={int(not logged)}", uri=True)) as stored:
        refuse_newer(stored, path, migrations)
        stored.backup(copy)
    migrate(copy, migrations)
    copy.execute("PRAGMA query_only = ON")
    return copy


def open_database(path: Path, migrations: list[Migration], durable: bool) -> sqlite3.Connection:
    """Bring the file to the newest format, whose version is the number of migrations."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        try:
            return open_to_write(path, migrations, durable)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in UNWRITABLE or not path.exists():
                raise
            return open_to_read(path, migrations)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise
        remedy = "restore it from a backup" if durable else "delete it and run again"
        raise SetupError(f"{path} is damaged; {remedy}") from error
