"""Decoding and the networks' forward passes alone, on all cores.

python -m benchmarks.floor record|replay IMAGES SHAPES.json
"""

import json
import sys
from functools import cache
from multiprocessing import Pool
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from mtriage.media.boxes import Floats
from mtriage.media.decode import read_picture
from mtriage.pack.inference import Network
from mtriage.pack.pack import Pack

Passes = list[tuple[str, tuple[int, ...]]]

pack = cache(Pack)


def record(page: Path) -> Passes:
    """What the default chain gives its networks for the page."""
    from mtriage.plugins.base import Analyser
    from mtriage.plugins.registry import Registry
    from mtriage.testing import analyse

    passes, forward = [], Network.__call__

    def noted(network: Network, batch: Floats) -> Floats:
        passes.append((network.path.name.partition(".")[0], batch.shape))
        return forward(network, batch)

    with mock.patch.object(Network, "__call__", noted):
        analyse(Registry().find("ocr", Analyser), page, after=["threshold", "yolo"], tesseract=False)  # type: ignore[type-abstract]
    return passes


def replay(page: Path, passes: Passes) -> None:
    read_picture(page)
    for network, shape in passes:
        pack().network(network)(np.zeros(shape, np.float32))


def main(action: str, images: Path, shapes: Path) -> None:
    pages = sorted(images.iterdir())
    with Pool(cv2.getNumberOfCPUs(), cv2.setNumThreads, [1]) as pool:
        if action == "record":
            shapes.write_text(json.dumps(pool.map(record, pages, 1)))
        else:
            pool.starmap(replay, zip(pages, json.loads(shapes.read_text()), strict=True), 1)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
