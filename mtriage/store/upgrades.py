"""Brings what format 1 stored of a result up to date."""

import json
import os
import sqlite3
from pathlib import Path

from pydantic_core import to_json

from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord
from mtriage.model.results import Result
from mtriage.store.cards import for_report
from mtriage.store.projections import for_search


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
    update = "UPDATE results SET result = ?, weak = ?, gist = ?, card = ? WHERE rowid = ?"
    for (row,) in connection.execute("SELECT rowid FROM results").fetchall():
        query = "SELECT result, weak, path, day FROM results WHERE rowid = ?"
        line, candidates, path, day = connection.execute(query, [row]).fetchone()
        add_ids(result := json.loads(line), weak := json.loads(candidates))
        gist = for_search(result, Path(os.fsdecode(path)), LabelSet())
        connection.execute(
            update, (json.dumps(result), to_json(weak), gist, for_report(result, day, gist), row)
        )
