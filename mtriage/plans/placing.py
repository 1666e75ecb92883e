"""Puts a sheet on its grid, if all the likely readings of its marks agree on where.

A reading is a lattice, one of the eight ways in which a sheet can lie, and the numbers of one lattice point.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mtriage.media.boxes import Matrix
from mtriage.model.ground import SQUARE_METRES, corners
from mtriage.model.marks import Detection
from mtriage.model.placement import Placement
from mtriage.plans.grid_marks import COORDINATES, VALUES, Array, GridMarks, grid_marks, moved
from mtriage.plans.lattices import FEWEST_CELLS, MOST_CELLS, Lattices, Spread, likely_lattices

CELL_METRES = 1000
TOLERANCE = 0.2
"""In cells."""
CONFIDENCES = {1: 0.9, 2: 0.98}
"""A sheet is placed if it is this likely that no corner of its drawing is out by so many times TOLERANCE."""

ORIENTATIONS = np.array(
    [np.diag(signs)[:, order] for order in ([0, 1], [1, 0]) for signs in product((1, -1), repeat=2)]
)
"""Each takes a column and a row to an easting and a northing."""
TURNED, MIRRORED = 0.005, 1e-4
"""The odds that north is not where the writing has its top, and that the sheet lies on its other face."""
FOUND, NUMBERED, GIVEN = 2, 20, 1e12
"""The odds that a mark is a grid point: any, one with a legible number, and one that a person stands by."""
POINT_SPREAD = 0.0011
"""How far a traced crossing strays, as a share of the sheet's longer side."""
PAPER_MILLIMETRES = 300, 420, 595
SAME_HAND = 0.2
"""Numbers within this share of the sheet belong to one mark, and tend to be misread together."""


class Placed(NamedTuple):
    placement: Placement
    numbers: dict[str, dict[str, int]] = {}
    """By the id of each grid mark that the placement rests on, its easting and northing."""


def unplaced(reason: str) -> Placed:
    return Placed(Placement(reason=reason))


def orientation_odds(grid: GridMarks) -> Array:
    same_face = np.linalg.det(ORIENTATIONS) * np.linalg.det(grid.writing) > 0
    likeness = (ORIENTATIONS * grid.writing).sum(axis=(1, 2)) - np.where(same_face, 0, np.inf)
    return np.where(same_face, np.where(np.arange(8) == likeness.argmax(), 1, TURNED), MIRRORED)


def scale_odds(found: Sequence[Detection], cells_across: Array) -> Array:
    """With a written scale, a lattice gives the size of the paper, which is mostly a standard one."""
    scales = [mark.get("scale") for mark in found if mark.kind == "text" and (mark.get("scale") or 0) > 0]
    if not scales:
        return np.ones_like(cells_across)
    ratios = np.log(cells_across[:, None] * CELL_METRES * 1000 / scales[0] / PAPER_MILLIMETRES)
    density = np.exp(-((ratios / 0.1) ** 2) / 2).mean(axis=1) / (0.1 * np.sqrt(2 * np.pi))
    return np.asarray(0.3 + 0.7 * density * np.log(MOST_CELLS / FEWEST_CELLS))


def number_evidence(grid: GridMarks, lattices: Lattices, side: float) -> Array:
    """Shape (lattices, orientations, 2, 100): the log odds of each easting and northing of the origin."""
    evidence = np.zeros((len(lattices.cells), 8, 2, 100))
    for number in grid.numbers:
        near = np.linalg.norm(grid.points - grid.points[number.point], axis=1) < SAME_HAND * side
        alike = sum(near[other.point] and other.axis == number.axis for other in grid.numbers)
        shifted = np.log(number.odds)[(VALUES[:, None] + VALUES) % 100] / (
            1 if number.is_given else alike**0.35
        )
        cells, counts = lattices.cells[:, number.point], lattices.inliers[:, number.point, None]
        for way, orientation in enumerate(ORIENTATIONS):
            if number.axis in COORDINATES:
                coordinate = COORDINATES.index(number.axis)
            else:
                coordinate = np.abs(orientation[:, "xy".index(number.axis)]).argmax()
            evidence[:, way, coordinate] += counts * shifted[cells @ orientation[coordinate] % 100]
    return evidence


def corners_of(found: Sequence[Detection]) -> Array:
    """Those of all that is drawn."""
    edges = np.array([mark.box for mark in found])
    return np.array(corners([*edges[:, :2].min(axis=0), *edges[:, 2:].max(axis=0)]))


class Readings:
    """The posterior over a sheet's readings, and the best of them."""

    def __init__(self, grid: GridMarks, lattices: Lattices, found: Sequence[Detection], side: float) -> None:
        self.grid = grid
        evidence = number_evidence(grid, lattices, side)
        peaks = evidence.max(axis=3, keepdims=True)
        totals = (origins := np.exp(evidence - peaks)).sum(axis=3, keepdims=True)
        self.origins = origins / totals
        scores = (peaks + np.log(totals / 100)).sum(axis=(2, 3)) + np.log(orientation_odds(grid))
        scores += (lattices.evidence + np.log(scale_odds(found, side / lattices.spacings)))[:, None]
        peak = max(scores.max(), 0)
        weights = np.exp(scores - peak)
        self.weights = weights / (weights.sum() + np.exp(-peak))  # The rest is that there is no grid at all.
        best, way = np.unravel_index(
            (scores + np.log(self.origins.max(axis=3)).sum(axis=2)).argmax(), scores.shape
        )
        self.cells, self.inliers, self.map = lattices.cells[best], lattices.inliers[best], lattices.maps[best]
        self.orientation, self.origin = ORIENTATIONS[way], self.origins[best, way].argmax(axis=1)
        cells, self.errors = lattices.locate(moved(corners_of(found), grid.levelling))
        self.corners = cells[:, None] @ ORIENTATIONS.swapaxes(1, 2)
        self.best_corners, self.best_errors = self.corners[best, way] + self.origin, self.errors[best]

    def agreement(self, tolerance: float) -> float:
        """The probability that every corner is within so many cells of where the best reading has it."""
        apart = self.best_corners - self.corners
        origins = apart.mean(axis=2).round()
        same = np.take_along_axis(self.origins, origins.astype(int)[..., None] % 100, axis=3).prod(
            axis=(2, 3)
        )
        room = (tolerance - np.linalg.norm(apart - origins[:, :, None], axis=3)).clip(0)
        within = (1 - np.exp(-((room / self.errors[:, None]) ** 2))).min(axis=2)
        return float((self.weights * same * within).sum())

    def values(self) -> list[list[int]]:
        """The easting and northing of each point."""
        return list(((self.cells @ self.orientation.T + self.origin) % 100).tolist())

    def overruled(self) -> bool:
        """Whether the best reading goes against something that a person has given."""
        values = self.values()
        for number in (number for number in self.grid.numbers if number.is_given):
            given = values[number.point]
            given = [given[COORDINATES.index(number.axis)]] if number.axis in COORDINATES else given
            if not self.inliers[number.point] or number.odds.argmax() not in given:
                return True
        return False

    def matrix(self) -> Matrix:
        """The middle of the drawing lies in the square that the metres are counted in."""
        middle = self.best_corners.mean(axis=0) * CELL_METRES
        origin = self.origin * CELL_METRES - middle // SQUARE_METRES * SQUARE_METRES
        to_metres = np.vstack([np.c_[self.orientation * CELL_METRES, origin], (0, 0, 1)])
        return np.asarray(to_metres @ np.linalg.inv(np.vstack([self.map, (0, 0, 1)])) @ self.grid.levelling)


def why_not(grid: GridMarks, readings: Readings) -> str:
    legible = [number for number in grid.numbers if number.is_legible]
    if readings.best_errors.max() > TOLERANCE / 3 and readings.agreement(20 * TOLERANCE) > 0.9:
        return "the grid marks that agree lie too close together to fix the whole sheet"
    if min(sum(n.axis in axes for n in legible) for axes in (("x", "easting"), ("y", "northing"))) < 2:
        return "too few of its grid numbers could be read"
    return "its grid numbers and the spacing of its grid marks do not agree on one place"


def flattening_in(data: dict[str, dict[str, Any]]) -> Matrix | None:
    """The matrix with which a step has taken the perspective out of a photo, if one has."""
    return next((np.array(values["flattening"]) for values in data.values() if "flattening" in values), None)


def place_with(grid: GridMarks, found: list[Detection], side: float, spread: Spread) -> Placed:
    given = grid.given
    odds = np.full(len(grid.points), float(FOUND))
    odds[[number.point for number in grid.numbers if number.is_legible]] = NUMBERED
    odds[list(given)] = GIVEN
    lattices = likely_lattices(grid.points, odds, {number.point for number in grid.numbers}, side, spread)
    if not len(lattices.cells):
        return unplaced("its grid marks do not lie on one grid")
    readings = Readings(grid, lattices, found, side)
    if readings.overruled():
        return unplaced("the grid points that were given in review do not lie on one grid")
    # Where a person has given the points, a loose fit is no reason to refuse. Its error is stated.
    tolerance = max(TOLERANCE, 4 * readings.best_errors.max()) if len(given) > 1 else TOLERANCE
    if any(readings.agreement(times * tolerance) < least for times, least in CONFIDENCES.items()):
        return unplaced(why_not(grid, readings))
    numbers: dict[str, dict[str, int]] = {
        mark.id: dict(zip(COORDINATES, values, strict=True))
        for mark, values, is_inlier in zip(grid.marks, readings.values(), readings.inliers, strict=True)
        if is_inlier
    }
    error = round(float(np.sqrt(np.mean(readings.best_errors**2))) * CELL_METRES)
    return Placed(Placement(matrix=readings.matrix(), error=error, marks=list(numbers)), numbers)


def place(found: list[Detection], size: tuple[int, int], flattening: Matrix | None = None) -> Placed:
    """`found` is all that is on a picture of that size. `flattening` takes the perspective out of a photo."""
    if (count := sum(mark.kind == "grid" for mark in found)) < 2:
        return unplaced("it has only one grid point" if count else "no grid marks were found")
    if any((mark.get(name) or 0) % 1 for mark in found if mark.kind == "grid" for name in COORDINATES):
        return unplaced("an easting or a northing is not a whole number of kilometres")
    grid = grid_marks(found, flattening)
    if not grid.numbers:
        return unplaced("none of its grid numbers could be read")
    # A flattened photo has about as many pixels as its source, but its proportions are only guessed.
    side, aspect = max(size), 0.004 if flattening is None else 0.1
    spread = Spread(POINT_SPREAD * side, aspect, shear=0.004, turn=0.01 if grid.has_lines else 0.03)
    placed = place_with(grid, found, side, spread)
    if placed.placement.matrix is None and len(grid.given) > 1:
        # A person may have clicked loosely, or on a photo that could not be flattened.
        return place_with(
            grid, found, side, Spread(4 * spread.point, max(aspect, 0.05), shear=0.03, turn=0.04)
        )
    return placed
