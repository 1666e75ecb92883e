"""The handout's picture of an overlay: cropped to the plan, with the marks' numbers on blank paper."""

import io
import math
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Flowable

from mtriage.archive.archive import Entry
from mtriage.archive.sources import picture_of
from mtriage.errors import InputError, Skip
from mtriage.media import decode, ink, raster
from mtriage.media.boxes import Box, Floats
from mtriage.media.raster import Pixels
from mtriage.model.ground import Point, lines_of
from mtriage.model.marks import MarkRecord

SURE, DOUBT, CORRECTED = "#0b6bcb", "#b85c00", "#1b7f4b"
MARGIN = 0.08
"""Around the marks, as a share of the sheet's longer side."""
SHARP, LARGEST = 700, 1600
"""Pixels across a crop: below the first the file is read in place of its preview, up to the second."""
RADIUS = 6.5
"""Of the disc around a number, in points."""


def crop_of(marks: list[MarkRecord], width: int, height: int) -> Box:
    if not marks:
        return 0, 0, width, height
    edges, margin = np.array([mark["box"] for mark in marks]), MARGIN * max(width, height)
    low = (edges[:, :2].min(axis=0) - margin).clip(0, (width - 1, height - 1))
    (left, top), (right, bottom) = low, (edges[:, 2:].max(axis=0) + margin).clip(low + 1, (width, height))
    return left, top, right, bottom


def cut_out(entry: Entry, preview: Path, crop: Box) -> Pixels:
    """Blank if both the preview and the file have gone."""

    def part(picture: Pixels) -> Pixels:
        scales = np.divide(picture.shape[1::-1], (entry.result["width"], entry.result["height"]))
        left, top, right, bottom = (np.multiply(crop, np.tile(scales, 2))).round().astype(int)
        return picture[top : max(bottom, top + 1), left : max(right, left + 1)]

    picture = np.full((1, 1), 255, np.uint8)
    with suppress(InputError, Skip, OSError):
        picture = part(decode.read_picture(preview))
    if max(picture.shape) < min(SHARP, max(crop[2] - crop[0], crop[3] - crop[1]) - 2):
        with suppress(InputError, Skip, OSError):
            picture = raster.fit(part(picture_of(entry)), LARGEST)
    return picture


def number_places(inked: Pixels, outlines: list[list[Floats]]) -> list[tuple[Point, Point]]:
    """For each mark, the middle of its number and the nearest place on the mark. A pixel is a point."""
    clearance = cv2.distanceTransform((inked == 0).astype(np.uint8), cv2.DIST_L2, 3)
    costs = 30 * (RADIUS + 1 - clearance).clip(0)
    edge = math.ceil(RADIUS)
    costs[:edge] = costs[-edge:] = costs[:, :edge] = costs[:, -edge:] = 1e4
    places = []
    for lines in outlines:
        blank = np.ones_like(inked)
        cv2.polylines(blank, [line.round().astype(np.int32) for line in lines], False, 0)
        y, x = np.unravel_index((costs + cv2.distanceTransform(blank, cv2.DIST_L2, 3)).argmin(), costs.shape)
        cv2.circle(costs, (int(x), int(y)), 2 * edge + 1, 1e5, -1)
        rows, columns = np.nonzero(blank == 0) if not blank.all() else np.array([[y], [x]])
        nearest = np.hypot(columns - x, rows - y).argmin()
        places.append(((float(x), float(y)), (float(columns[nearest]), float(rows[nearest]))))
    return places


class Figure(Flowable):
    """`numbered` are drawn, and `shown` are kept in view. Pixels are read only when the page is made."""

    def __init__(
        self,
        entry: Entry,
        preview: Path,
        numbered: list[MarkRecord],
        shown: list[MarkRecord],
        room: Point,
        font: str,
    ) -> None:
        super().__init__()
        self.entry, self.preview, self.numbered, self.font = entry, preview, numbered, font
        self.crop = left, top, right, bottom = crop_of(shown, entry.result["width"], entry.result["height"])
        self.scale = min(room[0] / (right - left), room[1] / (bottom - top))
        self.width, self.height = (right - left) * self.scale, (bottom - top) * self.scale
        self.spaceAfter = 14

    def outline_of(self, mark: MarkRecord) -> list[Floats]:
        """In points from the top left."""
        return [(np.subtract(line, self.crop[:2]) * self.scale).astype(np.float32) for line in lines_of(mark)]

    def draw(self) -> None:
        canvas, picture = self.canv, cut_out(self.entry, self.preview, self.crop)
        canvas.drawImage(
            ImageReader(io.BytesIO(decode.encode(picture, "jpg", 80))), 0, 0, self.width, self.height
        )
        canvas.setStrokeColor("#cccccc")
        canvas.rect(0, 0, self.width, self.height)
        if not self.numbered:
            return
        outlines = list(map(self.outline_of, self.numbered))
        size = math.ceil(self.width), math.ceil(self.height)
        grey = cv2.resize(ink.to_grey(picture), size, interpolation=cv2.INTER_AREA)
        inked = (cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, raster.square(15)) > 25).astype(np.uint8)
        cv2.polylines(
            inked, [line.round().astype(np.int32) for lines in outlines for line in lines], False, 1
        )
        colours = [
            CORRECTED if m.get("corrected") else DOUBT if m["uncertain"] else SURE for m in self.numbered
        ]
        canvas.setLineCap(1)
        canvas.setLineJoin(1)
        for mark, lines, colour in zip(self.numbered, outlines, colours, strict=True):
            canvas.setStrokeColor(colour, alpha=0.35 if "strokes" in mark else 1)
            canvas.setLineWidth(3 if "strokes" in mark else 0.8)
            canvas.setDash([3, 2] if mark["uncertain"] and "strokes" not in mark else [])
            path = canvas.beginPath()
            for line in lines:
                for index, (x, y) in enumerate(line.tolist()):
                    (path.lineTo if index else path.moveTo)(x, self.height - y)
            canvas.drawPath(path)
        canvas.setDash([])
        canvas.setLineWidth(0.6)
        canvas.setFont(self.font, 8)
        places = number_places(inked, outlines)
        for ((x, y), (end_x, end_y)), colour in zip(places, colours, strict=True):
            canvas.setStrokeColor(colour, alpha=1)
            canvas.line(x, self.height - y, end_x, self.height - end_y)
        for number, (((x, y), _), colour) in enumerate(zip(places, colours, strict=True), start=1):
            canvas.setStrokeColor(colour)
            canvas.setFillColor("white")
            canvas.circle(x, self.height - y, RADIUS, fill=1)
            canvas.setFillColor(colour)
            canvas.drawCentredString(x, self.height - y - 2.7, str(number))
