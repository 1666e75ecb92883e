"""The geometry of marks. A place is a complex number, x + iy, in the source's pixels."""

import cmath
import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from mtriage.media.segments import ranges
from mtriage.model.marks import Detection

Places = NDArray[np.complex128]
MOST_SAMPLES = 240


def sampled(strokes: Sequence[Sequence[Sequence[float]]]) -> Places:
    """Evenly spaced places along the strokes, with the ends of each."""
    points = np.array([point for stroke in strokes for point in stroke], np.float64) @ (1, 1j)
    lasts = np.cumsum([len(stroke) for stroke in strokes]) - 1
    # The step from one stroke to the next counts too, and is never sampled.
    travelled = np.append(0, np.abs(np.diff(points)).cumsum())
    starts = travelled[np.append(0, lasts[:-1] + 1)]
    lengths = travelled[lasts] - starts
    counts = 2 + (lengths / max(lengths.sum() / MOST_SAMPLES, 2)).astype(np.intp)
    owners, numbers = ranges(counts)
    stations = starts[owners] + lengths[owners] * numbers / (counts[owners] - 1)
    return np.asarray(np.interp(stations, travelled, points), np.complex128)


def farthest(ink: Places, start: complex) -> complex:
    return complex(ink[np.abs(ink - start).argmax()])


class Shape:
    """A mark's ink. A unit is its frame, and a mark without strokes is the outline of its box."""

    def __init__(self, mark: Detection) -> None:
        self.mark = mark
        left, top, right, bottom = mark.box
        self.centre = complex(left + right, top + bottom) / 2
        self.size = max(right - left, bottom - top, 1)
        self.has_strokes = bool(mark.strokes) and mark.kind != "unit"

    @cached_property
    def ink(self) -> Places:
        left, top, right, bottom = self.mark.box
        outline = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        return sampled(self.mark.strokes if self.has_strokes else [outline])

    @cached_property
    def hull(self) -> NDArray[np.float32]:
        points = np.column_stack([self.ink.real, self.ink.imag]).astype(np.float32)
        return np.asarray(cv2.convexHull(points), np.float32)

    @cached_property
    def ends(self) -> tuple[complex, complex]:
        """The two places that lie farthest apart, or nearly."""
        first = farthest(self.ink, self.centre)
        return first, farthest(self.ink, first)

    @cached_property
    def forward(self) -> complex | None:
        """The way it points, as a step of length 1."""
        heading = self.mark.heading
        return None if heading is None else cmath.rect(1, math.radians(heading - 90))

    @cached_property
    def advance(self) -> NDArray[np.float64]:
        """How far forward each place of its ink is, from 0 at the rear to 1 at the front."""
        along = (self.ink / (self.forward or 1)).real
        return np.asarray((along - along.min()) / max(np.ptp(along), 1))

    @cached_property
    def front(self) -> complex:
        if self.forward is None:
            return self.centre
        return complex(self.ink[self.advance >= 0.9 * self.advance.max()].mean())

    @cached_property
    def rear(self) -> complex:
        if self.forward is None:
            return self.centre
        return complex(self.ink[self.advance <= 0.3].mean())

    @cached_property
    def tail(self) -> complex:
        """The far end of an arrow, however it bends."""
        if self.forward is None or not self.has_strokes:
            return self.rear
        reach = np.abs(self.ink - self.front)
        return complex(self.ink[reach >= 0.92 * reach.max()].mean())

    @cached_property
    def middle(self) -> complex:
        """The mean of its ink."""
        return complex(self.ink.mean())

    def to(self, place: complex) -> float:
        """The distance from its ink to a place."""
        return float(np.abs(self.ink - place).min())

    def gap(self, other: "Shape") -> float:
        return float(np.abs(self.ink.astype(np.complex64)[:, None] - other.ink.astype(np.complex64)).min())

    def depth(self, place: complex) -> float:
        """How far a place is inside its convex hull. Outside it is negative."""
        return float(cv2.pointPolygonTest(self.hull, (place.real, place.imag), measureDist=True))

    def outside(self, place: complex) -> float:
        """The distance from a place to its convex hull, or 0 within it."""
        return max(-self.depth(place), 0)

    def surrounds(self, place: complex, reach: float) -> bool:
        """Whether its ink within reach lies on opposite sides of a place, as a broad arrow's does."""
        offsets = self.ink - place
        bearings = np.sort(np.angle(offsets[np.abs(offsets) < reach]))
        return len(bearings) > 0 and bool(np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < 2.2)

    def is_within(self, reach: float, other: "Shape") -> bool:
        """Whether their boxes are that close. It is far quicker than `gap`."""
        ours, theirs = self.mark.box, other.mark.box
        return all(ours[at] - reach <= theirs[at + 2] and theirs[at] - reach <= ours[at + 2] for at in (0, 1))

    def course(self, place: complex, reach: float) -> complex:
        """The way that its ink runs near a place, as a step of length 1 with either sign."""
        near = self.ink[np.abs(self.ink - place) <= self.to(place) + reach]
        return cmath.rect(1, cmath.phase(complex(((near - near.mean()) ** 2).sum())) / 2)


def led_to(start: Shape, lines: list[Shape], reach: float) -> list[tuple[Shape, complex]]:
    """The lines that begin within reach of a mark and lead away from it, each with its far end."""
    return [
        (line, far)
        for line in lines
        if start.is_within(reach, line)
        for near, far in (line.ends, line.ends[::-1])
        if start.outside(near) <= reach and start.outside(far) > start.outside(near) + reach / 2
    ]
