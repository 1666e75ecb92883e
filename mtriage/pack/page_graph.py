"""A page as a graph of stroke segments. Its tasks and its other marks are read from the same one."""

import zlib
from functools import cached_property

import numpy as np

from mtriage.media import ink
from mtriage.media.ink import Pixels
from mtriage.media.segments import find_segments
from mtriage.pack import grouping
from mtriage.pack.candidates import Scale
from mtriage.pack.orientation import canonical
from mtriage.pack.pack import Pack


class PageGraph:
    """`ink` is the page in its canonical orientation, which the segments are of. `back` leads from there."""

    def __init__(self, coverage: Pixels, pack: Pack) -> None:
        self.ink, self.back = canonical(coverage)
        self.pack, self.pen = pack, ink.pen_width(self.ink)

    @cached_property
    def usual(self) -> Scale | None:
        """None if the page is blank."""
        segments = find_segments(self.ink, self.pen)
        return Scale(segments, grouping.predict(segments, self.pack)) if segments else None


latest: dict[object, PageGraph] = {}


def graph_of(coverage: Pixels, pack: Pack) -> PageGraph:
    """The latest page's graph is kept, since the next step of a chain asks for it again."""
    key = coverage.shape, zlib.crc32(np.ascontiguousarray(coverage).data), *pack.stroke_checksum
    if not (graph := latest.get(key)):
        latest.clear()
        latest[key] = graph = PageGraph(coverage, pack)
    return graph
