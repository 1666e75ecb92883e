"""What the scheduler and the workers say to each other."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from mtriage.plugins.element import Place

Found = dict[str, Any]
"""One step's findings as they are stored: JSON, with each file as the hash of its content."""


@dataclass(slots=True)
class Task:
    """One element to take along `route`. `known` are the stored findings of its first steps."""

    number: int
    place: Place
    stamp: str
    route: tuple[int, ...]
    known: list[Found]
    state: Found
    pixels: int = 0


@dataclass(slots=True)
class Outcome:
    """The findings of the steps after the known ones, as far as they got."""

    number: int
    found: list[Found] = field(default_factory=list)
    blobs: dict[str, bytes] = field(default_factory=dict)
    failure: str | None = None
    fatal: bool = False


class Executor(Protocol):
    """Where work runs."""

    def has_room(self) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self) -> list[Outcome]:
        """Wait a short while for outcomes. Every task gets one, even if its worker dies."""

    def close(self) -> None: ...


def is_final(found: Found) -> bool:
    """Whether the element goes no further: it was dropped, or its children take over."""
    return "skip" in found or "parts" in found or "children" in found


def blobs_of(found: Found) -> list[str]:
    files = [*found.get("files", {}).values(), *found.get("children", {}).values()]
    return [*files, found["preview"]] if "preview" in found else files


def fold(state: Found, step: str, found: Found) -> Found:
    """What is known of an element once a step's findings are added."""
    state = {**state, **found.get("size", {})}
    if "detections" in found or "replace" in found:
        earlier = [] if found.get("replace") else state.get("detections", [])
        state["detections"] = earlier + found.get("detections", [])
        if found.get("replace") and "summary" in state:  # Its sentences point at detections that have gone.
            state["summary"] = [{"text": sentence["text"]} for sentence in state["summary"]]
    state |= {key: found[key] for key in ("device", "pixels") if key in found}
    if "summary" in found:
        state["summary"] = state.get("summary", []) + found["summary"]
    if "data" in found:
        state["data"] = state.get("data", {}) | {step: found["data"]}
    return state
