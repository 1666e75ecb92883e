"""A user's own ultralytics detector, run as ultralytics would run it."""

import ast
from abc import ABC, abstractmethod
from pathlib import Path

import cv2
import numpy as np

from mtriage.errors import SetupError
from mtriage.media import boxes, ink
from mtriage.media.boxes import Box
from mtriage.media.ink import Pixels
from mtriage.pack.inference import Network
from mtriage.pack.ultralytics import import_ultralytics

OVERLAP = 0.7
LETTERBOX_GREY = 114

Hit = tuple[str, float, Box]


def in_colour(image: Pixels) -> Pixels:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


class Foreign(ABC):
    @abstractmethod
    def detect(self, image: Pixels, floor: float) -> list[Hit]: ...


class Exported(Foreign):
    def __init__(self, path: Path, size: int | None, device: str) -> None:
        self.network = Network(path, device)
        metadata = self.network.metadata
        if metadata.get("task") not in ("detect", "segment", "pose") or "names" not in metadata:
            raise SetupError(f"{path.name} is not an ultralytics export of a detector with upright boxes")
        _, channels, *fixed = self.network.input.shape
        self.grey = channels == 1
        self.fixed = all(isinstance(side, int) for side in fixed)
        self.shape = fixed if self.fixed else [size, size] if size else ast.literal_eval(metadata["imgsz"])

    def detect(self, image: Pixels, floor: float) -> list[Hit]:
        scale = min(np.divide(self.shape, image.shape[:2]))
        size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
        small = cv2.resize(ink.to_grey(image) if self.grey else in_colour(image), size).reshape(
            size[1], size[0], -1
        )
        spare = [
            (want - got) if self.fixed else -got % 32
            for want, got in zip(self.shape, size[::-1], strict=True)
        ]
        padded = np.pad(
            small, [(gap // 2, gap - gap // 2) for gap in spare] + [(0, 0)], constant_values=LETTERBOX_GREY
        )
        found, scores = self.network.detect(
            (padded.transpose(2, 0, 1) / 255).astype(np.float32, order="C"), floor
        )
        found = (found - np.tile(spare[::-1], 2) // 2) / scale
        classes, best = scores.argmax(axis=1), scores.max(axis=1)
        apart = found + classes[:, None] * 4.0 * max(image.shape)  # Boxes of different classes never overlap.
        groups = boxes.clusters(apart, best, 1 if self.network.is_final else OVERLAP, most=300)
        return [
            (self.network.names[classes[at]], float(best[at]), tuple(found[at].tolist())) for at, *_ in groups
        ]


class Checkpoint(Foreign):
    def __init__(self, path: Path, size: int | None, device: str) -> None:
        self.model = import_ultralytics().YOLO(path)
        self.settings = {"device": device} | ({"imgsz": size} if size else {})
        if self.model.task not in ("detect", "segment", "pose"):
            raise SetupError(
                f"{path.name} is a model for the task {self.model.task}, which gives no upright boxes"
            )

    def detect(self, image: Pixels, floor: float) -> list[Hit]:
        grey = self.model.model.yaml.get("channels") == 1
        picture = ink.to_grey(image)[..., None] if grey else cv2.cvtColor(in_colour(image), cv2.COLOR_RGB2BGR)
        (result,) = self.model.predict(picture, conf=floor, iou=OVERLAP, verbose=False, **self.settings)
        return [
            (result.names[int(kind)], score, tuple(box)) for *box, score, kind in result.boxes.data.tolist()
        ]


def load(path: Path, size: int | None, device: str) -> Foreign:
    return Checkpoint(path, size, device) if path.suffix.lower() == ".pt" else Exported(path, size, device)
