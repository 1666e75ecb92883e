"""Copies of the files taken from a card or an inbox. They cannot be recomputed, so they stand apart."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtriage.errors import InputError
from mtriage.files import digest_of, portable, replacing
from mtriage.model.layout import ORIGINALS
from mtriage.store.database import Migration, open_database

MIGRATIONS: list[Migration] = [
    """
    CREATE TABLE originals (
        id TEXT PRIMARY KEY, source TEXT NOT NULL, digest TEXT NOT NULL, copy TEXT NOT NULL,
        provenance TEXT NOT NULL, companion TEXT, current INTEGER NOT NULL DEFAULT 1
    );
    CREATE INDEX originals_by_digest ON originals (digest);
    CREATE INDEX originals_by_source ON originals (source)
    """
]


@dataclass(slots=True)
class Original:
    id: str
    source: str
    digest: str
    copy: str
    provenance: dict[str, Any]
    companion: str | None


class Originals:
    """An index of the copies. Rows and copies are only ever added."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / ORIGINALS
        self.connection = open_database(self.folder / "index.sqlite", MIGRATIONS, durable=True)

    def close(self) -> None:
        self.connection.close()

    def where(self, condition: str, *values: str) -> Iterator[Original]:
        query = f"SELECT * FROM originals WHERE current AND {condition}"
        for name, source, digest, copy, provenance, companion, _ in self.connection.execute(query, values):
            yield Original(name, source, digest, copy, json.loads(provenance), companion)

    def __iter__(self) -> Iterator[Original]:
        return self.where("1")

    def with_content(self, digest: str) -> list[Original]:
        return list(self.where("digest = ?", digest))

    def named(self, source: str) -> list[Original]:
        return list(self.where("source = ?", source))

    def path(self, copy: str) -> Path:
        return self.folder / copy

    def copy(self, path: Path, copy: str, digest: str) -> None:
        """Copy the file, and read the copy back to be sure of it."""
        target = self.path(copy)
        with path.open("rb") as source, replacing(target) as output:
            shutil.copyfileobj(source, output)
            output.flush()
            if digest_of(Path(output.name)) != digest:
                raise InputError("its copy differs from it: the file changed, or the medium is failing")
            status = os.fstat(source.fileno())
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))

    def set_companion(self, original: Original, companion: str) -> None:
        """The file that is read in its place has arrived after it."""
        original.companion = companion
        with self.connection:
            self.connection.execute(
                "UPDATE originals SET companion = ? WHERE id = ?", [companion, original.id]
            )

    def add(self, wanted_id: str, path: Path, original: Original, replaces: list[Original]) -> None:
        """Keep the file under the id, or a numbered form of it. What it replaces keeps its copy."""
        name = portable(original.source.rpartition("/")[2])
        original.copy = f"{original.digest[:2]}/{original.digest[2:18]}/{name}"
        self.copy(path, original.copy, original.digest)
        with self.connection:
            for old in replaces:
                retire = "UPDATE originals SET current = 0, id = id || '/' || rowid WHERE id = ?"
                self.connection.execute(retire, [old.id])
            original.id, number = wanted_id, 1
            while self.connection.execute("SELECT 1 FROM originals WHERE id = ?", [original.id]).fetchone():
                number += 1
                original.id = f"{wanted_id}~{number}"
            row = (
                original.id,
                original.source,
                original.digest,
                original.copy,
                json.dumps(original.provenance),
            )
            self.connection.execute(
                "INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?, 1)", (*row, original.companion)
            )
