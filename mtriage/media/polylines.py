"""Arithmetic on polylines. Each has the shape (points, 2), as x and y."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtriage.media.boxes import Floats, Matrix

Point = tuple[int, int]
TOLERANCE = 1.0
"""The distance in pixels by which a simplified polyline may stray."""


def transformed(line: ArrayLike, matrix: Matrix) -> Floats:
    """The polyline after a perspective transform."""
    points = np.asarray(line, np.float64).reshape(-1, 2) @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(points[:, :2] / points[:, 2:], np.float32)


def all_transformed(lines: Iterable[ArrayLike], matrix: Matrix, size: tuple[int, int]) -> list[Floats]:
    """Many polylines after a perspective transform, kept within a picture of this size."""
    shaped = [np.reshape(line, (-1, 2)) for line in lines]
    points = transformed(np.concatenate(shaped), matrix).clip(0, size) if shaped else np.zeros(0, np.float32)
    return [points[start:end] for start, end in pairwise(accumulate(map(len, shaped), initial=0))]


def joined(lines: list[list[Point]], at_junctions: bool = True) -> list[list[Point]]:
    """The same ink in fewer polylines: where the ends of two meet, they become one."""
    ends: dict[Point, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        ends[line[0]].append(index)
        ends[line[-1]].append(index)
    if not at_junctions:
        ends.update({point: [] for point, meeting in ends.items() if len(meeting) > 2})
    left, chains = set(range(len(lines))), []
    for index, line in enumerate(lines):
        if index in left:
            left.remove(index)
            chain = list(line)
            for _ in range(2):  # It grows at one end, and then at the other.
                while (other := next((at for at in ends[chain[-1]] if at in left), None)) is not None:
                    left.remove(other)
                    chain += lines[other][1:] if lines[other][0] == chain[-1] else lines[other][-2::-1]
                chain.reverse()
            chains.append(chain)
    return chains


def simplified(line: list[Point]) -> list[Point]:
    """Douglas-Peucker, on each half of a closed polyline, because OpenCV would leave a loop open."""
    if len(line) < 3:
        return line
    if line[0] == line[-1]:
        middle = len(line) // 2
        return simplified(line[: middle + 1]) + simplified(line[middle:])[1:]
    points = cv2.approxPolyDP(np.array(line, np.int32), TOLERANCE, closed=False)
    return [(int(x), int(y)) for x, y in points.reshape(-1, 2).tolist()]


def compact(lines: Iterable[Floats], at_junctions: bool = True) -> list[list[Point]]:
    """Few polylines of few whole points that cover the same ink."""
    whole = [[(x, y) for x, y in line.round().astype(int).tolist()] for line in lines if len(line)]
    return list(map(simplified, joined(whole, at_junctions)))
