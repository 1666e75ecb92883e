"""Gathers the candidates for a page's symbols: groups of strokes, and the detector's compact boxes."""

from dataclasses import dataclass

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import POINTS, Flags, Indices, Segments, as_xy, lengths_of
from mtriage.pack import grouping, proposals
from mtriage.pack.grouping import box_around, mean_probabilities
from mtriage.pack.pack import Pack

SAME_INK = 0.88
"""Two candidates whose ink has this IoU are one."""
PART_OF_A_TASK = 0.08


@dataclass
class Candidates:
    """A row for each candidate, the most promising first."""

    segments: Segments
    members: Flags
    """Shape (n, segments): which segments are each candidate's."""
    boxes: Floats
    labels: Floats
    """Shape (n, labels): the stroke networks' mean probabilities."""
    families: Floats
    """Shape (n, families): the detector's scores for that box."""
    promise: Floats
    """Shape (n,): the stroke networks' probability and the detector's score for its best family, added."""


def shared_ink(members: Flags, segments: Segments) -> Floats:
    """Shape (n, n): how much ink each two candidates share. The diagonal is each one's own."""
    return np.asarray((members * lengths_of(segments.points) ** 0.7) @ members.T.astype(np.float32))


def counterparts(segments: Segments, other: Segments) -> Indices:
    """For each of a page's segments, the one that it lies on when the page is cut at another scale, or -1."""
    from scipy.spatial import KDTree

    shares = np.linspace(0, 1, 6, endpoint=False, dtype=np.float32)
    samples = other.pixels[:, :-1, None] + np.diff(other.pixels)[..., None] * shares
    tree = KDTree(as_xy(samples).reshape(-1, 2), balanced_tree=False)
    nearest = tree.query(as_xy(segments.pixels[:, POINTS // 2]), distance_upper_bound=2 * segments.pen)[1]
    return np.where(nearest < tree.n, nearest // samples[0].size, -1)


def inside(box: Floats, segments: Segments, on_task: Floats) -> Flags:
    """The segments within a box, less those that are surely no task, if the rest still fill it."""
    points, margin = as_xy(segments.pixels), segments.pen + 0.05 * boxes.sizes(box)
    within = ((points > box[:2] - margin) & (points < box[2:] + margin)).all(axis=2).sum(axis=1) >= POINTS - 1
    for least in (PART_OF_A_TASK, PART_OF_A_TASK / 8):
        own = np.flatnonzero(likely := within & (on_task > least))
        if len(own) and boxes.iou(box[None], box_around(segments, own)[None])[0, 0] > 0.55:
            return np.asarray(likely)
    return np.asarray(within)


def find_candidates(
    scales: list[Segments], pack: Pack, most: int, coverage: Pixels | None = None, pen: float = 1
) -> Candidates:
    """`scales` are one page, cut at different scales. The detector runs only if it is given the page."""
    segments, rows = scales[0], []
    opinions: list[Floats] = []
    for number, scale in enumerate(scales):
        prediction = grouping.predict(scale.mirrored() if number % 2 else scale, pack)
        theirs = counterparts(segments, scale) if number else np.arange(len(scale))
        rows += [np.isin(theirs, group) for group in grouping.find_groups(scale, prediction, pack)]
        opinions.append(
            np.where(theirs[:, None] < 0, opinions[0], prediction.classes[theirs])
            if number
            else prediction.classes
        )
    classes = np.mean(opinions, axis=0)
    tasks = len(pack.catalogue.labels)
    on_task = classes[:, :tasks].sum(axis=1)

    rows = [row for row in rows if row.any()]
    groups = len(rows)
    found = [box_around(segments, np.flatnonzero(row)) for row in rows]
    detected, scores = boxes.as_boxes([]), np.zeros((0, len(pack.catalogue.families)), np.float32)
    if coverage is not None:
        detected, scores = proposals.propose_compact(coverage, pen, pack.network("detector"), most)
    for box in detected:
        if (row := inside(box, segments, on_task)).any():
            rows.append(row)
            found.append(box)
    # All the ink together is a candidate too, since the picture may be of one symbol.
    lengths = lengths_of(segments.points)
    if len(segments) < 300 and (whole := lengths > min(1.5, lengths.max() / 2)).any():
        rows.append(whole)
        found.append(box_around(segments, np.flatnonzero(whole)))

    members, all_boxes = np.array(rows, bool).reshape(-1, len(segments)), boxes.as_boxes(found)
    means = [mean_probabilities(classes, segments, np.flatnonzero(row))[:tasks] for row in members]
    labels = np.array(means, np.float32).reshape(-1, tasks)
    matching = boxes.iou(all_boxes, detected) > 0.5
    families = np.array([scores[row].max(axis=0, initial=0) for row in matching], np.float32)
    families = families.reshape(-1, scores.shape[1])
    promise = ((labels @ pack.membership) + families).max(axis=1, initial=0)

    shared = shared_ink(members, segments)
    same = shared > SAME_INK * (np.add.outer(*[shared.diagonal()] * 2) - shared)
    same &= boxes.iou(all_boxes, all_boxes) > 0.75
    # Of candidates that are the same, the most promising stays. Cuts and scales that agree add to that.
    agreement = same[:, :groups].sum(axis=1) / (len(scales) * sum(map(len, grouping.CUTS.values())))
    kept: list[int] = []
    for index in np.argsort(-promise - 0.3 * agreement, kind="stable").tolist():
        if len(kept) < most and not same[index, kept].any():
            kept.append(index)
    return Candidates(
        segments,
        members[kept],
        all_boxes[kept],
        labels[kept],
        families[kept],
        promise[kept],
    )
