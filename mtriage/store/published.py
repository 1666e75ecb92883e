"""The previews and the analysers' files in a results folder, and their contents in the cache."""

import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from mtriage.files import replacing, stamp_of
from mtriage.model.layout import PREVIEWS

PREVIEW_NAME = re.compile(r"[0-9a-f]{32}\.jpg")


class Published:
    """Each file belongs to a selected `file`, and stays for as long as each new `run` puts it there again."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self.connection = folder, connection

    def keep_blobs(self, blobs: dict[str, bytes]) -> None:
        self.connection.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())

    def has_blobs(self, digests: Iterable[str]) -> bool:
        query = "SELECT 1 FROM blobs WHERE digest = ?"
        return all(self.connection.execute(query, [digest]).fetchone() for digest in digests)

    def drop_blobs(self, digests: set[str]) -> None:
        """Erase those that no published file is a copy of."""
        self.connection.execute("PRAGMA secure_delete = ON")
        unused = "NOT EXISTS (SELECT 1 FROM published WHERE state BETWEEN ?1 AND ?1 || '~')"
        self.connection.executemany(f"DELETE FROM blobs WHERE digest = ?1 AND {unused}", zip(digests))
        self.connection.execute("PRAGMA secure_delete = OFF")

    def put(self, run: int, file: str, relative: str, digest: str, origin: Path | None = None) -> Path:
        """Put a blob, or a copy of `origin`, in the folder, while the results of `file` refer to it."""
        path = self.folder / relative
        known = self.connection.execute("SELECT state FROM published WHERE path = ?", [relative]).fetchone()
        if not path.exists() or known != (state := f"{digest} {stamp_of(path.stat())}",):
            with replacing(path, durable=False) as output:
                if origin:
                    with origin.open("rb") as source:
                        shutil.copyfileobj(source, output)
                else:
                    query = "SELECT content FROM blobs WHERE digest = ?"
                    output.write(self.connection.execute(query, [digest]).fetchone()[0])
            state = f"{digest} {stamp_of(path.stat())}"
        self.connection.execute("REPLACE INTO published VALUES (?, ?, ?, ?)", (relative, file, state, run))
        return path

    def adopt(self, run: int, file: str, relatives: Iterable[str]) -> None:
        """Record files that are in the folder already."""
        rows = [(relative, file, run) for relative in relatives]
        self.connection.executemany("REPLACE INTO published VALUES (?, ?, '', ?)", rows)

    def withdraw(self, relative: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        with suppress(PermissionError):  # On Windows, a file that is open cannot be removed.
            (self.folder / relative).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(relative).parents[:-1]:
                (self.folder / parent).rmdir()

    def is_renamed(self, run: int, relative: str, file: str) -> bool:
        """Whether the file is current in another letter case, which some file systems take for the same."""
        query = "SELECT path FROM published WHERE file = ? AND run = ? AND path = ? COLLATE NOCASE"
        twins = self.connection.execute(query, (file, run, relative))
        old = self.folder / relative
        return old.exists() and any(old.samefile(self.folder / twin) for (twin,) in twins)

    def stray_previews(self) -> set[str]:
        """Files that are named as previews are, and that no result has."""
        names = (path.name for path in (self.folder / PREVIEWS).glob("*.jpg"))
        there = {f"{PREVIEWS}/{name}" for name in names if PREVIEW_NAME.fullmatch(name)}
        return there - {path for (path,) in self.connection.execute("SELECT path FROM published")}

    def sweep(self, run: int, file: str | None, spared: Callable[[str], bool]) -> set[str]:
        """Withdraw what the run has not renewed, of one file or all. Returns the blobs that should go too."""
        where, values = ("run < ?", [run]) if file is None else ("run < ? AND file = ?", [run, file])
        stale = self.connection.execute(f"SELECT path, file, state FROM published WHERE {where}", values)
        unwanted = set()
        for relative, owner, state in [row for row in stale if not spared(row[0])]:
            if not self.is_renamed(run, relative, owner):
                self.withdraw(relative)
            self.connection.execute("DELETE FROM published WHERE path = ?", [relative])
            has_results = self.connection.execute("SELECT 1 FROM results WHERE file = ?", [owner]).fetchone()
            if relative.startswith(f"{PREVIEWS}/") or not has_results:
                unwanted.add(state[:64])
        return unwanted
