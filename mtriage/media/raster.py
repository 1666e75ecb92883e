"""Plain operations on pictures."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""A picture of uint8. OpenCV's own annotations do not keep the type of an array's items."""

TILES = 24
"""Along the longer side of a picture."""


def to_grey(picture: Pixels) -> Pixels:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def resize(picture: Pixels, scale: float, averaged: bool = True) -> Pixels:
    """Scale a picture, averaging where it shrinks so that thin lines fade and do not vanish.

    Lines that stay a few pixels wide need not be `averaged` in the last step, which is the slow one.
    """
    height, width = picture.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # OpenCV halves several times faster than it shrinks by any other factor.
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        half = picture.shape[1] // 2, picture.shape[0] // 2
        picture = cv2.resize(picture[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if averaged and scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=method)


def fit(picture: Pixels, side: int) -> Pixels:
    """Shrink a picture, if need be, so that neither side is longer than this."""
    return picture if max(picture.shape[:2]) <= side else resize(picture, side / max(picture.shape[:2]))


def stretch(small: Pixels, picture: Pixels) -> Pixels:
    """Bring what was worked out on a smaller copy back to the size of the picture."""
    return cv2.resize(small, picture.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def sample(picture: Pixels, side: int) -> Pixels:
    """About so many pixels a side. They are picked and not averaged, so thin lines keep their tone."""
    stride = max(1, max(picture.shape[:2]) // side)
    return np.ascontiguousarray(picture[::stride, ::stride])


def square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def tile_minima(grey: Pixels) -> Pixels:
    """The darkest pixel in each tile. A picture must be at least a tile wide and high."""
    side = max(1, max(grey.shape) // TILES)
    rows, columns = grey.shape[0] // side, grey.shape[1] // side
    bands = grey[: rows * side].reshape(rows, side, -1).min(axis=1)
    return np.asarray(bands[:, : columns * side].reshape(rows, columns, side).min(axis=2))


def spread(marked: Pixels) -> float:
    """The share of the tiles that hold any of a boolean mask."""
    return float((~tile_minima(~marked)).mean())
