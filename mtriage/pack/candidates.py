"""Gathers the candidates for a page's symbols: groups of strokes, and the detector's compact boxes."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import POINTS, Flags, Indices, Segments, as_xy, lengths_of
from mtriage.pack import grouping, masks
from mtriage.pack.grouping import Prediction, box_around, boxes_of, ink_iou, ink_weights
from mtriage.pack.pack import Pack

SAME_INK, SAME_BOX = 0.88, 0.75
"""Two candidates whose ink and boxes have these IoUs are one."""
DECODER_SHARE = 0.75
PART_OF_A_TASK = 0.08
MOST_GROUPS = 300
"""A crowded overlay has 100. Of a page with more than this, the likeliest are judged."""
MOST_IN_ONE_SYMBOL = 300
"""A page with fewer segments than this may be a picture of one symbol."""


class Scale(NamedTuple):
    """A page at the stroke networks' scale: its segments, and what they say of them."""

    segments: Segments
    prediction: Prediction


class Proposals(NamedTuple):
    members: Flags
    """Shape (n, segments): which segments are each one's."""
    boxes: Floats
    wholes: Floats
    """Shape (n, labels): the mask decoder's probability that each is the whole of a symbol."""


@dataclass
class Candidates:
    """A row for each candidate, the most promising first."""

    segments: Segments
    members: Flags
    boxes: Floats
    labels: Floats
    """Shape (n, labels): the mask decoder's probabilities, blended with the mean of its segments' own."""
    families: Floats
    """Shape (n, families): the detector's scores for that box."""
    promise: Floats
    """Shape (n,): from 0 to about 1, how likely those two make it."""

    @cached_property
    def whole(self) -> Flags:
        """Shape (n,): whether each is nearly all the ink of its picture."""
        lengths = lengths_of(self.segments.points)
        return np.asarray(self.members @ lengths > 0.85 * lengths.sum())

    def __getitem__(self, which: slice | Flags | Indices) -> "Candidates":
        return Candidates(self.segments, *(getattr(self, one.name)[which] for one in fields(self)[1:]))


def inside(box: Floats, segments: Segments, on_task: Floats) -> Flags:
    """The segments within a box, less those that are surely no task, if the rest still fill it."""
    points, margin = as_xy(segments.pixels), segments.pen + 0.05 * boxes.sizes(box)
    within = ((points > box[:2] - margin) & (points < box[2:] + margin)).all(axis=2).sum(axis=1) >= POINTS - 1
    for least in (PART_OF_A_TASK, PART_OF_A_TASK / 8):
        likely = within & (on_task > least)
        if boxes.iou(box[None], segments.pen * box_around(segments.points[likely])[None])[0, 0] > 0.55:
            return np.asarray(likely)
    return np.asarray(within)


def mean_of(values: Floats, members: Flags, segments: Segments) -> Floats:
    """Shape (sets, columns), from values of shape (segments, columns)."""
    weights = members * ink_weights(segments.points)
    return np.asarray(weights @ values / weights.sum(axis=1, keepdims=True))


def proposals_of(scale: Scale, detected: Floats, pack: Pack) -> Proposals:
    """The groups of strokes and the ink in each detected box, and what the mask decoder makes of those."""
    (segments, prediction), points = scale, scale.segments.points
    groups = grouping.find_groups(points, prediction, pack.membership)
    groups.sort(key=lambda group: -prediction.on_task[group].mean())
    # All the ink together is a candidate too, since the picture may be of one symbol.
    if len(points) < MOST_IN_ONE_SYMBOL:
        lengths = lengths_of(points)
        groups.insert(0, np.flatnonzero(lengths > min(1.5, lengths.max() / 2)))
    grouped = grouping.as_rows(groups[:MOST_GROUPS], len(points))
    grouped = grouped[boxes.nms(ink_iou(grouped, grouped, points) > 0.95)]
    boxed = np.array([inside(box, segments, prediction.on_task) for box in detected], bool).reshape(
        -1, len(points)
    )
    inked = boxed.any(axis=1)
    first = np.concatenate([grouped, boxed[inked]])
    wholes, refined = masks.decode(first, points, prediction, pack)

    refined = refined[np.array([grouping.is_large_enough(points[row]) for row in refined], bool)]
    refined = refined[ink_iou(refined, first, points).max(axis=1, initial=0) < SAME_INK]
    refined = refined[boxes.nms(ink_iou(refined, refined, points) > SAME_INK)]
    places = [
        segments.pen * boxes_of(grouped, points),
        detected[inked],
        segments.pen * boxes_of(refined, points),
    ]
    return Proposals(
        np.concatenate([first, refined]),
        np.concatenate(places),
        np.concatenate([wholes, masks.decode(refined, points, prediction, pack)[0]]),
    )


def find_candidates(scale: Scale, detected: tuple[Floats, Floats] | None, pack: Pack) -> Candidates:
    """`detected` is the detector's boxes and their scores."""
    segments, prediction = scale
    nothing = boxes.as_boxes([]), np.zeros((0, pack.membership.shape[1]), np.float32)
    detector_boxes, scores = detected or nothing
    proposals = proposals_of(scale, detector_boxes, pack)
    inked = proposals.members.any(axis=1)
    members, places, wholes = proposals.members[inked], proposals.boxes[inked], proposals.wholes[inked]

    same = (ink_iou(members, members, segments.points) > SAME_INK) & (boxes.iou(places, places) > SAME_BOX)
    pooled = (same @ wholes / same.sum(axis=1, keepdims=True)).astype(np.float32)
    means = mean_of(prediction.classes, members, segments)[:, : len(pack.membership)]
    labels = DECODER_SHARE * pooled + (1 - DECODER_SHARE) * means
    matching = boxes.iou(places, detector_boxes) > 0.5
    families = (matching[..., None] * scores).max(axis=1, initial=0)
    promise = (labels @ pack.membership + 0.5 * families).max(axis=1, initial=0)
    return Candidates(segments, members, places, labels, families, promise)[boxes.nms(same, promise)]
