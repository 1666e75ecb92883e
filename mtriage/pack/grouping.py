"""Runs the stroke networks, and joins segments into groups that may be symbols."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices, Segments, as_xy, lengths_of
from mtriage.pack import graph
from mtriage.pack.pack import Pack
from mtriage.pack.stacking import sigmoid, softmax

WORTH_A_SECOND_ROUND = 0.04
MOST_IN_THE_SECOND_ROUND = 2500
CUTS = {0.15: (0.6, 0.3), 0.5: (0.92, 0.75, 0.5)}
"""For each least P(part of a task), the link probabilities at which groups are taken."""
NARROWEST_GAP_IN_PENS = 4
SHORTEST_IN_PENS, SMALLEST_IN_PENS = 12, 8
"""The least length of a symbol's strokes together, and the least longer side of its box."""


@dataclass
class Prediction:
    """What the stroke networks say of a page's segments."""

    classes: Floats
    """Shape (n, classes): the probability of each label, then of each other kind of mark."""
    pairs: Indices
    """Shape (m, 2): neighbours among the segments that may be parts of tasks."""
    links: Floats
    """Shape (m,): the probability that the two are parts of one mark."""
    all_pairs: Indices
    """Neighbours among all the segments, with the first round's `all_links`."""
    all_links: Floats


def linked(nodes: Indices, neighbours: Indices, logits: Floats) -> tuple[Indices, Floats]:
    pairs = np.column_stack([nodes.repeat(graph.NEIGHBOURS), nodes[neighbours].ravel()])
    apart = pairs[:, 0] != pairs[:, 1]
    return pairs[apart], sigmoid(logits).ravel()[apart]


def predict(segments: Segments, pack: Pack) -> Prediction:
    def run(name: str, nodes: Floats, which: Indices) -> tuple[dict[str, Floats], Indices]:
        neighbours = graph.find_neighbours(points := segments.points[which])
        edges = graph.edge_features(points, neighbours)
        return pack.network(name).run(
            nodes=nodes, edges=edges, neighbours=neighbours.astype(np.int64)
        ), neighbours

    first, all_neighbours = run("strokes", graph.node_features(segments), np.arange(len(segments)))
    classes = softmax(first["classes"])
    on_task = classes[:, : len(pack.catalogue.labels)].sum(axis=1)
    count = min(int((on_task > WORTH_A_SECOND_ROUND).sum()), MOST_IN_THE_SECOND_ROUND)
    chosen = np.sort(np.argsort(-on_task, kind="stable")[: max(count, 1)])
    second, neighbours = run("groups", first["embeddings"][chosen], chosen)
    classes[chosen] = softmax(second["classes"])
    return Prediction(
        classes,
        *linked(chosen, neighbours, second["links"]),
        *linked(np.arange(len(segments)), all_neighbours, first["links"]),
    )


def average_linkage(
    pairs: Indices, links: Floats, weights: Floats, cuts: tuple[float, ...]
) -> Iterator[list[int]]:
    """Agglomerative clustering of a sparse graph. It yields the clusters at each falling cut."""
    edges: dict[int, dict[int, list[float]]] = {}
    for (first, second), link, weight in zip(pairs.tolist(), links.tolist(), weights.tolist(), strict=True):
        totals = edges.setdefault(first, {}).setdefault(second, [0, 0])
        edges.setdefault(second, {})[first] = totals
        totals[0] += link * weight
        totals[1] += weight
    members = {node: [node] for node in edges}
    queue = [(-total / weight, a, b) for a in edges for b, (total, weight) in edges[a].items() if a < b]
    heapq.heapify(queue)
    for cut in cuts:
        while queue and -queue[0][0] >= cut:
            mean, kept, gone = heapq.heappop(queue)
            if not (totals := edges.get(kept, {}).get(gone, [])) or -totals[0] / totals[1] != mean:
                continue
            if len(edges[gone]) > len(edges[kept]):
                kept, gone = gone, kept
            members[kept] = members[kept] + members.pop(gone)
            for other, (total, weight) in edges.pop(gone).items():
                del edges[other][gone]
                if other != kept:
                    totals = edges[other][kept] = edges[kept].setdefault(other, [0, 0])
                    totals[0] += total
                    totals[1] += weight
                    heapq.heappush(queue, (-totals[0] / totals[1], kept, other))
        yield from members.values()


def box_around(segments: Segments, members: Indices) -> Floats:
    """The box of these segments' ink, in the page's pixels."""
    points = as_xy(segments.points[members]).reshape(-1, 2)
    return np.asarray(np.append(points.min(axis=0) - 1, points.max(axis=0) + 1) * segments.pen, np.float32)


def mean_probabilities(classes: Floats, segments: Segments, members: Indices) -> Floats:
    return np.asarray(
        np.average(classes[members], 0, lengths_of(segments.points[members]) ** 0.7), np.float32
    )


def is_large_enough(group: Indices, segments: Segments) -> bool:
    extent = boxes.sizes(box_around(segments, group)).max() / segments.pen
    return bool(lengths_of(segments.points[group]).sum() > SHORTEST_IN_PENS and extent > SMALLEST_IN_PENS)


def unions(
    groups: list[Indices], segments: Segments, prediction: Prediction, pack: Pack
) -> Iterator[Indices]:
    """Pairs of near groups of one family, such as the two arms of a guard or the parts of a broken shaft."""
    if not 1 < len(groups) < 200:
        return
    means = np.array([mean_probabilities(prediction.classes, segments, group) for group in groups])
    families = (means[:, : len(pack.membership)] @ pack.membership).argmax(axis=1)
    found = boxes.as_boxes([box_around(segments, group) for group in groups])
    reach = 0.6 * boxes.sizes(found).max(axis=1, keepdims=True)
    grown = boxes.around(boxes.centres(found), boxes.sizes(found) + 2 * reach)
    near = boxes.intersections(grown, grown) > 0
    owners = np.full(len(segments), -1)
    for index, group in enumerate(groups):
        owners[group] = index
    ends = np.sort(owners[prediction.pairs], axis=1)
    for first, second in combinations(range(len(groups)), 2):
        if families[first] == families[second] and near[first, second]:
            links = prediction.links[(ends == (first, second)).all(axis=1)]
            if not len(links) or links.mean() > 0.08:
                yield np.concatenate([groups[first], groups[second]])


def halves(group: Indices, segments: Segments) -> list[Indices]:
    """A group's two parts on either side of its widest gap. Like neighbours are often linked as one."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if not 3 < len(group) < 300:
        return []
    points = segments.points[group]
    gaps = np.abs(points[:, None, :, None] - points[:, None]).min(axis=(2, 3))
    tree = linkage(gaps[np.triu_indices(len(group), 1)], "single")
    first = fcluster(tree, 2, "maxclust") == 1
    if tree[-1, 2] < NARROWEST_GAP_IN_PENS or first.all():
        return []
    return [part for part in (group[first], group[~first]) if is_large_enough(part, segments)]


def find_groups(segments: Segments, prediction: Prediction, pack: Pack) -> list[Indices]:
    """Sets of segments that may be symbols. They overlap, and one that several cuts agree on is repeated."""
    on_task = prediction.classes[:, : len(pack.catalogue.labels)].sum(axis=1)
    lengths, groups = lengths_of(segments.points), []
    for least, cuts in CUTS.items():
        kept = (on_task[prediction.pairs] > least).all(axis=1)
        pairs = prediction.pairs[kept]
        # A link is judged as if both of its ends were sure to be parts of tasks.
        links = (prediction.links[kept] / np.sqrt(on_task[pairs].prod(axis=1))).clip(0, 1)
        found = map(np.array, average_linkage(pairs, links, np.sqrt(lengths[pairs].prod(axis=1)), cuts))
        groups += [group for group in found if is_large_enough(group, segments)]
    # The last cut's groups come last, and share no segment.
    taken, disjoint = np.zeros(len(segments), bool), []
    for group in reversed(groups):
        if not taken[group].any():
            taken[group] = True
            disjoint.append(group)
    parts = [part for group in disjoint for part in halves(group, segments)]
    return [*groups, *parts, *unions(disjoint, segments, prediction, pack)]
