"""What one step has found, and what all the steps so far have. Both are JSON, so that they can be stored."""

from typing import Any, TypedDict

from mtriage.model.marks import MarkRecord, updated
from mtriage.model.results import PlacementRecord, SentenceRecord


class Found(TypedDict, total=False):
    """One step's findings as they are stored. Each file is the digest of its content."""

    marks: list[MarkRecord]
    removes: list[str]
    updates: dict[str, dict[str, Any]]
    placement: PlacementRecord
    summary: list[SentenceRecord]
    data: dict[str, Any]
    files: dict[str, str]
    copies_file: bool
    children: dict[str, str]
    skip: str
    image: bool
    """Whether it gave an image, which is not stored."""
    device: str
    used: str
    """"name" or "provenance", if the step looked at more than the content."""
    parts: list[Any]
    """From the engine's step `expand`: the pixel count, page and time of each page or frame."""
    size: tuple[int, int]
    """From the engine's step `decode`, as are `pixels` and `preview`: the width and height."""
    pixels: str
    preview: str


class State(TypedDict, total=False):
    """What is known of an element."""

    width: int
    height: int
    pixels: str
    """The digest of the decoded picture."""
    device: str
    marks: list[MarkRecord]
    """Of every kind, weak candidates too."""
    base: list[MarkRecord]
    """The marks as they were before the steps that run again after a correction."""
    placement: PlacementRecord
    summary: list[SentenceRecord]
    data: dict[str, dict[str, Any]]
    preview: str
    files: list[str]


def marks_after(marks: list[MarkRecord], found: Found) -> list[MarkRecord]:
    removed, updates = set(found.get("removes", ())), found.get("updates", {})
    kept = (mark for mark in marks if mark["id"] not in removed)
    earlier = [updated(mark, updates[mark["id"]]) if mark["id"] in updates else mark for mark in kept]
    return earlier + found.get("marks", [])


def fold(state: State, step: str, found: Found) -> State:
    """What is known of an element once a step's findings are added."""
    state = state.copy()
    if "size" in found:
        state["width"], state["height"] = found["size"]
        state["pixels"] = found["pixels"]
    if "marks" in found or "removes" in found or "updates" in found:
        state["marks"] = marks_after(state.get("marks", []), found)
    if "device" in found:
        state["device"] = found["device"]
    if "placement" in found:
        state["placement"] = found["placement"]
    if "summary" in found:
        state["summary"] = state.get("summary", []) + found["summary"]
    if "data" in found:
        state["data"] = state.get("data", {}) | {step: found["data"]}
    return state
