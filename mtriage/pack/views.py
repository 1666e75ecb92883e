"""What the networks see. Training and inference both cut their inputs here."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import cv2
import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels

Strokes = Floats | Sequence[Floats]
"""Polylines, each of shape (points, 2), in the page's pixels."""

FADED = 0.36
OVERSAMPLING = 3
CROP_SIDE = 96
CROP_MARGIN = 0.14
GREATEST_STRETCH = 2.5
USUAL_EDGES = np.array([-0.5, -0.5, 0.5, 0.5], np.float32) / (1 + 2 * CROP_MARGIN)
EDGE_GAIN = 6
SYMBOL_SIZES = (18, 150)
"""The longer side, in pixels, of the symbols that the detector learns to find."""
LETTER_SIZES = (10, 32)
WORD_SIZES = (22, 54)

# The square root keeps a line that is a fraction of a pixel wide in plain sight.
TONE = np.sqrt(np.arange(256, dtype=np.float32) / 255)


def tone(coverage: Pixels) -> Floats:
    """A network's input, 0 for paper and 1 for ink, from the share of each pixel that is inked."""
    return np.asarray(cv2.LUT(coverage, TONE))


def crop_windows(symbols: Floats) -> Floats:
    """The region that the classifier is shown for each box."""
    extents = boxes.sizes(symbols)
    extents = np.maximum(extents, extents.max(axis=1, keepdims=True) / GREATEST_STRETCH).clip(1)
    return boxes.around(boxes.centres(symbols), extents * (1 + 2 * CROP_MARGIN))


def edges_in(windows: Floats, symbols: Floats) -> Floats:
    """Boxes as the classifier gives them: each edge's offset from its usual place in the window."""
    shares = (symbols - np.tile(boxes.centres(windows), 2)) / np.tile(boxes.sizes(windows), 2)
    return np.asarray((shares - USUAL_EDGES) * EDGE_GAIN)


def boxes_from(windows: Floats, edges: Floats) -> Floats:
    shares = edges / EDGE_GAIN + USUAL_EDGES
    return np.asarray(shares * np.tile(boxes.sizes(windows), 2) + np.tile(boxes.centres(windows), 2))


def draw_strokes(strokes: Strokes, window: Floats, width: int, height: int, thickness: float) -> Floats:
    """The strokes in a window, of shape (height, width) and from 0 to 1. They are at least a pixel thick.

    `thickness` is in the page's pixels.
    """
    scale = 2 * np.array((width, height)) / boxes.sizes(window)
    ends = list(accumulate(map(len, strokes), initial=0))
    points = (np.concatenate([np.zeros((0, 2), np.float32), *strokes]) - window[:2]) * scale * 16 - 8
    points = points.astype(np.int32)
    lines = [points[start:end] for start, end in pairwise(ends)]
    canvas = np.zeros((2 * height, 2 * width), np.uint8)
    cv2.polylines(canvas, lines, False, (255,), max(2, round(thickness * scale.mean())), cv2.LINE_8, 4)
    return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


class Pyramid:
    """Ink coverage, 255 for ink, at full size and halved as often as needed."""

    def __init__(self, coverage: Pixels) -> None:
        self.levels = [coverage]

    def level(self, halvings: int) -> Pixels:
        while len(self.levels) <= halvings:
            last = self.levels[-1]
            last = last if min(last.shape) > 1 else np.pad(last, (0, 1))
            self.levels.append(cv2.resize(last, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self.levels[halvings]

    def cut(self, window: Floats, width: int, height: int) -> Pixels:
        """The window, which may reach past the sheet, stretched to the given size."""
        steps = boxes.sizes(window) / (width, height) / OVERSAMPLING
        halvings = max(0, int(np.ceil(np.log2(steps.max() / 1.5))))
        steps, corner = steps / 2**halvings, window[:2] / 2**halvings
        matrix = np.column_stack([np.diag(steps), corner + steps / 2 - 0.5])
        size = width * OVERSAMPLING, height * OVERSAMPLING
        large = cv2.warpAffine(
            self.level(halvings), matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        return cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)

    def crops(self, windows: Floats, strokes: Sequence[Strokes] | None = None, pen: float = 1) -> Floats:
        """The classifier's input, of shape (n, 1, CROP_SIDE, CROP_SIDE).

        Given each candidate's strokes, the ink that is not its own is faded.
        """
        crops = np.stack([tone(self.cut(window, CROP_SIDE, CROP_SIDE)) for window in windows])
        for crop, window, own in zip(crops, windows, strokes or (), strict=False):
            near = draw_strokes(own, window, CROP_SIDE, CROP_SIDE, 2.2 * pen)
            # The strokes of a long symbol shrink to a faint trace, so they are brought back to full strength.
            gain = np.clip((boxes.sizes(window).max() / CROP_SIDE / pen) ** 0.5, 1, 2.5)
            crop[:] = (crop * (FADED + (gain - FADED) * near)).clip(0, 1)
        return crops[:, None]
