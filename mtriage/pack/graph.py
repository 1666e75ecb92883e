"""The input of the stroke networks: each segment's neighbours, and features that no turn or shift changes."""

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import (
    PATCH_SIDE,
    POINTS,
    Indices,
    Points,
    Segments,
    as_xy,
    distance_to_chord,
    lengths_of,
    ranges,
)

NEIGHBOURS = 16
NODE_FEATURES = 13 + POINTS + 2 * PATCH_SIDE**2
EDGE_FEATURES = 28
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


def node_features(segments: Segments) -> Floats:
    """Shape (n, NODE_FEATURES): each segment's length, bow, width and ends, and the ink around its ends."""
    points, count = segments.points, len(segments)
    lengths = lengths_of(points)[:, None]
    local = (points[:, 1:] - points[:, :1]) * directions_of(points).conj()[:, None]
    bows = local.imag[:, :-1]
    columns = [
        np.log(lengths) - 1.5,
        np.tanh(lengths / 20),
        2 / (1 + lengths),
        np.tanh(bows),
        5 * bows / lengths,
        segments.ends.reshape(count, -1),
        4 * segments.widths - 2,
        segments.patches.reshape(count, -1) * np.float32(0.7 / 255) - np.float32(0.15),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def edge_features(points: Points, neighbours: Indices) -> Floats:
    """Shape (n, NEIGHBOURS, EDGE_FEATURES): where each neighbour lies, in the segment's own frame."""
    lengths, directions = lengths_of(points), directions_of(points)
    frame, span = directions.conj()[:, None], np.abs(points[:, -1:] - points[:, :1])
    own = np.stack([np.zeros_like(span), span]).astype(np.complex64)
    theirs = np.stack([(points[:, end][neighbours] - points[:, :1]) * frame for end in (0, -1)])
    turn = directions[neighbours] * frame
    offsets = (theirs[None] - own[:, None]).reshape(4, *neighbours.shape)
    distances = np.abs(offsets)
    softened = 1 / (distances + 1)
    # Their ends as seen from this segment's middle, and its ends as seen from theirs.
    seen = theirs - span / 2
    seeing = (own - theirs.mean(axis=0)) * turn.conj()
    gaps = np.concatenate([distance_to_chord(theirs, *own), distance_to_chord(own, *theirs)])
    doubled = turn * turn
    planes = [
        offsets.real * softened,
        offsets.imag * softened,
        -0.7 * np.log(softened) - 1.3,
        2.5 * softened,
        2.5 / (gaps + 1),
        np.tanh(seen.imag / (2 + 0.2 * np.abs(seen.real))),
        np.tanh(seeing.imag.mean(axis=0, keepdims=True) / 3),
        [
            turn.real,
            turn.imag,
            doubled.real,
            doubled.imag,
            0.6 * np.log(lengths[neighbours] / lengths[:, None]),
        ],
    ]
    return np.ascontiguousarray(np.concatenate(planes, dtype=np.float32).transpose(1, 2, 0))
