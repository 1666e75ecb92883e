"""Placed overlays as layers of SVG paths on a common grid. Its x runs east and its y south, in metres."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from mtriage.model.ground import Extent, Ground, Point, corners, extent_of, lines_of
from mtriage.model.marks import DETECTION, kind_of
from mtriage.model.results import Result, all_marks
from mtriage.plans.comparing.frames import moved, shared_ground, shift_to
from mtriage.plans.records import attribute, on_the_ground, position_of, title_of

GROUPS = {DETECTION: "tasks", "unit": "units"}
STEP = 1000


class Figure(NamedTuple):
    group: str
    title: str
    path: str
    uncertain: bool


class Layer(NamedTuple):
    number: int
    """Its overlay's place among all those that are compared."""
    id: str
    figures: list[Figure]


@dataclass
class Map:
    """Overlays that share ground with the first of them, in its metres."""

    home: Extent
    layers: list[Layer] = field(default_factory=list)
    corners: list[Point] = field(default_factory=list)
    named: dict[str, list[Point]] = field(default_factory=lambda: defaultdict(list))

    def add(self, number: int, result: Result, extent: Extent) -> None:
        ground, shift = Ground.of(result["placement"]), shift_to(self.home, extent)
        assert ground and shift
        plan, figures = {mark["id"] for mark in on_the_ground(result)}, []
        in_view = (mark["box"] for mark in on_the_ground(result) or all_marks(result))
        self.corners += [moved(ground.at(corner), shift) for box in in_view for corner in corners(box)]
        for mark in all_marks(result):
            lines = ([moved(ground.at(point), shift) for point in line] for line in lines_of(mark))
            path = "".join(
                "M" + " ".join(f"{east:.0f},{-north:.0f}" for east, north in line) for line in lines
            )
            group = GROUPS.get(kind_of(mark), "measures") if mark["id"] in plan else "writing"
            figures.append(
                Figure(group, attribute(mark, "text") or title_of(mark, result), path, mark["uncertain"])
            )
            if kind_of(mark) == "area" and (name := attribute(mark, "name")):
                self.named[name].append(moved(ground.at(position_of(mark)), shift))
        self.layers.append(Layer(number, result["id"], figures))

    def lines(self, axis: int) -> range:
        """The eastings or the northings of its grid lines."""
        values = [corner[axis] / STEP for corner in self.corners]
        return range(math.floor(min(values)) * STEP, math.floor(max(values) + 1) * STEP + 1, STEP)

    def names(self) -> list[tuple[str, float, float]]:
        """Each area's name once, where most of the overlays have it."""
        return [
            (name, median(east for east, _ in places), -median(north for _, north in places))
            for name, places in self.named.items()
        ]


def maps_of(results: list[Result]) -> list[Map]:
    maps: list[Map] = []
    for number, result in enumerate(results):
        if extent := extent_of(result):
            shared = [shared_ground(one.home, extent) for one in maps]
            if not any(shared):
                maps.append(Map(extent))
            maps[shared.index(max(shared)) if any(shared) else -1].add(number, result, extent)
    return maps
