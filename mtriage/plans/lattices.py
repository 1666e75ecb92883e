"""The lattices on which a sheet's grid points could lie, each weighed by Bayesian linear regression."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mtriage.plans.grid_marks import Array

Cells = NDArray[np.int64]
Mask = NDArray[np.bool_]

FEWEST_CELLS, MOST_CELLS = 1.5, 60
"""The kilometres along a sheet's longer side."""
TOLERANCES = 0.05, 0.3
"""How far from a lattice point, in cells, a mark is tried as lying on it."""
MOST_PAIRS, KEPT = 60, 150


class Spread(NamedTuple):
    """Standard deviations: of a point in pixels, and of the lattice's shape as shares of a cell."""

    point: float
    aspect: float
    shear: float
    turn: float


@dataclass
class Lattices:
    """The first axis of each array runs over the lattices."""

    cells: Cells
    """Shape (lattices, points, 2): the column and row of each point."""
    inliers: Mask
    """Shape (lattices, points)."""
    maps: Array
    """Shape (lattices, 2, 3): from column, row and 1 to x and y."""
    covariances: Array
    """Shape (lattices, 6, 6): of the maps."""
    evidence: Array
    """The log odds of the points, against their lying anywhere."""
    misses: Array
    """Shape (lattices, points): each inlier's distance from its lattice point, in standard deviations."""

    def __getitem__(self, chosen: Cells) -> Self:
        return type(self)(*(array[chosen] for array in vars(self).values()))

    @property
    def spacings(self) -> Array:
        return np.asarray(np.sqrt(np.abs(np.linalg.det(self.maps[..., :2]))))

    def locate(self, places: Array) -> tuple[Array, Array]:
        """The columns and rows of some x, y on each lattice, and their standard errors in cells."""
        cells = np.linalg.solve(self.maps[..., :2], places.T - self.maps[..., 2:]).swapaxes(1, 2)
        rows = np.concatenate([cells, np.ones_like(cells[..., :1])], axis=2)
        both = self.covariances[:, :3, :3] + self.covariances[:, 3:, 3:]
        return np.asarray(cells, np.float64), np.sqrt(((rows @ both) * rows).sum(axis=2)) / self.spacings[
            :, None
        ]


def through(points: Array, first: int, second: int, side: float, spread: Spread) -> tuple[Cells, Mask]:
    """The cells and inliers of each lattice that two of the points could both lie on."""
    step = points[second] - points[first]
    major = int(np.abs(step).argmax())
    length, width = abs(step[major]), abs(step[1 - major])
    counts = np.arange(max(np.ceil(FEWEST_CELLS * length / side), 1), MOST_CELLS * min(length / side, 1))
    along, across = np.repeat(counts, 5), (np.round(counts * width / max(length, 1))[:, None] + range(-2, 3))
    across, spacing = across.ravel(), length / along
    slack = 3 * (spread.aspect * width + spread.turn * length + 2 * spread.point)
    fits = (across >= 0) & (np.abs(across * spacing - width) < slack)
    apart, spacing = np.stack([along, across] if major == 0 else [across, along], 1)[fits], spacing[fits]
    # An axis gets a spacing of its own only where the two points say more about it than the other axis does.
    own = (apart > 0) & (spread.aspect * np.abs(step) > spread.point)
    spacings = np.where(own, np.abs(step) / apart.clip(1), spacing[:, None])
    from_second = np.linalg.norm(points - points[second], axis=1) < np.linalg.norm(
        points - points[first], axis=1
    )
    near = (points - np.where(from_second[:, None], points[second], points[first])) / spacings[:, None]
    cells = near.round() + from_second[:, None] * (apart * np.sign(step))[:, None]
    off, is_near = np.abs(near - near.round()).max(axis=2), np.abs(near).max(axis=2) < 1.5
    masks = [(off < tolerance) & reach for tolerance in TOLERANCES for reach in (is_near, True)]
    return np.tile(cells.astype(np.int64), (len(masks), 1, 1)), np.concatenate(masks)


def distinct(cells: Cells, inliers: Mask) -> tuple[Cells, Mask]:
    """Each lattice once, counted from its first inlier. It takes two cells to make one."""
    origins = cells[np.arange(len(cells)), inliers.argmax(axis=1)]
    cells = (cells - origins[:, None]) * inliers[..., None]
    keys = np.concatenate([cells, inliers[..., None]], axis=2).astype(np.int8)
    firsts = {key.tobytes(): index for index, key in enumerate(keys)}
    chosen = np.array(list(firsts.values()), np.int64)
    chosen = chosen[cells[chosen].any(axis=(1, 2))]
    return cells[chosen], inliers[chosen]


def fitted(points: Array, odds: Array, cells: Cells, inliers: Mask, spread: Spread) -> Lattices:
    """An affine map for each, which the prior holds near to a level, square one."""
    # A crossing that was found twice is no more evidence than one.
    twins = ((cells[:, :, None] == cells[:, None]).all(axis=3) & inliers[:, None]).sum(axis=2)
    weights = inliers / twins.clip(1)
    counts = weights.sum(axis=1)
    centred = cells - (weights[..., None] * cells).sum(axis=1, keepdims=True) / counts[:, None, None]
    weighted = weights[..., None] * centred
    spacing = np.abs((weighted * points).sum(axis=(1, 2)) / (weighted * centred).sum(axis=(1, 2))) + 1e-6
    shape = np.array([[1, 0, 0, 0, -1, 0], [0, 1, 0, 1, 0, 0], [0, -0.5, 0, 0.5, 0, 0]])
    shape /= np.array([spread.aspect, spread.shear, spread.turn])[:, None]
    rows = np.concatenate([cells, np.ones_like(cells[..., :1])], axis=2)
    scaled = (rows * weights[..., None]).swapaxes(1, 2) / spread.point**2
    precision = shape.T @ shape / spacing[:, None, None] ** 2
    for block in (slice(3), slice(3, 6)):
        precision[:, block, block] += scaled @ rows
    covariances = np.linalg.inv(precision)
    solution = (covariances @ (scaled @ points).swapaxes(1, 2).reshape(-1, 6, 1))[..., 0]
    maps = solution.reshape(-1, 2, 3)
    misses = np.linalg.norm(rows @ maps.swapaxes(1, 2) - points, axis=2) * inliers / spread.point
    misfit = (weights * misses**2).sum(axis=1) + ((solution @ shape.T / spacing[:, None]) ** 2).sum(axis=1)
    # The spacing is log-uniform, the origin is uniform within a cell, and the shape is normal.
    prior = np.log(MOST_CELLS / FEWEST_CELLS) * spacing**6 * spread.aspect * spread.shear * spread.turn
    evidence = (
        counts * np.log(spacing**2 / (2 * np.pi * spread.point**2))
        + weights @ np.log(odds)
        - (misfit + np.linalg.slogdet(precision)[1] - 3 * np.log(2 * np.pi)) / 2
        - np.log(prior)
    )
    covariances *= np.maximum(misfit / (2 * counts - 3), 1)[:, None, None]
    return Lattices(cells, inliers, maps, covariances, evidence, misses)


def likely_lattices(points: Array, odds: Array, anchors: set[int], side: float, spread: Spread) -> Lattices:
    """The best of those that pass through an anchor. `odds` are those of each point being on the grid."""
    pairs = {(min(one, other), max(one, other)) for one in anchors for other in range(len(points))}
    best = sorted(pairs, key=lambda pair: (pair[0] == pair[1], -odds[list(pair)].prod(), pair))[:MOST_PAIRS]
    tried = [through(points, first, second, side, spread) for first, second in best]
    cells, inliers = distinct(*(np.concatenate(arrays) for arrays in zip(*tried, strict=True)))
    lattices = fitted(points, odds, cells, inliers, spread)
    for _ in range(2):  # A false mark may lie near a lattice point, so each is also tried without its worst.
        lattices = lattices[np.argsort(-lattices.evidence)[: 2 * KEPT]]
        worst = (lattices.misses == lattices.misses.max(axis=1, keepdims=True)) & (lattices.misses > 2)
        both = (
            np.tile(lattices.cells, (2, 1, 1)),
            np.concatenate([lattices.inliers, lattices.inliers & ~worst]),
        )
        lattices = fitted(points, odds, *distinct(*both), spread)
    return lattices[np.argsort(-lattices.evidence)[:KEPT]]
