"""A page while the rest of its marks are read: its segments, their kinds, and those not yet taken."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mtriage.media import ink
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Flags, Indices, Points, as_xy, find_segments, lengths_of
from mtriage.pack import grouping
from mtriage.pack.catalogue import KINDS, Kind
from mtriage.pack.cutouts import Places, shrunk
from mtriage.pack.pack import Pack

DOUBT = 0.15
"""The share that is kept of the belief that a segment is part of a task."""


@dataclass(eq=False)
class SheetMark:
    """A mark that is no task. Its places are complex numbers, in pixels."""

    kind: Kind
    label: str
    score: float
    strokes: Places
    """Shape (n, points)."""
    attributes: dict[str, Any] = field(default_factory=dict)
    uncertain: bool = False
    frame: Places | None = None
    """The corners of a unit's frame, or of a word with the width of its pen."""
    point: complex | None = None
    up: complex | None = None
    """The direction of the top of a word's letters."""
    of: "SheetMark | None" = None
    evidence: dict[str, Any] = field(default_factory=dict)

    @property
    def outline(self) -> Places:
        """What its box goes round."""
        return self.strokes if self.frame is None else self.frame

    def rescale(self, factor: float) -> None:
        self.strokes = self.strokes * factor
        self.frame = None if self.frame is None else self.frame * factor
        self.point = None if self.point is None else self.point * factor


def components(count: int, pairs: Indices) -> list[Indices]:
    """The connected sets among `count` things."""
    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.reshape(-1, 2).T)), (count, count))
    found, owners = connected_components(graph, directed=False)
    return np.split(np.argsort(owners, kind="stable"), np.bincount(owners).cumsum()[:-1]) if found else []


@dataclass
class Page:
    pack: Pack
    ink: Pixels
    scale: float
    """The size of `ink` against the picture that was given."""
    pen: float
    points: Points
    """Shape (n, POINTS): each segment, in the pixels of `ink`."""
    lengths: Floats
    """Shape (n,), in pen widths."""
    kinds: dict[Kind, Floats]
    """For each kind, the probability that each segment is of it."""
    pairs: Indices
    links: Floats
    free: Flags

    @classmethod
    def of(cls, coverage: Pixels, pack: Pack) -> "Page | None":
        """None for a blank page."""
        if not (segments := find_segments(coverage, pen := ink.pen_width(coverage))):
            return None
        (picture, scale), said = shrunk(coverage, pen), grouping.predict(segments, pack)
        # The ink of the tasks that were found is taken, so what is left is less likely to be a task.
        kinds = said.classes[:, -len(KINDS) :].T
        kinds = kinds / (DOUBT + (1 - DOUBT) * kinds.sum(axis=0))
        return cls(
            pack,
            picture,
            scale,
            pen * scale,
            segments.pixels * np.float32(scale),
            lengths_of(segments.pixels / np.float32(pen)),
            dict(zip(KINDS, kinds, strict=True)),
            said.all_pairs,
            said.all_links,
            np.ones(len(segments), bool),
        )

    def share(self, kind: Kind, members: Indices) -> float:
        """The mean probability that these segments are of a kind."""
        return float(np.average(self.kinds[kind][members], weights=self.lengths[members]))

    def groups(self, chosen: Flags, cuts: tuple[float, ...]) -> Iterator[Indices]:
        """The chosen segments, clustered by their links at each falling cut. None is given twice."""
        kept = chosen[self.pairs].all(axis=1)
        pairs, seen = self.pairs[kept], set()
        clusters = grouping.average_linkage(
            pairs, self.links[kept], np.sqrt(self.lengths[pairs].prod(1)), cuts
        )
        for cluster in (*clusters, *np.setdiff1d(np.flatnonzero(chosen), pairs)[:, None].tolist()):
            if (key := (cluster[0], len(cluster))) not in seen:
                seen.add(key)
                yield np.array(cluster)

    def blobs(self, chosen: Flags, reach: float) -> list[Indices]:
        """The chosen segments, in sets whose ends are within `reach` pen widths of each other."""
        which = np.flatnonzero(chosen)
        ends = as_xy(self.points[which][:, [0, -1]]).reshape(-1, 2)
        pairs = KDTree(ends).query_pairs(reach * self.pen, output_type="ndarray") // 2
        return [which[members] for members in components(len(which), pairs)]
