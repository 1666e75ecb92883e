"""Clusters the nodes of a sparse graph."""

from collections.abc import Iterator

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices


def clusters_of(owners: Indices) -> list[Indices]:
    """The places of each value."""
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(order) else []


def components(count: int, pairs: Indices) -> list[Indices]:
    """The connected sets among `count` things."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.reshape(-1, 2).T)), (count, count))
    return clusters_of(connected_components(graph, directed=False)[1])


def average_linkage(
    pairs: Indices, links: Floats, weights: Floats, cuts: tuple[float, ...]
) -> Iterator[Indices]:
    """The clusters at each falling cut, of the nodes that are in a pair. None is given twice.

    Each round joins all clusters that are each other's best link, which gives the same clusters as joining
    the best pair each time does (Sumengen et al., 2021).
    """
    nodes, ends = np.unique(pairs, return_inverse=True)
    count, (first, second) = len(nodes), ends.reshape(-1, 2).T
    owners, totals, seen = np.arange(count), links * weights, set()
    for cut in cuts:
        while True:
            keys, edges = np.unique(
                np.minimum(first, second) * count + np.maximum(first, second), return_inverse=True
            )
            totals, weights = (np.bincount(edges, one).astype(np.float32) for one in (totals, weights))
            first, second = np.divmod(keys, max(count, 1))
            means = totals / weights
            strong = np.flatnonzero((means >= cut) & (first != second))
            if not len(strong):
                break
            strong = strong[np.argsort(-means[strong], kind="stable")]
            best, ranks = np.full(count, len(strong)), np.arange(len(strong))
            for side in (first, second):
                np.minimum.at(best, side[strong], ranks)
            mutual = strong[(best[first[strong]] == ranks) & (best[second[strong]] == ranks)]
            joined = np.arange(count)
            joined[second[mutual]] = first[mutual]
            owners, first, second = joined[owners], joined[first], joined[second]
        for cluster in clusters_of(owners):
            if (key := (cluster[0], len(cluster))) not in seen:
                seen.add(key)
                yield nodes[cluster]
