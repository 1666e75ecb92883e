"""Finds a sheet that lies on something else, and flattens it."""

import cv2
import numpy as np

from mtriage.media import ink
from mtriage.media.boxes import Floats, Matrix
from mtriage.media.ink import Pixels

SURVEY_SIDE = 400
SMALLEST_SHEET = 0.2
EDGE_CONTRAST = 0.1
TRIM = 0.006
"""The share of each side that is cut off, so that no sliver of table is taken for a line."""


def stands_out(ground: Pixels, corners: Floats) -> bool:
    """Whether nearly all of the outline has paper on one side and something else on the other."""
    shares = np.linspace(0.1, 0.9, 12)[:, None, None]
    along = (corners + shares * (np.roll(corners, -1, axis=0) - corners)).reshape(-1, 2)
    outward = along - corners.mean(axis=0)
    outward *= 4 / np.linalg.norm(outward, axis=1, keepdims=True)
    inner, outer = (
        ground[
            tuple((along + side * outward).clip(0, np.subtract(ground.shape[1::-1], 1)).astype(int).T[::-1])
        ]
        .reshape(12, 4, -1)
        .astype(float)
        for side in (-1, 1)
    )
    differs = np.abs(inner - outer).max(axis=2) > EDGE_CONTRAST * inner.max(axis=2)
    return bool((differs.mean(axis=0) > 0.7).all())


def find_corners(small: Pixels) -> Floats | None:
    """The sheet's corners, clockwise from the top left, if all four are in the picture."""
    ground = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)), 5)
    grey = ink.to_grey(ground)
    if int(grey.max()) - int(grey.min()) < 15:
        return None
    otsu, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    # A shadow may darken part of the sheet past one level, and a pale table may pass another.
    for level in (0.6 * otsu, 0.8 * otsu, otsu, 1.15 * otsu):
        contours, _ = cv2.findContours(
            (grey > level).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        outline = max(contours, key=cv2.contourArea, default=None)
        if outline is None or cv2.contourArea(outline) < SMALLEST_SHEET * grey.size:
            continue
        hull = cv2.convexHull(outline)
        corners = (
            cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True).reshape(-1, 2).astype(np.float32)
        )
        in_frame = (corners > 0).all() and (corners < np.subtract(grey.shape[::-1], 1)).all()
        if (
            len(corners) == 4
            and in_frame
            and abs(cv2.contourArea(outline) / cv2.contourArea(corners) - 1) < 0.04
        ):
            x, y = (corners - corners.mean(axis=0)).T
            clockwise = corners[np.argsort(np.arctan2(y, x))]
            clockwise = np.roll(clockwise, -clockwise.sum(axis=1).argmin(), axis=0)
            if stands_out(ground, clockwise):
                return np.asarray(clockwise + 0.5)
    return None


def flatten(picture: Pixels) -> tuple[Pixels, Matrix] | None:
    """The sheet seen squarely, and the matrix from the picture to it; None if there is no plain sheet."""
    stride = max(1, max(picture.shape) // SURVEY_SIDE)
    small = np.ascontiguousarray(picture[stride // 2 :: stride, stride // 2 :: stride])
    if min(small.shape[:2]) < 50 or (corners := find_corners(small)) is None:
        return None
    corners = corners * stride
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1).tolist()
    width, height = round(max(top, bottom)), round(max(left, right))
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (1 + 2 * TRIM) - TRIM
    matrix: Matrix = np.asarray(
        cv2.getPerspectiveTransform(corners, (square * (width, height)).astype(np.float32))
    )
    return cv2.warpPerspective(picture, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE), matrix
