"""Writes labelled pictures in the formats of other tools."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np

from mtriage.datasets.yolo import write_description, write_labels
from mtriage.errors import SetupError
from mtriage.media.boxes import Box, transformed

LONGEST_JPEG_SIDE = 65_500


@dataclass
class Sample:
    """`name` is a plain file name, whose stem no other sample has."""

    name: str
    image: bytes
    width: int
    height: int
    boxes: list[tuple[str, Box]]
    split: str = "train"
    corrected: bool = False
    details: list[dict[str, Any]] = field(default_factory=list)
    """If there are any, then for each box its `attributes` and its `strokes`."""

    def save(self, folder: Path) -> Path:
        return put(folder / self.name, self.image)

    @property
    def stem(self) -> str:
        return Path(self.name).stem


def put(path: Path, content: object) -> Path:
    """Bytes or text as they are, and anything else as JSON."""
    text = content if isinstance(content, bytes | str) else json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def yolo(folder: Path, labels: list[str], samples: Iterable[Sample]) -> None:
    splits = {}
    for sample in samples:
        splits[sample.split] = f"{sample.split}/images"
        write_labels(
            sample.save(folder / splits[sample.split]), sample.boxes, (sample.width, sample.height), labels
        )
    # ultralytics wants both, even of a set too small to split.
    write_description(
        folder, labels, dict.fromkeys(("train", "val"), next(iter(splits.values()), ".")) | splits
    )


def coco(folder: Path, labels: list[str], samples: Iterable[Sample]) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, sample in enumerate(samples, start=1):
        sample.save(folder / "images")
        size = {"width": sample.width, "height": sample.height}
        images.append({"id": number, "file_name": sample.name, **size, "corrected": sample.corrected})
        details = sample.details or [{} for _ in sample.boxes]
        for (label, (left, top, right, bottom)), more in zip(sample.boxes, details, strict=True):
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": labels.index(label) + 1}
            width, height = right - left, bottom - top
            annotations.append(
                ids | {"bbox": [left, top, width, height], "area": width * height, "iscrowd": 0} | more
            )
    categories = [{"id": number, "name": label} for number, label in enumerate(labels, start=1)]
    put(
        folder / "annotations.json",
        {"info": {}, "images": images, "annotations": annotations, "categories": categories},
    )


def xml(tag: str, content: object) -> ElementTree.Element:
    node = ElementTree.Element(tag)
    if isinstance(content, dict):
        node.extend(xml(*child) for child in content.items())
    else:
        node.text = str(content)
    return node


def as_jpeg(sample: Sample) -> Sample:
    """VOC's loaders look for nothing but .jpg files."""
    if sample.name.endswith(".jpg"):
        return sample
    pixels = cv2.imdecode(np.frombuffer(sample.image, np.uint8), cv2.IMREAD_ANYCOLOR)
    assert pixels is not None
    if (scale := LONGEST_JPEG_SIDE / max(sample.width, sample.height)) < 1:
        width, height = (max(1, int(side * scale)) for side in (sample.width, sample.height))
        pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        boxes = [(label, transformed(box, np.diag([scale, scale, 1]))) for label, box in sample.boxes]
        sample = replace(sample, width=width, height=height, boxes=boxes)
    _, image = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 95])
    return replace(sample, name=f"{sample.stem}.jpg", image=image.tobytes())


def voc(folder: Path, labels: list[str], samples: Iterable[Sample]) -> None:
    splits: dict[str, list[str]] = {"train": [], "val": [], "trainval": []}
    for sample in map(as_jpeg, samples):
        sample.save(folder / "JPEGImages")
        size = {"width": sample.width, "height": sample.height, "depth": 3}
        root = xml("annotation", {"folder": "JPEGImages", "filename": sample.name, "size": size})
        for label, (left, top, right, bottom) in sample.boxes:  # VOC counts pixels from 1, ends included.
            box = {
                "xmin": round(left) + 1,
                "ymin": round(top) + 1,
                "xmax": round(right),
                "ymax": round(bottom),
            }
            root.append(
                xml(
                    "object",
                    {"name": label, "pose": "Unspecified", "truncated": 0, "difficult": 0, "bndbox": box},
                )
            )
        put(folder / "Annotations" / f"{sample.stem}.xml", ElementTree.tostring(root, encoding="unicode"))
        for split in (sample.split, "trainval"):
            splits[split].append(f"{sample.stem}\n")
    for split, stems in splits.items():
        put(folder / "ImageSets" / "Main" / f"{split}.txt", "".join(stems))


def kitti(folder: Path, labels: list[str], samples: Iterable[Sample]) -> None:
    unknown = "-1 -1 -1 -1000 -1000 -1000 -10"  # Size, place and turn in three dimensions.
    for sample in samples:
        sample.save(folder / "image_2")
        lines = [
            f"{label.replace(' ', '_')} 0 0 -10 {' '.join(f'{edge:.2f}' for edge in box)} {unknown}\n"
            for label, box in sample.boxes
        ]
        put(folder / "label_2" / f"{sample.stem}.txt", "".join(lines))


def supervisely(folder: Path, labels: list[str], samples: Iterable[Sample]) -> None:
    classes = [{"title": label, "shape": "rectangle", "color": "#0B6BCB"} for label in labels]
    tags = [{"name": "corrected", "value_type": "none", "color": "#1B7F4B"}]
    put(folder / "meta.json", {"classes": classes, "tags": tags, "projectType": "images"})
    for sample in samples:
        sample.save(folder / sample.split / "img")
        objects = [
            {
                "classTitle": label,
                "geometryType": "rectangle",
                "tags": [],
                "points": {
                    "exterior": [[round(x0), round(y0)], [round(x1) - 1, round(y1) - 1]],
                    "interior": [],
                },
            }
            for label, (x0, y0, x1, y1) in sample.boxes
        ]
        marks = [{"name": "corrected", "value": None}] * sample.corrected
        annotation = {
            "description": "",
            "tags": marks,
            "size": {"width": sample.width, "height": sample.height},
        }
        put(folder / sample.split / "ann" / f"{sample.name}.json", annotation | {"objects": objects})


Writer = Callable[[Path, list[str], Iterable[Sample]], None]
WRITERS: dict[str, Writer] = {writer.__name__: writer for writer in (coco, yolo, voc, kitti, supervisely)}


def write_dataset(kind: str, folder: Path, labels: list[str], samples: Iterable[Sample]) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise SetupError(f"{folder} is not an empty folder; name a new one")
    folder.mkdir(parents=True, exist_ok=True)
    WRITERS[kind](folder, labels, samples)
