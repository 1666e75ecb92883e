"""Cuts turned, bent and restroked tiles from labelled overlays."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from mtriage.media import ink
from mtriage.media.boxes import Box
from mtriage.media.ink import Pixels
from mtriage.synth.sheet import Mark, Sheet, box_of
from mtriage.synth.strokes import Path, Warp, compass, path


def outline(page: Pixels, box: Box) -> Path:
    """The hull of the ink in the box, stretched to touch it: what gives the box after a turn."""
    left, top, right, bottom = box
    points = cv2.findNonZero(page[max(0, int(top)) : int(bottom) + 1, max(0, int(left)) : int(right) + 1])
    hull = (
        np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
        if points is None
        else cv2.convexHull(points).reshape(-1, 2)
    )
    share = (hull - hull.min(axis=0)) / np.maximum(np.ptp(hull, axis=0), 1)
    return np.asarray((share * (right - left, bottom - top) + (left, top)) @ np.array([1, 1j]))


@dataclass
class Overlay:
    """A real page as ink, at full size and at each halving, with the outlines of its symbols."""

    levels: list[Pixels]
    outlines: list[tuple[str, Path]]
    inked: Path
    pen: float

    @classmethod
    def of(cls, picture: Pixels, boxes: list[tuple[str, Box]]) -> "Overlay":
        page = 255 - ink.separate(picture)
        levels = [page]
        for _ in range(4):
            levels.append(ink.resize(levels[-1], 0.5))
        rows, columns = np.nonzero(levels[3])
        inked = 8 * (columns + 1j * rows) if len(rows) else path([0])
        return cls(levels, [(label, outline(page, box)) for label, box in boxes], inked, ink.pen_width(page))

    def tile(self, random: Random, centre: complex, scale: float, side: int) -> Sheet:
        """The square of `side` pixels around `centre`, with the page magnified by `scale`."""
        angle = (
            random.uniform(0, 360) if random.random() < 0.35 else random.gauss(90 * random.randrange(4), 7)
        )
        stretch = random.uniform(0.85, 1.18)
        x_axis = compass(angle) * scale * stretch
        y_axis = compass(angle + random.gauss(90, 4)) * scale / stretch * random.choice([1, -1])
        forward = np.array([[x_axis.real, y_axis.real], [x_axis.imag, y_axis.imag]])
        bend = Warp(random, side * random.uniform(0.35, 0.8), side * random.uniform(0, 0.011))

        level = int(np.clip(np.floor(-np.log2(scale) + 0.5), 0, len(self.levels) - 1))
        cells = (np.arange(24) + 0.5) * side / 24
        grid = bend(cells + 1j * cells[:, None]) - complex(side, side) / 2
        source = np.stack([grid.real, grid.imag], axis=-1) @ np.linalg.inv(forward).T + (
            centre.real,
            centre.imag,
        )
        field = cv2.resize((source / 2**level - 0.5).astype(np.float32), (side, side))
        tile = cv2.remap(self.levels[level], field[..., 0], field[..., 1], cv2.INTER_LINEAR)
        if (change := random.random()) < 0.2:
            tile = cv2.dilate(tile, np.ones((random.randint(2, 3),) * 2, np.uint8))
        elif change < 0.35 and self.pen * scale > 4.5:
            tile = cv2.erode(tile, np.ones((random.randint(2, 3),) * 2, np.uint8))

        marks = []
        for label, points in self.outlines:
            offsets = points - centre
            straight = offsets.real * x_axis + offsets.imag * y_axis + complex(side, side) / 2
            box = box_of([2 * straight - bend(straight)])
            if box[2] > 0 and box[3] > 0 and box[0] < side and box[1] < side:
                marks.append(Mark(label, box))
        return Sheet(np.asarray(tile), marks)
