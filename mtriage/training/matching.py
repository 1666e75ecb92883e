"""Matches sets of segments to the true symbols, for the networks that judge candidates."""

from collections.abc import Iterator
from random import Random

import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.segments import Flags, Points, lengths_of


def corruptions(truth: Flags, points: Points, random: Random) -> Iterator[Flags]:
    """Some true symbols as they are, and some with a part missing or with a neighbour's ink added."""
    middles = points[:, 2]
    for own in (row for row in truth if row.any() and random.random() < 0.45):
        distances = np.abs(middles - random.choice(middles[own]))
        near = distances < distances[own].max() * random.uniform(0.2, 0.7)
        (corrupted,) = random.choices([own, own & ~near, own & near, own | near], [40, 25, 15, 20])
        if lengths_of(points[corrupted]).sum() > 10:
            yield corrupted


def fits_of(box_overlaps: Floats, ink_overlaps: Floats) -> Floats:
    """From the IoU of boxes and of ink: 1 for a candidate that is the whole symbol, down to 0."""
    return np.asarray(((box_overlaps - 0.38) / 0.27).clip(0, 1) * ((ink_overlaps - 0.15) / 0.25).clip(0, 1))
