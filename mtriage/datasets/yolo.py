"""Reads and writes data sets in the YOLO layout: data.yaml, images/ and labels/."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated

import yaml
from pydantic import BaseModel, BeforeValidator

from mtriage.config.document import Document
from mtriage.errors import SetupError, describe
from mtriage.media.boxes import Box
from mtriage.media.formats import PICTURE_SUFFIXES
from mtriage.plugins.options import canonical

MOST_TEXT_BYTES = 50_000_000
LEEWAY = 0.01
"""How far outside the image a share may lie, as in ultralytics."""


def numbered(names: object) -> object:
    return dict(enumerate(names)) if isinstance(names, list) else names


class Description(BaseModel):
    """A data.yaml. Other tools add keys of their own."""

    names: Annotated[dict[int, str], BeforeValidator(numbered)]
    path: str = ""
    train: list[str] = []
    val: list[str] = []
    validation: list[str] = []
    test: list[str] = []
    kpt_shape: tuple[int, int] = (0, 0)

    def split(self, name: str) -> list[str]:
        val = self.val or self.validation
        entries = {"train": self.train, "val": val, "valid": val, "test": self.test}.get(name, [])
        return [entry for entry in entries if entry]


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


def spellings(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each name, the known label that differs only in case, spaces, `_` and `-`, or else itself."""
    own = set(names)
    labels = {canonical(label): label for label in known}
    # Where either side tells two such names apart, as with the letters a and A, spelling matters.
    distinct = [Counter(map(canonical, side)) for side in (own, set(known))]
    return {
        name: labels[canonical(name)] if all(side[canonical(name)] == 1 for side in distinct) else name
        for name in own
    }


def parse_label(line: str, names: dict[int, str], key_points: int = 0) -> tuple[str, Box]:
    """A box, or a polygon, which counts as the box around it. `key_points` more numbers may follow a box."""
    try:
        kind, *shares = map(float, line.split())
    except ValueError:
        kind, shares = 0, []
    if len(shares) == 4 + key_points:
        del shares[4:]
    if len(shares) < 4 or len(shares) % 2:
        raise ValueError(
            "expected five numbers with spaces between: class, x, y, width and height; "
            "or a class, then x and y for each corner of a polygon"
        )
    if kind not in names:
        raise ValueError(f"data.yaml names no class {kind:g}")
    is_box = len(shares) == 4
    if not all(-LEEWAY <= share <= 1 + LEEWAY for share in shares) or (is_box and min(shares[2:]) < 0):
        raise ValueError("positions and sizes must be shares of the image, from 0 to 1")
    if is_box:
        x, y, width, height = shares
        return names[int(kind)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    across, down = shares[::2], shares[1::2]
    return names[int(kind)], (min(across), min(down), max(across), max(down))


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """Those that are not blank."""
    try:
        if path.stat().st_size > MOST_TEXT_BYTES:
            raise SetupError(f"{path} is larger than the limit of {MOST_TEXT_BYTES:,} bytes")
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise SetupError(describe(error)) from error
    return [(number, line.strip()) for number, line in enumerate(lines, start=1) if line.strip()]


def read_labels(path: Path, names: dict[int, str], key_points: int = 0) -> list[tuple[str, Box]]:
    """An image with no label file has no symbols on it. A repeated line counts once, as in ultralytics."""
    labels = []
    for number, line in numbered_lines(path) if path.exists() else []:
        try:
            labels.append(parse_label(line, names, key_points))
        except ValueError as error:
            raise SetupError(f"{path}, line {number}: {error}") from error
    return list(dict.fromkeys(labels))


def locate(entry: str, home: Path, root: str = "") -> Path:
    """Where an entry of the data.yaml in `home` leads. `root` is its `path`, perhaps on another machine."""
    start, part = (PurePosixPath(text.replace("\\", "/")) for text in (root, entry))
    stated = home / Path(start).expanduser() / part
    tried = [stated]
    if part.parts[:1] == ("..",):  # Roboflow's site writes ../valid/images for valid/images.
        tried.append(home.joinpath(start, *part.parts[1:]))
    # Its API starts with the set's own folder, and so may a path from elsewhere.
    steps = (start / part).parts
    tried += [home.joinpath(*steps[at + 1 :]) for at, step in enumerate(steps[:-1]) if step == home.name]
    if not (home / start).exists():
        tried.append(home / part)
    return next((path for path in tried if path.exists()), stated)


def images_of(place: Path, home: Path) -> list[Path]:
    """The images under a folder, or those that a text file lists."""
    if not place.exists():
        raise SetupError(f"{place} does not exist")
    if place.is_dir():
        return [
            file
            for file in place.rglob("*")
            if file.suffix.lower() in PICTURE_SUFFIXES
            and not any(step.startswith(".") for step in file.relative_to(place).parts)
        ]
    images = []
    for number, line in numbered_lines(place):
        tried = (locate(line, start) for start in (place.parent, home))
        if not (image := next((path for path in tried if path.is_file()), None)):
            raise SetupError(f"{place}, line {number}: there is no image {line:.200}")
        images.append(image)
    return images


def read_split(data: Path, split: str, known: Collection[str] = ()) -> list[Labelled]:
    """From a data.yaml or its folder; or all of one split's folder, with the data.yaml above it.

    Names take the spelling of the `known` labels.
    """
    data = data.absolute()
    described = next(
        (found for found in (data, *(d / "data.yaml" for d in (data, *data.parents[:2]))) if found.is_file()),
        None,
    )
    if described is None or not data.exists():
        raise SetupError(
            f"{data} {'has no data.yaml in it or above it' if data.exists() else 'does not exist'}"
        )
    home, description = described.parent, Document.read(described).check(Description)
    spelt = spellings(description.names.values(), known)
    names = {number: spelt[name] for number, name in description.names.items()}
    places = [data]
    try:
        if data in (described, home):
            places = [locate(entry, home, description.path) for entry in description.split(split)]
        images = sorted({image for place in places for image in images_of(place, home)})
    except (OSError, RuntimeError) as error:  # The second is for ~ with an unknown user.
        raise SetupError(f"{described}: {describe(error):.300}") from error
    if not images:
        raise SetupError(
            f"{places[0]} holds no images" if places else f"{described} has no split named {split}"
        )
    if not any(labels_path(image).exists() for image in images):
        raise SetupError(f"no image has a label file; expected one such as {labels_path(images[0])}")
    key_points = math.prod(description.kpt_shape)
    return [Labelled(image, read_labels(labels_path(image), names, key_points)) for image in images]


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
