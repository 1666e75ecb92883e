"""Short forms of a result. They are stored beside it, since parsing a whole archive takes seconds."""

import json
from pathlib import Path
from typing import Any

from pydantic_core import to_json

SHOWN = "id", "source", "status", "reason", "width", "height", "preview", "summary", "data", "files"
SHOWN_OF_A_DETECTION = "label", "score", "box", "uncertain", "corrected"


def text_of(result: dict[str, Any]) -> str:
    """What steps have read, under `text` in their data; and a web item's title and description."""
    texts = [values.get("text") for values in result["data"].values()]
    texts += map(result.get("provenance", {}).get, ("title", "description"))
    return " ".join(word for text in texts if isinstance(text, str) for word in text.split())


def gist_of(result: dict[str, Any], path: Path) -> str:
    """What a search shows, and the text that it looks through. Empty for what was not read."""
    if result["status"] != "ok":
        return ""
    tasks: dict[str, float] = {}
    for found in sorted(result["detections"], key=lambda found: -found["score"]):
        tasks.setdefault(found["label"], found["score"])
    gist: dict[str, Any] = {key: result[key] for key in ("id", "source", "page", "time") if key in result}
    gist |= {"path": str(path), "tasks": tasks, "corrected": "corrected" in result}
    return json.dumps([gist, text_of(result)])


def card_of(result: dict[str, Any], day: str) -> bytes:
    """What the report shows."""
    shown = {key: result[key] for key in (*SHOWN, "corrected", "complete") if result.get(key)}
    detections = [
        {key: found[key] for key in SHOWN_OF_A_DETECTION if key in found} for found in result["detections"]
    ]
    return to_json(shown | {"day": day, "detections": detections})
