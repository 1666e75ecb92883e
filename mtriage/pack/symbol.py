"""A symbol that a pack has found on a page."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Box, Floats
from mtriage.pack.fusion import Decision, Evidence
from mtriage.pack.pack import Pack

WEAKEST = 0.005


@dataclass
class Found:
    """Places are in the pixels of the page that was read."""

    box: Box
    heading: tuple[float, float]
    dashed: bool
    evidence: Evidence
    decision: Decision
    strokes: list[Floats] = field(default_factory=list)
    """Its own ink as polylines, each of shape (points, 2)."""


def fields_of(decision: Decision, pack: Pack) -> dict[str, Any]:
    """The fields of a Detection that follow from a decision."""
    score = decision.score(pack.manifest)
    return {
        "label": decision.label,
        "score": score,
        "uncertain": score < pack.manifest.certain,
        "alternative": decision.alternative,
        "meaning": pack.catalogue.symbols[decision.label].meaning,
        "letter": decision.letter,
    }


def best_of(names: Sequence[str], values: Floats, most: int) -> dict[str, float]:
    """The greatest few values by name, rounded, as evidence holds them."""
    order = np.argsort(-values)[:most].tolist()
    return {
        names[at]: max(round(float(values[at]), 4), 1e-4)
        for at in order
        if values[at] > 0.002 or at == order[0]
    }


def suppress(
    found: list[Found], scores: Floats, ranks: Floats, same: np.ndarray, certain: float
) -> list[int]:
    """NMS by rank, with `same` of shape (n, n)."""
    kept = boxes.nms(same, ranks).tolist()
    # In a picture of one symbol, a doubtful other is a part of it.
    one = max((scores[at] for at in kept if found[at].evidence["alone"]), default=0)
    return [at for at in kept if scores[at] >= (certain if one >= certain else WEAKEST)]
