"""Thins the ink of a page, and cuts the skeleton into segments at junctions and corners."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from mtriage.media import ink
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels

Points = NDArray[np.complex64]
"""Points as x + iy, with y downwards."""
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

PEN = 3.4
"""The page is scaled so that a stroke is this many pixels wide before it is thinned."""
MOST_PIXELS = 24_000_000
MOST_SEGMENTS = 12_000
"""A crowded overlay has 3,000. Of a page with more than this, only the longest segments are kept."""
POINTS = 5
LONGEST = 44 * PEN
TOLERANCE = 0.55 * PEN
CORNER, BEND = 0.55, 1.0
"""A chain is cut where it turns by CORNER radians at once, and each time that it has bent by BEND."""
PATCH_SIDE, PATCH_STEP = 7, 1.15 * PEN
MARGIN = 3
CELL = 8
RING = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])


@dataclass
class Segments:
    """Short, nearly straight parts of the skeleton. Each starts at the end that has more ink around it."""

    points: Points
    """Shape (n, POINTS), evenly spaced along each segment, in units of `pen`."""
    ends: Flags
    """Shape (n, 2, 2): for the start and the end, whether it is free, and whether it is at a junction."""
    widths: Floats
    """Shape (n, POINTS): the share of the paper around each point that is inked."""
    patches: Pixels
    """Shape (n, 2, PATCH_SIDE, PATCH_SIDE): the ink around each end, with rows running outwards."""
    pen: float
    """The page's pixels in one unit of `points`."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: Indices | Flags) -> "Segments":
        parts = self.points, self.ends, self.widths, self.patches
        points, ends, widths, patches = (part[which] for part in parts)
        return Segments(points, ends, widths, patches, self.pen)  # type: ignore[arg-type]

    @property
    def pixels(self) -> Points:
        """The points in the page's pixels."""
        return np.asarray(self.points * np.float32(self.pen))


def lengths_of(points: Points) -> Floats:
    """Shape (n,), from points of shape (n, POINTS). A dot counts as half a unit long."""
    return np.asarray(np.abs(np.diff(points, axis=1)).sum(axis=1) + np.float32(0.5))


def ranges(counts: Indices) -> tuple[Indices, Indices]:
    """For runs of these lengths laid end to end: the run of each item, and its place within that run."""
    runs = np.repeat(np.arange(len(counts)), counts)
    return runs, np.arange(len(runs)) - (counts.cumsum() - counts)[runs]


def islands(mask: Pixels) -> Iterator[tuple[tuple[slice, slice], Pixels]]:
    """Each patch of ink that lies apart from the rest: its window, and its own pixels there."""
    cells = cv2.dilate(mask, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]
    _, labels, extents, _ = cv2.connectedComponentsWithStats(cells)
    for label, (left, top, width, height, _) in enumerate(extents[1:].tolist(), 1):
        window = slice(top * CELL, (top + height) * CELL), slice(left * CELL, (left + width) * CELL)
        own = (labels[top : top + height, left : left + width] == label).repeat(CELL, 1).repeat(CELL, 0)
        yield window, (part := mask[window]) & own[: len(part), : part.shape[1]]


def thin(mask: Pixels) -> Pixels:
    """A filled area is hollowed first, since the time for thinning grows with the widest stroke."""
    from skimage.morphology import skeletonize  # This import takes a third of a second.

    core = cv2.erode(mask, np.ones((round(6 * PEN) | 1,) * 2, np.uint8))
    if core.any():
        mask = cv2.subtract(mask, cv2.dilate(core, np.ones((round(3 * PEN) | 1,) * 2, np.uint8)))
    # Each pass of thinning visits blank paper too, and most islands need only a few passes.
    skeleton = np.zeros_like(mask)
    for window, island in islands(mask):
        skeleton[window] |= skeletonize(island.view(bool))  # type: ignore[no-untyped-call]
    return skeleton


def remove_junctions(skeleton: Pixels) -> Points:
    """Erase each junction with its eight neighbours, so that only simple chains remain."""
    rows, columns = np.divmod(np.flatnonzero(skeleton.view(bool)), skeleton.shape[1])
    ring = skeleton[rows[:, None] + RING[:, 0], columns[:, None] + RING[:, 1]]
    branches = (ring < np.roll(ring, 1, axis=1)).sum(axis=1)
    meeting = (branches > 2) | (ring.sum(axis=1) > 4)
    rows, columns = rows[meeting], columns[meeting]
    skeleton[rows, columns] = 0
    skeleton[rows[:, None] + RING[:, 0], columns[:, None] + RING[:, 1]] = 0
    return np.asarray(columns + 1j * rows, np.complex64)


def trace_chains(skeleton: Pixels) -> tuple[Points, Indices]:
    """The pixels of every chain in order, one chain after another, and the length of each chain."""
    outlines = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if not outlines:
        return np.zeros(0, np.complex64), np.zeros(0, np.intp)
    counts = np.array([len(outline) for outline in outlines])
    firsts = counts.cumsum() - counts
    points = np.concatenate(outlines).astype(np.float32).view(np.complex64).ravel()
    owners, places = ranges(counts)
    before, after = (points[firsts[owners] + (places + step) % counts[owners]] for step in (-1, 1))
    areas = np.add.reduceat(((points - points[firsts][owners]).conj() * (after - points)).imag, firsts) / 2
    # The outline of an open chain goes there and back, and turns round at each tip.
    # A closed chain has two outlines, of which the inner one has a positive area.
    closed = np.abs(areas) > counts / 2
    tips = np.minimum.reduceat(np.where(np.abs(before - after) < 1.1, places, counts[owners]), firsts)
    lengths = np.where(closed, (counts + 1) * (areas < 0), counts // 2 + 1)
    chains, steps = ranges(lengths)
    return points[firsts[chains] + (tips[chains] + steps) % counts[chains]], lengths[lengths > 0]


def distance_to_chord(points: Points, starts: Points, ends: Points) -> Floats:
    chords, offsets = ends - starts, points - starts
    along = (offsets * chords.conj()).real / (chords.real**2 + chords.imag**2 + np.float32(1e-6))
    return np.asarray(np.abs(offsets - along.clip(0, 1) * chords))


def simplify(points: Points, terminal: Flags) -> Indices:
    """The vertices that Douglas and Peucker's method keeps, for all chains at once."""
    kept = terminal.copy()
    while True:
        vertices, spans = np.flatnonzero(kept), kept.cumsum() - 1
        ends = points[np.append(vertices[1:], vertices[-1])]
        errors = distance_to_chord(points, points[vertices][spans], ends[spans])
        worst = np.flatnonzero(
            (errors > TOLERANCE) & (errors == np.maximum.reduceat(errors, vertices)[spans])
        )
        if not len(worst):
            return vertices
        kept[worst[np.diff(spans[worst], prepend=-1) > 0]] = True


def cut_chains(points: Points, lengths: Indices) -> tuple[Indices, Indices]:
    """The indices in `points` at which each segment starts and ends."""
    lasts = lengths.cumsum() - 1
    is_last = np.zeros(len(points), bool)
    is_last[lasts] = True
    terminal = is_last | np.roll(is_last, 1)
    vertices = simplify(points, terminal)
    steps = np.diff(points[vertices], prepend=points[:1], append=points[-1:])
    turns = np.abs(np.angle(steps[1:] * steps[:-1].conj()))
    sharp = terminal[vertices] | (turns > CORNER)
    bent = np.where(sharp, 0, turns).cumsum()
    bends = (bent - np.maximum.accumulate(np.where(sharp, bent, 0))) // BEND
    cuts = vertices[sharp | (np.diff(bends, prepend=0) > 0)]
    inner, dots = np.flatnonzero(~is_last[cuts]), lasts[lengths == 1]
    starts, ends = np.append(cuts[inner], dots), np.append(cuts[inner + 1], dots)
    counts = ((ends - starts) // LONGEST).astype(np.intp) + 1
    owners, places = ranges(counts)
    starts, ends = (starts[owners] + (ends - starts)[owners] * (places + n) // counts[owners] for n in (0, 1))
    return starts, ends


def sample(picture: Pixels, points: Points) -> Pixels:
    """The picture's values at points of shape (n, ...), interpolated."""
    places = np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(len(points), -1, 2)
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR).reshape(points.shape)


def find_segments(coverage: Pixels, pen: float) -> Segments | None:
    """The segments of a page whose strokes are `pen` pixels wide; None for a blank page."""
    from scipy.spatial import KDTree

    scale = min(PEN / pen, (MOST_PIXELS / coverage.size) ** 0.5, 32_000 / max(coverage.shape))
    page = np.pad(coverage if scale == 1 else ink.resize(coverage, scale, averaged=False), MARGIN)
    skeleton = thin(cv2.threshold(page, 96, 1, cv2.THRESH_BINARY)[1])
    junctions = remove_junctions(skeleton)
    pixels, lengths = trace_chains(skeleton)
    if not len(lengths):
        return None
    spans = np.stack(cut_chains(pixels, lengths), axis=1)
    spans = spans[np.sort(np.argsort(spans[:, 0] - spans[:, 1], kind="stable")[:MOST_SEGMENTS])]
    lasts = lengths.cumsum() - 1
    terminal = np.stack([np.isin(spans[:, 0], lasts - lengths + 1), np.isin(spans[:, 1], lasts)], axis=1)
    stations = np.linspace(spans[:, 0], spans[:, 1], POINTS, axis=1)
    points = np.interp(stations, np.arange(len(pixels)), pixels).astype(np.complex64)

    tips, junctions = points[:, :: POINTS - 1], np.append(junctions, np.complex64(-1000))
    gaps, nearest = KDTree(as_xy(junctions)).query(as_xy(tips))
    joined = terminal & (gaps < 2.9)
    tips[joined] = junctions[nearest[joined]]
    widths = sample(cv2.blur(page, (round(2 * PEN),) * 2), points).astype(np.float32) / 255
    # Specks go, and so do the stubs that thinning leaves within a crossing.
    span = spans[:, 1] - spans[:, 0]
    kept = (span > 2) | ((widths.max(axis=1) > 0.13) & ~(joined.all(axis=1) & (span < 1)))
    if not kept.any():
        return None
    points, widths, ends = points[kept], widths[kept], np.stack([terminal & ~joined, joined], axis=2)[kept]

    outwards = np.exp(1j * np.angle(points[:, [0, -1]] - points[:, [2, 2]]))
    steps = (np.arange(PATCH_SIDE) - PATCH_SIDE // 2) * PATCH_STEP
    grid = points[:, [0, -1], None, None] + outwards[..., None, None] * (steps[:, None] + 1j * steps)
    patches = sample(cv2.blur(page, (3, 3)), grid)
    backwards = np.diff(patches.sum(axis=(2, 3), dtype=np.int32), axis=1)[:, 0] > 0
    for part in (points, ends, widths, patches):
        part[backwards] = part[backwards, ::-1]
    points = (points - np.complex64((MARGIN - 0.5) * (1 + 1j))) / np.float32(PEN)
    return Segments(points, ends, widths, patches, PEN / scale)


def as_xy(points: NDArray[np.complexfloating]) -> Floats:
    """Points of any shape as real numbers, with one more axis for x and y."""
    return np.stack([points.real, points.imag], axis=-1)
