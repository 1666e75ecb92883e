"""Clean drawings of the symbols, for people to compare with."""

import cv2
import numpy as np

from mtriage.pack.catalogue import Catalogue
from mtriage.synth.figures import Hand
from mtriage.synth.strokes import bounds, longer_side


def textbook_path(catalogue: Catalogue, label: str) -> str:
    """SVG path data within a square from 0 to 100. Empty for a symbol that has no form."""
    symbol = catalogue.symbols[label]
    if not symbol.forms:
        return ""
    strokes = Hand(None, size=300, pen=9).figure(symbol.forms[0], 90 * symbol.directed, symbol.letter).strokes
    middle, scale = sum(bounds(strokes)) / 2, 92 / longer_side(strokes)
    fitted = (
        ((stroke - middle) * scale + 50 + 50j).view(np.float64).astype(np.float32) for stroke in strokes
    )
    lines = (cv2.approxPolyDP(points.reshape(-1, 2), 0.2, closed=False).reshape(-1, 2) for points in fitted)
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) for line in lines)
