"""Turns a drawn symbol into strokes, so that any pen can draw it again."""

from dataclasses import dataclass
from random import Random

import numpy as np

from mtriage.media import ink
from mtriage.media.ink import Pixels
from mtriage.media.segments import PEN, find_segments
from mtriage.synth.figures import Figure
from mtriage.synth.strokes import Path, Warp, bounds, compass, longer_side

SIDE = 200
LIFTED_WEIGHT = 3


@dataclass
class Tracing:
    """Strokes whose longer side is about SIDE."""

    strokes: list[Path]
    dashed: bool | None
    pens: float | None = None
    """For one from an overlay, its size there in pen widths. It is drawn again only near that size."""
    weight: float = 1

    @classmethod
    def of(cls, photo: Pixels, dashed: bool) -> "Tracing":
        coverage = ink.resize(255 - ink.separate(photo), SIDE / max(photo.shape[:2]))
        segments = find_segments(coverage, PEN)
        return cls(list(segments.pixels.astype(np.complex128)) if segments else [], dashed)

    @classmethod
    def lifted(cls, strokes: list[Path], dashed: bool | None, pen: float) -> "Tracing":
        """A symbol that is taken out of a real overlay."""
        size = longer_side(strokes)
        return cls([stroke * SIDE / size for stroke in strokes], dashed, size / pen, LIFTED_WEIGHT)

    def suits(self, pens: float) -> bool:
        return self.pens is None or 0.6 < pens / self.pens < 1.9

    def figure(self, random: Random, size: float) -> Figure:
        across, turn = random.uniform(0.72, 1.38) * random.choice([1, -1]), compass(random.uniform(0, 360))
        warp = Warp(random, SIDE * 1.3, SIDE * random.uniform(0, 0.035))
        points = np.array(self.strokes)
        posed = list(warp(points.real * across + 1j * points.imag) * turn)
        middle, scale = sum(bounds(posed)) / 2, size / longer_side(posed)
        return Figure([(line - middle) * scale for line in posed], dashed=self.dashed)
