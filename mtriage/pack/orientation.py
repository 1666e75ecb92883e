"""Lays a sheet one way round, so that it reads the same however it was put on the scanner."""

import cv2
import numpy as np

from mtriage.media.boxes import Matrix
from mtriage.media.ink import Pixels


def spread_and_skew(profile: Pixels) -> tuple[float, float]:
    weights = profile.ravel() / max(float(profile.sum()), 1)
    offsets = np.arange(len(weights)) - weights @ np.arange(len(weights))
    return float(weights @ offsets**2), float(weights @ offsets**3)


def canonical(coverage: Pixels) -> tuple[Pixels, Matrix]:
    """Of the eight turned and mirrored forms, the one whose ink lies wide and trails off right and down.

    The matrix leads back from it to the sheet as it was.
    """
    across, down = (
        spread_and_skew(cv2.reduce(coverage, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S)) for axis in (0, 1)
    )
    back = np.eye(3)
    for axis, (_, skew) in enumerate((across, down)):
        if skew < 0:
            back[axis, axis], back[axis, 2] = -1, coverage.shape[1 - axis]
            coverage = cv2.flip(coverage, 1 - axis)
    return (cv2.transpose(coverage), back[:, [1, 0, 2]]) if down[0] > across[0] else (coverage, back)
