"""The graph that the stroke networks pass their messages over: each segment's neighbours."""

import numpy as np

from mtriage.media.segments import POINTS, Indices, Points, as_xy, lengths_of, ranges

NEIGHBOURS = 16
REACH = 250
"""In pen widths. Segments that lie farther apart are never neighbours."""
LONG = 9
"""In pen widths. Some neighbours are chosen among segments longer than this, to see past small clutter."""


def repeated(rows: Indices) -> np.ndarray:
    """Whether each item has already occurred in its row."""
    order = np.argsort(rows, axis=1, kind="stable")
    repeats = np.zeros(rows.shape, bool)
    np.put_along_axis(repeats, order[:, 1:], np.diff(np.take_along_axis(rows, order, 1), axis=1) == 0, 1)
    return repeats


def nearest_segments(points: Points, among: Indices, spacing: float, queries: Points, count: int) -> Indices:
    """The segments of the `count` nearest points to each query, or -1. Points are about `spacing` apart."""
    from scipy.spatial import KDTree

    counts = (lengths_of(points[among]) // spacing).astype(np.intp) + 1
    owners, places = ranges(counts)
    before, share = np.divmod((places + 0.5) / counts[owners] * (POINTS - 1), 1)
    owners, before = among[owners], before.astype(np.intp)
    samples = points[owners, before] * (1 - share) + points[owners, before + 1] * share
    tree = KDTree(as_xy(samples), balanced_tree=False)
    return np.asarray(np.append(owners, -1)[tree.query(as_xy(queries), count, distance_upper_bound=REACH)[1]])


def find_neighbours(points: Points) -> Indices:
    """Shape (n, NEIGHBOURS). A segment with too few neighbours has itself in the remaining places."""
    everyone = np.arange(len(points))
    near = nearest_segments(points, everyone, 3.5, points[:, [0, -1, POINTS // 2]], 20)
    far = nearest_segments(points, np.flatnonzero(lengths_of(points) > LONG), 14, points[:, [0, -1]], 10)
    lists = [*near.swapaxes(0, 1), *far.swapaxes(0, 1)]
    # The lists take turns, and a list with a longer stride gets fewer places.
    strides = 1, 1, 1.5, 1.45, 1.45
    turns = []
    for found, stride in zip(lists, strides, strict=True):
        useless = repeated(found) | (found < 0) | (found == everyone[:, None])
        turns.append(np.where(useless, np.inf, (~useless).cumsum(axis=1) * stride))
    found = np.take_along_axis(np.hstack(lists), np.argsort(np.hstack(turns), axis=1, kind="stable"), 1)
    useless = repeated(found) | (found < 0) | (found == everyone[:, None])
    best = np.argsort(useless, axis=1, kind="stable")[:, :NEIGHBOURS]
    return np.take_along_axis(np.where(useless, everyone[:, None], found), best, 1)


def directions_of(points: Points) -> Points:
    chords = points[:, -1] - points[:, 0] + np.float32(1e-3)
    return np.asarray(chords / np.abs(chords))
