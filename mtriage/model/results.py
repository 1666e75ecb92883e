"""A line of results.jsonl, and how it is made from what the steps have found."""

from typing import Any, Literal, NotRequired, Required, TypedDict, cast

from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, is_weak, kind_of

Status = Literal["ok", "skipped", "failed"]


class SentenceRecord(TypedDict):
    """A sentence of a summary."""

    text: str
    marks: NotRequired[list[str]]
    """The ids of the marks that it is about, its subject first."""
    detection: NotRequired[int]
    """The index of its subject in `detections`, if it is there. Only output has it."""


class PlacementRecord(TypedDict, total=False):
    """A Placement as JSON."""

    matrix: list[list[float]]
    error: float
    square: str | None
    reason: str
    marks: list[str]


class Result(TypedDict, total=False):
    """One line of results.jsonl."""

    id: Required[str]
    source: Required[str]
    parent: str
    group: str
    page: int
    time: float
    status: Required[Status]
    reason: str
    provenance: dict[str, Any]
    content: str
    device: str
    width: int
    height: int
    preview: str
    detections: Required[list[MarkRecord]]
    marks: list[MarkRecord]
    placement: PlacementRecord
    summary: list[SentenceRecord]
    data: Required[dict[str, dict[str, Any]]]
    files: list[str]
    corrected: bool
    complete: bool
    complete_for: list[str]
    note: str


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
