"""Brings what format 1 stored of a result up to date."""

import json
import os
import sqlite3
from pathlib import Path

from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord
from mtriage.model.results import Result
from mtriage.store.rows import Stored, write_row


def add_ids(result: Result, weak: list[MarkRecord]) -> None:
    """Its detections had no ids, and its sentences knew them by index alone."""
    marks = result["detections"] + weak
    taken = {mark.get("id") for mark in marks}
    for mark in marks:
        if not mark.get("id"):
            mark["id"] = LabelSet().new_id(DETECTION, taken)
            taken.add(mark["id"])
    for sentence in result.get("summary", ()):
        if "marks" not in sentence and 0 <= sentence.get("detection", -1) < len(result["detections"]):
            sentence["marks"] = [marks[sentence["detection"]]["id"]]


def upgrade_results(connection: sqlite3.Connection) -> None:
    rows = connection.execute("SELECT file, position, run, path, day, result, weak FROM format_1_results")
    for file, position, run, path, day, line, candidates in rows:
        add_ids(result := json.loads(line), weak := json.loads(candidates))
        write_row(
            connection, (file, position), run, Stored(result, Path(os.fsdecode(path)), day, weak), LabelSet()
        )
    connection.execute("DROP TABLE format_1_results")
