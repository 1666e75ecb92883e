"""The CSV export: a row for each detection, and one for each element that has none."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from mtriage.files import replacing
from mtriage.model.results import Result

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
    return {
        f"{step}.{key}": value for step, values in result["data"].items() for key, value in values.items()
    }


def write_csv(path: Path, results: Callable[[], Iterator[Result]]) -> None:
    own = list({name: None for result in results() for name in own_values(result)})
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel knows UTF-8 only by its mark.
        writer = csv.writer(text)
        writer.writerow(map(cell, [*OF_ELEMENT, *OF_DETECTION, *EDGES, "summary", *own]))
        for result in results():
            said = {sentence.get("detection"): sentence["text"] for sentence in result.get("summary", [])}
            values = own_values(result)
            detections: list[Result] = result["detections"] or [{}]
            for index, found in enumerate(detections):
                row = [
                    *map(result.get, OF_ELEMENT),
                    *map(found.get, OF_DETECTION),
                    *found.get("box", [None] * 4),
                ]
                writer.writerow(map(cell, [*row, said.get(index if found else None), *map(values.get, own)]))
        text.detach()
