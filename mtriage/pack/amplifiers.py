"""What stands round a unit: its designation, parent and strength, and whether it is in a table."""

import re
import string
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Indices
from mtriage.pack.catalogue import Units
from mtriage.pack.cutouts import Axes, Places, corners
from mtriage.pack.page import Page, SheetMark, components
from mtriage.pack.stacking import sigmoid
from mtriage.pack.units import Unit
from mtriage.pack.words import Line, word_mark

STRENGTHS = {"+": "reinforced", "(+)": "reinforced", "(-)": "reduced"}
LETTERS = dict.fromkeys(string.ascii_uppercase, 0.005) | dict.fromkeys("ABCD", 1) | {"E": 0.1}
DIGITS = dict.fromkeys("789", 0.02) | dict.fromkeys("123", 1) | {"4": 0.5, "5": 0.1, "6": 0.05}
"""How likely each designation is beforehand."""
NUMBERS = [str(number) for number in range(10, 100)]
LEFT, RIGHT, UPPER_RIGHT = range(3)
REACH = 0.62
"""In frame widths, how far writing may be from its usual place."""
READ, CERTAIN = 0.65, 0.85


def lettered(echelon: str | None, units: Units) -> tuple[bool, bool]:
    """Whether a unit's own designation is a letter, and whether its parent's is."""
    return echelon in units.lettered, dict(pairwise(units.echelons)).get(echelon or "") in units.lettered


def priors(corner: int, echelon: str | None, units: Units) -> dict[str, float]:
    """What may stand at a corner. A unit's designation is mostly on the left, and its parent's opposite."""
    if corner == UPPER_RIGHT:
        return dict.fromkeys(STRENGTHS, 0.3)
    own, parent = lettered(echelon, units)
    usual, swapped = (own, parent) if corner == LEFT else (parent, own)
    letters = 1 if usual else 0.4 if swapped or not echelon else 0.1
    numbers = 0.2 if own and corner == RIGHT else 0.003
    return (
        {letter: odds * letters for letter, odds in LETTERS.items()}
        | {digit: odds * (0.25 if usual else 1) for digit, odds in DIGITS.items()}
        | dict.fromkeys(NUMBERS, numbers)
    )


def read_tag(line: Line, likely: dict[str, float]) -> tuple[str, float]:
    """The likeliest text, and its probability."""
    reading = line.level_reading
    tags = likely | dict.fromkeys(re.findall(r"^\d{3}$", reading.text), 0.05)
    likelihoods = reading.likelihoods(list(tags), {".": "", "I": "1"})
    odds = likelihoods * list(tags.values())
    total = odds.sum() + 0.01 * max(0, 1 - likelihoods.sum())
    return list(tags)[odds.argmax()], float(odds.max() / total * sigmoid(reading.upright + 1.5))


def writing_at(
    places: Places, widths: Floats, page: Page, sheet: Axes
) -> Iterator[tuple[int, Indices, float]]:
    """Runs of characters, each with the place that it is nearest to and its distance in frame widths."""
    level = sheet.from_page(page.points)
    near = (np.abs(level[:, 2, None] - places) < 1.3 * widths).any(axis=1)
    glyphs = page.blobs(page.free & near & (page.kinds["text"] + page.kinds["unit"] > 0.25), 0.9)
    if not glyphs:
        return
    low, high = np.array([corners(level[glyph]) for glyph in glyphs]).T
    distances = np.abs((low + high)[:, None] / 2 - places) / widths
    nearest = np.where(distances.min(axis=1) < 0.8 * REACH, distances.argmin(axis=1), -1)
    across, down = (
        np.maximum.outer(part(low), part(low)) - np.minimum.outer(part(high), part(high))
        for part in (np.real, np.imag)
    )
    heights = np.maximum.outer(*[(high - low).imag] * 2) + page.pen
    # Two neighbours' designations may stand as close as the letters of a word.
    rivals = (nearest[:, None] != nearest) & (np.minimum.outer(nearest, nearest) >= 0)
    for run in components(
        len(glyphs), np.argwhere((across < 0.65 * heights) & (down < 0.15 * heights) & ~rivals)
    ):
        members = np.concatenate([glyphs[at] for at in run])
        start, end = corners(level[members])
        away = np.abs((start + end) / 2 - places) / widths
        size = (end - start + page.pen * 1j) / widths[away.argmin()]
        if away.min() < REACH and size.real < 0.95 and 0.1 < size.imag < 0.9:
            yield int(away.argmin()), members, float(away.min())


def by_meaning(left: str | None, right: str | None, echelon: str | None, units: Units) -> list[str | None]:
    """The designation and the parent. Where just one of them is a letter, either may stand on either side."""
    own, parent = lettered(echelon, units)
    if own != parent:
        tags = [tag for tag in (left, right) if tag]
        first = next((tag for tag in tags if tag.isalpha() == own), None)
        second = next((tag for tag in reversed(tags) if tag.isalpha() == parent), None)
        return [first, second]
    return [right, left] if left and right and left.isalpha() and right.isdigit() else [left, right]


def amplify(found: list[Unit], page: Page, sheet: Axes, units: Units) -> list[SheetMark]:
    """Fills in each unit's fields, and gives the words that say so."""
    left, top, right, bottom = boxes.as_boxes([unit.frame for unit in found]).T
    widths = right - left
    # A diamond leaves room under its sides.
    pointed = np.array([unit.is_pointed for unit in found], bool)
    aside = widths * np.where(pointed, -0.05 + 0.05j, 0.15 - 0.08j)
    places = np.concatenate(
        [left + 1j * bottom - aside.conj(), right + 1j * bottom + aside, right + 1j * top + widths / 5]
    )
    claims: dict[tuple[int, int], tuple[float, Line, str, float]] = {}
    for place, members, distance in writing_at(places, np.tile(widths, 3), page, sheet):
        (corner, at), line = divmod(place, len(found)), Line(page, members, sheet)
        text, odds = read_tag(line, priors(corner, found[at].mark.attributes["echelon"], units))
        merit = odds * line.length**0.5 * (1 - distance)
        if odds > READ and merit > claims.get((at, corner), (0,))[0]:
            claims[at, corner] = merit, line, text, odds
    for at, unit in enumerate(found):
        own, parent, strength = (
            claims[at, corner][2] if (at, corner) in claims else None for corner in range(3)
        )
        own, parent = by_meaning(own, parent, unit.mark.attributes["echelon"], units)
        unit.mark.attributes |= {
            "designation": own,
            "parent": parent,
            "strength": STRENGTHS.get(strength or ""),
        }
    words = []
    for (at, _), (_, line, text, odds) in claims.items():
        page.free[line.members] = False
        words.append(word_mark(line, line.level_reading, text, odds, odds))
        words[-1].of, words[-1].uncertain = found[at].mark, odds < CERTAIN
    return words


def mark_tables(found: list[Unit], titles: Floats, tasks: Floats) -> None:
    """A table is a block of units away from every task, under a title or in straight rows.

    `titles` and `tasks` are points in the sheet's axes, of shape (n, 2).
    """
    frames = boxes.as_boxes([unit.frame for unit in found])
    centres, widths = boxes.centres(frames), boxes.sizes(frames)[:, 0]
    steps = np.abs(centres - centres[:, None]) / np.maximum.outer(widths, widths)[..., None]
    in_line = (steps.min(axis=2) < 0.25) & (steps.max(axis=2) < 3)
    for block in components(len(found), np.argwhere(in_line | (steps.max(axis=2) < 1.9))):
        titled, tasked = (
            np.linalg.norm(points[:, None] - centres[block], axis=2).min(initial=np.inf)
            / widths[block].mean()
            for points in (titles, tasks)
        )
        ruled = len(block) > 2 and (in_line[block].sum(axis=1) > 1).mean() > 0.7
        for at in block:
            found[at].mark.attributes["table"] = bool(
                (titled < 3.5 and tasked > 1.5) or (ruled and tasked > 4)
            )
