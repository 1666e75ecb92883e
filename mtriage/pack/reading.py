"""From a page of ink to its symbols: strokes are grouped, candidates are verified, and the best are kept."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Flags, as_xy
from mtriage.pack import box_reading, views
from mtriage.pack.candidates import Candidates, find_candidates
from mtriage.pack.classification import Classified, classify
from mtriage.pack.fusion import Evidence, decide
from mtriage.pack.grouping import ink_iou, ink_weights, shared_ink
from mtriage.pack.orientation import canonical
from mtriage.pack.pack import Pack
from mtriage.pack.page_graph import PageGraph, graph_of
from mtriage.pack.proposals import propose_compact
from mtriage.pack.symbol import Found, best_of, suppress
from mtriage.pack.views import Pyramid

EffortName = Literal["normal", "fast"]


@dataclass(frozen=True)
class Effort:
    candidates: int
    """The most that the classifier looks at, on a page of up to USUAL_SEGMENTS."""
    variants: int
    """The most of them that may be one symbol, with more or less of the ink around it."""
    detector: bool


EFFORTS = {"normal": Effort(40, 3, True), "fast": Effort(20, 1, False)}
LEAST_PROMISE = 0.17
VARIANT = 0.4
"""The IoU of their ink from which two candidates are variants of each other."""
USUAL_SEGMENTS = 1500
WHOLENESS = 0.2
"""NMS ranks by the score times this power of the ink, so that a whole symbol beats an equally likely part."""
SHARED_INK = 0.55
"""Of two symbols, the weaker goes if they share this much of the smaller one's ink."""


def verify(found: Candidates, page: Pyramid, pack: Pack) -> Classified:
    windows, points = views.crop_windows(found.boxes), as_xy(found.segments.pixels)
    crops = page.crops(windows, [points[row] for row in found.members], found.segments.pen)
    return classify(crops, windows, pack.network("classifier"))


def evidence_for(found: Candidates, classified: Classified, pack: Pack) -> list[Evidence]:
    segments, catalogue = found.segments, pack.catalogue
    return [
        {
            "classifier": best_of(catalogue.labels, classified.probabilities[at, :-1], 6),
            "strokes": best_of(catalogue.labels, found.labels[at], 5),
            "detector": best_of(catalogue.families, found.families[at], 3),
            "alone": bool(found.whole[at]),
            "pens": max(round(float(boxes.sizes(classified.boxes[at]).max()) / segments.pen), 1),
        }
        for at in range(len(found.boxes))
    ]


def conflicts(found: Candidates, refined: Floats, families: list[str]) -> Flags:
    """Shape (n, n): whether two candidates cannot both be symbols."""
    shared = shared_ink(found.members, found.members, found.segments.points)
    twins = np.equal.outer(families, families) & (boxes.iou(refined, refined) > 0.65)
    return np.asarray(twins | (shared > SHARED_INK * np.minimum.outer(*[shared.diagonal()] * 2)))


def shared_out(members: Flags, weights: Floats, best_first: list[int]) -> dict[int, Flags]:
    """Each segment goes to the best symbol that claims it.

    One that is mostly the ink of several better ones, such as an arm each of two guards, is left out.
    """
    owned, taken = {}, np.zeros(members.shape[1], bool)
    for at in best_first:
        if (members[at] & taken) @ weights <= SHARED_INK * (members[at] @ weights):
            owned[at] = members[at] & ~taken
            taken |= members[at]
    return owned


def candidates_of(graph: PageGraph, pack: Pack, effort: Effort) -> Candidates | None:
    """Those that are worth the classifier's time; None if there is none."""
    if not graph.usual:
        return None
    most = round(effort.candidates * max(1, len(graph.usual.segments) / USUAL_SEGMENTS))
    detected = None
    if effort.detector:
        detected = propose_compact(graph.ink, graph.pen, pack.network("detector"), most)
    found = find_candidates(graph.usual, detected, pack)
    alike, kept = ink_iou(found.members, found.members, found.segments.points) > VARIANT, list[int]()
    for at, promise in enumerate(found.promise):
        has_room = len(kept) < most and alike[at, kept].sum() < effort.variants
        if found.whole[at] or (has_room and promise > LEAST_PROMISE):
            kept.append(at)
    return found[np.array(kept)] if kept else None


def read_strokes(graph: PageGraph, pack: Pack, effort: Effort) -> list[Found]:
    if not (found := candidates_of(graph, pack, effort)):
        return []
    classified = verify(found, Pyramid(graph.ink), pack)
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
    weights = ink_weights(found.segments.points)
    ranks = scores * (found.members @ weights) ** WHOLENESS
    kept = suppress(symbols, scores, ranks.astype(np.float32), same, pack.manifest.certain)
    owned = shared_out(found.members, weights, kept)
    for at, own in owned.items():
        symbols[at].strokes = list(as_xy(found.segments.pixels[own]))
    return [symbols[at] for at in sorted(owned, key=lambda at: -scores[at])]


def read_page(coverage: Pixels, pack: Pack, effort: EffortName = "normal") -> list[Found]:
    """The symbols of a page whose ink is 255, best first, down to very weak ones."""
    if pack.reads_strokes:
        graph = graph_of(coverage, pack)
        symbols, back = read_strokes(graph, pack, EFFORTS[effort]), graph.back
    else:
        coverage, back = canonical(coverage)
        symbols = box_reading.read_boxes(coverage, pack, box_reading.EFFORTS[effort])
    for symbol in symbols:
        symbol.box = boxes.transformed(symbol.box, back)
        symbol.heading = tuple((back[:2, :2] @ symbol.heading).tolist())
        symbol.strokes = [
            np.asarray(stroke @ back[:2, :2].T + back[:2, 2], np.float32) for stroke in symbol.strokes
        ]
    return symbols
