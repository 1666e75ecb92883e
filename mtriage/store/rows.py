"""A result as the cache holds it: whole, and in the short forms that search and the pages read."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from mtriage.model.labels import LabelSet
from mtriage.model.marks import MarkRecord
from mtriage.model.results import Result
from mtriage.store.cards import card_of, packed
from mtriage.store.projections import for_search

RESULTS_TABLE = """
    CREATE TABLE results (
        file TEXT NOT NULL, position TEXT NOT NULL, run INTEGER NOT NULL, digest BLOB NOT NULL,
        captured TEXT NOT NULL, id TEXT NOT NULL, content TEXT, pixels TEXT, number INTEGER,
        picture BLOB NOT NULL, path BLOB NOT NULL, day TEXT NOT NULL,
        gist TEXT NOT NULL, card BLOB NOT NULL, packed BLOB NOT NULL, result TEXT NOT NULL,
        weak BLOB NOT NULL, base BLOB, PRIMARY KEY (file, position)
    )
"""
"""The short columns come first, because SQLite reads a row up to the column that is asked for."""


class Stored(NamedTuple):
    """A result, and what is stored beside it."""

    result: Result
    path: Path
    day: str = ""
    weak: Sequence[MarkRecord] = ()
    base: list[MarkRecord] | None = None
    """The marks before the steps that run again after a correction, if those steps changed them."""
    number: int | None = None
    """Its place among the pages or chosen frames of its file."""
    pixels: str | None = None


class Forms(NamedTuple):
    """What search looks through, what the list shows, what the report holds, and the line of JSON."""

    gist: str
    card: bytes
    packed: bytes
    result: str

    @classmethod
    def of(cls, stored: Stored, labels: LabelSet) -> "Forms":
        gist = for_search(result := stored.result, stored.path, labels)
        return cls(gist, to_json(card_of(result, stored.day, gist)), packed(result), json.dumps(result))


def write_row(
    connection: sqlite3.Connection, place: tuple[str, str], run: int, stored: Stored, labels: LabelSet
) -> None:
    """`place` is its file and position. A result that has not changed is only marked as being of this run."""
    result, path, day, weak, base, number, pixels = stored
    others = to_json(weak), None if base is None else to_json(base)
    declared = [kind.attributes for kind in labels.kinds.values()]
    parts = to_json([result, day, number, pixels, declared]), bytes(path), *filter(None, others)
    digest = hashlib.sha256(b"".join(parts)).digest()
    renewal = "UPDATE results SET run = ? WHERE digest = ? AND file = ? AND position = ?"
    if connection.execute(renewal, (run, digest, *place)).rowcount:
        return
    picture = to_json([result.get(name) for name in ("preview", "width", "height")])
    names = result.get("provenance", {}).get("captured", ""), result["id"], result.get("content"), pixels
    row = *place, run, digest, *names, number, picture, bytes(path), day, *Forms.of(stored, labels), *others
    connection.execute(f"REPLACE INTO results VALUES ({', '.join('?' * len(row))})", row)
