"""Runs the stroke networks, and joins segments into groups that may be symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Flags, Indices, Points, Segments, as_xy, lengths_of
from mtriage.pack import graph
from mtriage.pack.clustering import average_linkage
from mtriage.pack.pack import Pack
from mtriage.pack.stacking import sigmoid, softmax

WORTH_A_SECOND_ROUND = 0.04
MOST_IN_THE_SECOND_ROUND = 2500
CUTS = {0.15: (0.6, 0.3), 0.5: (0.92, 0.75, 0.5)}
"""For each least P(part of a task), the link probabilities at which groups are taken."""
WEAKEST_UNION = 0.08
"""Two groups are not tried as one if the links between them are weaker than this on average."""
NARROWEST_GAP_IN_PENS = 4
SHORTEST_IN_PENS, SMALLEST_IN_PENS = 12, 8
"""The least length of a symbol's strokes together, and the least longer side of its box."""


@dataclass
class Links:
    """One round's edges, and what its network says of them."""

    segments: Indices
    neighbours: Indices
    """Shape (segments, NEIGHBOURS), as places in `segments`."""
    logits: Floats

    @cached_property
    def apart(self) -> Flags:
        return np.asarray(self.neighbours != np.arange(len(self.segments))[:, None])

    @cached_property
    def pairs(self) -> Indices:
        """Shape (m, 2): the segments at the ends of each edge."""
        return np.take(self.segments, np.column_stack([self.apart.nonzero()[0], self.neighbours[self.apart]]))

    @cached_property
    def probabilities(self) -> Floats:
        """Shape (m,): the probability that the two are parts of one mark."""
        return np.asarray(sigmoid(self.logits[self.apart]))


@dataclass
class Prediction:
    """What the stroke networks say of a page's segments."""

    classes: Floats
    """Shape (n, classes): the probability of each label, then of each other kind of mark."""
    on_task: Floats
    """Shape (n,): the probability that each segment is part of a task."""
    embeddings: Floats
    """Those of both networks side by side. The second's are 0 for a segment that it was not shown."""
    all_links: Links
    task_links: Links
    """The second round's, among the segments that may be parts of tasks."""


def inputs_of(segments: Segments) -> dict[str, np.ndarray]:
    """What the network `strokes` takes, besides the neighbours."""
    points = as_xy(segments.points)
    return {"points": points, "ends": segments.ends, "widths": segments.widths, "patches": segments.patches}


def predict(segments: Segments, pack: Pack) -> Prediction:
    def run(name: str, which: Indices, **inputs: np.ndarray) -> tuple[dict[str, Floats], Links]:
        neighbours = graph.find_neighbours(segments.points[which])
        said = pack.network(name).run(**inputs, neighbours=neighbours.astype(np.int64))
        return said, Links(which, neighbours, said["links"])

    first, all_links = run("strokes", np.arange(len(segments)), **inputs_of(segments))
    classes, tasks = softmax(first["classes"]), len(pack.catalogue.labels)
    on_task = classes[:, :tasks].sum(axis=1)
    count = min(int((on_task > WORTH_A_SECOND_ROUND).sum()), MOST_IN_THE_SECOND_ROUND)
    chosen = np.sort(np.argsort(-on_task, kind="stable")[: max(count, 1)])
    points = as_xy(segments.points[chosen])
    second, task_links = run("groups", chosen, points=points, nodes=first["embeddings"][chosen])
    classes[chosen] = softmax(second["classes"])
    later = np.zeros_like(first["embeddings"])
    later[chosen] = second["embeddings"]
    return Prediction(
        classes,
        classes[:, :tasks].sum(axis=1),
        np.hstack([first["embeddings"], later]),
        all_links,
        task_links,
    )


def box_around(points: Points) -> Floats:
    """The box of these segments' ink, in pen widths."""
    x, y = points.real, points.imag
    return np.array([x.min() - 1, y.min() - 1, x.max() + 1, y.max() + 1] if x.size else [0] * 4, np.float32)


def boxes_of(members: Flags, points: Points) -> Floats:
    return boxes.as_boxes([box_around(points[row]) for row in members])


def ink_weights(points: Points) -> Floats:
    """How much each segment counts in a set. The short ones at an arrow's head say more than their length."""
    return np.asarray(lengths_of(points) ** 0.7)


def shared_ink(first: Flags, second: Flags, points: Points) -> Floats:
    """Shape (first, second): how much ink each two sets of segments share."""
    return np.asarray((first * ink_weights(points)) @ second.T.astype(np.float32))


def ink_iou(first: Flags, second: Flags, points: Points) -> Floats:
    shared, weights = shared_ink(first, second, points), ink_weights(points)
    return np.asarray(shared / (np.add.outer(first @ weights, second @ weights) - shared + np.float32(1e-6)))


def as_rows(groups: Sequence[Indices], count: int) -> Flags:
    """Shape (distinct groups, count): which segments are each group's."""
    distinct = {frozenset(group.tolist()): group for group in groups}
    rows = np.zeros((len(distinct), count), bool)
    for row, group in zip(rows, distinct.values(), strict=True):
        row[group] = True
    return rows


def is_large_enough(points: Points) -> bool:
    return bool(
        lengths_of(points).sum() > SHORTEST_IN_PENS
        and boxes.sizes(box_around(points)).max() > SMALLEST_IN_PENS
    )


def unions(
    groups: list[Indices], points: Points, prediction: Prediction, membership: Floats
) -> list[Indices]:
    """Pairs of near groups of one family, such as the two arms of a guard or the parts of a broken shaft."""
    if not 1 < (count := len(groups)) < 200:
        return []
    members = as_rows(groups, len(points))
    families = (
        (members * ink_weights(points)) @ prediction.classes[:, : len(membership)] @ membership
    ).argmax(1)
    found = boxes_of(members, points)
    reach = 0.6 * boxes.sizes(found).max(axis=1, keepdims=True)
    grown = boxes.around(boxes.centres(found), boxes.sizes(found) + 2 * reach)
    links = prediction.task_links
    ends = np.sort(np.where(members.any(axis=0), members.argmax(axis=0), count)[links.pairs], axis=1)
    strength = np.zeros((count + 1, count + 1))
    np.add.at(strength, tuple(ends.T), links.probabilities - WEAKEST_UNION)
    joined = (
        np.equal.outer(families, families)
        & (boxes.intersections(grown, grown) > 0)
        & (strength[:-1, :-1] >= 0)
    )
    return [
        np.concatenate([groups[first], groups[second]]) for first, second in np.argwhere(np.triu(joined, 1))
    ]


def halves(group: Indices, points: Points) -> list[Indices]:
    """A group's two parts on either side of its widest gap. Like neighbours are often linked as one."""
    from scipy.cluster.hierarchy import linkage

    if not 3 < len(group) < 300:
        return []
    own = np.ascontiguousarray(points[group].T)
    first, second = np.triu_indices(len(group), 1)
    tree = linkage(np.abs(own[:, None, first] - own[:, second]).min(axis=(0, 1)), "single")
    if tree[-1, 2] < NARROWEST_GAP_IN_PENS:
        return []
    clusters = group[:, None].tolist()
    for left, right in tree[:, :2].astype(int).tolist():
        clusters.append(clusters[left] + clusters[right])
    return [np.array(clusters[at]) for at in (left, right) if is_large_enough(points[clusters[at]])]


def find_groups(points: Points, prediction: Prediction, membership: Floats) -> list[Indices]:
    """Sets of segments that may be symbols. They overlap. `membership` is the pack's."""
    on_task, said, lengths, groups = prediction.on_task, prediction.task_links, lengths_of(points), []
    for least, cuts in CUTS.items():
        kept = (on_task[said.pairs] > least).all(axis=1)
        pairs = said.pairs[kept]
        # A link is judged as if both of its ends were sure to be parts of tasks.
        links = (said.probabilities[kept] / np.sqrt(on_task[pairs].prod(axis=1))).clip(0, 1)
        found = average_linkage(pairs, links, np.sqrt(lengths[pairs].prod(axis=1)), cuts)
        groups += [group for group in found if len(group) > 1 and is_large_enough(points[group])]
    # The coarsest groups come last.
    taken, disjoint = np.zeros(len(points), bool), []
    for group in reversed(groups):
        if not taken[group].any():
            taken[group] = True
            disjoint.append(group)
    parts = [part for group in disjoint for part in halves(group, points)]
    return [*groups, *parts, *unions(disjoint, points, prediction, membership)]
