"""Finds the echelon marks that make a line a boundary: bars or dots that stand in a gap of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mtriage.media.segments import Indices, Points, as_xy
from mtriage.pack.page import Page

GAPS = 4, 36
"""The narrowest and the widest gap, in pen widths."""
BARS = 3.3, 24
SHORTEST_LINE, LONGEST_DOT = 12, 2.8
FACING = 0.65
"""The least cosine between the end of a line and the way across the gap."""
MOST_TIPS = 2000


class EchelonMark(NamedTuple):
    echelon: str
    members: Indices
    tips: Indices
    """The two segments at which the line breaks off."""


def glyph_of(points: Points, length: float) -> str:
    """A dot is ".", a straight bar across the x axis is "|", and anything else is "?"."""
    across, forwards = np.ptp(points.imag), np.ptp(points.real)
    if length < LONGEST_DOT:
        return "."
    is_straight = np.hypot(across, forwards) + 1 > 0.8 * length
    is_across = across > 1.2 * forwards and abs(points.imag.mean()) < 0.35 * across
    return "|" if BARS[0] < length < BARS[1] and is_straight and is_across else "?"


def gaps_of(page: Page, blobs: list[Indices]) -> Iterator[tuple[Indices, complex, complex]]:
    """Pairs of long lines whose free ends face each other: their segments, and those two ends."""
    from scipy.spatial import KDTree

    long = [blob for blob in blobs if page.lengths[blob].sum() > SHORTEST_LINE]
    segments = np.concatenate([np.zeros(0, np.intp), *long])
    segments = segments[(page.kinds["line"] + page.kinds["area"])[segments] > 0.4]
    tips, inner = page.points[segments][:, [0, -1]].ravel(), page.points[segments, 2].repeat(2)
    every_end = KDTree(as_xy(page.points[:, [0, -1]].ravel()))
    free = np.flatnonzero(every_end.query_ball_point(as_xy(tips), 0.8 * page.pen, return_length=True) == 1)
    free = free[:MOST_TIPS]
    if len(free) < 2:
        return
    segments, tips, ways = segments[free // 2], tips[free], np.exp(1j * np.angle(tips - inner))[free]
    steps = (tips - tips[:, None]) / ways[:, None] / page.pen
    widths = np.abs(steps)
    faces = (steps.real > FACING * widths) & (widths > GAPS[0]) & (widths < GAPS[1])
    nearest = np.where(faces & faces.T, widths, np.inf).argmin(axis=1)
    for first, second in enumerate(nearest.tolist()):
        if first < second and nearest[second] == first and faces[first, second] and faces[second, first]:
            yield segments[[first, second]], tips[first], tips[second]


def find_echelon_marks(page: Page, echelons: dict[str, str]) -> list[EchelonMark]:
    """`echelons` names each row of glyphs. Their ink is taken, so that it is not read as writing."""
    blobs, found = page.blobs(page.free, 0.8), []
    owners = np.full(len(page.points), -1)
    for number, blob in enumerate(blobs):
        owners[blob] = number
    for tips, start, end in gaps_of(page, blobs):
        along, width = (end - start) / abs(end - start), abs(end - start) / page.pen
        places = np.asarray((page.points - start) / along / page.pen, np.complex64)
        between = (places.real > 0.5) & (places.real < width - 0.5) & (abs(places.imag) < 1.5 + 0.12 * width)
        standing = np.unique(owners[between.any(axis=1)])
        if len(standing) and standing.min() >= 0:
            glyphs = "".join(glyph_of(places[blobs[at]], page.lengths[blobs[at]].sum()) for at in standing)
            if echelon := echelons.get(glyphs):
                members = np.concatenate([blobs[number] for number in standing])
                page.free[members] = False
                found.append(EchelonMark(echelon, members, tips))
    return found
