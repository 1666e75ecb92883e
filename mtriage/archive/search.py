"""Finds overlays by their tasks, paths and text."""

import json
from typing import Any

from mtriage.archive.archive import Archive
from mtriage.archive.query import Query, Subject, folded
from mtriage.plugins.options import nearest


def search(archive: Archive, text: str) -> tuple[list[dict[str, Any]], list[str]]:
    """The matches, best first; and notes on words that are neither a task nor found anywhere."""
    gists = json.loads(f"[{','.join(archive.gists())}]")
    rows = [(Subject(folded(row["id"]), row["tasks"], words and folded(words)), row) for row, words in gists]
    labels = {label for subject, _ in rows for label in subject.scores}
    labels.update(archive.catalogue.labels if archive.catalogue else ())
    query = Query(text, labels)
    matches = [row | {"score": score} for subject, row in rows if (score := query.test(subject)) is not None]
    for match in matches if archive.cache.has_moved else ():
        match["path"] = str(archive.cache.located(match["path"]))
    unknown = [
        word for word in query.words if not any(word in one.path or word in one.text for one, _ in rows)
    ]
    notes = [f"{word} is no task, and is in no path or text{nearest(word, labels)}" for word in unknown]
    return sorted(matches, key=lambda match: -match["score"]), notes
