"""Finds the lines of writing on a page, which way up it is, and what each line says."""

import cmath
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from mtriage.media.segments import Indices, as_xy
from mtriage.pack.cutouts import Axes, Cutout, corners
from mtriage.pack.page import Page, SheetMark
from mtriage.pack.recognition import NUMBERS, Reading, recognise
from mtriage.pack.spelling import Spelling
from mtriage.pack.stacking import sigmoid

LIKELY, LINKED = 0.28, 0.3
"""The least probability that a segment is writing, and that two groups of them are one block."""
MOST_BLOCKS = 600
"""A crowded overlay has 150. Of a page with more than this, only the largest are read."""
VOTERS, AS_SCANNED = 10, 2.5
"""How many blocks say which way up a sheet is, and the log odds that it needs no turning."""
JOINING = 0.7
"""Parts of a word read more surely than the whole, so the whole need only read this well against them."""
SPECK = 2.5
"""Ink that is no longer than this many pen widths is read only as a part of a line."""
LEGIBLE, CERTAIN = 0.12, 0.75
SCALE = re.compile(r"1[:.](\d{1,3}000)$")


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

    def read_along(self, along: complex) -> Reading:
        return recognise(self.cutout, self.sheet.turned(along / self.sheet.right), self.page.pack)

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


def find_way_up(page: Page, groups: list[Indices]) -> Axes:
    """The way that most of the writing runs, on a sheet that may be turned or face down."""
    lines = (Line(page, group, Axes()) for group in groups)
    blocks = list(islice((line for line in lines if line.long_axis[1] > 1.25), VOTERS))
    if len(blocks) > 3 and all(block.level_reading.upright > 2.5 for block in blocks[-4:]):
        return Axes()
    votes = [
        (along, hand, np.clip(reading.upright, 0, 4) * min(len(reading.text), 6) / 4)
        for block in blocks
        for along in (block.long_axis[0], -block.long_axis[0])
        for hand in (1, -1)
        for reading in [recognise(block.cutout, Axes(along, hand * 1j * along), page.pack)]
    ]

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
    return Axes(right, hand * 1j * right)


def split_rows(block: Line, axes: Axes) -> list[Line]:
    """The block cut in two along the clearest gap between rows; nothing if there is none."""
    page = block.page
    depths, lengths = axes.from_page(page.points[block.members]).imag / page.pen, page.lengths[block.members]
    tops, bottoms = depths.min(axis=1), depths.max(axis=1)
    if (height := bottoms.max() - tops.min()) < 6:
        return []
    cuts = tops.min() + height * np.linspace(0.25, 0.75, 21)[:, None]
    crossing = np.minimum(cuts - tops + 0.3, bottoms - cuts + 0.3).clip(0).sum(axis=1)
    above = depths.mean(axis=1) < cuts[crossing.argmin()]
    if crossing.min() > 0.035 * lengths.sum() or not 0.08 < lengths[above].sum() / lengths.sum() < 0.92:
        return []
    return [block.with_members(block.members[side]) for side in (above, ~above)]


def worth(lines: list[Line]) -> float:
    return sum(line.length * line.reading.quality for line in lines if line.length > SPECK)


def rows_of(block: Line) -> list[Line]:
    """A block as it reads best: whole, or in rows."""
    along, choices = block.long_axis[0] / block.sheet.right, [[block]]
    for axes in [block.sheet] + [block.sheet.turned(along)] * (abs(along.imag) > 0.1):
        if (halves := split_rows(block, axes)) and block.reading.quality < 0.85:
            choices.append([row for half in halves for row in rows_of(half)])
    return max(choices, key=worth) if len(choices) > 1 else [block]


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
                if worth([both]) > (JOINING if in_line else 1) * worth([line, other]):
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
    lines = joined([row for block in blocks for row in rows_of(block)])
    for line in lines:
        page.free[line.members] = False
    return [completed(line) for line in lines]


def word_mark(line: Line, reading: Reading, text: str, confidence: float, score: float) -> SheetMark:
    """`confidence` is the probability that the text is exact, and `score` that it is writing at all."""
    legible, strokes = confidence > LEGIBLE, line.page.points[line.members]
    scale = SCALE.search(text.replace(" ", "")) if legible else None
    evidence: dict[str, object] = {"confidence": round(confidence, 2), "mirrored": line.sheet.is_mirrored}
    if len(text) < 5 and (odds := reading.two_digits).max() > 0.001:
        best = (at for at in np.argsort(-odds)[:8] if odds[at] > 1e-4)
        evidence["readings"] = [[NUMBERS[at], round(float(odds[at]), 4)] for at in best]
    return SheetMark(
        "text",
        "scale" if scale else "text",
        score,
        strokes,
        {"text": text if legible else None, "scale": int(scale[1]) if scale else None},
        uncertain=confidence < CERTAIN,
        frame=np.add(corners(strokes), np.array([-1, 1]) * (0.5 + 0.5j) * line.page.pen),
        up=-reading.axes.down,
        evidence=evidence,
    )


def as_marks(lines: list[Line], page: Page) -> dict[Line, SheetMark]:
    """A mark for each line that is writing. The ink of the others is set free."""
    sure = " ".join(line.reading.text for line in lines if line.reading.confidence > CERTAIN)
    spelling, marks = Spelling(page.pack.catalogue.words, sure.split()), {}
    for line in lines:
        reading = line.reading
        score = (page.share("text", line.members) * max(reading.quality, 0.5 * (line.length > 25))) ** 0.5
        if score < 0.45:
            page.free[line.members] = True
            continue
        text, confidence = spelling.decode(reading)
        # A text may be the best by far, and still fit the ink badly.
        confidence *= float(reading.likelihoods([text])[0]) ** 0.15 * min(
            1, 1.2 * float(sigmoid(reading.upright))
        )
        # A dash at either end is the tip of the line that the word names.
        text = text.strip("-. ") or text
        marks[line] = word_mark(line, reading, text, confidence * bool(text), score)
    return marks
