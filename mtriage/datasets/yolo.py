"""Reads and writes data sets in the YOLO layout: data.yaml, images/ and labels/."""

import math
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import BaseModel

from mtriage.config.document import Document
from mtriage.errors import SetupError
from mtriage.media.boxes import Box
from mtriage.media.formats import PICTURE_SUFFIXES

MOST_LABEL_BYTES = 10_000_000


class Description(BaseModel):
    """A data.yaml. Other tools add keys of their own."""

    names: dict[int, str] | list[str]
    path: Path = Path()
    train: list[Path] = []
    val: list[Path] = []
    test: list[Path] = []


@dataclass
class Labelled:
    """An image and its boxes, as shares of its width and height."""

    image: Path
    shares: list[tuple[str, Box]]

    def boxes(self, width: float, height: float) -> list[tuple[str, Box]]:
        return [
            (label, (x0 * width, y0 * height, x1 * width, y1 * height))
            for label, (x0, y0, x1, y1) in self.shares
        ]


def labels_path(image: Path) -> Path:
    """The last `images` of the path becomes `labels`. With none, the labels lie beside the image."""
    images = next((parent for parent in image.parents if parent.name == "images"), None)
    return (images.with_name("labels") / image.relative_to(images) if images else image).with_suffix(".txt")


def parse_label(line: str, names: dict[int, str]) -> tuple[str, Box]:
    try:
        kind, x, y, width, height = map(float, line.split())
    except ValueError:
        raise ValueError("expected five numbers with spaces between: class, x, y, width and height") from None
    if kind not in names:
        raise ValueError(f"data.yaml names no class {kind:g}")
    if not all(math.isfinite(share) and 0 <= share <= 1.01 for share in (x, y, width, height)):
        raise ValueError("x, y, width and height must be shares of the image, from 0 to 1")
    return names[int(kind)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def read_labels(path: Path, names: dict[int, str]) -> list[tuple[str, Box]]:
    """An image with no label file has no symbols on it."""
    if not path.exists():
        return []
    if path.stat().st_size > MOST_LABEL_BYTES:
        raise SetupError(f"{path} is larger than the limit of {MOST_LABEL_BYTES:,} bytes")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    labels = []
    for number, line in enumerate(lines, start=1):
        try:
            labels += [parse_label(line, names)] if line.strip() else []
        except ValueError as error:
            raise SetupError(f"{path}, line {number}: {error}") from error
    return labels


def read_split(data: Path, split: str) -> list[Labelled]:
    """From a data.yaml or its folder; or all of one split's folder, with the data.yaml above it."""
    data = data.absolute()
    described = next(
        (found for found in (data, *(d / "data.yaml" for d in (data, *data.parents[:2]))) if found.is_file()),
        None,
    )
    if described is None or not data.exists():
        raise SetupError(
            f"{data} {'has no data.yaml in it or above it' if data.exists() else 'does not exist'}"
        )
    description = Document.read(described).check(Description)
    names = dict(enumerate(description.names)) if isinstance(description.names, list) else description.names
    splits = {"train": description.train, "val": description.val, "test": description.test}
    folders = [described.parent / description.path / part for part in splits.get(split, [])]
    if data not in (described, described.parent):
        folders = [data]
    images = sorted(
        file
        for folder in folders
        for file in folder.rglob("[!.]*")
        if file.suffix.lower() in PICTURE_SUFFIXES
    )
    if not images:
        raise SetupError(
            f"{folders[0]} holds no images" if folders else f"{described} has no split named {split}"
        )
    if not any(labels_path(image).exists() for image in images):
        raise SetupError(f"no image has a label file; expected one such as {labels_path(images[0])}")
    return [Labelled(image, read_labels(labels_path(image), names)) for image in images]


def write_labels(image: Path, found: list[tuple[str, Box]], size: tuple[int, int], names: list[str]) -> None:
    path = labels_path(image)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = []
    for label, box in found:
        x0, y0, x1, y1 = (min(max(edge / side, 0), 1) for edge, side in zip(box, size * 2, strict=True))
        lines.append(
            f"{names.index(label)} {(x0 + x1) / 2:.6f} {(y0 + y1) / 2:.6f} {x1 - x0:.6f} {y1 - y0:.6f}\n"
        )
    path.write_text("".join(lines))


def write_description(folder: Path, names: list[str], splits: dict[str, str]) -> None:
    description = splits | {"names": dict(enumerate(names))}
    (folder / "data.yaml").write_text(yaml.safe_dump(description, sort_keys=False))
