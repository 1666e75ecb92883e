"""The one decoder. It chooses by content, and loads PDFium and FFmpeg only for files that need them."""

import hashlib
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

import cv2

from mtriage.errors import InputError, SetupError, Skip, describe
from mtriage.media import ink, packages, pictures, raw
from mtriage.media.formats import Part, Picture, kind_of, sniff
from mtriage.media.handles import Readable
from mtriage.media.ink import Pixels

PREVIEW_SIDE = 1400


def list_parts(
    path: Readable,
    rate: float | None = None,
    every: int | None = None,
    progress: Callable[[], None] = lambda: None,
    left_out: Callable[[str], None] = lambda sentence: None,
) -> list[Part]:
    """The pictures in a file. Raises Skip if it is not media, and InputError if it is damaged.

    `left_out` is told what else the file holds.
    """
    kind = kind_of(path)
    if kind == "package":
        return packages.list_parts(path, list_parts, progress, left_out)
    if kind == "pdf":
        from mtriage.media import pdf

        return pdf.list_parts(path)
    if kind == "video":
        from mtriage.media import video

        return video.list_parts(path, rate, every, progress, left_out)
    return [Part(0)] if kind == "raw" else pictures.list_parts(path)


def read_part(path: Readable, page: int | None = None, time: float | None = None) -> Picture:
    kind = kind_of(path)
    if kind == "package":
        return packages.read(path, page or 1, list_parts, read_part)
    if kind == "pdf":
        from mtriage.media import pdf

        return pdf.read(path, page or 1)
    if kind == "video":
        from mtriage.media import video

        return video.read(path, time or 0)
    return raw.read(path) if kind == "raw" else pictures.read(path, page)


def member_name(path: Path, page: int | None) -> str | None:
    """For a page of a ZIP, DOCX or PPTX file, the file inside it that the page comes from."""
    return packages.page_of(path, page, list_parts).name if page and sniff(path) == "package" else None


def extends(new: Path, old: Path) -> bool:
    """Whether one file has every page of the other, in the same places, and more after them."""

    def digests(path: Path, parts: list[Part]) -> Iterator[tuple[object, bytes]]:
        for part in parts:
            pixels = read_part(path, part.page).pixels
            yield pixels.shape, hashlib.sha256(pixels.tobytes()).digest()

    try:
        if "video" in (sniff(old), sniff(new)):
            return False
        before, after = list_parts(old), list_parts(new)
        if len(after) <= len(before) or next(digests(old, before)) != next(digests(new, after)):
            return False
        # One file is read to its end before the other, since a decoder remembers only its last file.
        return list(digests(old, before[1:])) == list(digests(new, after[1 : len(before)]))
    except (InputError, Skip, OSError):
        return False


def read_picture(path: Path) -> Pixels:
    """A picture that a command cannot do without."""
    try:
        return read_part(path).pixels
    except (InputError, Skip, OSError) as error:
        raise SetupError(f"{path}: {describe(error)}") from error


def capture_time(path: Path) -> datetime | None:
    kind = sniff(path)
    if kind == "video":
        from mtriage.media import video

        return video.capture_time(path)
    return pictures.capture_time(path) if kind in ("picture", "heic", "raw") else None


def preview(pixels: Pixels) -> bytes:
    """A JPEG for the report. A large picture is only halved, which is the quickest way to shrink it."""
    scale = 1.0
    while max(pixels.shape) * scale > PREVIEW_SIDE * 1.4:
        scale /= 2
    return encode(ink.resize(pixels, scale), "jpg", quality=70)


def encode(pixels: Pixels, suffix: str, quality: int = 92) -> bytes:
    pixels = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == "jpg" else []
    return cv2.imencode(f".{suffix}", pixels, settings)[1].tobytes()
