"""The CSV export: a row for each mark, and one for each element that has none."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mtriage.files import replacing
from mtriage.model.marks import attributes_of
from mtriage.model.results import Result, all_marks, subject_of

OF_ELEMENT = "id", "source", "page", "time", "status", "reason"
OF_DETECTION = "label", "score", "uncertain", "corrected", "letter", "heading", "dashed"
EDGES = "left", "top", "right", "bottom"


def cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    risky = isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r\n"))
    return f"'{value}" if risky else value


def own_values(result: Result) -> dict[str, object]:
    """The columns that only some elements have: steps' data, facts, the placement and the note."""
    groups: list[tuple[str, Mapping[str, object]]] = list(result["data"].items())
    groups += [("provenance", result.get("provenance", {})), ("placement", result.get("placement", {}))]
    values = {f"{group}.{key}": value for group, items in groups for key, value in items.items()}
    return values | ({"note": result["note"]} if "note" in result else {})


def write_csv(path: Path, results: Callable[[], Iterator[Result]]) -> None:
    own: dict[str, object] = {}
    attributes: dict[str, object] = {}
    for result in results():
        own |= own_values(result)
        attributes |= {name: None for mark in all_marks(result) for name in attributes_of(mark)}
    of_mark = "id", "kind", *attributes
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel knows UTF-8 only by its mark.
        writer = csv.writer(text)
        heads = *OF_ELEMENT, *OF_DETECTION, *EDGES, "summary", *own, *(f"mark.{name}" for name in of_mark)
        writer.writerow(map(cell, heads))
        for result in results():
            said = {subject_of(one): one["text"] for one in result.get("summary", [])}
            values = own_values(result)
            marks: list[Mapping[str, Any]] = [*all_marks(result)] or [{}]
            for mark in marks:
                row = [
                    *map(result.get, OF_ELEMENT),
                    *map(mark.get, OF_DETECTION),
                    *mark.get("box", [None] * 4),
                ]
                row += [said.get(mark.get("id")), *map(values.get, own), *map(mark.get, of_mark)]
                writer.writerow(map(cell, row))
        text.detach()
