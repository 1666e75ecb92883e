"""Tells the pen strokes on a film from the colour map that it lies on.

A map's print is everywhere, and is paler or finer than a pen. Each colour of pen is judged by itself.
"""

import cv2
import numpy as np

from mtriage.media.raster import Pixels, fit, spread, square, stretch, tile_minima, to_grey

WORKING_SIDE = 2400
WIDEST_STROKE = 0.014
"""Share of the longer side. Anything wider is a wood, a lake or a town."""
PEN_HUES = [(0, 9), (165, 180)], [(45, 92)], [(93, 164)]
"""Red, green, and blue to violet, in OpenCV's half degrees. Brown and yellow are contours and roads."""
LIGHTEST_STROKE = 0.33, 0.6
"""Against the heaviest: where the map has no print of the pen's colour, and where it has much."""
PALEST_PEN = 0.68
"""Against the darkness of the darkest."""
FAINTEST_PEN = 110
BUSIEST_MAP = 50
"""The median darkness. Most of a map is flat colour between its lines."""


def chroma(picture: Pixels) -> Pixels:
    red, green, blue = cv2.split(picture)
    return cv2.subtract(cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue))


def is_map(picture: Pixels, light: Pixels) -> bool:
    """Whether pale colour lies all over the sheet, dark strokes aside. `light` is without the ruling."""
    small = cv2.blur(fit(picture, 1200), (3, 3))
    grey, marked = to_grey(small), cv2.resize(light, small.shape[1::-1], interpolation=cv2.INTER_AREA) < 205
    pale = (marked & (chroma(small) > 28) & (cv2.erode(grey, square(7)) > 150)).astype(np.uint8)
    return spread(cv2.boxFilter(pale, -1, (7, 7), normalize=False) >= 7) > 0.4


def pens(picture: Pixels) -> list[Pixels]:
    """For black and each colour of pen, the boolean mask of the pixels that have it."""
    smooth = cv2.blur(picture, (3, 3))
    hue = cv2.cvtColor(smooth, cv2.COLOR_RGB2HSV)[..., 0]
    black = chroma(smooth) < 0.3 * (255 - to_grey(smooth)) + 8
    return [black] + [
        ~black & np.any([(hue >= low) & (hue <= high) for low, high in ranges], axis=0) for ranges in PEN_HUES
    ]


def pen_strokes(picture: Pixels) -> Pixels | None:
    """Black ink on white, from a picture in which the paper is white; None if no pen stands out."""
    small = fit(picture, WORKING_SIDE)
    side = max(small.shape)
    ground = cv2.morphologyEx(
        cv2.blur(small, (3, 3)), cv2.MORPH_CLOSE, square(round(side * WIDEST_STROKE) | 1)
    )
    small = cv2.divide(small, ground, scale=255)
    darkness = cv2.bitwise_not(to_grey(small))
    if np.median(darkness[::4, ::4]) > BUSIEST_MAP:
        return None
    # A blur leaves a line a weight that stands for both its darkness and its width.
    weight = cv2.GaussianBlur(darkness, (0, 0), side / 1200, borderType=cv2.BORDER_CONSTANT)
    heaviest = np.percentile(weight[::2, ::2], 99.8)
    peaks = cv2.dilate(darkness, square(3))
    middles = (weight > 0.55 * heaviest) & (darkness > 0.9 * peaks)
    tones = [
        (pen, np.percentile(darkness[pen & middles], 60))
        for pen in pens(small)
        if (pen & middles).sum() > side / 4
    ]
    if (darkest := max((tone for _, tone in tones), default=0)) < FAINTEST_PEN:
        return None
    cores = np.zeros(darkness.shape, bool)
    for pen, tone in tones:
        if tone >= PALEST_PEN * darkest:
            everywhere = 255 - np.percentile(tile_minima(255 - weight * pen), 55)
            least = np.clip(1.25 * everywhere, *np.multiply(LIGHTEST_STROKE, heaviest))
            cores |= pen & (weight > least) & (peaks > 0.6 * tone)
    reach = square(2 * max(1, round(side / 1600)) + 1)
    strokes = cv2.dilate(cores.astype(np.uint8), reach) * (darkness > 0.55 * cv2.dilate(darkness, square(5)))
    if not (strokes := without_lettering(strokes, weight)).any():
        return None
    return cv2.threshold(stretch(255 * strokes, picture), 127, 255, cv2.THRESH_BINARY_INV)[1]


def without_lettering(strokes: Pixels, weight: Pixels) -> Pixels:
    """Drop the map's names and houses: small marks that are lighter than the long strokes, or mere specks."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(strokes)
    sizes = stats[:, 2:4].max(axis=1) / max(strokes.shape)
    inked = strokes > 0
    weights = np.bincount(labels[inked], weight[inked], count) / stats[:, cv2.CC_STAT_AREA].clip(1)
    long = (sizes > 0.025)[labels[inked]]
    if (sizes > 0.04)[labels[inked]].sum() <= 0.16 * len(long):  # Blotches alone are no drawing.
        return np.zeros_like(strokes)
    kept = (sizes > 0.025) | ((sizes > 0.0045) & (weights > 0.85 * np.median(weight[inked][long])))
    return np.asarray(strokes * kept[labels])
