"""Finds grid crosses and squares, and reads the kilometres at the ends of their lines."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import POINTS, Flags, Indices
from mtriage.pack.clustering import components
from mtriage.pack.cutouts import Axes, Places
from mtriage.pack.lines import Line
from mtriage.pack.page import Page, SheetMark

SLOPE, GAP, SHORTEST = 0.3, 9, 5
"""The greatest slope of a grid line; in pen widths, the longest break in it and its least length."""
MOST_SEGMENTS, MOST_RULES = 1000, 24
READ, CERTAIN = 0.5, 0.9
NUMERIC = 0.2
"""The least probability that a word is two digits, for it to be left as it is."""


@dataclass(eq=False)
class Rule:
    """A straight line that runs along the x axis of `axes`. Its `points` are in those axes."""

    members: Indices
    axes: Axes
    points: Places
    share: float
    """The mean probability that its ink is of a grid mark."""
    numbers: list[Line] = field(default_factory=list)
    odds: Floats | None = None
    """The probability of each kilometre."""

    @property
    def ends(self) -> Places:
        return self.axes.to_page(self.points[[self.points.real.argmin(), self.points.real.argmax()]])

    @property
    def length(self) -> float:
        return float(np.ptp(self.points.real))

    def segments_along(self, page: Page) -> Flags:
        """Which of a page's segments lie on it."""
        level, order = self.axes.from_page(page.points), np.argsort(self.points.real)
        x, y = self.points.real[order], self.points.imag[order]
        beside = np.abs(level.imag - np.interp(level.real, x, y)) < 1.5 * page.pen
        return np.asarray(
            (beside & (level.real > x[0] - page.pen) & (level.real < x[-1] + page.pen)).all(axis=1)
        )

    def tangent(self, near: complex) -> tuple[complex, complex]:
        """A point and a direction on the page. A freehand line is straight only for a stretch."""
        x, y = self.points.real - self.axes.from_page(np.array(near)).real, self.points.imag
        slope, offset = np.polyfit(x, y, 1, w=1 / (np.abs(x) + 0.15 * self.length))
        through = self.points[0].real - x[0] + 1j * offset
        return complex(self.axes.to_page(np.array(through))), self.axes.right + slope * self.axes.down


def find_rules(page: Page, axes: Axes) -> list[Rule]:
    level = axes.from_page(page.points) / page.pen
    spans = level[:, -1] - level[:, 0]
    straight = (abs(spans.imag) < SLOPE * abs(spans.real) + 0.3) & (abs(spans.real) > 1.2)
    odds = page.kinds["grid"] * straight * page.free
    which = np.argsort(-odds)[: min((odds > 0.03).sum(), MOST_SEGMENTS)]
    ordered = np.where(spans[which, None].real > 0, level[which], level[which, ::-1])
    gaps = ordered[:, 0] - ordered[:, None, -1]
    sure = np.minimum.outer(odds[which], odds[which]) > 0.4
    follows = (
        (gaps.real > -1)
        & (gaps.real < np.where(sure, 2 * GAP, GAP))
        & (abs(gaps.imag) < 1.2 + 0.1 * gaps.real)
    )
    rules = [
        Rule(members, axes, level[members].ravel() * page.pen, page.share("grid", members))
        for members in (which[group] for group in components(len(which), np.argwhere(follows)))
    ]
    long_enough = (rule for rule in rules if rule.length > SHORTEST * page.pen)
    return sorted(long_enough, key=lambda rule: -rule.share)[:MOST_RULES]


def crossing(level: Rule, upright: Rule, pen: float) -> complex | None:
    """Where two rules cross or meet."""
    point = complex(level.ends.mean())
    if abs(point - upright.ends.mean()) > level.length + upright.length:
        return None
    for _ in range(2):
        (start, east), (other, south) = level.tangent(point), upright.tangent(point)
        point = start + east * float(Axes(east, south).from_page(np.array(other - start)).real)
    for rule in (level, upright):
        along = rule.axes.from_page(np.array(point)).real
        if max(rule.points.real.min() - along, along - rule.points.real.max()) > 2 * pen + 0.05 * rule.length:
            return None
    return point


@dataclass
class Crossing:
    level: Rule
    upright: Rule
    point: complex

    @property
    def share(self) -> float:
        return (self.level.share + self.upright.share) / 2


def find_crossings(page: Page, sheet: Axes) -> list[Crossing]:
    """The strokes of those that are surely grid marks are taken from the page."""
    levels, uprights = find_rules(page, sheet), find_rules(page, Axes(sheet.down, sheet.right))
    found = [
        Crossing(level, upright, where)
        for level in levels
        for upright in uprights
        if level.share + upright.share > 0.2 and (where := crossing(level, upright, page.pen)) is not None
    ]
    for rule in {rule for one in found if one.share > 0.5 for rule in (one.level, one.upright)}:
        # A line that was drawn twice has segments beside its own, which would spoil its number.
        page.free[rule.segments_along(page) & (page.kinds["text"] < 0.9)] = False
        page.free[rule.members[page.kinds["text"][rule.members] < 0.5]] = False
    return found


def regrouped(lines: list[Line], crossings: list[Crossing]) -> list[Line]:
    """Neighbouring numbers may have been joined, and one that touches its rule may be in two parts."""
    ends = np.unique([rule.ends for one in crossings if one.share > 0.5 for rule in (one.level, one.upright)])
    doubtful = [
        line
        for line in lines
        if len(line.reading.text) < 7
        and np.abs(line.page.points[line.members, 2, None] - ends).min(initial=np.inf) < 2 * line.height
        and line.reading.two_digits.sum() < NUMERIC
    ]
    if not doubtful:
        return lines
    members = np.concatenate([line.members for line in doubtful])
    owners = np.abs(doubtful[0].page.points[members, 2, None] - ends).argmin(axis=1)
    tried = (doubtful[0].with_members(members[owners == end]) for end in np.unique(owners))
    numbers = [line for line in tried if line.reading.two_digits.sum() > NUMERIC]
    used = [member for line in numbers for member in line.members]
    rest = {line: np.setdiff1d(line.members, used) for line in doubtful}
    kept = [line for line in lines if line not in rest]
    return kept + numbers + [line.with_members(left) for line, left in rest.items() if len(left)]


def read_numbers(rules: list[Rule], lines: list[Line]) -> None:
    """Each number goes to the rule that it ends, or else stands by."""
    ends = np.array([rule.ends for rule in rules])
    for line in (line for line in lines if len(line.reading.text) < 5):
        distances = np.abs(ends - line.middle).min(axis=1)
        if distances.min() > 2.6 * line.height + 3 * line.page.pen + 0.08 * rules[distances.argmin()].length:
            continue
        aside = [abs(rule.axes.from_page(ends[at] - line.middle).imag).min() for at, rule in enumerate(rules)]
        rule = rules[(distances + aside).argmin()]
        odds = line.kilometres(line.reading)
        if odds.sum() > 0.01:
            rule.numbers.append(line)
            # Here a number is far likelier than anything else.
            odds = odds / (odds.sum() + 0.03 * (1 - odds.sum())) + 1e-4
            rule.odds = odds if rule.odds is None else normalised(odds * rule.odds)


def normalised(odds: Floats) -> Floats:
    return np.asarray(odds / odds.sum())


def count_on(first: Rule, second: Rule) -> None:
    """The next line of a square has the next number, unless both plainly say otherwise."""
    if first.odds is not None and second.odds is not None:
        pair = first.odds, second.odds
        first.odds = normalised(pair[0] * (np.roll(pair[1], -1) + 0.004))
        second.odds = normalised(pair[1] * (np.roll(pair[0], 1) + 0.004))


def adjacent(crossings: list[Crossing], sheet: Axes) -> list[tuple[Rule, Rule]]:
    """The opposite sides of each square, with the western or the southern one first."""
    rows: dict[Rule, list[Rule]] = defaultdict(list)
    for one in sorted(crossings, key=lambda one: (one.point / sheet.right).real):
        rows[one.level].append(one.upright)
    for one in sorted(crossings, key=lambda one: -(one.point / sheet.down).real):
        rows[one.upright].append(one.level)
    return list(dict.fromkeys(pair for row in rows.values() for pair in pairwise(row)))


def is_in_number(crossing: Crossing, line: Line) -> bool:
    """Whether it is only a digit's stroke, where the number meets the end of its rule."""
    if abs(crossing.point - line.middle) > line.height or len(line.reading.text) > 3:
        return False
    is_short = min(crossing.level.length, crossing.upright.length) < 1.5 * line.height
    return bool(is_short and line.kilometres(line.reading).sum() > NUMERIC)


def grid_marks(
    page: Page, sheet: Axes, crossings: list[Crossing], words: dict[Line, SheetMark], lines: list[Line]
) -> list[SheetMark]:
    if not (crossings := [one for one in crossings if not any(is_in_number(one, line) for line in lines)]):
        return []
    read_numbers(list(dict.fromkeys(rule for one in crossings for rule in (one.level, one.upright))), lines)
    crossings = [
        one
        for one in crossings
        if one.share + 0.2 * (bool(one.level.numbers) + bool(one.upright.numbers)) > 0.55
    ]
    neighbours = adjacent(crossings, sheet)
    for pair in neighbours:
        count_on(*pair)
    in_squares, marks = {rule for pair in neighbours for rule in pair}, []
    for one in crossings:
        rules = {"easting": one.upright, "northing": one.level}
        odds = {name: rule.odds for name, rule in rules.items() if rule.odds is not None}
        attributes: dict[str, object] = {name: int(p.argmax()) for name, p in odds.items() if p.max() > READ}
        members = np.concatenate([one.level.members, one.upright.members])
        page.free[members] = False
        # A line that is too faint to have segments is given as it was fitted.
        faint = [
            np.linspace(rule.ends[0], rule.ends[1], POINTS)
            for rule in rules.values()
            if len(rule.members) < 2
        ]
        label = "square" if in_squares & {one.level, one.upright} else "cross"
        uncertain = any(READ < p.max() < CERTAIN for p in odds.values())
        marks.append(
            SheetMark(
                "grid",
                label,
                min(1, one.share + 0.2 * len(odds)),
                np.vstack([page.points[members], *faint]),
                attributes,
                uncertain,
                point=one.point,
            )
        )
        for name, rule in rules.items():
            for word in (words[line] for line in rule.numbers if line in words and not words[line].of):
                word.of = marks[-1]
                if name in attributes:
                    word.attributes["text"], word.uncertain = (
                        f"{attributes[name]:02}",
                        bool(odds[name].max() < CERTAIN),
                    )
    return marks
