"""How nearly two sheets are one drawing, however each was turned, mirrored or scaled."""

from collections import Counter
from itertools import combinations

import numpy as np

from mtriage.model.ground import Ground
from mtriage.model.marks import kind_of
from mtriage.model.results import Result, all_marks
from mtriage.plans.records import position_of

MOST_MARKS = 100
ANCHORS = 6
TOLERANCE = 0.012
"""How far apart two sights of a mark may be, as a share of the drawing's size."""


class Layout:
    """A place is a complex number. On a placed sheet it is in metres, which takes out any perspective."""

    def __init__(self, result: Result) -> None:
        marks = sorted(all_marks(result), key=lambda mark: -mark["score"])[:MOST_MARKS]
        ground = Ground.of(result.get("placement"))
        places = (ground.at(position_of(mark)) if ground else position_of(mark) for mark in marks)
        self.places = np.array([complex(*place) for place in places], np.complex128)
        self.kinds = np.array([kind_of(mark) for mark in marks])
        self.keys = [(kind_of(mark), mark["label"], mark.get("text")) for mark in marks]


def anchors_of(first: Layout, second: Layout) -> list[tuple[int, int]]:
    """Pairs of marks that may be the same one, those with the fewest rivals first."""
    ours, theirs = Counter(first.keys), Counter(second.keys)
    rarest = sorted((key for key in ours if key in theirs), key=lambda key: ours[key] * theirs[key])[:ANCHORS]
    pairs = [
        (one, other)
        for key in rarest
        for one in (index for index, own in enumerate(first.keys) if own == key)
        for other in (index for index, own in enumerate(second.keys) if own == key)
    ]
    return pairs[:ANCHORS]


def likeness(first: Layout, second: Layout) -> float:
    """The share of their marks that fall together under the best similarity transform, from 0 to 1."""
    best = 0.0
    for (a, b), (c, d) in combinations(anchors_of(first, second), 2):
        size = np.abs(first.places - first.places.mean()).max() * 2
        if (
            abs(first.places[c] - first.places[a]) < 5 * TOLERANCE * size
            or second.places[d] == second.places[b]
        ):
            continue
        for places in (second.places, second.places.conj()):
            turn = (first.places[c] - first.places[a]) / (places[d] - places[b])
            apart = first.places[:, None] - (first.places[a] + turn * (places - places[b]))
            together = (np.abs(apart) <= TOLERANCE * size) & (first.kinds[:, None] == second.kinds)
            # Any two marks can be made to fall together, so the anchors do not count.
            count = min(together.any(axis=0).sum(), together.any(axis=1).sum()) - 2
            best = max(best, 2 * count / max(len(first.keys) + len(second.keys) - 4, 2))
    return float(best)
