"""Tells pale strokes from ink that shows through from the other side of the sheet."""

import cv2
import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.raster import Pixels, fit, sample, square

WORKING_SIDE = 1700
DARKEST_GHOST = 160
"""Of 255, against the paper. What is darker than this is on this side of the sheet."""
FAINTEST_MARK = 14
"""How much darker than the paper a mark must be."""
SOFT_IN_A_SCAN = (40, 70), (0.655, 0.705)
"""Darknesses of marks, and the softness past which they show through: the darker, the less likely."""
SOFT_IN_A_PHOTO = 0.78
"""A lens blurs the pencil on this side too."""


def smooth_darkness(light: Pixels, sigma: float) -> Floats:
    smooth = cv2.GaussianBlur(light.astype(np.float32), (0, 0), sigma)
    return np.asarray(np.median(sample(smooth, 200)) - smooth)


def tone(darkness: Floats) -> float | None:
    """The darkness of the marks; None if nothing stands out from the grain."""
    some = sample(darkness, 700)
    marks = some[some > max(FAINTEST_MARK, 8 * np.median(np.abs(some)))]
    return float(np.percentile(marks, 90)) if marks.size > 0.0005 * some.size else None


def softness(light: Pixels, where: Pixels) -> tuple[float, float]:
    """Of the marks within a boolean mask: their darkness, and the steepness that edges keep through a blur.

    That is about 0.6 of a sharp edge's, and 0.8 where it was blurred by two pixels already.
    """
    near, far = (smooth_darkness(light, sigma) for sigma in (0.5, 1.5))
    if (depth := tone(far * where + np.minimum(far, 0) * ~where)) is None:
        return 0, 0
    marks, steepness = where & (far > 0.6 * depth), []
    for darkness in (near, far):
        slope = cv2.magnitude(cv2.Sobel(darkness, -1, 1, 0), cv2.Sobel(darkness, -1, 0, 1))
        # Against the stroke's own darkness, since a blur makes a thin stroke paler as well as softer.
        steepest, darkest = (cv2.dilate(values, square(7))[marks].sum() for values in (slope, darkness))
        steepness.append(steepest / max(darkest, 1))
    return depth, float(steepness[1] / max(steepness[0], 1e-6))


def is_mostly_pale(light: Pixels, level: float) -> bool:
    """Whether the marks may be pencil or show-through. Ink is what is no lighter than `level`."""
    some = sample(light, 500)
    dark, marked = (np.count_nonzero(some <= most) for most in (DARKEST_GHOST, level))
    return bool(dark <= 0.6 * marked and some.min() < 255 - FAINTEST_MARK)


def shows_through(light: Pixels, level: float, scanned: bool) -> bool:
    """Paper blurs what is behind it, while even a hard pencil leaves a sharp edge."""
    small = fit(light, WORKING_SIDE)
    away = cv2.erode(small, square(9)) > DARKEST_GHOST
    # A ghost lies apart from the strokes on this side. The soft edges of those strokes do not.
    if (marked := small <= level).sum() > 3 * (marked & away).sum():
        return False
    depth, soft = softness(small, away)
    return soft > (np.interp(depth, *SOFT_IN_A_SCAN) if scanned else SOFT_IN_A_PHOTO)


def dark_strokes(light: Pixels) -> Pixels:
    """Whiten all but the strokes that are too dark to be on the other side."""
    return np.where(cv2.erode(light, square(3)) > DARKEST_GHOST, 255, light).astype(np.uint8)


def is_all_pale(light: Pixels) -> bool:
    """Dust aside."""
    return bool((sample(light, 500) <= DARKEST_GHOST).mean() <= 0.0003)


def mirrors(inked: Pixels, other: Pixels) -> bool:
    """Whether one page's ink is another's seen from behind, turned over either way and a little askew."""
    if abs(np.log(inked.shape[0] / inked.shape[1] * other.shape[1] / other.shape[0])) > 0.1:
        return False
    back = fit(inked, 300)
    front = cv2.resize(other, back.shape[::-1], interpolation=cv2.INTER_AREA)
    back, front = (cv2.GaussianBlur(page.astype(np.float32), (0, 0), 1.5) for page in (back, front))
    if not (back.any() and front.any()):
        return False
    front = np.pad(front, 10)

    def likeness(page: Pixels, angle: float = 0) -> float:
        matrix = cv2.getRotationMatrix2D((page.shape[1] / 2, page.shape[0] / 2), angle, 1)
        turned = cv2.warpAffine(page, matrix, page.shape[::-1])
        return float(cv2.matchTemplate(turned, back, cv2.TM_CCOEFF_NORMED).max())

    best = max(likeness(cv2.flip(front, axis), angle) for axis in (0, 1) for angle in (-1.5, 0, 1.5))
    # A symmetrical drawing that was scanned twice mirrors itself.
    return best > max(0.6, likeness(front) + 0.1)


def deepen(light: Pixels) -> Pixels:
    """Make the strokes as dark as a pen's, if all of them are pale."""
    if not is_all_pale(light):
        return light
    darkness = smooth_darkness(light, 0.7)
    depth = tone(darkness)
    return light if depth is None else (255 - darkness * (255 / depth)).clip(0, 255).astype(np.uint8)
