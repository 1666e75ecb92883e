"""What people have put right. It cannot be recomputed, so it has a database of its own."""

import errno
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mtriage.model.corrections import Correction
from mtriage.store.cache import Pictured
from mtriage.store.database import Migration, open_database

CORRECTIONS = "corrections.sqlite"
MIGRATIONS: list[Migration] = [
    """
    CREATE TABLE corrections (
        number INTEGER PRIMARY KEY, content TEXT NOT NULL, saved REAL NOT NULL, correction TEXT NOT NULL
    );
    CREATE INDEX corrections_by_content ON corrections (content)
    """,
    """
    CREATE TABLE pictures (
        content TEXT NOT NULL, pixels TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (content, pixels)
    ) WITHOUT ROWID
    """,
    "ALTER TABLE corrections ADD COLUMN edit TEXT",
]


class Corrections:
    """By the picture's content. Rows are only added, and a picture's newest counts.

    The table `pictures` has the digest of each content's pixels, by which a correction is found again
    when the file is saved anew. Where format 1 left no digest, the preview's name stands in for it.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / CORRECTIONS

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(open_database(self.path, MIGRATIONS, durable=True)) as connection, connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error), str(self.path)) from error

    def query(self, statement: str, *values: object) -> list[Any]:
        with self.opened() as connection:
            return connection.execute(statement, values).fetchall()

    def revisions(self) -> list[tuple[str, int, str]]:
        """Each picture's content, newest revision number, and correction as JSON."""
        newest = "SELECT content, max(number), correction FROM corrections GROUP BY content"
        return self.query(newest) if self.path.exists() else []

    def newest(self) -> dict[str, str]:
        return {content: text for content, _, text in self.revisions()}

    def current(self) -> dict[str, tuple[int, Correction]]:
        return {
            content: (number, Correction.model_validate_json(text))
            for content, number, text in self.revisions()
        }

    def of(self, content: str) -> tuple[int, Correction]:
        newest = "SELECT number, correction FROM corrections WHERE content = ? ORDER BY number DESC LIMIT 1"
        rows: list[Any] = self.query(newest, content) if self.path.exists() else []
        return (rows[0][0], Correction.model_validate_json(rows[0][1])) if rows else (0, Correction())

    def latest(self) -> int:
        """The number of the newest revision of any picture."""
        rows = self.query("SELECT max(number) FROM corrections") if self.path.exists() else [[0]]
        return int(rows[0][0] or 0)

    def changed(self, since: int) -> set[str]:
        """The contents that have a later revision than this."""
        later = "SELECT content FROM corrections WHERE number > ?"
        return {content for (content,) in self.query(later, since)} if self.path.exists() else set()

    def history(self, content: str) -> list[tuple[int, str | None]]:
        """A picture's revisions, newest first, each with the key of the edit that made it."""
        revisions = "SELECT number, edit FROM corrections WHERE content = ? ORDER BY number DESC"
        return self.query(revisions, content) if self.path.exists() else []

    def revision(self, number: int) -> Correction:
        rows = self.query("SELECT correction FROM corrections WHERE number = ?", number)
        return Correction.model_validate_json(rows[0][0]) if rows else Correction()

    def save(self, content: str, correction: Correction, after: int, edit: str | None = None) -> bool:
        """False, and nothing is saved, if somebody has saved another since the revision `after`."""
        insert = """
            INSERT INTO corrections (content, saved, correction, edit) SELECT ?1, ?2, ?3, ?5
            WHERE (SELECT coalesce(max(number), 0) FROM corrections WHERE content = ?1) = ?4 RETURNING number
        """
        return bool(
            self.query(
                insert, content, time.time(), correction.model_dump_json(exclude_defaults=True), after, edit
            )
        )

    def link(self, pictures: list[Pictured]) -> None:
        """Note the pixels of those that have a correction, and the size that format 1 left out."""
        insert = """
            INSERT INTO pictures SELECT ?1, ?2, ?3 WHERE EXISTS (SELECT 1 FROM corrections WHERE content = ?1)
            ON CONFLICT DO NOTHING
        """
        size = """
            UPDATE corrections SET correction = json_set(correction, '$.size', json_array(?2, ?3))
            WHERE content = ?1 AND json_extract(correction, '$.size') IS NULL
        """
        with self.opened() as connection:
            connection.executemany(size, [(p.content, p.width, p.height) for p in pictures])
            connection.executemany(insert, [(p.content, p.pixels or p.preview or "", p.id) for p in pictures])

    def follow(self, pictures: list[Pictured], known: set[str]) -> list[str]:
        """Give each picture the newest correction of its pixels, and name the corrections that match none.

        A content that was `known` before this pass keeps a correction of its own.
        """
        self.link(pictures)
        current, names = self.current(), {}
        alike = defaultdict(list)
        for content, pixels, name in self.query("SELECT content, pixels, id FROM pictures"):
            alike[pixels].append(content)
            names[content] = name
        matched = set()
        for picture in pictures:
            contents = alike.get(picture.pixels, []) + alike.get(picture.preview, [])
            matched.update(contents)
            if contents and not (picture.content in known and picture.content in current):
                revision, own = current.get(picture.content, (0, Correction()))
                _, newest = max((current[content] for content in contents), key=lambda found: found[0])
                if newest != own:
                    self.save(picture.content, newest, after=revision)
        self.link(pictures)
        shown = [current[content][1] for content in matched]
        return sorted(
            {
                names.get(content, f"the picture with content {content[:12]}{content[64:]}")
                for content, (_, correction) in current.items()
                # One without a name may have been carried over to a file that gained pages.
                if content not in matched
                and not correction.is_empty
                and (content in names or correction not in shown)
            }
        )

    def carry_over(self, old: str, new: str) -> None:
        """A file has gained pages, and with them another digest."""
        for content, (_, correction) in self.current().items():
            digest, _, page = content.partition("#")
            if digest == old:
                self.save(f"{new}#{page or 1}", correction, after=0)
