"""Runs the detector over the inked parts of a page."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from mtriage.media import boxes, ink
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.pack import views

if TYPE_CHECKING:
    from mtriage.pack.inference import Network

PEN = 1.9
"""The width in pixels of a stroke at the finest scale, where the smallest symbols are found."""
USUAL_SIDE = 1500
"""A thin pen enlarges the finest scale only up to this, unless the sheet is larger than A3."""
LARGEST_SIDE = 6000
CELL = 32
LARGEST_TILE = 1536
COMPACT_DETAIL, COMPACT_FLOOR = 1.15, 0.04
COMPACT_STROKES = 2
"""Compact symbols are sought only where the ink is as dense as this many strokes across a cell."""


def finest_scale(coverage: Pixels, pen: float) -> float:
    side = max(coverage.shape)
    thin = max(USUAL_SIDE / side, PEN / 5.5)
    return min(PEN / pen, thin, LARGEST_SIDE / side, 2)


def levels(coverage: Pixels, finest: float) -> Iterator[Pixels]:
    """The page at the finest scale, then halved until all its ink would fit the detector as one symbol."""
    level = ink.resize(coverage, finest)
    while True:
        yield level
        if max(cv2.boundingRect(level)[2:]) <= views.SYMBOL_SIZES[1] * 0.7:
            return
        level = ink.resize(level, 0.5)


def inked_regions(level: Pixels, least: float) -> list[tuple[int, int, int, int]]:
    """Rectangles, in cells, around where ink covers more than the share `least`. Specks alone make none."""
    rows, columns = level.shape[0] // CELL, level.shape[1] // CELL
    fine = cv2.resize(level, (columns * 4, rows * 4), interpolation=cv2.INTER_AREA)
    window, margin = ((4, 4), (5, 5)) if least else ((3, 3), (3, 3))
    dense = (cv2.blur(fine, window) > max(255 * least, 1)).astype(np.uint8)
    near = cv2.dilate(dense, np.ones(margin, np.uint8))
    cells = near.reshape(rows, 4, columns, 4).max(axis=(1, 3))
    while True:
        found = cv2.connectedComponentsWithStats(cells, connectivity=4)[2][1:].tolist()
        # Joining rectangles until none touch keeps a long symbol whole. Small ones need no such care.
        if least or all(width * height == area for _, _, width, height, area in found):
            return [(left, top, left + width, top + height) for left, top, width, height, _ in found]
        for left, top, width, height, _ in found:
            cells[top : top + height, left : left + width] = 255


def spans(start: int, end: int) -> Iterator[slice]:
    """Pieces no longer than a tile, overlapping by more than a symbol."""
    step = LARGEST_TILE - 192
    for first in range(start, max(end - 192, start + 1), step):
        yield slice(first, min(first + LARGEST_TILE, end))


def scan(level: Pixels, network: "Network", floor: float, least: float = 0) -> tuple[Floats, Floats]:
    """A YOLO network's boxes and class scores over the ink of one picture of any size."""
    padded = np.pad(level, [(CELL // 2, CELL // 2 + -side % CELL) for side in level.shape])
    found, scores = [boxes.as_boxes([])], [np.zeros((0, network.classes), np.float32)]
    for left, top, right, bottom in inked_regions(padded, least):
        for rows in spans(top * CELL, bottom * CELL):
            for columns in spans(left * CELL, right * CELL):
                tile_boxes, tile_scores = network.detect(views.tone(padded[rows, columns])[None], floor)
                found.append(tile_boxes + np.array((columns.start, rows.start) * 2, np.float32) - CELL // 2)
                scores.append(tile_scores)
    return np.concatenate(found), np.concatenate(scores)


def propose_compact(coverage: Pixels, pen: float, detector: "Network", most: int) -> tuple[Floats, Floats]:
    """Boxes of small symbols, best first, with a score for every family. It looks only where ink is dense."""
    scale = finest_scale(coverage, pen) * COMPACT_DETAIL
    level = ink.resize(coverage, scale)
    found, scores = scan(level, detector, COMPACT_FLOOR, COMPACT_STROKES * pen * scale / CELL)
    found = found * np.tile(np.divide(coverage.shape, level.shape)[::-1], 2).astype(np.float32)
    return merge(found, scores, most)


def merge(found: Floats, scores: Floats, most: int) -> tuple[Floats, Floats]:
    """Weighted NMS: the mean box and the best scores of each group."""
    strength = scores.max(axis=1)
    groups = boxes.nms_groups(found, strength, 0.55, most)
    merged = [np.average(found[group], axis=0, weights=strength[group] ** 2) for group in groups]
    best = [scores[group].max(axis=0) for group in groups]
    return boxes.as_boxes(merged), np.array(best, np.float32).reshape(-1, scores.shape[1])


def propose(
    coverage: Pixels, pen: float, detector: "Network", most: int, floor: float, detail: float, strokes: float
) -> tuple[Floats, Floats]:
    """Boxes of every size, best first, each with a score for every family."""
    found: list[Floats] = []
    scores: list[Floats] = []
    finest = finest_scale(coverage, pen) * detail
    pyramid = list(levels(coverage, finest))
    for level in pyramid:
        # The finest scale costs the most, and adds only small symbols, whose strokes lie close together.
        least = strokes * pen * finest / CELL if not found and len(pyramid) > 2 else 0
        level_boxes, level_scores = scan(level, detector, floor, least)
        sides = boxes.sizes(level_boxes).max(axis=1)
        # What is small here was seen better one scale finer.
        fits = sides > views.SYMBOL_SIZES[0] * (1.5 if found else 0.7)
        ratio = np.tile(np.divide(coverage.shape, level.shape)[::-1], 2).astype(np.float32)
        found.append(level_boxes[fits] * ratio)
        scores.append(level_scores[fits])
    every_box, every_score = np.concatenate(found), np.concatenate(scores)
    sheets = max(1, coverage.size * finest**2 / USUAL_SIDE**2)
    merged, best = map(list, merge(every_box, every_score, round(most * sheets)))
    if np.diff(extent := ink.extent(coverage), axis=0).max() * finest > views.SYMBOL_SIZES[0]:
        # All the ink together: the picture may be of one symbol, too long or too plain for the detector.
        whole = boxes.as_boxes(extent)
        merged.append(whole[0])
        best.append(every_score[boxes.iou(whole, every_box)[0] > 0.5].max(axis=0, initial=floor))
    return boxes.as_boxes(merged), np.array(best, np.float32).reshape(-1, detector.classes)
