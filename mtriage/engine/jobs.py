"""An element on its way through the chain, and the result that it ends as."""

import re
from dataclasses import dataclass, field
from typing import Any

from mtriage.engine.tasks import Found
from mtriage.plugins.detection import public
from mtriage.plugins.element import Place
from mtriage.plugins.text import readable

LOOKS_LIKE_A_CHILD = re.compile(r"#(?=(t=)?[\d.]+$)")


def id_of(source: str) -> str:
    return LOOKS_LIKE_A_CHILD.sub("%23", readable(source)) if "#" in source else readable(source)


@dataclass(slots=True)
class Job:
    """`file` is the id of the selected file, and `position` the element's place in order within it."""

    file: str
    place: Place
    provenance: dict[str, Any]
    route: tuple[int, ...] = ()
    key: bytes = b""
    content: str = ""
    """The file's digest, and the page or time: what corrections are kept by."""
    stamp: str = ""
    day: str = ""
    position: str = ""
    parent: str | None = None
    group: str | None = None
    home: str = ""
    """The element that it is a page, a frame or the only child of, if not its own id."""
    verdicts: dict[int, Found] = field(default_factory=dict)
    """For each step that has compared it with its group."""
    pixels: int = 0
    state: Found = field(default_factory=dict)
    problem: str | None = None
    companion: str | None = None
    worked: bool = False
    alone: bool = False
    """Whether a job for equal content has shown that there is nothing to share."""

    def result(self, state: Found, status: str, reason: str | None) -> tuple[dict[str, Any], list[Found]]:
        """The line of results.jsonl, and the weak candidates that it leaves out."""
        place = self.place
        result: Found = {
            "id": place.id,
            "source": place.source,
            "parent": self.parent,
            "group": self.group,
            "page": place.page,
            "time": place.time,
        }
        result |= {
            "status": status,
            "reason": reason and readable(reason),
            "provenance": self.provenance or None,
        }
        result["content"] = self.content if status == "ok" and "width" in state else None
        result["device"] = state.get("device", "cpu")
        result |= {key: state.get(key) for key in ("width", "height", "preview")}
        candidates = state.get("detections", []) if status == "ok" else []
        strong = [public(found) for found in candidates if found["score"] >= found.get("cutoff", 0)]
        weak = [public(found) for found in candidates if found["score"] < found.get("cutoff", 0)]
        later = {"detections": strong, "summary": state.get("summary") if status == "ok" else None}
        later |= {"data": state.get("data", {}), "files": state.get("files")}
        return {key: value for key, value in (result | later).items() if value is not None}, weak
