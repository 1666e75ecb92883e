"""Tells ink from background."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""A picture of uint8. OpenCV's own annotations do not keep the type of an array's items."""

SURVEY_SIDE = 256
WIDEST_STROKE = 0.11
"""Share of the longer side. A dark area that is wider than this is shadow or table, not ink."""
FAINTEST_INK = 208
"""Of 255, against the paper. Keeps Otsu's method from finding ink in the grain of a blank sheet."""


def to_grey(picture: Pixels) -> Pixels:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def resize(picture: Pixels, scale: float) -> Pixels:
    """Scale a picture, averaging where it shrinks so that thin lines fade and do not vanish."""
    height, width = picture.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # OpenCV halves several times faster than it shrinks by any other factor.
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        half = picture.shape[1] // 2, picture.shape[0] // 2
        picture = cv2.resize(picture[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=method)


def paper(picture: Pixels) -> Pixels:
    """A small picture of the sheet as it would look with nothing drawn on it."""
    small = resize(picture, min(1, SURVEY_SIDE / max(picture.shape[:2])))
    reach = max(1, round(max(small.shape[:2]) * WIDEST_STROKE / 2))
    kernel = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    return cv2.morphologyEx(cv2.medianBlur(small, 3), cv2.MORPH_CLOSE, kernel)


def lightness(picture: Pixels) -> Pixels:
    """Each pixel against the paper around it, in the channel where it is darkest: 255 is paper."""
    ground = paper(picture)
    if ground.min() < 240:
        ground = cv2.resize(ground, picture.shape[1::-1], interpolation=cv2.INTER_LINEAR)
        picture = cv2.divide(picture, ground, scale=255)
    if picture.ndim == 2:
        return picture
    red, green, blue = cv2.split(picture)
    return cv2.min(cv2.min(red, green), blue)


def separate(picture: Pixels) -> Pixels:
    """Black ink on white, whatever the light, paper and pen."""
    light = lightness(picture)
    stride = max(1, max(light.shape) // 1000)
    level, _ = cv2.threshold(light[::stride, ::stride], 0, 255, cv2.THRESH_OTSU)
    return cv2.threshold(light, min(max(level, 128), FAINTEST_INK), 255, cv2.THRESH_BINARY)[1]


def coverage(picture: Pixels) -> Pixels:
    """255 for ink and 0 for paper, from a picture that may or may not be black on white already."""
    sample = picture[::7, ::7]
    separated = picture.ndim == 2 and not ((sample > 0) & (sample < 255)).any()
    return cv2.bitwise_not(picture if separated else separate(picture))


def pen_width(inked: Pixels) -> float:
    """The usual width of a stroke, from the runs of ink along some rows and columns."""
    stride = max(1, max(inked.shape) // 150)
    runs = []
    for lines in (inked[::stride], inked[:, ::stride].T):
        edges = np.flatnonzero(np.diff(lines > 127, axis=1, prepend=False, append=False))
        runs.append(edges[1::2] - edges[::2])
    lengths = np.sort(np.concatenate(runs))
    # Specks are among the shortest runs, and strokes crossed at a slant among the longest.
    middle = lengths[len(lengths) // 5 : len(lengths) * 3 // 5 + 1]
    return float(middle.mean()) if len(middle) else 1


def extent(inked: Pixels) -> tuple[tuple[int, int], tuple[int, int]]:
    """The top left and bottom right corners of the ink, specks aside."""
    stride = max(1, max(inked.shape) // 400)
    sample = inked[::stride, ::stride] > 127
    edges = []
    for axis in (0, 1):
        running = sample.sum(axis=axis).cumsum()
        edges.append((np.searchsorted(running, running[-1] * np.array([0.002, 0.998])) * stride).tolist())
    (left, right), (top, bottom) = edges
    return (left, top), (right, bottom)
