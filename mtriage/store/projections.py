"""What search and the report need of a result. It is stored, since parsing a whole archive takes seconds."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from mtriage.model.ground import extent_of
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, attributes_of, kind_of
from mtriage.model.results import Result, all_marks

IN_A_MATCH = {"id", "source", "page", "time", "provenance"}
NOT_SHOWN = {"parent", "group", "page", "time", "content", "device"}
NOT_SHOWN_OF_A_MARK = {"evidence", "pack", "meaning", "letter_box", "strokes"}


def for_search(result: Result, path: Path, labels: LabelSet) -> str:
    """JSON of what a match shows, its text, its terms' scores and its attributes' values by name.

    It is empty for what was not read. The terms are the kinds, labels and choices of its marks.
    """
    if result["status"] != "ok":
        return ""
    facts = result.get("provenance", {})
    texts = [values.get("text") for values in result["data"].values()]
    texts += [*(value for key, value in facts.items() if key != "captured"), result.get("note")]
    tasks: dict[str, float] = {}
    terms: dict[str, float] = {}
    values: dict[str, list[Any]] = defaultdict(list)
    for mark in sorted(all_marks(result), key=lambda mark: -mark["score"]):
        if (kind := kind_of(mark)) == DETECTION:
            tasks.setdefault(mark["label"], mark["score"])
        else:
            terms.setdefault(kind, mark["score"])
            terms.setdefault(mark["label"], mark["score"])
        for name, value in attributes_of(mark).items():
            attribute = labels.kind(kind).attributes.get(name)
            if value is None or attribute is None or attribute.is_link or attribute.type == "point":
                continue
            values[name] += [value] * (value not in values[name])
            if attribute.type == "choice":
                terms.setdefault(value, mark["score"])
            elif attribute.type == "text":
                texts.append(value)
    match = {key: value for key, value in result.items() if key in IN_A_MATCH}
    match |= {"path": str(path), "tasks": tasks, "corrected": "corrected" in result}
    if extent := extent_of(result):
        match["ground"] = extent._asdict()
    # Each text has a line of its own, so that a phrase cannot run on from one into the next.
    text = "\n".join(dict.fromkeys(" ".join(text.split()) for text in texts if isinstance(text, str)))
    return json.dumps([match, text, terms, values])


def for_report(result: Result, day: str) -> bytes:
    def shown(marks: list[MarkRecord]) -> list[dict[str, object]]:
        return [
            {
                key: value
                for key, value in mark.items()
                if key not in NOT_SHOWN_OF_A_MARK and value is not None
            }
            for mark in marks
        ]

    card = {key: value for key, value in result.items() if value and key not in NOT_SHOWN}
    card |= {"day": day, "detections": shown(result["detections"]), "marks": shown(result.get("marks", []))}
    return to_json(card)
