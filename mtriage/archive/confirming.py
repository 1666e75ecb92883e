"""Checks a correction that a person sends, and completes it for storing."""

from collections import Counter

from mtriage.errors import InputError
from mtriage.model.corrections import Correction
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, Detection
from mtriage.model.results import Result, all_marks

CONFIRMED = {"id", "kind", "label", "strokes", "heading", "dashed", "letter"}
"""The fields that a person vouches for, beside the box and the attributes."""


def outline(mark: Detection) -> Detection:
    """No more than it takes to find the mark again."""
    return Detection(id=mark.id, kind=mark.kind, label=mark.label, score=0, box=mark.box)


def confirmed(mark: Detection, known: list[Detection], size: tuple[int, int], labels: LabelSet) -> Detection:
    """`known` are the marks that the picture has. What they have is allowed, even if undeclared."""
    declared = labels.kind(mark.kind).labels
    if not any(
        mark.id == one.id and mark.kind == one.kind and mark.attributes == one.attributes for one in known
    ):
        labels.check(mark.record())
    if declared and mark.label not in declared and all(one.label != mark.label for one in known):
        raise InputError(f"{mark.label} is not a label that this folder's steps give to a {mark.kind}")
    left, top, right, bottom = map(round, mark.box)
    box = max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])
    # A mark of another kind may be a point, or a line that runs straight across or down.
    if min(box[2] - box[0], box[3] - box[1]) < (mark.kind == DETECTION):
        raise InputError("a box must cover some of the picture")
    meaning = declared[mark.label].meaning if mark.label in declared else None
    given = mark.model_dump(include=CONFIRMED) | mark.attributes
    return Detection(**given, score=1, box=box, meaning=meaning, corrected=True)


def check_links(mark: Detection, known: dict[str, Detection], labels: LabelSet) -> list[str]:
    """The ids that the mark links to. One that names no mark is refused."""
    links = labels.links_of(mark.record())
    for name, ids in links.items():
        allowed = labels.kind(mark.kind).attributes[name].to
        for target in ids:
            if target not in known:
                raise InputError(f"the {name} of {mark.id or mark.label} names {target}, which is no mark")
            if allowed and known[target].kind not in allowed:
                raise InputError(f"the {name} of a {mark.kind} must be a {' or '.join(allowed)}")
    return [target for ids in links.values() for target in ids]


def checked(sent: Correction, shown: Result, last: Correction, labels: LabelSet) -> Correction:
    """What is stored of the correction. `shown` is the result with the `last` one, which the person saw."""
    size = shown["width"], shown["height"]
    marks = list(map(Detection.model_validate, all_marks(shown)))
    kept = [confirmed(mark, [*last.kept, *marks], size, labels) for mark in sent.kept]
    for name, count in Counter(mark.id for mark in kept if mark.id).items():
        if count > 1:
            raise InputError(f"two kept marks have the id {name}")
    if unknown := set(sent.complete_for) - {*labels.kinds, *last.complete_for}:
        raise InputError(f"this folder's steps give no kind {min(unknown)}")
    # Where an id comes more than once, the later is nearer to what the model found.
    found = (*(mark for mark in marks if not mark.corrected), *last.rejected, *last.anchors, *sent.anchors)
    anchors = {mark.id: outline(mark) for mark in found if mark.id}
    known = anchors | {mark.id: mark for mark in (*sent.rejected, *kept)}
    named = {mark.id for mark in (*kept, *sent.rejected)}
    named.update(target for mark in kept for target in check_links(mark, known, labels))
    return Correction(
        kept=kept,
        rejected=list(map(outline, sent.rejected)),
        anchors=[mark for name, mark in anchors.items() if name in named],
        complete=DETECTION in sent.complete_kinds,
        complete_for=sorted(sent.complete_kinds - {DETECTION}),
        note=sent.note,
        size=size,
    )
