"""A line of results.jsonl, and how it is made from what the steps have found."""

from typing import Any, Literal, NotRequired, Required, TypedDict, cast

from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, is_weak, kind_of

Status = Literal["ok", "skipped", "failed"]


class SentenceRecord(TypedDict):
    """A sentence of a summary."""

    text: str
    """Plain text."""
    marks: NotRequired[list[str]]
    """The ids of the marks that it is about, its subject first."""
    detection: NotRequired[int]
    """The index of its subject in `detections`, if it is there. Only output has it."""


class PlacementRecord(TypedDict, total=False):
    """A Placement as JSON."""

    matrix: list[list[float]]
    """Takes x, y, 1 in the source's pixels to metres east and north within `square`, up to scale."""
    error: float
    """How far off it may be, in metres."""
    square: str | None
    """The name of the grid square, if it is known."""
    reason: str
    """Why there is no matrix."""
    marks: list[str]
    """The ids of the marks that it rests on."""


class Result(TypedDict, total=False):
    """One line of results.jsonl."""

    id: Required[str]
    """The element's name, such as day1/scan.pdf#2."""
    source: Required[str]
    """Its file's path from the selector's source."""
    parent: str
    """The id of the file that it is a page, a frame or a child of."""
    group: str
    """The group that the selector put it in."""
    page: int
    """Its page, from 1."""
    time: float
    """Seconds from the start of its video."""
    status: Required[Status]
    """Whether it is "ok", "skipped" or "failed"."""
    reason: str
    """Why it was skipped, or failed."""
    provenance: dict[str, Any]
    """The selector's facts about its file."""
    content: str
    """The file's SHA-256, with the page or time."""
    device: str
    """Where its networks ran: "cpu" or "cuda"."""
    width: int
    """The picture's width in pixels, as a viewer shows it."""
    height: int
    """The picture's height in pixels, as a viewer shows it."""
    preview: str
    """The report's picture, as a path from the results folder."""
    detections: Required[list[MarkRecord]]
    """The marks that have no kind. Each is a dict of a Detection's fields, attributes and links."""
    marks: list[MarkRecord]
    """The marks of every other kind, in the same form."""
    placement: PlacementRecord
    """Where the picture lies on the ground, or why that is not known."""
    summary: list[SentenceRecord]
    """The sentences about it."""
    data: Required[dict[str, dict[str, Any]]]
    """Each step's own values, by the step's name."""
    files: list[str]
    """The files that steps wrote for it, as paths from the results folder."""
    corrected: bool
    """Whether it has a correction."""
    complete: bool
    """Whether a person has said that its detections are complete."""
    complete_for: list[str]
    """The other kinds that a person has said are complete."""
    note: str
    """A person's note."""


def all_marks(result: Result) -> list[MarkRecord]:
    """Its detections, then its marks of other kinds."""
    return [*result["detections"], *result.get("marks", ())]


def subject_of(sentence: SentenceRecord) -> str | None:
    """The id of the mark that the sentence is about, if it is about one."""
    return next(iter(sentence.get("marks", ())), None)


def public(mark: MarkRecord, labels: LabelSet) -> MarkRecord:
    """A stored mark as the outputs show it, with every attribute that its kind declares."""
    kind = kind_of(mark)
    shown: dict[str, Any] = {"id": mark["id"]} | ({} if kind == DETECTION else {"kind": kind})
    shown |= {"label": mark["label"], "score": mark["score"], "box": None}
    shown |= {"letter": None, "uncertain": False} if kind == DETECTION else {"uncertain": False}
    shown |= mark
    shown.pop("cutoff", None)
    for name in ("box", "letter_box"):
        if name in shown:
            shown[name] = [round(edge) for edge in shown[name]]
    for name, attribute in labels.kinds[kind].attributes.items() if kind in labels.kinds else ():
        if shown.get(name) is None:
            shown[name] = [] if attribute.type == "links" else None
    return cast(MarkRecord, shown)


def with_marks(
    result: Result, candidates: list[MarkRecord], summary: list[SentenceRecord] | None, labels: LabelSet
) -> Result:
    """The result with these in place of its own. Weak candidates are left out, as is any link to one."""
    strong = [mark for mark in candidates if not is_weak(mark)]
    present = {mark["id"]: mark["id"] for mark in strong}
    shown = [public(labels.relinked(mark, present.get), labels) for mark in strong]
    result = result.copy()
    result["detections"] = [mark for mark in shown if "kind" not in mark]
    result.pop("marks", None)
    if len(shown) > len(result["detections"]) or labels.kinds.keys() - {DETECTION}:
        result["marks"] = [mark for mark in shown if "kind" in mark]
    if summary is not None:
        indexes = {mark["id"]: index for index, mark in enumerate(result["detections"])}
        result["summary"] = []
        for sentence in summary:
            result["summary"].append(said := SentenceRecord(text=sentence["text"]))
            if ids := [name for name in sentence.get("marks", ()) if name in present]:
                said["marks"] = ids
                if ids[0] in indexes:
                    said["detection"] = indexes[ids[0]]
    return result
