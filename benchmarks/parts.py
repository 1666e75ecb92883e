"""Accuracy on `val` for the symbols that are hard to read, and for turned and stretched copies of it.

python -m benchmarks.parts DATA.yaml [PACK]
"""

import sys
from pathlib import Path
from random import Random

from mtriage.datasets.yolo import read_split
from mtriage.evaluation.metrics import match
from mtriage.media import boxes, ink
from mtriage.media.decode import read_picture
from mtriage.pack.pack import Pack
from mtriage.synth.real import Overlay
from mtriage.training.calibration import predictions, scores_of, sheet_of

LONG_IN_PENS = 60


def main(data: Path, pack: Pack) -> None:
    overlays, random = read_split(data, "val", pack.catalogue.labels), Random(0)
    plain, turned = [], []
    found: dict[str, list[bool]] = {"Long symbols": [], "Cover, screen and guard": []}
    for overlay in overlays:
        plain.append(predictions(pack, sheet := sheet_of(overlay)))
        truth, guesses = plain[-1][0]
        matched = match(truth, [guess for guess in guesses if guess.score >= pack.manifest.cutoff], 0.5)
        for index, (label, box) in enumerate(truth):
            if boxes.sizes(boxes.as_boxes(box)).max() > LONG_IN_PENS * ink.pen_width(sheet.ink):
                found["Long symbols"].append(index in matched)
            if label in ("cover", "screen", "guard"):
                found["Cover, screen and guard"].append(index in matched)
        picture = read_picture(overlay.image)
        page = Overlay.of(picture, overlay.boxes(*picture.shape[1::-1]))
        turned += [predictions(pack, page.whole(random)) for _ in range(2)]
    for name, predicted in {"As scanned": plain, "Two turned and stretched copies": turned}.items():
        figures = scores_of(predicted, pack.manifest).overall
        print(f"{name}: F1 {figures.f1:.3f}, mAP50 {figures.map50:.3f}")
    for name, hits in found.items():
        print(f"{name}: {sum(hits)} of {len(hits)} found and named")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Pack(Path(sys.argv[2]) if sys.argv[2:] else None))
