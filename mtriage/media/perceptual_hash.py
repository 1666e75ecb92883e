"""Perceptual hashes: 64 bits of a picture, of which few change when it is scaled or saved again."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from mtriage.media import ink
from mtriage.media.ink import Pixels

Method = Literal["phash", "ahash", "dhash", "whash"]


def hash_of(picture: Pixels, method: Method = "phash") -> int:
    grey = ink.to_grey(ink.resize(picture, min(1, 256 / min(picture.shape[:2])))).astype(np.float32)
    size = {"phash": (32, 32), "dhash": (9, 8)}.get(method, (8, 8))
    small: Pixels = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
    # The means of blocks are also the coarsest band of Haar's wavelet, which is what whash takes.
    values = cv2.dct(small)[:8, :8] if method == "phash" else np.diff(small) if method == "dhash" else small
    level = 0 if method == "dhash" else values.mean() if method == "ahash" else np.median(values)
    return int.from_bytes(np.packbits(values > level + 0.01).tobytes())  # Past the noise of rounding.


def distances(one: int, others: Sequence[int] | NDArray[np.uint64]) -> NDArray[np.uint8]:
    """The number of bits in which each of the others differs."""
    return np.asarray(np.bitwise_count(np.asarray(others, np.uint64) ^ np.uint64(one)))
