"""Turns a photo of one drawn symbol into strokes, so that any pen can draw it again."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from mtriage.media import ink
from mtriage.media.ink import Pixels
from mtriage.synth.figures import Figure
from mtriage.synth.strokes import Path, Warp, bounds, compass, longer_side

SIDE = 200


def thinning_tables() -> list[Pixels]:
    """Zhang and Suen's two passes: for each ring of eight neighbours, whether the pixel stays."""
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1
    north, east, south, west = ring[:, ::2].T
    count = ring.sum(axis=1)
    edge = (count >= 2) & (count <= 6) & ((ring < np.roll(ring, -1, axis=1)).sum(axis=1) == 1)
    spared = east & south & (north | west), north & west & (east | south)
    return [(~edge | (keep == 1)).astype(np.uint8) for keep in spared]


def skeleton(mask: Pixels) -> Pixels:
    neighbours = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)
    tables, before = thinning_tables(), -1
    while before != (before := int(mask.sum())):
        for table in tables:
            mask = mask & cv2.LUT(cv2.filter2D(mask, -1, neighbours, borderType=cv2.BORDER_CONSTANT), table)
    return mask


@dataclass
class Tracing:
    strokes: list[Path]
    dashed: bool

    @classmethod
    def of(cls, photo: Pixels, dashed: bool) -> "Tracing":
        mask = ink.resize(ink.separate(photo), SIDE / max(photo.shape[:2])) < 160
        contours, _ = cv2.findContours(skeleton(mask.astype(np.uint8)), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        lines = [
            cv2.approxPolyDP(contour, 0.8, closed=True)[:, 0] for contour in contours if len(contour) > 5
        ]
        return cls([np.append(line, line[:1], axis=0) @ np.array([1, 1j]) for line in lines], dashed)

    def figure(self, random: Random, size: float) -> Figure:
        across, turn = random.uniform(0.72, 1.38), compass(random.uniform(0, 360))
        warp = Warp(random, SIDE * 1.3, SIDE * random.uniform(0, 0.035))
        posed = [warp(line.real * across + 1j * line.imag) * turn for line in self.strokes]
        middle, scale = sum(bounds(posed)) / 2, size / longer_side(posed)
        return Figure([(line - middle) * scale for line in posed], dashed=self.dashed)
