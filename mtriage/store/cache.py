"""The store of what can be recomputed: each step's findings, and the current results."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from mtriage.errors import NoSuchElement
from mtriage.store.abridged import card_of, gist_of
from mtriage.store.database import PRIVATE_FOLDER, open_database
from mtriage.store.files import digest_of, replacing, stamp_of

CACHE = f"{PRIVATE_FOLDER}/cache.sqlite"
MIGRATIONS = [
    """
    CREATE TABLE runs (number INTEGER PRIMARY KEY, config TEXT NOT NULL);
    CREATE TABLE digests (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE findings (key BLOB PRIMARY KEY, run INTEGER NOT NULL, found BLOB NOT NULL);
    CREATE TABLE blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE results (
        file TEXT NOT NULL, position TEXT NOT NULL, captured TEXT NOT NULL, run INTEGER NOT NULL,
        id TEXT NOT NULL, content TEXT, path BLOB NOT NULL, day TEXT NOT NULL, gist TEXT NOT NULL,
        card BLOB NOT NULL, result TEXT NOT NULL, weak BLOB NOT NULL, PRIMARY KEY (file, position)
    );
    CREATE INDEX results_by_id ON results (id);
    CREATE INDEX results_in_order ON results (captured, file, position);
    CREATE TABLE published (
        path TEXT PRIMARY KEY, file TEXT NOT NULL, state TEXT NOT NULL, run INTEGER NOT NULL
    );
    CREATE INDEX published_by_file ON published (file);
    CREATE TABLE stages (name TEXT PRIMARY KEY, stage TEXT NOT NULL);
    CREATE TABLE selected (
        selector TEXT NOT NULL, file TEXT NOT NULL, run INTEGER NOT NULL, path BLOB NOT NULL,
        facts BLOB NOT NULL, PRIMARY KEY (selector, file)
    ) WITHOUT ROWID
    """
]
CLOCK_TICK = 2
"""Seconds. On FAT and some shares, a file can change again this soon without its times changing."""

Found = dict[str, Any]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.connection = open_database(folder / CACHE, MIGRATIONS, durable=False)
        self.run = 0

    def begin(self, config: dict[str, Any]) -> None:
        """Start a pass over the source. Results that it does not renew are stale."""
        self.run = (
            self.connection.execute("INSERT INTO runs (config) VALUES (?)", [json.dumps(config)]).lastrowid
            or 0
        )
        self.connection.execute("DELETE FROM runs WHERE number < ?", [self.run])

    def latest_run(self) -> int:
        return int(self.connection.execute("SELECT coalesce(max(number), 0) FROM runs").fetchone()[0])

    def config(self) -> dict[str, Any]:
        row = self.connection.execute("SELECT config FROM runs ORDER BY number DESC").fetchone()
        return dict(json.loads(row[0])) if row else {"analyse": []}

    def commit(self) -> None:
        self.connection.commit()

    def close(self) -> None:
        self.connection.close()

    def digest(self, path: Path, status: os.stat_result) -> str:
        """The hash of a file's content, which is read only if the file has changed."""
        name, stamp = bytes(path), stamp_of(status)
        query = "SELECT digest FROM digests WHERE path = ? AND stamp = ?"
        if known := self.connection.execute(query, (name, stamp)).fetchone():
            return str(known[0])
        digest = digest_of(path)
        if status.st_mtime_ns % 10_000_000 or abs(time.time() - status.st_mtime) > CLOCK_TICK:
            self.connection.execute("REPLACE INTO digests VALUES (?, ?, ?)", (name, stamp, digest))
        return digest

    def finding(self, key: bytes, since: int) -> Found | None:
        row = self.connection.execute(
            "SELECT found FROM findings WHERE key = ? AND run >= ?", (key, since)
        ).fetchone()
        return from_json(row[0]) if row else None

    def keep_finding(self, key: bytes, found: Found) -> None:
        self.connection.execute("REPLACE INTO findings VALUES (?, ?, ?)", (key, self.run, to_json(found)))

    def keep_blobs(self, blobs: dict[str, bytes]) -> None:
        self.connection.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", blobs.items())

    def publish(self, file: str, relative: str, digest: str, origin: Path | None = None) -> Path:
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
        self.connection.execute(
            "REPLACE INTO published VALUES (?, ?, ?, ?)", (relative, file, state, self.run)
        )
        return path

    def keep_result(
        self, file: str, position: str, path: Path, day: str, result: dict[str, Any], weak: list[Found]
    ) -> None:
        captured = result.get("provenance", {}).get("captured", "")
        keys = file, position, captured, self.run, result["id"], result.get("content")
        values = (
            bytes(path),
            day,
            gist_of(result, path),
            card_of(result, day),
            json.dumps(result),
            to_json(weak),
        )
        self.connection.execute(
            "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", keys + values
        )

    def keep_selected(self, selector: str, file: str, path: Path, facts: list[Any]) -> None:
        row = selector, file, self.run, bytes(path), to_json(facts)
        self.connection.execute("REPLACE INTO selected VALUES (?, ?, ?, ?, ?)", row)

    def selected(self, selector: str) -> Iterator[tuple[str, Path, list[Any]]]:
        query = "SELECT file, path, facts FROM selected WHERE selector = ?"
        for file, path, facts in self.connection.execute(query, [selector]):
            yield file, Path(os.fsdecode(path)), from_json(facts)

    def keep_stages(self, stages: dict[str, Any]) -> None:
        rows = [(name, json.dumps(stage)) for name, stage in stages.items()]
        self.connection.executemany("REPLACE INTO stages VALUES (?, ?)", rows)

    def stages(self) -> dict[str, Any]:
        return {name: json.loads(stage) for name, stage in self.connection.execute("SELECT * FROM stages")}

    def withdraw(self, relative: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        (self.folder / relative).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(relative).parents[:-1]:
                (self.folder / parent).rmdir()

    def is_renamed(self, relative: str, file: str) -> bool:
        """Whether the file is current in another letter case, which some file systems take for the same."""
        query = "SELECT path FROM published WHERE file = ? AND run = ? AND path = ? COLLATE NOCASE"
        twins = self.connection.execute(query, (file, self.run, relative))
        old = self.folder / relative
        return old.exists() and any(old.samefile(self.folder / twin) for (twin,) in twins)

    def sweep(self, selector: str, files: Iterable[str] | None, spared: Callable[[str], bool]) -> None:
        """Remove what this pass has not renewed: for the given files, or for all."""
        where = "run < ?" if files is None else "run < ? AND file = ?"
        for values in [[self.run]] if files is None else ([self.run, file] for file in files):
            stale = self.connection.execute(f"SELECT path, file FROM published WHERE {where}", values)
            for relative, file in [row for row in stale if not spared(row[0])]:
                if not self.is_renamed(relative, file):
                    self.withdraw(relative)
                self.connection.execute("DELETE FROM published WHERE path = ?", [relative])
            self.connection.execute(
                f"DELETE FROM selected WHERE {where} AND selector = ?", [*values, selector]
            )
            self.connection.execute(f"DELETE FROM results WHERE {where}", values)

    def rows(self, columns: str) -> Iterator[Any]:
        return self.connection.execute(f"SELECT {columns} FROM results ORDER BY captured, file, position")

    def row(self, number: int) -> tuple[dict[str, Any], str, Path]:
        query = "SELECT result, day, path FROM results WHERE rowid = ?"
        line, day, path = self.connection.execute(query, [number]).fetchone()
        return from_json(line), day, Path(os.fsdecode(path))

    def results_of(self, file: str) -> list[dict[str, Any]]:
        query = "SELECT result FROM results WHERE file = ? ORDER BY position"
        return [from_json(line) for (line,) in self.connection.execute(query, [file])]

    def result(self, name: str) -> tuple[dict[str, Any], Path]:
        """A picture that was read, by its id, and its file."""
        query = "SELECT result, path FROM results WHERE id = ? AND content IS NOT NULL"
        for line, path in self.connection.execute(query, [name]):
            return from_json(line), Path(os.fsdecode(path))
        raise NoSuchElement(f"there is no overlay {name}")
