"""Cuts turned, bent and restroked tiles from labelled overlays."""

from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import cv2
import numpy as np

from mtriage.media import ink
from mtriage.media.boxes import Box
from mtriage.media.ink import Pixels
from mtriage.media.segments import as_xy, find_segments
from mtriage.synth.annotations import Annotations, snap
from mtriage.synth.sheet import Mark, Sheet, box_of
from mtriage.synth.strokes import Path, Warp, bounds, compass, longer_side, path


def outline(page: Pixels, mark: Mark) -> Path:
    """The hull of a mark's ink, stretched to touch its box: what gives the box after a turn."""
    left, top, right, bottom = mark.box
    points = (
        as_xy(np.concatenate(mark.strokes)).astype(np.float32)
        if mark.strokes
        else cv2.findNonZero(page[max(0, int(top)) : int(bottom) + 1, max(0, int(left)) : int(right) + 1])
    )
    hull = (
        np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
        if points is None
        else cv2.convexHull(points).reshape(-1, 2)
    )
    share = (hull - hull.min(axis=0)) / np.maximum(np.ptp(hull, axis=0), 1)
    return np.asarray((share * (right - left, bottom - top) + (left, top)) @ np.array([1, 1j]))


@dataclass
class Overlay:
    """A real page as ink, at full size and at each halving, with its marks and their outlines."""

    levels: list[Pixels]
    marks: list[tuple[Mark, Path]]
    inked: Path
    pen: float

    @classmethod
    def of(
        cls, picture: Pixels, boxes: list[tuple[str, Box]], annotations: Annotations | None = None
    ) -> "Overlay":
        page = 255 - ink.separate(picture)
        pen, levels = ink.pen_width(page), [page]
        for _ in range(4):
            levels.append(ink.resize(levels[-1], 0.5))
        rows, columns = np.nonzero(levels[3])
        inked = 8 * (columns + 1j * rows) if len(rows) else path([0])
        marks = {f"t{number}": Mark(label, box) for number, (label, box) in enumerate(boxes, 1)}
        if annotations and (segments := find_segments(page, pen)):
            for mark in snap([*annotations.tasks, *annotations.marks], segments):
                if boxed := marks.get(mark.id):
                    boxed.strokes, boxed.dashed = mark.strokes, mark.dashed
                else:  # A task that the data set has no box for is neither a symbol nor clutter to learn.
                    marks[mark.id] = replace(mark, kind="unboxed") if mark.kind == "task" else mark
        return cls(levels, [(mark, outline(page, mark)) for mark in marks.values()], inked, pen)

    @cached_property
    def symbols(self) -> list[tuple[Mark, Path]]:
        return [(mark, points) for mark, points in self.marks if mark.kind == "task"]

    def whole(self, random: Random) -> Sheet:
        """All of the page, turned and stretched, in black and white."""
        low, high = bounds([self.inked])
        scale = min(1, random.uniform(4, 5.5) / self.pen)
        sheet = self.tile(
            random, (low + high) / 2, scale, round(1.1 * scale * abs(high - low)) + 64, gentle=True
        )
        return replace(sheet, ink=cv2.threshold(sheet.ink, 110, 255, cv2.THRESH_BINARY)[1])

    def tile(self, random: Random, centre: complex, scale: float, side: int, gentle: bool = False) -> Sheet:
        """The square of `side` pixels around `centre`, with the page magnified by `scale`.

        A gentle tile is turned and stretched, and is neither bent nor restroked.
        """
        angle = (
            random.uniform(0, 360) if random.random() < 0.35 else random.gauss(90 * random.randrange(4), 7)
        )
        stretch = random.uniform(0.85, 1.18)
        x_axis = compass(angle) * scale * stretch
        y_axis = compass(angle + random.gauss(90, 4)) * scale / stretch * random.choice([1, -1])
        forward = np.array([[x_axis.real, y_axis.real], [x_axis.imag, y_axis.imag]])
        bend = Warp(random, side * random.uniform(0.35, 0.8), side * random.uniform(0, 0.011) * (not gentle))

        level = int(np.clip(np.floor(-np.log2(scale) + 0.5), 0, len(self.levels) - 1))
        cells = (np.arange(24) + 0.5) * side / 24
        grid = bend(cells + 1j * cells[:, None]) - complex(side, side) / 2
        source = np.stack([grid.real, grid.imag], axis=-1) @ np.linalg.inv(forward).T + (
            centre.real,
            centre.imag,
        )
        field = cv2.resize((source / 2**level - 0.5).astype(np.float32), (side, side))
        tile = cv2.remap(self.levels[level], field[..., 0], field[..., 1], cv2.INTER_LINEAR)
        if (change := random.random() + gentle) < 0.2:
            tile = cv2.dilate(tile, np.ones((random.randint(2, 3),) * 2, np.uint8))
        elif change < 0.35 and self.pen * scale > 4.5:
            tile = cv2.erode(tile, np.ones((random.randint(2, 3),) * 2, np.uint8))
        if not gentle and random.random() < 0.3:  # A pen that is running dry.
            patches = max(2, round(side / (self.pen * scale * random.uniform(1.5, 5))))
            noise = np.frombuffer(random.randbytes(patches**2), np.uint8).reshape(patches, patches)
            tile[cv2.resize(noise, (side, side)) < random.uniform(30, 75)] = 0

        def move(points: Path) -> Path:
            offsets = points - centre
            moved = straight = offsets.real * x_axis + offsets.imag * y_axis + complex(side, side) / 2
            for _ in range(3):  # The bend is gentle, so a few rounds invert it.
                moved = straight - (bend(moved) - moved)
            return moved

        sheet = Sheet(np.asarray(tile))
        for mark, points in self.marks:
            if abs(points - centre).min() * scale > side + longer_side([points]) * scale:
                continue
            box = box_of([move(points)])
            if box[2] > 0 and box[3] > 0 and box[0] < side and box[1] < side:
                moved = replace(mark, box=box, strokes=mark.strokes and list(move(np.array(mark.strokes))))
                (sheet.marks if mark.kind == "task" else sheet.others).append(moved)
        return sheet
