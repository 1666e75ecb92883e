"""What people have put right. It cannot be recomputed, so it has a database of its own."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import Field

from mtriage.plugins.detection import Detection, Model, public
from mtriage.store.database import open_database

CORRECTIONS = "corrections.sqlite"
MIGRATIONS = [
    """
    CREATE TABLE corrections (
        number INTEGER PRIMARY KEY, content TEXT NOT NULL, saved REAL NOT NULL, correction TEXT NOT NULL
    );
    CREATE INDEX corrections_by_content ON corrections (content)
    """
]
MOST_BOXES = 2000
SAME_SYMBOL, SAME_PLACE = 0.5, 0.75
"""The overlap at which a correction speaks for a detection: with the same label, and with any."""


class Correction(Model):
    """All that has been said of one picture. In a `complete` one, there is nothing but what is `kept`."""

    kept: list[Detection] = Field([], max_length=MOST_BOXES)
    rejected: list[Detection] = Field([], max_length=MOST_BOXES)
    complete: bool = False

    def applied_to(self, detections: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """What a person kept, then whatever else the model found that nobody has spoken of."""
        kept = [public(found.model_dump(mode="json", exclude_defaults=True)) for found in self.kept]
        if self.complete or not detections:
            return kept
        from mtriage.media.boxes import as_boxes, iou

        judged = [*self.kept, *self.rejected]
        overlaps = iou(
            as_boxes([found["box"] for found in detections]), as_boxes([one.box for one in judged])
        )
        return kept + [
            found
            for found, row in zip(detections, overlaps.tolist(), strict=True)
            if not any(
                overlap > (SAME_SYMBOL if one.label == found["label"] else SAME_PLACE)
                for one, overlap in zip(judged, row, strict=True)
            )
        ]


class Corrections:
    """By the picture's content. Rows are only added, and a picture's newest counts."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / CORRECTIONS

    def query(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        with closing(open_database(self.path, MIGRATIONS, durable=True)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def current(self) -> dict[str, tuple[int, Correction]]:
        """Each picture's revision number and correction."""
        newest = "SELECT content, max(number), correction FROM corrections GROUP BY content"
        rows: list[Any] = self.query(newest) if self.path.exists() else []
        return {content: (number, Correction.model_validate_json(text)) for content, number, text in rows}

    def of(self, content: str) -> tuple[int, Correction]:
        newest = "SELECT number, correction FROM corrections WHERE content = ? ORDER BY number DESC LIMIT 1"
        rows: list[Any] = self.query(newest, content) if self.path.exists() else []
        return (rows[0][0], Correction.model_validate_json(rows[0][1])) if rows else (0, Correction())

    def save(self, content: str, correction: Correction, after: int) -> bool:
        """False, and nothing is saved, if somebody has saved another since the revision `after`."""
        insert = """
            INSERT INTO corrections (content, saved, correction) SELECT ?1, ?2, ?3
            WHERE (SELECT coalesce(max(number), 0) FROM corrections WHERE content = ?1) = ?4 RETURNING number
        """
        return bool(
            self.query(insert, content, time.time(), correction.model_dump_json(exclude_defaults=True), after)
        )

    def carry_over(self, old: str, new: str) -> None:
        """A file has gained pages, and with them another digest."""
        for content, (_, correction) in self.current().items():
            digest, _, page = content.partition("#")
            if digest == old:
                self.save(f"{new}#{page or 1}", correction, after=0)
