"""Arithmetic on boxes: left, top, right, bottom. Arrays of boxes have the shape (n, 4)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Box = tuple[float, float, float, float]
Floats = NDArray[np.float32]
Matrix = NDArray[np.floating[Any]]


def as_boxes(boxes: ArrayLike) -> Floats:
    return np.asarray(boxes, np.float32).reshape(-1, 4)


def sizes(boxes: Floats) -> Floats:
    """Width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., 2:] + boxes[..., :2]) / 2)


def around(middles: Floats, extents: Floats) -> Floats:
    return np.concatenate([middles - extents / 2, middles + extents / 2], axis=-1, dtype=np.float32)


def areas(boxes: Floats) -> Floats:
    return np.asarray(sizes(boxes).clip(0).prod(axis=-1))


def intersections(first: Floats, second: Floats) -> Floats:
    """The area that each of `first` shares with each of `second`."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    high = np.minimum(first[:, None, 2:], second[:, 2:])
    return np.asarray((high - low).clip(0).prod(axis=-1))


def iou(first: Floats, second: Floats) -> Floats:
    shared = intersections(first, second)
    return np.asarray(shared / (areas(first)[:, None] + areas(second) - shared + 1e-9))


def nms_groups(boxes: Floats, scores: Floats, overlap: float, most: int = 1000) -> list[NDArray[np.intp]]:
    """Non-maximum suppression: for each box that is kept, its index and those that it replaces."""
    left = np.argsort(-scores, kind="stable")
    found: list[NDArray[np.intp]] = []
    while len(left) and len(found) < most:
        same = iou(boxes[left[:1]], boxes[left])[0] > overlap
        same[0] = True
        found.append(left[same])
        left = left[~same]
    return found


def scaling(old: tuple[int, ...], new: tuple[int, ...]) -> Matrix:
    """The matrix that takes a picture of one shape, height first, to another."""
    return np.diag([new[1] / old[1], new[0] / old[0], 1.0])


def transformed(box: Box, matrix: Matrix) -> Box:
    """The upright box around this one after a perspective transform."""
    left, top, right, bottom = box
    x, y, scale = matrix @ [[left, right, right, left], [top, top, bottom, bottom], [1, 1, 1, 1]]
    x, y = (x / scale).tolist(), (y / scale).tolist()
    return min(x), min(y), max(x), max(y)


def nms(same: NDArray[np.bool_], ranks: Floats | None = None) -> NDArray[np.intp]:
    """What greedy NMS keeps, best first. `same` has shape (n, n). Without ranks, earlier rows are better."""
    kept, gone = [], np.zeros(len(same), bool)
    for index in range(len(same)) if ranks is None else np.argsort(-ranks, kind="stable").tolist():
        if not gone[index]:
            kept.append(index)
            gone |= same[index]
    return np.array(kept, np.intp)
