"""What one would run in place of mtriage.

python -m benchmarks.rivals IMAGES
"""

import sys
from pathlib import Path

import cv2

from mtriage.pack.ultralytics import import_ultralytics


def earlier(images: Path) -> None:
    """YOLOv5m at 640 pixels, detection alone. Untrained weights cost the same."""
    model = import_ultralytics().YOLO("yolov5m.yaml")
    import torch

    for _ in model.predict(images, imgsz=640, stream=True, verbose=False):
        torch.set_num_threads(cv2.getNumberOfCPUs())  # ultralytics leaves one core out.


if __name__ == "__main__":
    earlier(Path(sys.argv[1]))
