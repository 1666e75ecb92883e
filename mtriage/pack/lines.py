"""Finds the lines of writing on a page, and which way up it is."""

import cmath
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices, as_xy
from mtriage.pack.cutouts import Axes, Cutout, corners
from mtriage.pack.page import SPECK, Page
from mtriage.pack.recognition import Reading, recognise

LIKELY, LINKED = 0.28, 0.3
"""The least probability that a segment is writing, and that two groups of them are one block."""
MOST_BLOCKS = 600
"""A crowded overlay has 150. Of a page with more than this, only the largest are read."""
VOTERS, AS_SCANNED = 10, 2.5
"""How many blocks say which way up a sheet is, and the log odds that it needs no turning."""
PLAINLY_UPRIGHT = 4
"""If so many of them read well as they lie, no other way is tried."""
JOINING = 0.8
"""Parts of a word read more surely than the whole, so the whole need only read this well against them."""
ACCENT = 0.95
"""The same for a part that is shorter than a letter is tall."""
LONGEST_LINE = 400
"""In pen widths, more ink than one line of writing has."""
WORD_GAP = 1.0
"""In letter heights, the widest gap between the words of one name."""


@dataclass(eq=False)
class Line:
    """Segments that may be one line of writing. `sheet` is the way up of the page."""

    page: Page
    members: Indices
    sheet: Axes

    @cached_property
    def cutout(self) -> Cutout:
        return Cutout.of(self.page.ink, self.page.points[self.members], self.page.pen)

    @cached_property
    def length(self) -> float:
        return float(self.page.lengths[self.members].sum())

    @cached_property
    def long_axis(self) -> tuple[complex, float]:
        """Its direction, and how many times longer than wide the ink is."""
        _, sides, angle = cv2.minAreaRect(as_xy(self.page.points[self.members].ravel()))
        along = cmath.rect(1, np.radians(angle + 90 * (sides[1] > sides[0])))
        return along, (max(sides) + self.page.pen) / (min(sides) + self.page.pen)

    def read(self, axes: Axes, unfaded: bool = False) -> Reading:
        """The page keeps each reading, since the search for lines comes upon the same ink many times."""
        if (key := (np.sort(self.members).tobytes(), axes, unfaded)) not in (page := self.page).readings:
            cutout = Cutout.of(page.ink, page.points[self.members], page.pen, 1) if unfaded else self.cutout
            page.readings[key] = recognise(cutout, axes, page.pack)
        return page.readings[key]

    def kilometres(self, reading: Reading) -> Floats:
        """The probability of each grid number. A digit may have lost a stroke, so all the ink is read too."""
        if reading.kilometres.sum() < 0.001 or reading.kilometres.max() > 0.95:
            return reading.kilometres
        return (reading.kilometres + self.read(reading.axes, unfaded=True).kilometres) / 2

    def read_along(self, along: complex) -> Reading:
        return self.read(self.sheet.turned(along / self.sheet.right))

    @cached_property
    def level_reading(self) -> Reading:
        return self.read_along(self.sheet.right)

    @cached_property
    def reading(self) -> Reading:
        """The best of the ways that it may run. Most writing is level, and hardly any is upside down."""
        along, elongation = self.long_axis
        along *= 1 if (along / self.sheet.right).real > 0 else -1
        tilt = abs(cmath.phase(along / self.sheet.right))
        level = self.level_reading
        if elongation < 1.3 or tilt * elongation < 0.15 or (level.quality > 0.9 and elongation < 3):
            return level
        ways = [along, -along] if tilt > 0.8 else [along]
        turned = max(map(self.read_along, ways), key=lambda reading: reading.quality)
        handicap = (
            1 if elongation > 3 else 0.85 if len(turned.text) > 2 else 0.5 if len(turned.text) > 1 else 0.1
        )
        return turned if turned.quality * handicap > level.quality else level

    def extent(self, axes: Axes) -> tuple[complex, complex]:
        return corners(axes.from_page(self.page.points[self.members]))

    @cached_property
    def middle(self) -> complex:
        return sum(self.extent(Axes())) / 2

    @cached_property
    def height(self) -> float:
        low, high = self.extent(self.reading.axes)
        return (high - low).imag + self.page.pen

    def with_members(self, members: Indices) -> "Line":
        return Line(self.page, members, self.sheet)


def find_blocks(page: Page) -> list[Indices]:
    """Groups of writing, the largest first."""
    groups = page.groups(page.free & (page.kinds["text"] > LIKELY), (LINKED,))
    return sorted(groups, key=lambda group: -page.lengths[group].sum())[:MOST_BLOCKS]


def vote_of(block: Line) -> tuple[complex, int, float]:
    """Its best direction, 1 or -1 for mirrored, and its lead. Loose letters look upright in every way."""
    ways = [(along, hand) for along in (block.long_axis[0], -block.long_axis[0]) for hand in (1, -1)]
    readings = {(along, hand): block.read(Axes(along, hand * 1j * along)) for along, hand in ways}
    *_, second, best = sorted(ways, key=lambda way: readings[way].upright)
    lead = readings[best].upright - max(readings[second].upright, 0)
    return *best, min(max(lead, 0), 4) * min(len(readings[best].text), 6) / 4


def find_way_up(page: Page, groups: list[Indices]) -> Axes | None:
    """The way that most of the writing runs, on a sheet that may be turned or face down.

    It is None for a sheet with too little writing to say.
    """
    lines = (row for group in groups for row in plain_rows(Line(page, group, Axes())))
    blocks = list(islice((line for line in lines if line.long_axis[1] > 1.25), VOTERS))
    level = (block.level_reading for block in blocks)
    plain = (reading for reading in level if reading.upright > 2.5 and len(reading.text) > 2)
    if len(list(islice(plain, PLAINLY_UPRIGHT))) == PLAINLY_UPRIGHT:
        return Axes()
    votes = list(map(vote_of, blocks))

    def agreeing(right: complex, hand: int) -> list[tuple[complex, float]]:
        return [
            (way, vote) for way, its, vote in votes if its == hand and abs(cmath.phase(way / right)) < 0.3
        ]

    def support(choice: tuple[complex, int]) -> float:
        # A sheet nearly always lies square on the scanner, and names along a route do not.
        square = abs(cmath.phase(choice[0] ** 4)) < 0.01
        return sum(vote for _, vote in agreeing(*choice)) * (1 if square else 0.5) + AS_SCANNED * (
            choice == (1, 1)
        )

    ways = [1, 1j, -1, -1j, *(block.long_axis[0] * way for block in blocks for way in (1, -1))]
    right, hand = max(((way, hand) for way in ways for hand in (1, -1)), key=support)
    return (
        Axes(right, hand * 1j * right)
        if sum(vote for _, vote in agreeing(right, hand)) > AS_SCANNED
        else None
    )


def split_rows(block: Line, axes: Axes) -> list[Line]:
    """The block cut in two along the clearest gap between rows; nothing if there is none."""
    page = block.page
    depths, lengths = axes.from_page(page.points[block.members]).imag / page.pen, page.lengths[block.members]
    tops, bottoms = depths.min(axis=1), depths.max(axis=1)
    if (height := bottoms.max() - tops.min()) < 6:
        return []
    cuts = tops.min() + height * np.linspace(0.2, 0.8, 25)[:, None]
    crossing = np.minimum(cuts - tops + 0.3, bottoms - cuts + 0.3).clip(0).sum(axis=1)
    above = depths.mean(axis=1) < cuts[crossing.argmin()]
    if crossing.min() > 0.035 * lengths.sum() or not 0.03 < lengths[above].sum() / lengths.sum() < 0.97:
        return []
    return [block.with_members(block.members[side]) for side in (above, ~above)]


def split_at_gaps(line: Line) -> list[Line]:
    """A line cut at each gap that is too wide for one name. A prefix may stand twice as far from its name."""
    if line.long_axis[1] < 2.5:
        return [line]
    page, along = line.page, line.reading.axes.from_page(line.page.points[line.members]).real
    order = np.argsort(along.min(axis=1))
    gaps = along.min(axis=1)[order][1:] - np.maximum.accumulate(along.max(axis=1)[order])[:-1] - page.pen
    if not len(cuts := np.flatnonzero(gaps > WORD_GAP * line.height)):
        return [line]
    parts = list(map(line.with_members, np.split(line.members[order], cuts + 1)))
    for at in reversed(range(len(cuts))):
        if (
            gaps[cuts[at]] < 2 * WORD_GAP * line.height
            and parts[at].reading.text in page.pack.catalogue.prefixes
        ):
            parts[at : at + 2] = [line.with_members(np.append(parts[at].members, parts[at + 1].members))]
    return parts


def plain_rows(block: Line) -> list[Line]:
    """A block cut at each clear gap that runs along it, without reading it."""
    halves = split_rows(block, Axes().turned(block.long_axis[0])) if block.long_axis[1] > 1.25 else []
    is_fair = halves and min(half.length for half in halves) > 0.15 * block.length
    return [row for half in halves for row in plain_rows(half)] if is_fair else [block]


def worth(lines: list[Line]) -> float:
    return sum(line.length * line.reading.quality for line in lines if line.length > SPECK)


def is_wide(line: Line, axes: Axes) -> bool:
    """Whether it is as tall as writing and several letters long."""
    low, high = line.extent(axes)
    size = (high - low) / line.page.pen
    return size.imag > 3 and size.real > 1.8 * size.imag and line.length > 25


def rows_of(block: Line, ways: list[Axes] | None = None) -> list[Line]:
    """A block as it reads best: whole, or in rows that run level or along the block."""
    if ways is None:
        along = block.long_axis[0] / block.sheet.right
        ways = [block.sheet] + [block.sheet.turned(along)] * (abs(along.imag) > 0.1)
    splits = [(axes, halves) for axes in ways if (halves := split_rows(block, axes))]
    # A block that is plainly several rows is not read whole, which would take long and say nothing.
    is_plain = any(block.length > LONGEST_LINE or all(is_wide(h, axes) for h in two) for axes, two in splits)
    if not splits or (not is_plain and block.reading.quality >= 0.85):
        return [block]
    choices = [[row for half in halves for row in rows_of(half, [axes])] for axes, halves in splits]
    return max([[block]] * (not is_plain) + choices, key=worth)


def without_specks(line: Line) -> Line:
    """The line less the specks that lie well outside its letters, since they would make those look small."""
    page = line.page
    if not (specks := page.specks[line.members]).any() or page.lengths[line.members[~specks]].sum() < 15:
        return line
    body = line.with_members(line.members[~specks])
    axes = Axes().turned(body.long_axis[0])
    low, high = body.extent(axes)
    offsets = axes.from_page(page.points[line.members, 2]) - (low + high) / 2
    room = (high - low) / 2 + (high - low).imag * (0.8 + 0.25j)
    near = (abs(offsets.real) < room.real) & (abs(offsets.imag) < room.imag)
    return line if near.all() else line.with_members(line.members[near | ~specks])


def continues(line: Line, other: Line) -> bool:
    """Whether a smaller piece of writing lies in a line, or carries it on."""
    (low, high), (start, end) = (one.extent(line.reading.axes) for one in (line, other))
    pen, gap = line.page.pen, max(start.real - high.real, low.real - end.real)
    height, its = (high - low).imag + pen, (end - start).imag + pen
    shared = min(high.imag, end.imag) - max(low.imag, start.imag) + pen
    if its < 0.45 * height and gap < 0:  # An accent, or a loose part of a letter.
        return shared > -0.2 * height
    return shared > 0.6 * min(height, its) and its < 1.7 * height and gap < pen + 0.9 * max(height, its)


def adjoins(line: Line, other: Line) -> bool:
    """Whether two pieces are as close as letters. A short piece of a word does not show its slant."""
    points = line.page.points
    gap = np.abs(points[line.members].reshape(-1, 1) - points[other.members].ravel()).min()
    return bool(
        other.length > SPECK and line.reading.quality < 0.9 and gap < line.page.pen + 0.4 * line.height
    )


def joined(lines: list[Line]) -> list[Line]:
    """Pieces of one line are put together, unless they then read worse."""
    waiting, done = sorted(lines, key=lambda line: line.length), []
    while waiting and waiting[-1].length > SPECK:
        line = waiting.pop()
        reach = (line.long_axis[1] + 3) * line.height
        for other in sorted(waiting, key=lambda other: abs(other.middle - line.middle)):
            if abs(other.middle - line.middle) > reach:
                continue
            if (in_line := continues(line, other)) or adjoins(line, other):
                both = line.with_members(np.concatenate([line.members, other.members]))
                enough = (
                    1 if not in_line else JOINING if other.length > line.height / line.page.pen else ACCENT
                )
                if worth([both]) > enough * worth([line, other]):
                    waiting.remove(other)
                    waiting.append(both)
                    break
        else:
            done.append(line)
    return done


def completed(line: Line) -> Line:
    """The line with the short strokes among its letters that were taken for something else."""
    page = line.page
    (low, high), spare = (
        line.extent(line.reading.axes),
        np.flatnonzero(page.free & (page.kinds["text"] > 0.02)),
    )
    offsets = line.reading.axes.from_page(page.points[spare]) - (low + high) / 2
    room = (high - low) / 2 + line.height * (0.9 + 0.2j)
    inside = spare[((abs(offsets.real) < room.real) & (abs(offsets.imag) < room.imag)).all(axis=1)]
    if not len(inside):
        return line
    fuller = line.with_members(np.concatenate([line.members, inside]))
    if fuller.reading.quality < line.reading.quality * (0.97 if len(fuller.reading.text) > 2 else 1):
        return line
    page.free[inside] = False
    return fuller


def find_lines(page: Page, groups: list[Indices], sheet: Axes) -> list[Line]:
    blocks = [Line(page, group[page.free[group]], sheet) for group in groups if page.free[group].any()]
    lines = joined(
        [
            part
            for block in blocks
            for row in rows_of(without_specks(block))
            for part in split_at_gaps(without_specks(row))
        ]
    )
    for line in lines:
        page.free[line.members] = False
    return [completed(line) for line in lines]
