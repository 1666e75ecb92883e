"""Erases the lines of squared and ruled paper, and the dots of dotted paper.

The lines are sought tile by tile, so the sheet may be askew, in perspective or gently curled.
"""

import math
from functools import cache

import cv2
import numpy as np

from mtriage.media.boxes import Floats, Matrix
from mtriage.media.raster import Pixels, fit, spread, square, stretch

WORKING_SIDE = 1700
SEARCHES = (8, 255), (3, 150)
"""Tiles along the longer side, and the darkest ruling. A few dark lines far apart may have been drawn."""
ANGLES = np.arange(0, 180, 0.5)
FAINTEST_LINE = 14
"""Darkness, of 255, above that of the paper beside it."""
RULED_SHARE = 0.3
"""Of the tiles. The sheet may fill only part of a photo."""


@cache
def rays(side: int) -> tuple[Floats, Floats]:
    """Where the spectrum of a tile holds the lines of each angle."""
    radii, angles = np.arange(side * 0.06, side * 0.4), np.radians(ANGLES)[:, None]
    return (-radii * np.sin(angles) % side).astype(np.float32), (radii * np.cos(angles) % side).astype(
        np.float32
    )


def apart(angles: Matrix, angle: float) -> Matrix:
    return np.asarray(np.abs((angles - angle + 90) % 180 - 90))


def directions(tile: Pixels) -> list[float]:
    """The angles, in degrees, at which straight lines may run through a square tile."""
    side = len(tile)
    # Ink is darker than most ruling, and must not outweigh it.
    values = np.minimum(tile, max(np.percentile(tile[::3, ::3], 92), 30)).astype(np.float32)
    window = cv2.createHanningWindow((side, side), cv2.CV_32F) ** 0.5
    spectrum = cv2.dft((values - values.mean()) * window, flags=cv2.DFT_COMPLEX_OUTPUT)
    power = cv2.remap(
        cv2.magnitude(*cv2.split(spectrum)), *rays(side), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
    )
    strength = power.mean(axis=1)
    found: list[float] = []
    floor = 1.25 * np.median(strength)
    while len(found) < 3 and strength.max() > floor:
        found.append(angle := float(ANGLES[strength.argmax()]))
        strength[apart(ANGLES, angle) < 25] = 0
    return found


def turning(middle: tuple[float, float], angle: float, side: int) -> Matrix:
    """The matrix that cuts out a square about a point, with lines of this angle made level."""
    matrix = cv2.getRotationMatrix2D(middle, angle, 1)
    matrix[:, 2] += (side - 1) / 2 - np.array(middle)
    return np.asarray(matrix)


class View:
    """A tile and its surroundings, turned so that lines of one direction lie level."""

    def __init__(self, widened: Pixels, left: int, top: int, side: int, angle: float) -> None:
        self.left, self.top, self.side, self.angle = left, top, side, angle
        middle, wider = (left + (side - 1) / 2, top + (side - 1) / 2), side * 3 // 2
        matrix = turning(middle, angle, wider)
        self.level = cv2.warpAffine(widened, matrix, (wider, wider), borderMode=cv2.BORDER_REPLICATE)
        # Only what runs nearly all the way across is left in this profile. Lines of writing are not.
        across = self.level[:, side // 4 : -side // 4 : 4]
        profile = np.sort(across, axis=1)[:, across.shape[1] // 6].reshape(-1, 1)
        ridges = cv2.morphologyEx(profile, cv2.MORPH_TOPHAT, np.ones((15, 1), np.uint8)) > FAINTEST_LINE
        self.is_ruled = np.count_nonzero(ridges[1:] & ~ridges[:-1]) >= 3
        self.tone = int(profile[ridges].max(initial=0))

    def lines(self) -> Pixels:
        """The darkness of the long lines, over the tile as it lies in the picture."""
        lines = cv2.morphologyEx(self.level, cv2.MORPH_OPEN, np.ones((1, self.side // 3 | 1), np.uint8))
        # Ruling runs on for longer than a stroke beside it does, though over that length it may drift.
        loose = cv2.dilate(self.level, np.ones((5, 1), np.uint8))
        lines = cv2.min(lines, cv2.morphologyEx(loose, cv2.MORPH_OPEN, np.ones((1, self.side | 1), np.uint8)))
        matrix = turning(((self.side - 1) / 2,) * 2, self.angle, len(lines))
        return cv2.warpAffine(lines, matrix, (self.side,) * 2, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def printed_lines(darkness: Pixels, tiles: int, darkest: int) -> tuple[Pixels, float] | None:
    """How dark the ruling alone would make each pixel, and its usual tone; None if there is no ruling."""
    height, width = darkness.shape
    side = min(cv2.getOptimalDFTSize(max(96, max(height, width) // tiles)), height, width)
    widened = cv2.dilate(darkness, square(3))
    corners = [
        (min(left, width - side), min(top, height - side))
        for top in range(0, height, side)
        for left in range(0, width, side)
    ]

    @cache
    def views(left: int, top: int) -> list[View]:
        tile = darkness[top : top + side, left : left + side]
        return [View(widened, left, top, side, angle) for angle in directions(tile)]

    # A few tiles are enough to tell that a sheet is not ruled.
    for some, share in ((corners[:: len(corners) // 10 | 1], RULED_SHARE / 2), (corners, RULED_SHARE)):
        if np.mean([any(view.is_ruled for view in views(*corner)) for corner in some]) < share:
            return None
    ruled = [view for corner in corners for view in views(*corner) if view.is_ruled]
    angles = np.array([view.angle for view in ruled])
    # A stroke may be long and straight too, but ruling has much the same tone and direction in most tiles.
    if (tone := float(np.percentile([view.tone for view in ruled], 70))) > darkest:
        return None
    printed = np.zeros_like(darkness)
    for left, top in corners:
        clear = np.ones((side, side), np.float32)
        for view in views(left, top):
            if np.count_nonzero(apart(angles, view.angle) < 10) > RULED_SHARE / 2 * len(corners):
                clear *= 1 - np.minimum(view.lines(), np.float32(tone)) / 255  # Crossings may be darker.
        area = printed[top : top + side, left : left + side]
        np.maximum(area, (255 * (1 - clear)).astype(np.uint8), out=area)
    return printed, tone


def bridged(strokes: Pixels, reach: int) -> Pixels:
    """Close the gaps, up to twice `reach` long, in strokes of any direction."""
    closed = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, square(2 * reach - 1))
    for angle in np.radians([22, 45, 68, 112, 135, 158]):
        x, y = round(1.2 * reach * np.cos(angle)), round(1.2 * reach * np.sin(angle))
        line = cv2.line(
            np.zeros((2 * y + 1, 2 * abs(x) + 1), np.uint8), (abs(x) - x, 0), (abs(x) + x, 2 * y), 1
        )
        closed = cv2.max(closed, cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, line))
    return closed


def without_lines(light: Pixels, picture: Pixels, printed: Pixels, tone: float) -> Pixels:
    """Whiten what the ruling accounts for, except where a stroke crosses a line or is thicker than it."""
    darkness, shades = cv2.bitwise_not(light), np.arange(256)
    margins = np.minimum(shades, 255 - shades) * 0.3 + 20
    ruled = darkness <= cv2.LUT(printed, (shades + margins).clip(0, 255).astype(np.uint8))
    lines = ruled & (darkness > 0.55 * tone)
    if picture.ndim == 3 and lines[::3, ::3].any():
        # Coloured ruling is all but white in one channel, where a pencil of the same darkness is not.
        tints = np.percentile(picture[::3, ::3][lines[::3, ::3]], 10, axis=0)
        ruled &= picture[..., tints.argmax()] > 255 - 1.4 * (255 - tints.max()) - 25
    strokes, width = darkness * ~ruled, line_width(lines)
    thick = cv2.morphologyEx(darkness, cv2.MORPH_OPEN, square(2 * round(0.75 * width) + 1), borderValue=0)
    across = bridged(strokes, round(width / 2 + max(light.shape) / 700) + 1)
    return cv2.bitwise_not(cv2.min(darkness, cv2.max(across, thick)))


def line_width(lines: Pixels) -> float:
    """The mean width of the lines in a boolean mask, from their area and their outline."""
    outline = np.count_nonzero(lines[1:] != lines[:-1]) + np.count_nonzero(lines[:, 1:] != lines[:, :-1])
    return 2 * int(np.count_nonzero(lines)) / max(int(outline), 1)


def without_dots(light: Pixels) -> Pixels:
    """Whiten specks, if they lie all over the sheet."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((light < 208).astype(np.uint8))
    specks = stats[:, 2:4].max(axis=1) <= max(3, max(light.shape) / 250)
    if specks.sum() < 300 or spread(dots := specks[labels]) < 0.6:
        return light
    return np.where(dots, 255, light).astype(np.uint8)


def erase(light: Pixels, picture: Pixels) -> Pixels:
    """`light` without the ruling. It is the darkest channel of the picture, in which the paper is white."""
    # A fine line is thickened first, or it would fade as the picture shrinks.
    thickened = cv2.erode(light, square(math.ceil(max(light.shape) / WORKING_SIDE)))
    darkness = cv2.bitwise_not(fit(thickened, WORKING_SIDE))
    for search in SEARCHES:
        if found := printed_lines(darkness, *search):
            return without_lines(light, picture, stretch(found[0], light), found[1])
    return without_dots(light)
