"""An element on its way through the chain, and the result that it ends as."""

import re
from dataclasses import dataclass, field
from typing import cast

from mtriage.model.labels import LabelSet
from mtriage.model.results import Result, Status, with_marks
from mtriage.model.state import Found, State
from mtriage.plugins.element import Place
from mtriage.text import readable

LOOKS_LIKE_A_CHILD = re.compile(r"#(?=(t=)?[\d.]+$)")


def id_of(source: str) -> str:
    return LOOKS_LIKE_A_CHILD.sub("%23", readable(source)) if "#" in source else readable(source)


@dataclass(slots=True)
class Job:
    """`file` is the id of the selected file, and `position` the element's place in order within it."""

    file: str
    place: Place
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
    state: State = field(default_factory=State)
    problem: str | None = None
    companion: str | None = None
    worked: bool = False
    alone: bool = False
    """Whether a job for equal content has shown that there is nothing to share."""

    def result(self, state: State, status: Status, reason: str | None, labels: LabelSet) -> Result:
        """The line of results.jsonl."""
        place, is_ok = self.place, status == "ok"
        fields = {
            "id": place.id,
            "source": place.source,
            "parent": self.parent,
            "group": self.group,
            "page": place.page,
            "time": place.time,
            "status": status,
            "reason": reason and readable(reason),
            "provenance": place.provenance or None,
            "content": self.content if is_ok and "width" in state else None,
            "device": state.get("device", "cpu"),
            **{key: state.get(key) for key in ("width", "height", "preview")},
            "detections": [],
            "placement": state.get("placement") if is_ok else None,
            "data": state.get("data", {}),
            "files": state.get("files"),
        }
        result = cast(Result, {key: value for key, value in fields.items() if value is not None})
        return with_marks(result, state.get("marks", []), state.get("summary"), labels) if is_ok else result
