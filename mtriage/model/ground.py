"""Grid references, compass directions and distances on a picture that has been placed."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from mtriage.model.marks import MarkRecord
from mtriage.model.placement import Placement
from mtriage.model.results import PlacementRecord, Result, all_marks

Point = tuple[float, float]
SQUARE_METRES = 100_000
"""The side of a grid square, after which grid numbers begin again."""
COMPASS = "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"


def compass_point(east: float, north: float) -> str:
    """The nearest of eight directions to a step on the ground."""
    return COMPASS[round(math.degrees(math.atan2(east, north)) / 45) % 8]


def six_figures(at: Point) -> str:
    """As is usual, it names the south-west corner of the 100 m square that holds the point."""
    return " ".join(f"{int(metres % SQUARE_METRES // 100):03}" for metres in at)


def spoken(metres: float) -> str:
    """A distance, no more exactly than a drawing gives it."""
    tens = round(metres / 10) * 10
    return f"{tens} m" if tens < 1000 else f"{metres / 1000:.1f} km"


class Ground(NamedTuple):
    """Its methods take x, y in the source's pixels."""

    matrix: Sequence[Sequence[float]]
    square: str | None

    @classmethod
    def of(cls, placement: Placement | PlacementRecord | None) -> Self | None:
        """None if the picture has not been placed."""
        record = placement.record() if isinstance(placement, Placement) else placement
        return cls(record["matrix"], record.get("square")) if record and "matrix" in record else None

    def at(self, point: Sequence[float]) -> Point:
        """Metres east and north."""
        east, north, scale = (row[0] * point[0] + row[1] * point[1] + row[2] for row in self.matrix)
        return east / scale, north / scale

    def reference(self, point: Sequence[float]) -> str:
        """Six figures, after the name of the square if that is known and the point lies in it."""
        at = self.at(point)
        within = self.square and all(0 <= metres < SQUARE_METRES for metres in at)
        return f"{self.square} {six_figures(at)}" if within else six_figures(at)

    def step(self, point: Sequence[float], heading: float) -> Point:
        """The metres east and north of one pixel's step, in degrees clockwise from the top of the picture."""
        angle = math.radians(heading)
        start, end = self.at(point), self.at((point[0] + math.sin(angle), point[1] - math.cos(angle)))
        return end[0] - start[0], end[1] - start[1]

    def compass(self, point: Sequence[float], heading: float) -> str:
        return compass_point(*self.step(point, heading))

    def distance(self, start: Sequence[float], end: Sequence[float]) -> float:
        return math.dist(self.at(start), self.at(end))

    def length(self, line: Sequence[Sequence[float]]) -> float:
        return sum(self.distance(start, end) for start, end in pairwise(line))


class Extent(NamedTuple):
    """The ground that a picture's marks cover, in whole metres."""

    square: str | None
    west: int
    south: int
    east: int
    north: int

    @property
    def middle(self) -> Point:
        return (self.west + self.east) / 2, (self.south + self.north) / 2


def corners(box: Sequence[float]) -> list[Point]:
    """Clockwise from the top left."""
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def middle(box: Sequence[float]) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def lines_of(mark: MarkRecord) -> list[list[Point]]:
    """Its strokes, or else the outline of its box."""
    strokes = [[(float(x), float(y)) for x, y in line] for line in mark.get("strokes", ()) if len(line) > 1]
    outline = corners(mark["box"])
    return strokes or [[*outline, outline[0]]]


def extent_of(result: Result) -> Extent | None:
    """None if it has not been placed, or has no marks."""
    if not (ground := Ground.of(result.get("placement"))) or not (marks := all_marks(result)):
        return None
    easts, norths = zip(*(ground.at(at) for mark in marks for at in corners(mark["box"])), strict=True)
    return Extent(ground.square, *map(round, (min(easts), min(norths), max(easts), max(norths))))
