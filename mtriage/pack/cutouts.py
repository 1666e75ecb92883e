"""What the word and unit networks see. Training and inference both cut their inputs here."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from mtriage.media import ink
from mtriage.media.ink import Pixels
from mtriage.media.segments import as_xy

Places = NDArray[np.complexfloating]

PEN = 5
"""A page is shrunk until its strokes are no wider than this, so that cutting from it loses no thin line."""
FADED = 0.3
LINE_HEIGHT, LETTER_HEIGHT, LINE_MARGIN = 24, 17, 6
WIDENING = 1.15
LONGEST_LINE = 640
COLUMN = 4
"""The recogniser gives one answer for this many pixels of a line."""
UNIT_SIDE, UNIT_FRAME = 64, 31
"""The side of a unit's picture, and the longer side of the frame in it."""


@dataclass(frozen=True)
class Axes:
    """The directions that are right and down for a reader, as steps on the page."""

    right: complex = 1
    down: complex = 1j

    @property
    def is_mirrored(self) -> bool:
        return (self.right.conjugate() * self.down).imag < 0

    def to_page(self, points: Places) -> Places:
        return np.asarray(points.real * self.right + points.imag * self.down)

    def from_page(self, points: Places) -> Places:
        if self.right == 1 and self.down == 1j:
            return points
        area = (self.right.conjugate() * self.down).imag
        across, down = (points.conj() * self.down).imag, (points * self.right.conjugate()).imag
        return np.asarray((across + 1j * down) / area)

    def turned(self, turn: complex) -> "Axes":
        return Axes(self.right * turn, self.down * turn)

    def scaled(self, across: float, down: float) -> "Axes":
        return Axes(self.right * across, self.down * down)


def corners(points: Places) -> tuple[complex, complex]:
    x, y = points.real, points.imag
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def window(picture: Pixels, origin: complex, axes: Axes, width: int, height: int) -> Pixels:
    """The part of a picture that starts at `origin`, with one step of the axes to a pixel."""
    right, down = axes.right / 2, axes.down / 2
    start = origin + (right + down - 1 - 1j) / 2
    matrix = np.array([[right.real, down.real, start.real], [right.imag, down.imag, start.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(picture, matrix, (2 * width, 2 * height), flags=flags)
    return cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)


def shrunk(coverage: Pixels, pen: float) -> tuple[Pixels, float]:
    """The page to cut from, and its scale."""
    return (ink.resize(coverage, PEN / pen, averaged=False), PEN / pen) if pen > 1.3 * PEN else (coverage, 1)


@dataclass
class Cutout:
    """A word's ink with its surroundings faded, and points along its strokes."""

    picture: Pixels
    points: Places
    pen: float

    @classmethod
    def of(cls, page: Pixels, strokes: Places, pen: float, faded: float = FADED) -> "Cutout":
        """`strokes` has shape (n, points)."""
        low, high = corners(strokes)
        margin = (2 * pen + 0.45 * min((high - low).real, (high - low).imag)) * (1 + 1j)
        left, top = (max(0, int(edge)) for edge in ((low - margin).real, (low - margin).imag))
        picture = page[top : int((high + margin).imag) + 1, left : int((high + margin).real) + 1]
        strokes = strokes - complex(left, top)
        kept = np.full(picture.shape, round(255 * faded), np.uint8)
        lines = list(as_xy(strokes).astype(np.int32))
        cv2.polylines(kept, lines, False, (255,), max(3, round(2 * pen)))
        return cls(np.asarray(cv2.multiply(picture, kept, scale=1 / 255)), strokes.ravel(), pen)

    def level(self, axes: Axes, slack: tuple[float, float] = (0, 0)) -> Pixels:
        """The word as one line of LINE_HEIGHT. `slack` is paper above and below, as shares of its height."""
        low, high = corners(axes.from_page(self.points))
        size, middle = high - low + self.pen * (1 + 1j), (low + high) / 2
        middle += 0.5j * size.imag * (slack[1] - slack[0])
        down = max(size.imag * (1 + sum(slack)), 2.5 * self.pen) / LETTER_HEIGHT
        across = max(down / WIDENING, size.real / LONGEST_LINE)
        width = COLUMN * round((size.real / across + 2 * LINE_MARGIN) / COLUMN)
        origin = axes.to_page(np.array(middle - complex(width * across, LINE_HEIGHT * down) / 2))
        return window(self.picture, complex(origin), axes.scaled(across, down), width, LINE_HEIGHT)


def unit_picture(page: Pixels, centre: complex, size: float, axes: Axes) -> Pixels:
    """The surroundings of a frame whose longer side is `size`."""
    steps = axes.scaled(size / UNIT_FRAME, size / UNIT_FRAME)
    return window(page, centre - (steps.right + steps.down) * UNIT_SIDE / 2, steps, UNIT_SIDE, UNIT_SIDE)
