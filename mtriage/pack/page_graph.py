"""A page as a graph of stroke segments. Its tasks and its other marks are read from the same one."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mtriage.media import ink
from mtriage.media.ink import Pixels
from mtriage.media.segments import find_segments
from mtriage.pack import grouping
from mtriage.pack.candidates import Scale
from mtriage.pack.orientation import canonical
from mtriage.pack.pack import Pack


@dataclass
class PageGraph:
    coverage: Pixels
    """The page as it was given."""
    pack: Pack
    ink: Pixels = field(init=False)
    """The page in its canonical orientation, which the segments are of. `back` leads to `coverage`."""

    def __post_init__(self) -> None:
        self.ink, self.back = canonical(self.coverage)
        self.pen = ink.pen_width(self.ink)

    @cached_property
    def usual(self) -> Scale | None:
        """None if the page is blank."""
        segments = find_segments(self.ink, self.pen)
        return Scale(segments, grouping.predict(segments, self.pack)) if segments else None


latest: list[PageGraph] = []


def graph_of(coverage: Pixels, pack: Pack) -> PageGraph:
    """The latest page's graph is kept, since the next step of a chain asks for it again."""
    for graph in latest[:]:
        if graph.pack.stroke_checksum == pack.stroke_checksum and np.array_equal(graph.coverage, coverage):
            return graph
    latest[:] = [graph := PageGraph(coverage.copy(), pack)]
    return graph
