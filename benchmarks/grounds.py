"""Puts labelled scans on printed paper, a map or a dark ground, and scores the ink against the clean scan's.

python -m benchmarks.grounds DATA.yaml
"""

import sys
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from benchmarks.photos import photograph
from mtriage.datasets.yolo import read_split
from mtriage.media import decode, ink, perspective
from mtriage.media.raster import Pixels, fit, square

Colour = tuple[int, int, int]
Shape = tuple[int, ...]
BLACK, BLUE, RED, PENCIL, CHALK = (25, 25, 35), (30, 50, 170), (200, 35, 40), (115, 115, 120), (230, 225, 190)


def plain(shape: Shape, colour: Colour = (245, 245, 245)) -> Pixels:
    return np.full((*shape, 3), colour, np.uint8)


def ruled(
    shape: Shape, colour: Colour, width: int = 2, pitch: int = 27, join: np.ufunc = np.logical_or
) -> Pixels:
    """`join` makes squares or dots of the rows and columns."""
    paper = plain(shape)
    paper[join.outer(*(np.arange(length) % pitch < width for length in shape))] = colour
    return paper


def lined(shape: Shape) -> Pixels:
    return np.repeat(ruled(shape, (150, 180, 225), pitch=43)[:, 5:6], shape[1], axis=1)


def topographic(shape: Shape) -> Pixels:
    """Woods, lakes, contours, rivers, roads, a grid, names and houses."""
    random, size = np.random.default_rng(shape), shape[::-1]

    def field(cells: int) -> Pixels:
        return cv2.resize(
            random.standard_normal((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC
        )

    sheet, height = plain(shape, (244, 240, 224)), field(8) + 0.15 * field(20)
    sheet[field(9) + 0.3 * field(40) > 0.3] = 175, 215, 155
    sheet[field(7) > 1.3] = 150, 200, 235
    for number in range(24):
        contours, _ = cv2.findContours((height > number / 4 - 3).astype(np.uint8), cv2.RETR_LIST, 1)
        cv2.polylines(sheet, contours, False, (175, 120, 70), 1 + (number % 5 == 0), cv2.LINE_AA)
    for colour, width in [
        ((70, 130, 205), 2),
        ((205, 75, 60), 4),
        ((245, 200, 70), 5),
        ((50, 50, 50), 1),
    ] * 3:
        turns = random.uniform(0, 7) + random.normal(0, 0.12, 120).cumsum()
        course = random.uniform(0, size) + 15 * np.c_[np.cos(turns), np.sin(turns)].cumsum(axis=0)
        cv2.polylines(sheet, [course.astype(np.int32)], False, colour, width, cv2.LINE_AA)
    sheet[80::160] = sheet[:, 80::160] = 40
    for number, (x, y) in enumerate(random.integers(0, size, (160, 2)).tolist()):
        if number % 4:
            sheet[y : y + 4, x : x + 6] = 30
        else:
            cv2.putText(sheet, "Kambja", (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, BLACK, 1, cv2.LINE_AA)
    return sheet


GROUNDS: dict[str, tuple[Callable[[Shape], Pixels], Colour]] = {
    "plain": (plain, BLACK),
    "blue squares": (partial(ruled, colour=(160, 190, 225)), BLUE),
    "blue squares, pencil": (partial(ruled, colour=(120, 160, 220)), PENCIL),
    "grey squares, pencil": (partial(ruled, colour=(175, 175, 175)), PENCIL),
    "black squares": (partial(ruled, colour=BLACK, width=1, pitch=35), BLACK),
    "wide green squares": (partial(ruled, colour=(130, 200, 150), width=3, pitch=110), RED),
    "millimetre": (partial(ruled, colour=(240, 170, 120), width=1, pitch=8), BLACK),
    "ruled": (lined, BLACK),
    "dotted": (partial(ruled, colour=(120, 120, 120), width=3, join=np.logical_and), BLACK),
    "blackboard": (partial(plain, colour=(40, 70, 55)), CHALK),
    "map": (topographic, BLACK),
    "map, blue pen": (topographic, BLUE),
    "map, red pen": (topographic, RED),
}


def drawn_on(ground: Pixels, scan: Pixels, pen: Colour) -> Pixels:
    """A grey scan's strokes on this ground, with a scanner's noise and compression."""
    bare = scan[..., None] / np.float32(255)
    noise = np.random.default_rng(0).standard_normal(ground.shape, np.float32)
    page = (ground * bare + np.array(pen, np.float32) * (1 - bare) + 2 * noise).clip(0, 255).astype(np.uint8)
    return np.asarray(Image.open(BytesIO(decode.encode(page, "jpg", 88))))


def photographed(page: Pixels, scan: Pixels, seed: int) -> tuple[Pixels, Pixels]:
    """The page as `threshold` flattens a photo of it, and the scan moved to match."""
    photo, matrix = photograph(page, Random(seed), recolour=False)
    flat, flattening = perspective.flatten(photo) or (photo, np.eye(3))
    return flat, cv2.warpPerspective(scan, flattening @ matrix, flat.shape[1::-1], borderValue=255)


def agreement(separated: Pixels, scan: Pixels) -> tuple[float, float]:
    """Precision and recall of the ink, give or take two pixels."""
    found, true = separated == 0, scan < 128
    near_found, near_true = (cv2.erode(picture, square(5)) < 200 for picture in (separated, scan))
    return float(near_true[found].sum() / max(found.sum(), 1)), float(near_found[true].mean())


def main(data: Path) -> None:
    scans = [
        fit(ink.to_grey(decode.read_picture(item.image)), 1600) for item in read_split(data, "train")[::10]
    ]
    print("| Ground | Scan: precision, recall | Photo: precision, recall |\n|---|---|---|")
    for name, (ground, pen) in GROUNDS.items():
        scores = []
        for seed, scan in enumerate(scans):
            page = drawn_on(ground(scan.shape), scan, pen)
            pairs = (page, scan), photographed(page, scan, seed)
            scores.append([agreement(ink.separate(picture), true) for picture, true in pairs])
        print(
            "|",
            name,
            *(f"| {pair[0]:.2f}, {pair[1]:.2f}" for pair in np.mean(scores, axis=0)),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
