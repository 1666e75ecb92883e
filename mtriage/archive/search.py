"""Finds overlays by their tasks, paths and text."""

import os
from typing import Any

from mtriage.archive.archive import Archive
from mtriage.archive.query import Query, Subject, folded
from mtriage.plugins.batch import Result
from mtriage.plugins.options import nearest


def text_of(result: Result) -> str:
    """What steps have read, under `text` in their data; and a web item's title and description."""
    texts = [values.get("text") for values in result["data"].values()]
    texts += map(result.get("provenance", {}).get, ("title", "description"))
    joined = " ".join([text for text in texts if isinstance(text, str)])
    return joined and folded(" ".join(joined.split()))


def search(archive: Archive, text: str) -> tuple[list[dict[str, Any]], list[str]]:
    """The matches, best first; and notes on words that are neither a task nor found anywhere."""
    rows = []
    labels = set(archive.catalogue.labels if archive.catalogue else ())
    for result, _, path in archive.entries(summed_up=False, gist=True):
        if result["status"] == "ok":
            ranked = sorted(result["detections"], key=lambda found: found["score"])
            scores = {found["label"]: found["score"] for found in ranked}
            row: dict[str, Any] = {
                key: result[key] for key in ("id", "source", "page", "time") if key in result
            }
            row |= {
                "path": os.fsdecode(path),
                "tasks": dict(reversed(scores.items())),
                "corrected": "corrected" in result,
            }
            rows.append((Subject(folded(result["id"]), scores, text_of(result)), row))
            labels.update(scores)
    query = Query(text, labels)
    matches = [row | {"score": score} for subject, row in rows if (score := query.test(subject)) is not None]
    unknown = [
        word for word in query.words if not any(word in one.path or word in one.text for one, _ in rows)
    ]
    notes = [f"{word} is no task, and is in no path or text{nearest(word, labels)}" for word in unknown]
    return sorted(matches, key=lambda match: -match["score"]), notes
