"""What one would run in place of mtriage.

python -m benchmarks.rivals earlier|obvious IMAGES
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from mtriage.media import boxes, ink, tesseract
from mtriage.pack import proposals, views
from mtriage.pack.letters import read_letters
from mtriage.pack.naming import name
from mtriage.pack.pack import SHIPPED, Pack, quantised_copy
from mtriage.pack.reading import EFFORTS
from mtriage.pack.ultralytics import import_ultralytics


def earlier(images: Path) -> None:
    """YOLOv5m at 640 pixels, detection alone. Untrained weights cost the same."""
    model = import_ultralytics().YOLO("yolov5m.yaml")
    import torch

    for _ in model.predict(images, imgsz=640, stream=True, verbose=False):
        torch.set_num_threads(cv2.getNumberOfCPUs())  # ultralytics leaves one core out.


def obvious(images: Path) -> None:
    """Our weights, scales, number of proposals and looks, in a plain loop."""
    import pytesseract

    detector = import_ultralytics().YOLO(quantised_copy(SHIPPED / "detector.onnx"), task="detect")
    pack, effort = Pack(), EFFORTS["normal"]
    for path in sorted(images.iterdir()):
        grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        assert grey is not None
        coverage = ink.coverage(ink.separate(grey))
        page, pen, rows = views.Pyramid(coverage), ink.pen_width(coverage), []
        for level in proposals.levels(coverage, proposals.finest_scale(coverage, pen) * effort.detail):
            toned = (255 * views.tone(level)).astype(np.uint8)[..., None]
            size = [side + -side % 32 for side in level.shape]
            (result,) = detector.predict(
                toned, imgsz=size, conf=effort.floor, agnostic_nms=True, verbose=False
            )
            rows.append(result.boxes.data.numpy()[:, :5] * [*[len(coverage) / len(level)] * 4, 1])
        found = np.concatenate(rows).astype(np.float32)
        for best, *_ in boxes.clusters(found[:, :4], found[:, 4], 0.55, effort.proposals):
            named = name(page, found[best : best + 1, :4], pack.network("classifier"), (0, *effort.turns))
            label = [*pack.catalogue.labels, None][named.chances[0].argmax()]
            if label and (choices := list(pack.catalogue.look_alikes(label))):
                for letter in read_letters(page, pen, tuple(named.boxes[0]), choices, pack).boxes:
                    crop = page.cut(boxes.as_boxes(letter)[0], 64, 64)
                    pytesseract.image_to_string(tesseract.framed(crop), config="--psm 10")


if __name__ == "__main__":
    {"earlier": earlier, "obvious": obvious}[sys.argv[1]](Path(sys.argv[2]))
