"""From a page of ink to its symbols: strokes are grouped, candidates are verified, and the best are kept."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mtriage.media import boxes, ink
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Flags, as_xy, find_segments, lengths_of
from mtriage.pack import box_reading, views
from mtriage.pack.candidates import Candidates, find_candidates, shared_ink
from mtriage.pack.classification import Classified, classify
from mtriage.pack.fusion import Evidence, decide
from mtriage.pack.orientation import canonical
from mtriage.pack.pack import Pack
from mtriage.pack.symbol import Found, best_of, suppress
from mtriage.pack.views import Pyramid

EffortName = Literal["normal", "fast"]


@dataclass(frozen=True)
class Effort:
    scales: tuple[float, ...]
    """The page is cut into segments once for each of these factors on its pen's width."""
    candidates: int
    """The most that the classifier looks at, on a page of up to USUAL_SEGMENTS."""
    rotations: tuple[int, ...]
    """Test-time rotations for each likely candidate, in quarter turns. From 4 on, they are mirrored."""
    detector: bool


EFFORTS = {"normal": Effort((1, 1.3), 60, (5,), True), "fast": Effort((1.1,), 24, (), False)}
USUAL_SEGMENTS = 1500
WORTH_A_SECOND_LOOK = 0.12
WHOLENESS = 0.1
"""NMS ranks by the score times this power of the ink, so that a whole symbol beats an equally likely part."""
SHARED_INK = 0.5
"""Of two symbols, the weaker goes if they share this much of the smaller one's ink."""


def verify(found: Candidates, page: Pyramid, pack: Pack, rotations: tuple[int, ...]) -> Classified:
    windows, points = views.crop_windows(found.boxes), as_xy(found.segments.pixels)
    crops = page.crops(windows, [points[row] for row in found.members], found.segments.pen)
    classified = classify(crops, windows, pack.network("classifier"))
    likely = np.flatnonzero(classified.probabilities[:, -1] < 1 - WORTH_A_SECOND_LOOK)
    if rotations and len(likely):
        again = classify(crops[likely], windows[likely], pack.network("classifier"), rotations)
        classified.average_in(likely, again, len(rotations))
    return classified


def evidence_for(found: Candidates, classified: Classified, pack: Pack) -> list[Evidence]:
    segments, catalogue = found.segments, pack.catalogue
    lengths = lengths_of(segments.points)
    own = found.members @ lengths
    return [
        {
            "classifier": best_of(catalogue.labels, classified.probabilities[at, :-1], 6),
            "strokes": best_of(catalogue.labels, found.labels[at], 5),
            "detector": best_of(catalogue.families, found.families[at], 3),
            "alone": bool(own[at] > 0.85 * lengths.sum()),
            "pens": max(round(float(boxes.sizes(classified.boxes[at]).max()) / segments.pen), 1),
        }
        for at in range(len(own))
    ]


def conflicts(found: Candidates, refined: Floats, families: list[str]) -> Flags:
    """Shape (n, n): whether two candidates cannot both be symbols."""
    shared = shared_ink(found.members, found.segments)
    twins = np.equal.outer(families, families) & (boxes.iou(refined, refined) > 0.65)
    return np.asarray(twins | (shared > SHARED_INK * np.minimum.outer(*[shared.diagonal()] * 2)))


def read_strokes(coverage: Pixels, pack: Pack, effort: Effort) -> list[Found]:
    pen = ink.pen_width(coverage)
    scales = [segments for factor in effort.scales if (segments := find_segments(coverage, pen * factor))]
    if not scales:
        return []
    most = round(effort.candidates * max(1, len(scales[0]) / USUAL_SEGMENTS))
    found = find_candidates(scales, pack, most, coverage if effort.detector else None, pen)
    if not len(found.boxes):
        return []
    classified = verify(found, Pyramid(coverage), pack, effort.rotations)
    symbols = [
        Found(
            tuple(classified.boxes[at].tolist()),
            tuple(classified.headings[at].tolist()),
            bool(classified.dashed[at] > 0.5),
            evidence,
            decide(evidence, pack.catalogue, pack.manifest),
        )
        for at, evidence in enumerate(evidence_for(found, classified, pack))
    ]
    # They are ranked without doubt about the label, since a letter may yet settle that.
    scores = np.array([symbol.decision.presence(pack.manifest) for symbol in symbols], np.float32)
    same = conflicts(found, classified.boxes, [pack.catalogue.family(one.decision.label) for one in symbols])
    ranks = scores * (found.members @ lengths_of(found.segments.points) ** 0.7) ** WHOLENESS
    kept = suppress(symbols, scores, ranks.astype(np.float32), same, pack.manifest.certain)
    taken = np.zeros(len(found.segments), bool)
    for at in kept:  # Each segment goes to the best symbol that claims it.
        symbols[at].strokes = list(as_xy(found.segments.pixels[found.members[at] & ~taken]))
        taken |= found.members[at]
    return [symbols[at] for at in sorted(kept, key=lambda at: -scores[at])]


def read_page(coverage: Pixels, pack: Pack, effort: EffortName = "normal") -> list[Found]:
    """The symbols of a page whose ink is 255, best first, down to very weak ones."""
    coverage, back = canonical(coverage)
    if pack.reads_strokes:
        symbols = read_strokes(coverage, pack, EFFORTS[effort])
    else:
        symbols = box_reading.read_boxes(coverage, pack, box_reading.EFFORTS[effort])
    for symbol in symbols:
        symbol.box = boxes.transformed(symbol.box, back)
        symbol.heading = tuple((back[:2, :2] @ symbol.heading).tolist())
        symbol.strokes = [
            np.asarray(stroke @ back[:2, :2].T + back[:2, 2], np.float32) for stroke in symbol.strokes
        ]
    return symbols
