"""Applies a correction to a model's marks. They are matched by place, since the model's ids may change."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtriage.model.corrections import Correction
from mtriage.model.labels import LabelSet
from mtriage.model.marks import Detection, MarkRecord, attributes_of, is_weak, kind_of, updated

SAME_LABEL_IOU, ANY_LABEL_IOU = 0.5, 0.75
"""The overlap above which a correction speaks for a mark of its kind: with the same label, and with any."""


def iou(first: Sequence[float], second: Sequence[float]) -> float:
    """For two boxes, without numpy. A box counts as at least a pixel wide and high, so that points match."""
    if first[0] > second[2] or second[0] > first[2] or first[1] > second[3] or second[1] > first[3]:
        return 0

    def area(left: float, top: float, right: float, bottom: float) -> float:
        return max(right - left, 1) * max(bottom - top, 1)

    shared = area(*map(max, first[:2], second[:2]), *map(min, first[2:], second[2:]))
    return shared / (area(*first) + area(*second) - shared)


@dataclass
class Claim:
    """All that a correction says under one id, which is to be matched with one of the model's marks."""

    id: str
    forms: list[Detection]
    is_rejected: bool
    takes_all: bool
    """Whether it was given without an id. It then speaks for every mark at its place."""
    is_open: bool = True

    def affinity(self, mark: MarkRecord) -> tuple[float, bool, bool] | None:
        """The overlap, and whether the id and the label are the same. None if it is not this mark."""
        fits = [
            (overlap, self.id == mark["id"], form.label == mark["label"])
            for form in self.forms
            if (overlap := iou(form.box, mark["box"]))
            > (SAME_LABEL_IOU if form.label == mark["label"] else ANY_LABEL_IOU)
            and form.kind == kind_of(mark)
        ]
        return max(fits) if fits else None


def claims_of(correction: Correction) -> list[Claim]:
    claims = {
        mark.id: Claim(mark.id, [mark], is_rejected=False, takes_all=not given.id)
        for given, mark in zip(correction.kept, correction.with_ids().kept, strict=True)
    }
    for marks, is_rejected in ((correction.rejected, True), (correction.anchors, False)):
        for mark in (mark for mark in marks if mark.id):
            claims.setdefault(mark.id, Claim(mark.id, [], is_rejected, takes_all=False)).forms.append(mark)
    unnamed = (mark for mark in correction.rejected if not mark.id)
    return [*claims.values(), *(Claim("", [mark], is_rejected=True, takes_all=True) for mark in unnamed)]


class Corrector:
    """Call `apply` on what the model found, and again after each later step that changes the marks."""

    def __init__(self, correction: Correction, labels: LabelSet) -> None:
        self.labels, self.complete = labels, correction.complete_kinds
        self.kept = {mark.id: mark.record() for mark in correction.with_ids().kept}
        self.claims = claims_of(correction)
        self.reserved = {claim.id for claim in self.claims}
        self.seen: set[str] = set()
        """The ids that the last call gave out, less those of weak candidates."""

    def match(self, marks: list[MarkRecord]) -> dict[str, str | None]:
        """Greedily, best first. Gives the id that each matched mark takes, or None if it is rejected."""
        pairs = [
            (not claim.is_rejected or not claim.takes_all, affinity, claim, mark)
            for claim in self.claims
            if claim.is_open
            for mark in marks
            if (affinity := claim.affinity(mark))
        ]
        fates: dict[str, str | None] = {}
        for _, _, claim, mark in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
            if claim.is_open and mark["id"] not in fates:
                fates[mark["id"]] = None if claim.is_rejected else claim.id
                claim.is_open = claim.takes_all
                if claim.id in self.kept and "strokes" in mark:
                    self.lend_strokes(self.kept[claim.id], mark)
        return fates

    def lend_strokes(self, kept: MarkRecord, found: MarkRecord) -> None:
        """A mark that was kept as a box alone gets the ink that the model found there."""
        if iou(kept["box"], found["box"]) > ANY_LABEL_IOU:
            kept.setdefault("strokes", found["strokes"])

    def apply(self, marks: list[MarkRecord]) -> tuple[list[MarkRecord], dict[str, str | None]]:
        """What a person kept, then whatever nobody has spoken of; and what became of the ids that changed."""
        present = {mark["id"] for mark in marks} & self.seen
        for claim in self.claims:  # A step may have put a mark of its own in the place of a kept one.
            claim.is_open |= claim.id in self.kept and claim.id not in present
        new = [mark for mark in marks if mark["id"] not in present]
        fates = self.match([mark for mark in new if not is_weak(mark)])
        taken = self.reserved | {mark["id"] for mark in marks}
        for mark in new:
            if kind_of(mark) in self.complete and fates.get(mark["id"]) not in self.kept:
                fates[mark["id"]] = None
            elif mark["id"] in self.reserved and mark["id"] not in fates:
                fates[mark["id"]] = name = self.labels.new_id(kind_of(mark), taken)
                taken.add(name)
        kept, others = dict(self.kept), []
        for mark in (self.labels.relinked(mark, lambda name: fates.get(name, name)) for mark in marks):
            fate = fates.get(mark["id"], mark["id"])
            if fate is None:
                continue
            if fate not in kept:
                others.append(mark if fate == mark["id"] else updated(mark, {"id": fate}))
            elif mark["id"] in present:
                added = {key: value for key, value in attributes_of(mark).items() if key not in kept[fate]}
                kept[fate] = updated(kept[fate], added)
        corrected = [*kept.values(), *others]
        self.seen = {mark["id"] for mark in corrected if not is_weak(mark)}
        return corrected, fates
