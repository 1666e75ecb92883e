"""An archive's overlays as labelled pictures."""

import hashlib
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

from mtriage.archive.archive import Archive, Entry
from mtriage.datasets.metadata import without_metadata
from mtriage.datasets.writers import Sample
from mtriage.errors import InputError, Skip, describe
from mtriage.files import digest_of
from mtriage.media import decode, pictures
from mtriage.media.formats import sniff
from mtriage.model.marks import DETECTION, Detection, kind_of
from mtriage.model.results import Result, all_marks

VAL_EVERY = 5


def is_plain(path: Path) -> str | None:
    """The suffix for a file that every tool shows as we do, and whose pixels can go as they are."""
    if sniff(path) != "picture":
        return None
    with pictures.opened(path) as image:
        plain = image.mode in ("L", "RGB") and not image.has_transparency_data
        upright = image.getexif().get(Tag.Orientation, 1) == 1
        return {"JPEG": ".jpg", "PNG": ".png"}.get(image.format) if plain and upright else None


def class_name(kind: str, label: str) -> str:
    """Two kinds may have a label in common, so a class of any but the default kind starts with its kind."""
    return label if kind in (DETECTION, label) else f"{kind}_{label}"


def resized(result: Result, width: int, height: int) -> list[Detection]:
    """Its marks on a picture of that size. A PDF's page may have been read at another resolution."""
    x, y = width / result["width"], height / result["height"]
    marks = []
    for mark in map(Detection.model_validate, all_marks(result)):
        left, top, right, bottom = mark.box
        strokes = [[(round(across * x), round(down * y)) for across, down in line] for line in mark.strokes]
        box = left * x, top * y, right * x, bottom * y
        marks.append(mark.model_copy(update={"box": box, "strokes": strokes}))
    return marks


def details_of(mark: Detection) -> dict[str, Any]:
    """Links hold ids, so the mark's own id is among its attributes."""
    given = {"id": mark.id, "heading": mark.heading, "dashed": mark.dashed, **mark.attributes}
    attributes = {name: value for name, value in given.items() if value not in (None, [])}
    return {"attributes": attributes} | ({"strokes": mark.strokes} if mark.strokes else {})


class Samples:
    """Split by source file, so that the frames of a video or the pages of a PDF stay together.

    They have marks of the given `kinds`, or of all. With `only_complete`, a kind that some overlay is not
    complete for is left out, and is listed in `incomplete`.
    """

    def __init__(self, archive: Archive, only_complete: bool, kinds: Collection[str] | None = None) -> None:
        self.archive, self.only_complete = archive, only_complete
        self.problems: list[str] = []
        labels = {name: dict.fromkeys(kind.labels) for name, kind in archive.labels.kinds.items()}
        complete: set[str] | None = None
        files, self.count = set(), 0
        for result, _ in self.entries():
            for mark in all_marks(result):
                labels.setdefault(kind_of(mark), {})[mark["label"]] = None
            if only_complete:
                own = {DETECTION, *result.get("complete_for", ())}
                complete = own if complete is None else complete & own
            files.add(result["content"][:64])
            self.count += 1
        wanted = [kind for kind in labels if kinds is None or kind in kinds]
        self.incomplete = [kind for kind in wanted if complete is not None and kind not in complete]
        self.kinds = [kind for kind in wanted if kind not in self.incomplete]
        self.labels = list({class_name(kind, label): None for kind in self.kinds for label in labels[kind]})
        self.files = len(files)
        # By the file's own digest, so that it stays on its side as the archive grows.
        self.val = {digest for digest in files if int(digest, 16) % VAL_EVERY == 0}
        if len(files) > 1 and len(self.val) in (0, len(files)):
            self.val = {min(files)}

    def entries(self) -> Iterator[Entry]:
        for entry in self.archive.entries():
            if "content" in entry.result and (entry.result.get("complete") or not self.only_complete):
                yield entry

    def __iter__(self) -> Iterator[Sample]:
        return (sample for sample, _ in self.with_results())

    def with_results(self) -> Iterator[tuple[Sample, Result]]:
        checked = None
        for entry in self.entries():
            result, path = entry.result, entry.path
            try:
                if path != checked and digest_of(path) != result["content"][:64]:
                    raise InputError("the file has changed since it was read; run again first")
                checked = path
                yield self.sample(result, path), result
            except (InputError, Skip, OSError) as error:
                self.problems.append(f"{result['id']}: {describe(error)}")

    def sample(self, result: Result, path: Path) -> Sample:
        width, height = result["width"], result["height"]
        if "page" not in result and "time" not in result and (suffix := is_plain(path)):
            image = without_metadata(path.read_bytes())
        else:
            pixels = decode.read_part(path, result.get("page"), result.get("time")).pixels
            Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG", compress_level=1)
            suffix, image, (height, width) = ".png", stream.getvalue(), pixels.shape[:2]
        marks = [mark for mark in resized(result, width, height) if mark.kind in self.kinds]
        boxes = [(class_name(mark.kind, mark.label), mark.box) for mark in marks]
        readable = re.sub(r"[^A-Za-z0-9]+", "_", result["id"]).strip("_")[-80:]
        name = f"{readable}-{hashlib.sha256(result['id'].encode()).hexdigest()[:8]}{suffix}"
        split = "val" if result["content"][:64] in self.val else "train"
        return Sample(
            name, image, width, height, boxes, split, "corrected" in result, list(map(details_of, marks))
        )
