"""Renders labelled scans again as dim photos in perspective, for `mtriage evaluate`.

python -m benchmarks.photos DATA.yaml OUTPUT
"""

import sys
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from mtriage.datasets.yolo import read_split, write_description, write_labels
from mtriage.media import boxes, ink
from mtriage.media.boxes import Matrix
from mtriage.media.decode import read_picture
from mtriage.media.ink import Pixels

PENS = (25, 25, 30), (30, 50, 170), (200, 35, 40), (25, 130, 70)
LONGEST_SIDE = 4000


def lighting(random: Random, width: int, height: int) -> tuple[Pixels, Pixels]:
    """Dim, coloured, uneven light with a shadow's edge across it; and a patch of glare."""
    y, x = np.mgrid[0:1:300j, 0:1:400j].astype(np.float32)
    slope = 1 - random.uniform(0.15, 0.4) * random.choice([x, y, 1 - x, 1 - y])
    edge = (x - random.uniform(0.25, 0.75) + random.uniform(-1, 1) * (y - 0.5)) * random.choice([-120, 120])
    shadow = 1 - random.uniform(0.15, 0.35) * (1 + np.tanh(edge)) / 2
    tint = np.array([random.uniform(0.75, 1) for _ in "rgb"], np.float32) * random.uniform(0.45, 0.65)
    glare = 70 * np.exp(-((x - random.uniform(0.3, 0.7)) ** 2 + (y - random.uniform(0.3, 0.7)) ** 2) / 0.008)
    light = cv2.resize((slope * shadow)[..., None] * tint, (width, height))
    return light, cv2.resize(glare, (width, height))[..., None]


def photograph(scan: Pixels, random: Random, recolour: bool = True) -> tuple[Pixels, Matrix]:
    """The scan as a phone would see it on a table, and the matrix from the one to the other.

    Unless `recolour` is off, it is drawn again in any of PENS.
    """
    size = np.array(scan.shape[1::-1])
    width, height = (size * min(1.25, LONGEST_SIDE / size.max())).astype(int).tolist()
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    inset = np.array([[random.uniform(0.03, 0.16) for _ in "xy"] for _ in square])
    corners = (square + (1 - 2 * square) * inset) * (width, height)
    matrix: Pixels = cv2.getPerspectiveTransform(
        (square * size).astype(np.float32), corners.astype(np.float32)
    )
    tones = np.linspace(random.choice(PENS), (245, 243, 235), 256).astype(np.uint8)
    table = [shade * random.uniform(0.4, 1) for shade in (130, 100, 70)]
    sheet = tones[ink.to_grey(scan)] if recolour else scan
    photo = cv2.warpPerspective(sheet, matrix, (width, height), borderValue=table)
    light, glare = lighting(random, width, height)
    noise = np.random.default_rng(random.getrandbits(32)).standard_normal((height, width, 3), np.float32)
    return (cv2.GaussianBlur(photo, (0, 0), 0.9) * light + glare + 3 * noise).clip(0, 255).astype(
        np.uint8
    ), matrix


def main(data: Path, output: Path) -> None:
    labelled = read_split(data, "val")
    names = sorted({label for item in labelled for label, _ in item.shares})
    (output / "images").mkdir(parents=True)
    for item in labelled:
        scan = read_picture(item.image)
        photo, matrix = photograph(scan, Random(item.image.name))
        Image.fromarray(photo).save(image := output / "images" / f"{item.image.stem}.jpg", quality=88)
        moved = [(label, boxes.transformed(box, matrix)) for label, box in item.boxes(*scan.shape[1::-1])]
        write_labels(image, moved, (photo.shape[1], photo.shape[0]), names)
    write_description(output, names, {"val": "images"})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
