"""A page while the rest of its marks are read: its segments, their kinds, and those not yet taken."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.media.segments import Flags, Indices, Points, as_xy, lengths_of
from mtriage.pack.catalogue import KINDS, Kind
from mtriage.pack.clustering import average_linkage, components
from mtriage.pack.cutouts import Axes, Places, shrunk
from mtriage.pack.pack import Pack
from mtriage.pack.page_graph import graph_of
from mtriage.pack.recognition import Reading

SPECK = 2.5
"""In pen widths. Ink that is no longer is read only as a part of a line."""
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
    specks: Flags
    """The short segments that touch no other."""
    kinds: dict[Kind, Floats]
    """For each kind, the probability that each segment is of it."""
    pairs: Indices
    links: Floats
    free: Flags
    readings: dict[tuple[bytes, Axes, bool], Reading] = field(default_factory=dict)

    @classmethod
    def of(cls, coverage: Pixels, pack: Pack) -> "Page | None":
        """None for a blank page."""
        if not (usual := (graph := graph_of(coverage, pack)).usual):
            return None
        (segments, said), pen, (picture, scale) = usual, graph.pen, shrunk(coverage, graph.pen)
        points = (as_xy(segments.pixels) @ graph.back[:2, :2].T + graph.back[:2, 2]) @ np.array([1, 1j])
        # The ink of the tasks that were found is taken, so what is left is less likely to be a task.
        kinds = said.classes[:, -len(KINDS) :].T
        kinds = kinds / (DOUBT + (1 - DOUBT) * kinds.sum(axis=0))
        return cls(
            pack,
            picture,
            scale,
            pen * scale,
            (points * scale).astype(np.complex64),
            lengths_of(segments.pixels / np.float32(pen)),
            segments.ends[..., 0].all(axis=1) & (lengths_of(segments.points) < SPECK),
            dict(zip(KINDS, kinds, strict=True)),
            said.all_links.pairs,
            said.all_links.probabilities,
            np.ones(len(segments), bool),
        )

    def share(self, kind: Kind, members: Indices) -> float:
        """The mean probability that these segments are of a kind."""
        return float(np.average(self.kinds[kind][members], weights=self.lengths[members]))

    def groups(self, chosen: Flags, cuts: tuple[float, ...]) -> Iterator[Indices]:
        """The chosen segments, clustered by their links at each falling cut. None is given twice."""
        kept = chosen[self.pairs].all(axis=1)
        pairs = self.pairs[kept]
        yield from average_linkage(pairs, self.links[kept], np.sqrt(self.lengths[pairs].prod(axis=1)), cuts)
        yield from np.setdiff1d(np.flatnonzero(chosen), pairs)[:, None]

    def blobs(self, chosen: Flags, reach: float) -> list[Indices]:
        """The chosen segments, in sets whose ends are within `reach` pen widths of each other."""
        from scipy.spatial import KDTree

        which = np.flatnonzero(chosen)
        ends = as_xy(self.points[which][:, [0, -1]]).reshape(-1, 2)
        pairs = KDTree(ends).query_pairs(reach * self.pen, output_type="ndarray") // 2
        return [which[members] for members in components(len(which), pairs)]
