"""Finds the sheets that lie on something else, and flattens them."""

import cv2
import numpy as np

from mtriage.media import ink
from mtriage.media.boxes import Floats, Matrix
from mtriage.media.raster import Pixels, fit, square, stretch

SURVEY_SIDE = 400
SMALLEST_SHEET = 0.2
EDGE_CONTRAST = 0.1
SMALLEST_OTHER = 0.008
"""The share of the picture that a further sheet covers, or the part of one that is in the frame."""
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


def find_corners(ground: Pixels) -> Floats | None:
    """The largest sheet's corners, clockwise from the top left, if all four are in the picture."""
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


def filled(outline: Pixels, shape: tuple[int, ...]) -> Pixels:
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.uint8), outline.round().astype(np.int32), 1)


def other_sheets(small: Pixels, ground: Pixels, corners: Floats) -> list[Pixels]:
    """The outlines of whatever else stands out from the table and is drawn on, whole or not."""
    sheet = filled(corners, small.shape)
    beyond = cv2.dilate(sheet, square(7)) == 0
    rim = beyond & (cv2.dilate(sheet, square(15)) > 0)
    if not rim.any():
        return []
    grey = ink.to_grey(ground)
    table, paper = np.median(grey[rim]), np.median(grey[sheet > 0])
    marks = cv2.subtract(grey, ink.to_grey(small)) > 0.15 * grey + 8
    outlines: list[Pixels] = []
    # A second sheet may be tinted or in shadow, and a table may be lit unevenly, so no one level will do.
    for share in (0.15, 0.4, 0.7):
        lit = (beyond & (grey > table + share * (paper - table))).astype(np.uint8)
        lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, square(5))
        for contour in cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if cv2.contourArea(contour) < SMALLEST_OTHER * grey.size:
                continue
            within = cv2.erode(filled(hull := cv2.convexHull(contour), small.shape), square(7)) > 0
            if within.any() and lit[within].mean() > 0.7 and 0.001 < marks[within].mean() < 0.3:
                beyond &= ~within
                outlines.append(hull.reshape(-1, 2))
    return outlines


def with_others(
    picture: Pixels, matrix: Matrix, sheets: list[Pixels], paper: Pixels
) -> tuple[Pixels, Matrix] | None:
    """Sheets on one table share a perspective. The table between them is painted as their paper is lit."""
    points = np.concatenate(sheets).astype(np.float32)
    if (np.c_[points, np.ones(len(points))] @ matrix[2] <= 0).any():  # Past the table's horizon.
        return None
    left, top, width, height = cv2.boundingRect(cv2.perspectiveTransform(points[None], matrix))
    if width * height > 3 * picture.shape[0] * picture.shape[1]:
        return None
    table = 1 - cv2.erode(
        np.max([filled(sheet, picture.shape) for sheet in sheets], axis=0),
        square(max(picture.shape) // 100 | 1),
    )
    paper = fit(paper, 100)
    unknown = (cv2.resize(255 * table, paper.shape[1::-1], interpolation=cv2.INTER_AREA) > 0).astype(np.uint8)
    painted = cv2.copyTo(
        stretch(cv2.inpaint(paper, unknown, 3, cv2.INPAINT_NS), picture), table, picture.copy()
    )
    matrix = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
    return cv2.warpPerspective(painted, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE), matrix


def flatten(picture: Pixels) -> tuple[Pixels, Matrix] | None:
    """The sheets seen squarely, and the matrix from the picture to them; None if there is no plain sheet."""
    stride = max(1, max(picture.shape) // SURVEY_SIDE)
    small = np.ascontiguousarray(picture[stride // 2 :: stride, stride // 2 :: stride])
    if min(small.shape[:2]) < 50:
        return None
    ground = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(7)), 5)
    if (corners := find_corners(ground)) is None:
        return None
    others = [(outline + 0.5) * stride for outline in other_sheets(small, ground, corners)]
    corners = corners * stride
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1).tolist()
    width, height = round(max(top, bottom)), round(max(left, right))
    unit = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (1 + 2 * TRIM) - TRIM
    matrix: Matrix = np.asarray(
        cv2.getPerspectiveTransform(corners, (unit * (width, height)).astype(np.float32))
    )
    if others:
        return with_others(picture, matrix, [corners, *others], ground)
    return cv2.warpPerspective(picture, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE), matrix
