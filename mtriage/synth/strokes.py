"""Geometry of pen strokes. A stroke is an array of complex points, x + iy, with y downwards."""

import cmath
import math
from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path = NDArray[np.complex128]

STEP = 4.0
"""Pixels between the points of a stroke: close enough to cut dashes and gaps at points."""


def compass(degrees: float) -> complex:
    """The unit step for an angle clockwise from the top of the sheet."""
    return cmath.rect(1, math.radians(degrees - 90))


def bearing(step: complex) -> float:
    return (math.degrees(cmath.phase(step)) + 90) % 360


def log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def path(points: ArrayLike) -> Path:
    return np.array(points, dtype=np.complex128)


def lengths(stroke: Path) -> NDArray[np.float64]:
    """The distance travelled up to each point."""
    travelled = np.zeros(len(stroke))
    np.cumsum(np.abs(stroke[1:] - stroke[:-1]), out=travelled[1:])
    return travelled


def resample(stroke: Path) -> Path:
    """Add points at every STEP and keep the corners."""
    travelled = lengths(stroke)
    stations = np.sort(np.concatenate([np.arange(STEP, travelled[-1], STEP), travelled]))
    return np.interp(stations, travelled, stroke)


def dense(strokes: list[Path]) -> Path:
    """Points along the strokes, about STEP apart."""
    points, steps = np.concatenate(strokes), np.concatenate([np.diff(one, append=one[-1]) for one in strokes])
    travelled = np.abs(steps).cumsum()
    stations = np.arange(0, travelled[-1] + 1e-9, STEP)
    at = np.searchsorted(travelled, stations).clip(0, len(points) - 1)
    return np.asarray(points[at] + steps[at] * (1 - (travelled[at] - stations) / (np.abs(steps[at]) + 1e-9)))


def locate(stroke: Path, share: float) -> tuple[complex, complex]:
    """The point at a share of the stroke's length, and the unit direction of travel there."""
    travelled = lengths(stroke)
    stations = np.array([share - 0.02, share, share + 0.02]) * travelled[-1]
    before, here, after = np.interp(stations, travelled, stroke).tolist()
    return here, cmath.rect(1, cmath.phase(after - before))


def spline(points: Path) -> Path:
    """A smooth curve through the points, with tangents limited so that it never loops."""
    if len(points) < 3:
        return points
    chords = points[1:] - points[:-1]
    units = chords / (np.abs(chords) + 1e-9)
    closed = points[0] == points[-1]
    ends = [(units[0] + units[-1]) / 2] * 2 if closed else [units[0], units[-1]]
    tangents = np.concatenate([ends[:1], (units[1:] + units[:-1]) / 2, ends[1:]])
    tangents /= np.abs(tangents) + 1e-9
    t = np.arange(6)[:, None] / 6
    bulge = np.abs(chords) * t * (1 - t) * ((1 - t) * tangents[:-1] - t * tangents[1:])
    return path([*(points[:-1] + chords * t * t * (3 - 2 * t) + bulge).T.ravel(), points[-1]])


def arc(centre: complex, start: complex, degrees: float) -> Path:
    turns = np.exp(1j * np.linspace(0, math.radians(degrees), 32))
    return np.asarray(centre + (start - centre) * turns, dtype=np.complex128)


def parallel(stroke: Path, through: complex, flare: float) -> Path:
    """The stroke moved sideways to start at `through`, and `flare` times as far off at its end."""
    tangents = np.gradient(stroke)
    tangents /= np.abs(tangents) + 1e-9
    travelled = lengths(stroke)
    spread = 1 + (flare - 1) * travelled / travelled[-1]
    return np.asarray(stroke + tangents / tangents[0] * (through - stroke[0]) * spread)


def pieces(stroke: Path, inked: NDArray[np.bool_]) -> list[Path]:
    """The runs of the stroke where the pen is down."""
    if inked.all():
        return [stroke]
    padded = np.concatenate(([False], inked, [False]))
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return [stroke[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start + 1]


def dashes(stroke: Path, period: float, duty: float, phase: float) -> list[Path]:
    travelled = lengths(stroke) / period
    uneven = travelled + 0.12 * np.sin(travelled * 2.3 + phase)
    return pieces(stroke, (uneven - uneven[0]) % 1 < duty)


def bounds(strokes: Sequence[Path]) -> tuple[complex, complex]:
    """The top left and bottom right corners."""
    points = np.concatenate(strokes)
    x, y = points.real, points.imag
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def longer_side(strokes: Sequence[Path]) -> float:
    low, high = bounds(strokes)
    return max((high - low).real, (high - low).imag, 1e-6)


class Warp:
    """A smooth random displacement of the plane: the sum of a few long waves."""

    def __init__(self, random: Random, wavelength: float, amplitude: float) -> None:
        self.waves = path([compass(random.uniform(0, 360)) * random.uniform(0.6, 1.5) for _ in "xyz"])
        self.waves *= math.tau / wavelength
        self.phases = np.array([random.uniform(0, math.tau) for _ in "xyz"])
        self.shifts = path([compass(random.uniform(0, 360)) * amplitude for _ in "xyz"])

    def __call__(self, points: Path) -> Path:
        shift = np.sin((points[..., None] * self.waves).real + self.phases) * self.shifts
        return np.asarray(points + shift.sum(axis=-1))
