"""The store of what can be recomputed: each step's findings, and the current results."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from mtriage.errors import NoSuchElement
from mtriage.files import digest_of, stamp_of
from mtriage.model.labels import LabelSet
from mtriage.model.layout import PRIVATE_FOLDER
from mtriage.model.results import Result
from mtriage.model.state import Found
from mtriage.store.database import Migration, open_database
from mtriage.store.moves import relocated
from mtriage.store.published import Published
from mtriage.store.rows import RESULTS_TABLE, Stored, write_row
from mtriage.store.upgrades import upgrade_results

CACHE = f"{PRIVATE_FOLDER}/cache.sqlite"
MIGRATIONS: list[Migration] = [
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
    """,
    (
        f"""
    ALTER TABLE results RENAME TO format_1_results;
    DROP INDEX results_by_id;
    DROP INDEX results_in_order;
    {RESULTS_TABLE};
    CREATE INDEX results_by_id ON results (id);
    CREATE INDEX results_in_order ON results (captured, file, position);
    CREATE INDEX results_by_content ON results (content);
    CREATE INDEX selected_by_file ON selected (file);
    CREATE INDEX published_by_state ON published (state)
    """,
        upgrade_results,
    ),
]
STORED = "result, path, day, weak, base, number"
IN_MEMORY = Path(":memory:")
ROWS_AT_ONCE = 100
CLOCK_TICK = 2
"""Seconds. On FAT and some shares, a file can change again this soon without its times changing."""


class Pictured(NamedTuple):
    """What a picture is known by. A result from format 1 has no digest of its pixels."""

    content: str
    id: str
    pixels: str | None
    preview: str | None
    width: int
    height: int


class Cache:
    def __init__(self, folder: Path, in_memory: bool = False) -> None:
        self.folder = folder
        self.connection = open_database(IN_MEMORY if in_memory else folder / CACHE, MIGRATIONS, durable=False)
        self.published = Published(folder, self.connection)
        self.run = 0

    def begin(self, config: dict[str, Any]) -> None:
        """Start a pass over the source. Results that it does not renew are stale."""
        if self.has_moved:
            self.connection.create_function("located", 1, lambda path: bytes(self.located(path)))
            for table in ("results", "selected"):
                self.connection.execute(f"UPDATE {table} SET path = located(path)")
            self.last_folder = str(self.place)
        self.run = (
            self.connection.execute("INSERT INTO runs (config) VALUES (?)", [json.dumps(config)]).lastrowid
            or 0
        )
        self.connection.execute("DELETE FROM runs WHERE number < ?", [self.run])

    @cached_property
    def place(self) -> Path:
        return self.folder.resolve()

    @cached_property
    def last_folder(self) -> str:
        """Where the folder was when its paths were stored."""
        return str(self.config().get("folder", self.place))

    @property
    def has_moved(self) -> bool:
        return self.last_folder != str(self.place)

    def located(self, stored: bytes | str) -> Path:
        return relocated(os.fsdecode(stored), self.last_folder, self.place)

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

    def keep_result(self, file: str, position: str, stored: Stored, labels: LabelSet) -> None:
        write_row(self.connection, (file, position), self.run, stored, labels)

    def keep_selected(self, selector: str, file: str, path: Path, facts: list[Any]) -> None:
        row = selector, file, self.run, bytes(path), to_json(facts)
        self.connection.execute("REPLACE INTO selected VALUES (?, ?, ?, ?, ?)", row)

    def selected(self, selector: str) -> Iterator[tuple[str, Path, list[Any]]]:
        query = "SELECT file, path, facts FROM selected WHERE selector = ?"
        for file, path, facts in self.connection.execute(query, [selector]).fetchall():
            yield file, self.located(path), from_json(facts)

    def keep_stages(self, stages: dict[str, Any]) -> None:
        rows = [(name, json.dumps(stage)) for name, stage in stages.items()]
        self.connection.executemany("REPLACE INTO stages VALUES (?, ?)", rows)

    def stages(self) -> dict[str, Any]:
        return {name: json.loads(stage) for name, stage in self.connection.execute("SELECT * FROM stages")}

    def stale(self) -> set[str]:
        """The files that have a result which this pass has not renewed."""
        return {
            file for (file,) in self.connection.execute("SELECT file FROM results WHERE run < ?", [self.run])
        }

    def renew(self, files: set[str]) -> None:
        """Keep the results of files that this pass could not see."""
        for table in ("results", "published", "selected"):
            query = f"UPDATE {table} SET run = ? WHERE file IN (SELECT value FROM json_each(?))"
            self.connection.execute(query, (self.run, json.dumps(list(files))))

    def sweep(self, selector: str, files: Iterable[str] | None, spared: Callable[[str], bool]) -> None:
        """Remove what this pass has not renewed: for the given files, or for all."""
        where = "run < ?" if files is None else "run < ? AND file = ?"
        unwanted = set()
        for file in [None] if files is None else files:
            values = [self.run] if file is None else [self.run, file]
            self.connection.execute(f"DELETE FROM results WHERE {where}", values)
            self.connection.execute(
                f"DELETE FROM selected WHERE {where} AND selector = ?", [*values, selector]
            )
            unwanted |= self.published.sweep(self.run, file, spared)
        self.published.drop_blobs(unwanted)
        for relative in self.published.stray_previews() if files is None else ():
            self.published.withdraw(relative)

    def files(self) -> set[str]:
        return {file for (file,) in self.connection.execute("SELECT DISTINCT file FROM results")}

    def files_read(self) -> dict[str, tuple[Path, set[str]]]:
        """Each file that has a good result: where it was, and the digests that it is known by."""
        query = """
            SELECT file, coalesce(selected.path, results.path), substr(content, 1, 64),
                (SELECT digest FROM digests WHERE path = coalesce(selected.path, results.path))
            FROM results LEFT JOIN selected USING (file) WHERE gist != '' ORDER BY selected.run DESC
        """
        files: dict[str, tuple[Path, set[str]]] = {}
        for file, path, *digests in self.connection.execute(query).fetchall():
            files.setdefault(file, (self.located(path), set()))[1].update(filter(None, digests))
        return files

    def pictures(self, content: str | None = None) -> list[Pictured]:
        """All of them, or those with the content."""
        columns = "content, id, pixels, picture"
        where, values = ("= ?", [content]) if content else ("IS NOT NULL", [])
        rows = self.connection.execute(f"SELECT {columns} FROM results WHERE content {where}", values)
        return [Pictured(content, name, pixels, *from_json(rest)) for content, name, pixels, rest in rows]

    def rows(self, columns: str) -> Iterator[Any]:
        """In order, some at a time. An open query would keep a run from committing."""
        order, last = "captured, file, position", ("", "", "")
        query = f"SELECT {order}, {columns} FROM results WHERE ({order}) > (?, ?, ?) ORDER BY {order} LIMIT ?"
        while rows := self.connection.execute(query, [*last, ROWS_AT_ONCE]).fetchall():
            last = rows[-1][:3]
            yield from (row[3:] for row in rows)

    def row(self, file: str, position: str, columns: str) -> tuple[Any, ...] | None:
        """None if a run has just removed it."""
        query = f"SELECT {columns} FROM results WHERE file = ? AND position = ?"
        return next(iter(self.connection.execute(query, (file, position)).fetchall()), None)

    def parsed(self, row: Sequence[Any]) -> Stored:
        """From the columns in STORED."""
        line, path, day, weak, base, number = row
        # The outputs' form of a candidate has no cut-off, and any above its score keeps it weak.
        candidates = [mark | {"cutoff": 1} for mark in from_json(weak)]
        return Stored(from_json(line), self.located(path), day, candidates, base and from_json(base), number)

    def results_of(self, file: str) -> list[Result]:
        query = "SELECT result FROM results WHERE file = ? ORDER BY position"
        return [from_json(line) for (line,) in self.connection.execute(query, [file])]

    def rows_of(self, content: str, columns: str) -> list[Any]:
        return self.connection.execute(
            f"SELECT {columns} FROM results WHERE content = ?", [content]
        ).fetchall()

    def picture(self, name: str) -> Stored:
        """A picture that was read, by its id."""
        return self.parsed(self.picture_row(name, STORED))

    def picture_row(self, name: str, columns: str) -> tuple[Any, ...]:
        query = f"SELECT {columns} FROM results WHERE id = ? AND content IS NOT NULL"
        for row in self.connection.execute(query, [name]).fetchall():
            return tuple(row)
        raise NoSuchElement(f"there is no overlay {name}")
