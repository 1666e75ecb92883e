"""Both stages together: from a page of ink to candidates with their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtriage.media import boxes, ink
from mtriage.media.boxes import Box, Floats
from mtriage.media.ink import Pixels
from mtriage.pack import fusion
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.naming import Named, name
from mtriage.pack.orientation import canonical
from mtriage.pack.pack import Pack
from mtriage.pack.proposals import propose
from mtriage.pack.views import Pyramid


@dataclass(frozen=True)
class Effort:
    proposals: int
    """The most that the classifier looks at, on a sheet up to A3."""
    floor: float
    """The detector's score below which a box is no proposal."""
    turns: tuple[int, ...]
    """The further looks at each mended box: quarter turns, which from 4 on are of its mirror image."""
    detail: float = 1
    """The finest scale, against the usual."""
    strokes: float = 0
    """At the finest scale, it looks only where the ink is as dense as this many strokes across a cell."""
    hurried: bool = False
    """Whether the readers of letters are to do less too."""


EFFORTS = {
    "normal": Effort(72, 0.012, (4, 6), 1.3, 1.5),
    "fast": Effort(20, 0.04, (), 0.8, 3, hurried=True),
}
WORTH_A_SECOND_LOOK = 0.06


@dataclass
class Candidate:
    box: Box
    heading: tuple[float, float]
    dashed: bool
    evidence: dict[str, Any]


def best_of(names: Sequence[str], values: Floats, most: int) -> dict[str, float]:
    order = np.argsort(-values)[:most].tolist()
    return {
        names[at]: max(round(float(values[at]), 4), 1e-4)
        for at in order
        if values[at] > 0.002 or at == order[0]
    }


def distinct(found: Floats, scores: Floats, families: list[str]) -> list[int]:
    """The best of each set of boxes that are the same thing, or parts of it."""
    overlaps = boxes.iou(found, found)
    inside = boxes.intersections(found, found) / (np.minimum.outer(*[boxes.areas(found)] * 2) + 1e-6)
    kin = np.equal.outer(families, families)
    same = (overlaps > 0.65) | (kin & ((overlaps > 0.4) | ((inside > 0.75) & (overlaps > 0.15))))
    kept: list[int] = []
    for index in np.argsort(-scores, kind="stable").tolist():
        if not same[index, kept].any():
            kept.append(index)
    return kept


def merits(named: Named, family_scores: Floats, catalogue: Catalogue) -> Floats:
    """How well the two networks agree that each box holds a symbol of one family."""
    membership = np.equal.outer([catalogue.family(label) for label in catalogue.labels], catalogue.families)
    return np.asarray((named.chances[:, :-1] @ membership * (family_scores + 0.01) ** 0.5).max(axis=1))


def tidiness(coverage: Pixels, symbols: Floats) -> float:
    """0 if at most half of the ink is within these boxes, rising to 1 if nearly all is."""
    stride = max(1, max(coverage.shape) // 300)
    points = np.argwhere(coverage[::stride, ::stride])[:, None, ::-1] * stride
    inside = np.asarray(((points >= symbols[:, :2]) & (points <= symbols[:, 2:])).all(axis=2))
    within = inside.any(axis=1)
    return round(float(np.interp(within.sum() / max(len(points), 1), (0.5, 0.8), (0, 1))), 2)


def read_page(coverage: Pixels, pack: Pack, effort: Effort) -> list[Candidate]:
    coverage, back = canonical(coverage)
    catalogue, page, classifier = pack.catalogue, Pyramid(coverage), pack.network("classifier")
    pen = ink.pen_width(coverage)
    proposals, family_scores = propose(
        coverage, pen, pack.network("detector"), effort.proposals, effort.floor, effort.detail, effort.strokes
    )
    if not len(proposals):
        return []
    named = name(page, proposals, classifier)
    likely = np.flatnonzero((merit := merits(named, family_scores, catalogue)) > WORTH_A_SECOND_LOOK)
    if effort.turns and len(likely):
        groups = [likely[group] for group in boxes.clusters(named.boxes[likely], merit[likely], 0.7)]
        firsts = [group[0] for group in groups]
        again = name(page, named.boxes[firsts], classifier, effort.turns)
        for group in groups:
            family_scores[group[0]] = family_scores[group].max(axis=0)
            family_scores[group[1:]] = 0
        named.boxes[firsts] = (named.boxes[firsts] + 2 * again.boxes) / 3
        for first, second in zip(
            (named.chances, named.headings, named.dashed),
            (again.chances, again.headings, again.dashed),
            strict=True,
        ):
            first[firsts] = (first[firsts] + 2 * second) / 3

    whole = boxes.iou(named.boxes, boxes.as_boxes(ink.extent(coverage)))[:, 0] > 0.6
    tidy = tidiness(coverage, named.boxes[(named.chances[:, -1] < 0.1) & ~whole])
    candidates = [
        Candidate(
            boxes.transformed(tuple(named.boxes[at].tolist()), back),
            tuple((back[:2, :2] @ named.headings[at]).tolist()),
            bool(named.dashed[at] > 0.5),
            {
                "detector": best_of(catalogue.families, family_scores[at], 4),
                "classifier": best_of(catalogue.labels, named.chances[at, :-1], 6),
                "alone": bool(whole[at]),
                "tidy": tidy,
                "pens": max(round(float(boxes.sizes(named.boxes[at]).max()) / pen), 1),
            }
            | ({"hurried": True} if effort.hurried else {}),
        )
        for at in np.flatnonzero(family_scores.any(axis=1))
    ]
    weighed = [fusion.weigh(candidate.evidence, catalogue, pack.calibration) for candidate in candidates]
    # Ranked without doubt about the label: a letter may yet settle that.
    scores = np.array([fusion.presence(w, pack.calibration) for w in weighed], np.float32)
    found = boxes.as_boxes([candidate.box for candidate in candidates])
    kept = distinct(found, scores, [catalogue.family(w.label) for w in weighed])
    # In a picture of one symbol, a doubtful other is a part of it.
    one = max((scores[at] for at in kept if candidates[at].evidence["alone"]), default=0)
    least = pack.calibration.certain if one >= pack.calibration.certain else 0.005
    return [candidates[at] for at in kept if scores[at] >= least]
