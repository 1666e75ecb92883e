"""Opens a versioned SQLite database."""

import sqlite3
from pathlib import Path

from mtriage.errors import SetupError

PRIVATE_FOLDER = ".mtriage"


def open_database(path: Path, migrations: list[str], durable: bool) -> sqlite3.Connection:
    """Bring the file to the newest format, whose version is the number of migrations."""
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=120)
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise SetupError(f"{path} is in format {version}, from a newer mtriage; upgrade to open it")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        for number, script in enumerate(migrations[version:], start=version + 1):
            connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")
    except BaseException:
        connection.close()
        raise
    return connection
