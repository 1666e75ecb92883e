"""Reads a page with a format 1 pack. It has no stroke networks, so the detector proposes at every size."""

from dataclasses import dataclass

import numpy as np

from mtriage.media import boxes, ink
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Flags
from mtriage.pack import views
from mtriage.pack.classification import Classified, classify
from mtriage.pack.fusion import Evidence, decide
from mtriage.pack.pack import Pack
from mtriage.pack.proposals import propose
from mtriage.pack.symbol import Found, best_of, suppress
from mtriage.pack.views import Pyramid


@dataclass(frozen=True)
class Effort:
    proposals: int
    """The most that the classifier looks at, on a sheet up to A3."""
    floor: float
    """The detector's score below which a box is no proposal."""
    rotations: tuple[int, ...]
    """Test-time rotations for each refined box, in quarter turns. From 4 on, they are mirrored."""
    detail: float = 1
    """The finest scale, against the usual."""
    strokes: float = 0
    """At the finest scale, it looks only where the ink is as dense as this many strokes across a cell."""


EFFORTS = {
    "normal": Effort(72, 0.012, (4, 6), 1.3, 1.5),
    "fast": Effort(20, 0.04, (), 0.8, 3),
}
WORTH_A_SECOND_LOOK = 0.06


def conflicts(found: Floats, families: list[str]) -> Flags:
    """Shape (n, n): whether two boxes are the same thing, or one is a part of the other."""
    overlaps = boxes.iou(found, found)
    inside = boxes.intersections(found, found) / (np.minimum.outer(*[boxes.areas(found)] * 2) + 1e-6)
    kin = np.equal.outer(families, families)
    return np.asarray((overlaps > 0.65) | (kin & ((overlaps > 0.4) | ((inside > 0.75) & (overlaps > 0.15)))))


def tidiness(coverage: Pixels, symbols: Floats) -> float:
    """0 if at most half of the ink is within these boxes, rising to 1 if nearly all is."""
    stride = max(1, max(coverage.shape) // 300)
    points = np.argwhere(coverage[::stride, ::stride])[:, None, ::-1] * stride
    inside = np.asarray(((points >= symbols[:, :2]) & (points <= symbols[:, 2:])).all(axis=2))
    within = inside.any(axis=1)
    return round(float(np.interp(within.sum() / max(len(points), 1), (0.5, 0.8), (0, 1))), 2)


def read_boxes(coverage: Pixels, pack: Pack, effort: Effort) -> list[Found]:
    catalogue, page, pen = pack.catalogue, Pyramid(coverage), ink.pen_width(coverage)

    def classified(found: Floats, rotations: tuple[int, ...]) -> Classified:
        windows = views.crop_windows(found)
        return classify(page.crops(windows), windows, pack.network("classifier"), rotations)

    proposals, family_scores = propose(
        coverage, pen, pack.network("detector"), effort.proposals, effort.floor, effort.detail, effort.strokes
    )
    if not len(proposals):
        return []
    named = classified(proposals, (0,))
    agreement = (named.probabilities[:, :-1] @ pack.membership * (family_scores + 0.01) ** 0.5).max(axis=1)
    likely = np.flatnonzero(agreement > WORTH_A_SECOND_LOOK)
    if effort.rotations and len(likely):
        groups = [likely[group] for group in boxes.nms_groups(named.boxes[likely], agreement[likely], 0.7)]
        for group in groups:
            family_scores[group[0]] = family_scores[group].max(axis=0)
            family_scores[group[1:]] = 0
        firsts = [group[0] for group in groups]
        named.average_in(firsts, classified(named.boxes[firsts], effort.rotations), len(effort.rotations))

    whole = boxes.iou(named.boxes, boxes.as_boxes(ink.extent(coverage)))[:, 0] > 0.6
    tidy = tidiness(coverage, named.boxes[(named.probabilities[:, -1] < 0.1) & ~whole])
    symbols = []
    for at in np.flatnonzero(family_scores.any(axis=1)):
        evidence: Evidence = {
            "detector": best_of(catalogue.families, family_scores[at], 4),
            "classifier": best_of(catalogue.labels, named.probabilities[at, :-1], 6),
            "alone": bool(whole[at]),
            "tidy": tidy,
            "pens": max(round(float(boxes.sizes(named.boxes[at]).max()) / pen), 1),
        }
        box, heading = tuple(named.boxes[at].tolist()), tuple(named.headings[at].tolist())
        decision = decide(evidence, catalogue, pack.manifest)
        symbols.append(Found(box, heading, bool(named.dashed[at] > 0.5), evidence, decision))
    scores = np.array([symbol.decision.presence(pack.manifest) for symbol in symbols], np.float32)
    families = [catalogue.family(symbol.decision.label) for symbol in symbols]
    same = conflicts(boxes.as_boxes([symbol.box for symbol in symbols]), families)
    return [symbols[at] for at in suppress(symbols, scores, scores, same, pack.manifest.certain)]
