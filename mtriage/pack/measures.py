"""Groups the ink that is left into control measures: points, obstacles, areas and lines."""

from statistics import mode

import cv2
import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices, as_xy
from mtriage.pack.boundaries import EchelonMark
from mtriage.pack.catalogue import BOUNDARY, UNNAMED, Kind
from mtriage.pack.clustering import components
from mtriage.pack.cutouts import corners
from mtriage.pack.page import Page, SheetMark

LINKED = 0.45
SHORTEST: dict[Kind, float] = {"point": 9, "obstacle": 18, "area": 20, "line": 14}
"""The least ink of each kind of mark, in pen widths."""
SHORTEST_BOUNDARY = 65
MOST_MARKS = 300
CERTAIN = 0.7
CLOSED = 0.72
"""The share of its convex hull's outline along which an area has ink."""


def enclosure(page: Page, members: Indices) -> float:
    """From 0 to 1, how much of a ring the strokes are. A long, thin shape is none."""
    points = as_xy(page.points[members].ravel())
    hull = cv2.convexHull(points)
    area, perimeter = cv2.contourArea(hull), cv2.arcLength(hull, True)
    if area < 0.022 * perimeter**2 or area < 12 * page.pen**2:
        return 0
    offsets = page.points[members] - complex(*hull[:, 0].mean(axis=0))
    between = offsets[:, :-1, None] + np.diff(offsets)[..., None] * np.linspace(0, 1, 6)
    return len(np.unique((np.angle(between) / np.pi * 10) // 1)) / 20


def is_dashed(page: Page, members: Indices) -> bool:
    chosen = np.isin(np.arange(len(page.points)), members)
    lengths = [page.lengths[blob].sum() for blob in page.blobs(chosen, 0.8)]
    return bool(len(lengths) > 4 and sum(length for length in lengths if length < 14) > 0.6 * sum(lengths))


def end_to_end(page: Page, groups: list[Indices]) -> list[Indices]:
    """Joins the parts of a line that run on from each other, across a junction or a short break."""
    tips, ways = [], []
    for group in groups:
        points = page.points[group]
        ends, inner = np.append(points[:, 0], points[:, -1]), np.tile(points[:, 2], 2)
        first = np.abs(ends - ends.mean()).argmax()
        which = [first, np.abs(ends - ends[first]).argmax()]
        tips += list(ends[which])
        ways += list(np.exp(1j * np.angle(ends[which] - inner[which])))
    tip, way = np.array(tips), np.array(ways)
    steps = (tip - tip[:, None]) / way[:, None] / page.pen
    costs = np.abs(steps) / 12 + np.abs(steps.imag) / 5 + np.abs(np.angle(-way / way[:, None]))
    costs = np.where(np.equal.outer(*[np.arange(len(tip)) // 2] * 2), np.inf, np.maximum(costs, costs.T))
    best = costs.argmin(axis=1)
    mutual = np.flatnonzero((best[best] == np.arange(len(tip))) & (costs.min(axis=1) < 1.2))
    chains = components(len(groups), np.column_stack([mutual, best[mutual]]) // 2)
    return [np.concatenate([groups[at] for at in chain]) for chain in chains]


def largest_groups(page: Page, odds: Floats) -> list[Indices]:
    groups = page.groups(page.free & (odds > 0.45), (LINKED,))
    return sorted(groups, key=lambda group: -page.lengths[group].sum())[:MOST_MARKS]


def across_gaps(groups: list[Indices], echelons: list[EchelonMark]) -> list[tuple[Indices, str | None]]:
    """Joins the parts of each boundary with its echelon marks, and gives the echelon of each whole."""
    parts = [*groups, *(mark.members for mark in echelons)]
    pairs = [
        (at, number)
        for number, mark in enumerate(echelons, len(groups))
        for at, group in enumerate(groups)
        if np.isin(mark.tips, group).any()
    ]
    wholes = []
    for chain in components(len(parts), np.array(pairs, np.intp)) if parts else []:
        named = [echelons[at - len(groups)].echelon for at in chain if at >= len(groups)]
        wholes.append((np.concatenate([parts[at] for at in chain]), mode(named) if named else None))
    return wholes


def find_measures(page: Page, echelons: list[EchelonMark]) -> list[SheetMark]:
    kinds, marks = page.kinds, []

    def add(kind: Kind, members: Indices, score: float, label: str = UNNAMED, **attributes: object) -> None:
        if page.lengths[members].sum() > SHORTEST[kind] and score > 0.5:
            page.free[members] = False
            strokes = page.points[members]
            point = sum(corners(strokes)) / 2 if kind == "point" else None
            marks.append(
                SheetMark(kind, label, min(score, 1), strokes, attributes, score < CERTAIN, point=point)
            )

    for group in largest_groups(page, kinds["point"]):
        add("point", group, page.share("point", group))
    for group in largest_groups(page, kinds["obstacle"]):
        add("obstacle", group, page.share("obstacle", group))
    rings: list[Indices] = []
    parts: list[Indices] = []
    for group in largest_groups(page, kinds["line"] + kinds["area"]):
        (rings if enclosure(page, group) > 0.9 else parts).append(group)
    for group, echelon in across_gaps([*rings, *(end_to_end(page, parts) if parts else [])], echelons):
        line, area = page.share("line", group), page.share("area", group)
        is_area = enclosure(page, group) + 0.6 * (area - line) > CLOSED
        # A position has an echelon mark in its outline too, but is closed.
        is_open = area < line or enclosure(page, group) < 0.9
        if echelon and is_open and page.lengths[group].sum() > SHORTEST_BOUNDARY:
            add("line", group, line + area, BOUNDARY, dashed=is_dashed(page, group), echelon=echelon)
        else:
            add("area" if is_area else "line", group, line + area, dashed=is_dashed(page, group))
    return marks
