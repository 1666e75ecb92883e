"""What the pages need of a result: a short card for the list, and the whole of it for the sheet viewer."""

import base64
import json
import zlib
from collections import defaultdict
from itertools import pairwise
from typing import Any

from pydantic_core import to_json

from mtriage.model.marks import MarkRecord, kind_of
from mtriage.model.results import Result, all_marks

ON_A_CARD = {"id", "source", "status", "reason", "width", "height", "preview"}
NOT_SHOWN = {"parent", "group", "page", "time", "content", "device"}
NOT_SHOWN_OF_A_MARK = {"evidence", "pack", "letter_box"}
NO_FACET = {"captured", "description", "latitude", "longitude"}
LONGEST_FACT = 100


def doubts_of(result: Result) -> list[MarkRecord]:
    """Detections come first in review. Marks of other kinds count only where there is none."""
    return [mark for mark in result["detections"] or all_marks(result) if mark["uncertain"]]


def doubt_of(result: Result) -> float:
    return round(sum(1 - mark["score"] for mark in doubts_of(result)), 3)


def subject_of(gist: str) -> dict[str, Any]:
    """What `mtriage search` looks through, from the same stored form. Only the page's script folds it."""
    match, text, terms, attributes, writing = json.loads(gist)
    values = {name: list(map(str, given)) for name, given in attributes.items()}
    for name, value in match.get("provenance", {}).items():
        values.setdefault(name, []).append(str(value))
    return {"scores": match["tasks"], "text": text, "terms": terms, "values": values, "writing": writing}


def card_of(result: Result, day: str, gist: str) -> dict[str, Any]:
    card: dict[str, Any] = {key: value for key, value in result.items() if key in ON_A_CARD}
    marks = all_marks(result)
    labels: dict[str, dict[str, int]] = defaultdict(dict)
    for mark in sorted(marks, key=lambda mark: not mark["uncertain"]):
        labels[kind_of(mark)][mark["label"]] = int(not mark["uncertain"])
    edges = list(zip(*(mark["box"] for mark in marks), strict=True))
    facts = {
        name: str(value)
        for name, value in result.get("provenance", {}).items()
        if name not in NO_FACET and isinstance(value, str | int) and len(str(value)) <= LONGEST_FACT
    }
    extras = {
        "extent": edges and [*map(min, edges[:2]), *map(max, edges[2:])],
        "headline": next((one["text"] for one in result.get("summary", ())), None),
        "labels": labels,
        "doubts": len(doubts_of(result)),
        "doubt": doubt_of(result),
        "state": "complete" if result.get("complete") else result.get("corrected") and "corrected",
        "facts": facts,
        "subject": gist and subject_of(gist),
    }
    return card | {"day": day} | {key: value for key, value in extras.items() if value}


def shown(mark: MarkRecord) -> dict[str, object]:
    """Each point of a stroke is given as a step from the last, which compresses better."""
    fields = {
        key: value for key, value in mark.items() if key not in NOT_SHOWN_OF_A_MARK and value is not None
    }
    fields["strokes"] = [
        [(x - left, y - top) for (left, top), (x, y) in pairwise([[0, 0], *stroke])]
        for stroke in mark.get("strokes", ())
    ]
    return fields


def packed(result: Result) -> bytes:
    """The result as compressed JSON in Base64."""
    whole = {key: value for key, value in result.items() if value and key not in NOT_SHOWN}
    whole |= {
        "detections": [*map(shown, result["detections"])],
        "marks": [*map(shown, result.get("marks", ()))],
    }
    return base64.b64encode(zlib.compress(to_json(whole), 4))
