"""A user's own ultralytics detector, run as ultralytics would run it."""

import ast
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtriage.errors import SetupError
from mtriage.media import boxes, ink
from mtriage.media.boxes import Box, Floats
from mtriage.media.ink import Pixels
from mtriage.pack.inference import Network, anchored
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.plugins.devices import require_torch_on

OVERLAP = 0.7
LETTERBOX_GREY = 114
INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}

Hit = tuple[str, float, Box]


def in_colour(image: Pixels) -> Pixels:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


class Foreign(ABC):
    @abstractmethod
    def detect(self, image: Pixels, floor: float) -> list[Hit]: ...


@dataclass(frozen=True)
class Head:
    """How a network lays out what it finds."""

    classes: int
    per_anchor: bool = False
    """A column for each anchor, and boxes that repeat each other. Otherwise a row for each object."""
    labelled: bool = False
    """A row has one score and its class, in place of a score for each class."""
    relative: bool = False
    """As RT-DETR: centre and size, in shares of a picture that was stretched to fit."""

    @classmethod
    def of(cls, output: Floats, classes: int, extra: int) -> "Head | None":
        """Told from an output, since metadata may be silent. Masks and key points add `extra` numbers."""
        if output.ndim != 2:
            return None
        rows, columns = output.shape
        labelled = columns == 6 + extra and bool(np.isin(output[:, 5], range(classes)).all())
        if rows == 4 + classes + extra and not labelled:
            return cls(classes, per_anchor=True)
        # A network that holds its own suppression gives rows of zeros where it finds nothing.
        relative = bool(output[:, :4].any() and np.abs(output[:, :4]).max() <= 1)
        known = labelled or (relative and columns == 4 + classes)
        return cls(classes, labelled=labelled, relative=relative) if known else None

    def decode(self, output: Floats, floor: float) -> tuple[Floats, Floats]:
        """Boxes, and a score for each class."""
        if not self.labelled:
            return anchored(output if self.per_anchor else output.T, self.classes, floor)
        kept = output[output[:, 4] >= floor]
        found = boxes.around(kept[:, :2], kept[:, 2:4]) if self.relative else kept[:, :4]
        return found, np.eye(self.classes, dtype=np.float32)[kept[:, 5].astype(int)] * kept[:, 4:5]


class Exported(Foreign):
    def __init__(self, path: Path, size: int | None, device: str) -> None:
        self.network = Network(path, device)
        metadata, given = self.network.metadata, self.network.input
        if (
            metadata.get("task") not in ("detect", "segment", "pose")
            or "names" not in metadata
            or len(self.network.session.get_inputs()) != 1
            or len(given.shape) != 4
            or given.shape[1] not in (1, 3)
            or given.type not in INPUT_TYPES
        ):
            raise SetupError(f"{path.name} is not an ultralytics export of a detector with upright boxes")
        batch, self.channels, *sides = given.shape
        self.batch = batch if isinstance(batch, int) else 1
        self.stride = int(metadata.get("stride", 64))
        self.fixed = all(isinstance(side, int) for side in sides)
        if not self.fixed:
            wanted = [size, size] if size else ast.literal_eval(metadata.get("imgsz", "[640, 640]"))
            sides = [side + -side % self.stride for side in wanted]
        self.shape = sides
        self.head = self.probe()

    def probe(self) -> Head:
        metadata = self.network.metadata
        extra = math.prod(ast.literal_eval(metadata.get("kpt_shape", "[0]")))
        if metadata["task"] == "segment":
            extra = self.network.session.get_outputs()[-1].shape[1]
        output = self.run(np.full((*self.shape, self.channels), LETTERBOX_GREY, np.uint8))
        head = Head.of(output, self.network.classes, extra)
        if head is None or (np.abs(head.decode(output, -np.inf)[1] - 0.5) > 0.501).any():
            raise SetupError(
                f"{self.network.path.name} gives an output of shape {output.shape} that is not the boxes and "
                f"scores of {self.network.classes} classes; export it again, or use its .pt file"
            )
        return head

    def run(self, picture: Pixels) -> Floats:
        batch = np.stack([picture.transpose(2, 0, 1) / 255] * self.batch)
        output = self.network(batch.astype(INPUT_TYPES[self.network.input.type], order="C"))
        return np.asarray(output[0], np.float32)

    def fitted(self, image: Pixels) -> tuple[Pixels, ArrayLike, ArrayLike]:
        """The network's input, and the origin and scale of the picture in the units of its boxes."""
        whole = np.array(image.shape[1::-1], np.float32)
        room = np.array(self.shape[::-1])
        size = room if self.head.relative else (whole * min(room / whole)).round().clip(1).astype(int)
        picture = ink.to_grey(image) if self.channels == 1 else in_colour(image)
        small: Pixels = np.atleast_3d(cv2.resize(picture, size.tolist()))
        if self.head.relative:
            return small, whole * 0, 1 / whole
        spare = room - size if self.fixed else -size % self.stride
        margins = [(gap // 2, gap - gap // 2) for gap in spare[::-1]]
        return np.pad(small, [*margins, (0, 0)], constant_values=LETTERBOX_GREY), spare // 2, size / whole

    def detect(self, image: Pixels, floor: float) -> list[Hit]:
        picture, origin, scale = self.fitted(image)
        found, scores = self.head.decode(self.run(picture), floor)
        found = boxes.as_boxes((found - np.tile(origin, 2)) / np.tile(scale, 2))
        classes, best = scores.argmax(axis=1), scores.max(axis=1)
        apart = found + classes[:, None] * 4.0 * max(image.shape)  # Boxes of different classes never overlap.
        groups = boxes.nms_groups(apart, best, OVERLAP if self.head.per_anchor else 1, most=300)
        found = found.clip(0, image.shape[1::-1] * 2)
        return [
            (self.network.names[classes[at]], float(best[at]), tuple(found[at].tolist())) for at, *_ in groups
        ]


class Checkpoint(Foreign):
    def __init__(self, path: Path, size: int | None, device: str) -> None:
        self.model = import_ultralytics().YOLO(path)
        require_torch_on(device)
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
