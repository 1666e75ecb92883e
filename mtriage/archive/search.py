"""Finds overlays by their tasks and paths."""

from typing import Any

from mtriage.archive.archive import Archive
from mtriage.archive.query import Query, Subject, folded
from mtriage.plugins.options import nearest


def search(archive: Archive, text: str) -> tuple[list[dict[str, Any]], list[str]]:
    """The matches, best first; and notes on words that are neither a task nor in any path."""
    rows = []
    labels = set(archive.catalogue.labels if archive.catalogue else ())
    for result, _, path in archive.entries(summed_up=False):
        if result["status"] == "ok":
            ranked = sorted(result["detections"], key=lambda found: found["score"])
            scores = {found["label"]: found["score"] for found in ranked}
            row: dict[str, Any] = {
                key: result[key] for key in ("id", "source", "page", "time") if key in result
            }
            row |= {"path": path, "tasks": dict(reversed(scores.items())), "corrected": "corrected" in result}
            rows.append((Subject(folded(result["id"]), scores), row))
            labels.update(scores)
    query = Query(text, labels)
    matches = [row | {"score": score} for subject, row in rows if (score := query.test(subject)) is not None]
    unknown = [word for word in query.words if not any(word in subject.path for subject, _ in rows)]
    notes = [f"{word} is no task, and is in no path{nearest(word, labels)}" for word in unknown]
    return sorted(matches, key=lambda match: -match["score"]), notes
