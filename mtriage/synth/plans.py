"""Composes a plan: tasks at their usual sizes, with their units and objectives, among control measures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mtriage.synth.figures import Figure, value
from mtriage.synth.scenes import PAIRED_SHARE, Scene
from mtriage.synth.sheet import Mark, Sheet
from mtriage.synth.strokes import (
    Path,
    Warp,
    arc,
    compass,
    dashes,
    lengths,
    locate,
    longer_side,
    path,
    pieces,
    resample,
)

LONG_IN_PENS = 55
WIDE_IN_PENS = 200
"""On a sheet of this side, most tasks are drawn long."""
OVERSIZED_SHARE = 0.05
INTERRUPTED_SHARE, ROUTED_SHARE = 0.25, 0.3
"""Of long symbols, those that break off around units, and those that follow a route."""


class Plan(Scene):
    def is_long(self, figure: Figure) -> bool:
        return bool(lengths(figure.spine)[-1] > LONG_IN_PENS * self.pen)

    def figure(self, label: str, size: float) -> Figure:
        figure = super().figure(label, size)
        if self.catalogue.units and self.is_long(figure) and self.random.random() < INTERRUPTED_SHARE:
            return self.interrupted(figure)
        return figure

    def interrupted(self, figure: Figure) -> Figure:
        """The figure with gaps for a column of units, which were on the sheet before it."""
        random, step = self.random, self.unit_size / lengths(figure.spine)[-1]
        shares = random.uniform(0.2, 0.6) + np.arange(random.randint(1, 3)) * step * random.uniform(1.1, 1.7)
        strokes, gaps = figure.strokes, []
        for share in shares[shares < 0.88]:
            here, along = locate(figure.spine, share)
            gaps.append(spot := here + 1j * along * random.gauss(0, 0.25) * self.unit_size)
            radius = random.uniform(0.6, 0.95) * self.unit_size
            strokes = [part for line in strokes for part in pieces(line, abs(line - spot) > radius)]
        return replace(figure, strokes=strokes, gaps=gaps, words=[])

    def add_route(self, spine: Path) -> None:
        """A road that a symbol follows, and that runs on past its ends."""
        random, pen = self.random, self.pen
        first, last = (
            end + way * along * compass(random.gauss(90, 30)) * random.uniform(0, 70) * pen
            for way, (end, along) in ((-1, locate(spine, 0)), (1, locate(spine, 1)))
        )
        winding = Warp(random, random.uniform(40, 120) * pen, random.uniform(0, 2.5) * pen)
        route = winding(resample(path([first, *spine, last])))
        route += compass(random.uniform(0, 360)) * abs(random.gauss(0, 6)) * pen
        is_dashed, period = random.random() < 0.2, random.uniform(4, 12) * pen
        self.add("line", "route", dashes(route, period, 0.55, 0) if is_dashed else [route])

    def surround(self, mark: Mark, figure: Figure, centre: complex, crowding: float) -> None:
        if column := [unit.id for gap in figure.gaps if (unit := self.add_unit(centre + gap))]:
            mark.attributes["units"] = column
        super().surround(mark, figure, centre, crowding)
        random, size = self.random, longer_side(figure.strokes)

        def on_it() -> complex:
            return centre + self.point_on(figure.strokes)

        def aside(least: float, most: float) -> complex:
            return compass(random.uniform(0, 360)) * self.pen * random.uniform(least, most)

        if self.is_long(figure) and random.random() < ROUTED_SHARE * crowding**0.3:
            self.add_route(figure.spine + centre)
        for _ in range(2 if size > LONG_IN_PENS * self.pen else 1):
            if random.random() < 0.55 * crowding:
                self.add_phase_line(on_it(), random.uniform(40, 150) * self.pen)
        if random.random() < 0.35 * crowding**0.5:
            self.write("?|?|? #|#", on_it() + aside(5, 14), self.writing_direction(), of=mark.id)
        if random.random() < 0.15 * crowding**0.5:
            self.add_ring(on_it() + aside(0, 10), self.pen * random.uniform(7, 45))
        if self.catalogue.units and "units" not in mark.attributes and random.random() < 0.6 * crowding**0.3:
            tail, led = on_it(), random.random() < 0.3
            outwards = (tail - centre + 1e-3) / abs(tail - centre + 1e-3) * compass(random.gauss(90, 30))
            at = tail + outwards * self.unit_size * (
                random.uniform(1.3, 3) if led else random.uniform(0.5, 1)
            )
            if unit := self.add_unit(at):
                mark.attributes["units"] = [unit.id]
                if led:
                    self.add(
                        "line", "leader", [self.freehand(path([tail, at - outwards * self.unit_size / 2]))]
                    )

    def freehand(self, stroke: Path) -> Path:
        length = longer_side([stroke])
        return Warp(self.random, length * 1.2, length * self.random.uniform(0, 0.03))(resample(stroke))

    def add_phase_line(self, through: complex, reach: float) -> None:
        along = compass(self.random.uniform(0, 360))
        ends = [through + way * along * reach * self.random.uniform(0.2, 1) for way in (1, -1)]
        if line := self.add("line", "phase_line", [self.freehand(path([ends[0], through, ends[1]]))]):
            for end, way in zip(ends, (1, -1), strict=True):
                if self.random.random() < 0.3:
                    at = end + way * along * self.text_height * 1.5
                    self.write("PL ?|LD|LOA|?", at, self.writing_direction(), of=line.id)

    def add_ring(self, centre: complex, radius: float) -> None:
        """An objective that is drawn round whatever is there."""
        start = centre + compass(self.random.uniform(0, 360)) * radius
        ring = self.add(
            "area", "objective", [self.freehand(arc(centre, start, self.random.uniform(340, 385)))]
        )
        if ring and self.random.random() < 0.4:
            self.write("OBJ ?|?", centre + (start - centre) * self.random.uniform(0, 1.3), 1, of=ring.id)

    def add_column(self) -> None:
        """Units in a row, as on the march or in a task-organisation table."""
        start, step = (
            self.anywhere(),
            self.writing_direction() * self.unit_size * self.random.uniform(1.1, 1.9),
        )
        for place in range(self.random.randint(2, 3)):
            self.add_unit(start + place * step)

    def add_margins(self) -> None:
        """What stands round a plan: its heading, the map's name and scale, and two grid marks."""
        height, width = self.canvas.shape
        line = 2 * self.text_height
        self.write("EX - EX - EX", complex(width / 2, line), 1)
        for row, pattern in enumerate(("?", "1:50000|1:25000|1:10000"), 1):
            self.write(pattern, complex(2.5 * line, row * line), 1)
        for name in (name for name, clutter in self.catalogue.clutter.items() if clutter.kind == "grid"):
            for corner in (complex(0.1 * width, 0.86 * height), complex(0.9 * width, 0.14 * height)):
                self.add_clutter(name, corner, 0.2 * height)

    def compose(self, labels: Sequence[str], crowding: float, clutter: int) -> Sheet:
        """Draw these tasks, the longest first, as far as there is room. `crowding` is 1 on a full sheet."""
        random, largest = self.random, 0.9 * max(self.canvas.shape)
        usual = random.uniform(0.6 if crowding and largest > WIDE_IN_PENS * self.pen else 0, 1)

        def size_of(label: str) -> float:
            pens = value(self.catalogue.symbols[label].size, random.choice([usual, random.random()]))
            return min(self.pen * pens * (2 if random.random() < OVERSIZED_SHARE else 1), largest)

        sizes = list(map(size_of, labels))
        for index in np.argsort(sizes)[::-1]:
            for _ in range(1 + (random.random() < PAIRED_SHARE * crowding**0.5)):
                self.add_symbol(labels[index], sizes[index], crowding)
        for _ in range(clutter):
            self.add_clutter(None, self.anywhere())
        if clutter and self.catalogue.units and random.random() < 0.15:
            self.add_column()
        if clutter and random.random() < 0.05:
            self.add_writing()
        return self.scan()
