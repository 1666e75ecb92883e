"""Finds the grid crosses that the stroke networks have missed, from the two numbers that point to each."""

from collections.abc import Iterator
from itertools import permutations

import cv2
import numpy as np

from mtriage.media.segments import POINTS
from mtriage.pack.cutouts import Axes, Places, window
from mtriage.pack.grids import Crossing, Rule
from mtriage.pack.lines import Line
from mtriage.pack.page import Page

NEAREST, FARTHEST = 0.9, 6
"""In letter heights, how far the middle of a number may be from its crossing."""
NUMERIC = 0.1
INKED = 0.35
"""The share of its length by which an arm has more ink than the paper beside it."""
SHARE = 0.4
MOST_NUMBERS = 40


def arm_of(number: Line, towards: complex, page: Page) -> Places | None:
    """The two ends of a line that runs from a number through a point, give or take half a letter."""
    along = (towards - number.middle) / abs(towards - number.middle)
    reach = max(abs(towards - number.middle) - number.height, 3 * page.pen)
    axes, half, start = Axes(along, 1j * along), round(0.7 * number.height), towards - along * reach
    strip = window(page.ink, start - axes.down * half, axes, round(1.5 * reach), 2 * half + 1)
    # A dry pen leaves gaps, and a freehand line strays.
    spread = np.ones((round(1.5 * page.pen), round(2.5 * page.pen)), np.uint8)
    shares = cv2.dilate((strip > 40).astype(np.uint8), spread).mean(axis=1)
    if shares.max() - np.median(shares) < INKED:
        return None
    start += axes.down * (np.flatnonzero(shares > 0.85 * shares.max()).mean() + 0.5 - half)
    return np.array([start, start + 2 * along * reach])


def rule_of(ends: Places, axes: Axes, page: Page) -> Rule:
    start, end = axes.from_page(ends)
    rule = Rule(np.zeros(0, np.intp), axes, np.linspace(start, end, POINTS), SHARE)
    rule.members = np.flatnonzero(rule.segments_along(page) & page.free)
    return rule


def numbered_crosses(page: Page, sheet: Axes, lines: list[Line], found: list[Crossing]) -> Iterator[Crossing]:
    """An easting stands above or below its crossing, and a northing to one side."""
    numbers = [
        one for one in lines if 1 < len(one.reading.text) < 5 and one.reading.kilometres.sum() > NUMERIC
    ]
    taken = [crossing.point for crossing in found if crossing.share > 0.35]
    for easting, northing in permutations(numbers[:MOST_NUMBERS], 2):
        across, down = sheet.from_page(np.array([easting.middle, northing.middle]))
        point, height = complex(sheet.to_page(across.real + 1j * np.array(down.imag))), easting.height
        distances = np.abs(point - np.array([easting.middle, northing.middle])) / height
        if not (
            NEAREST < distances.min() <= distances.max() < FARTHEST and 0.6 < northing.height / height < 1.6
        ):
            continue
        if any(abs(point - other) < 2 * height for other in taken):
            continue
        upright, level = arm_of(easting, point, page), arm_of(northing, point, page)
        if upright is not None and level is not None:
            x, y = sheet.from_page(upright)[0].real, sheet.from_page(level)[0].imag
            taken.append(point := complex(sheet.to_page(np.array(complex(x, y)))))
            yield Crossing(
                rule_of(level, sheet, page), rule_of(upright, Axes(sheet.down, sheet.right), page), point
            )
