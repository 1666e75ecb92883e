"""Decodes still pictures, in any depth and orientation, to what a viewer shows."""

import math
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from mtriage.errors import DamagedError, InputError
from mtriage.media.formats import (
    WORKING_PIXELS,
    Part,
    Picture,
    check_size,
    missing_extra,
    sniff,
)
from mtriage.media.handles import Readable, size_of, version_of
from mtriage.media.ink import Pixels
from mtriage.media.tiff import TiffFrom, tiff_pages

STRIP_ROWS = 128
NEUTRAL = 4
"""The most by which a JPEG's chroma may stray for it to be read as grey, which is far quicker."""


class LiftedPixelLimit:
    """Turns off Pillow's limit while any picture is open, since `check_size` applies our own.

    The limit is global, and a program that calls mtriage may rely on it at other times.
    """

    def __init__(self) -> None:
        self.lock, self.users, self.limit = threading.Lock(), 0, Image.MAX_IMAGE_PIXELS

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                Image.MAX_IMAGE_PIXELS = self.limit


NO_PIXEL_LIMIT = LiftedPixelLimit()


@contextmanager
def opened(path: Readable, directory: int | None = None) -> Iterator[Any]:
    """`directory` is the offset of a TIFF's page."""
    if sniff(path) == "heic":
        try:
            from pillow_heif import register_heif_opener
        except ModuleNotFoundError as error:
            raise missing_extra("HEIC", "heic") from error
        register_heif_opener()
    with (
        path.open("rb") as file,
        NO_PIXEL_LIMIT,
        warnings.catch_warnings(action="ignore"),
        ExitStack() as stack,
    ):
        try:
            view: Any = stack.enter_context(TiffFrom(file, directory)) if directory else file
            yield Image.open(view)
        except UnidentifiedImageError as error:
            raise DamagedError("the picture is truncated or damaged: its header cannot be read") from error
        except (OSError, SyntaxError, ValueError, EOFError, TypeError, KeyError, struct.error) as error:
            raise DamagedError(f"the picture is truncated or damaged: {error}") from error


@lru_cache(maxsize=1)
def directories(path: Readable, version: object) -> list[tuple[int | None, int]]:
    """For each page, its offset if it is a TIFF's, and its number of pixels."""
    with opened(path) as image:
        if image.format != "TIFF":
            return [(None, check_size(*image.size))]
        return [(image.tag_v2.offset, check_size(*image.size)) for _ in tiff_pages(image, size_of(path))]


def list_parts(path: Readable) -> list[Part]:
    pages = directories(path, version_of(path))
    return [Part(size, page if len(pages) > 1 else None) for page, (_, size) in enumerate(pages, start=1)]


def is_neutral(path: Readable) -> bool:
    with opened(path) as image:
        image.draft("YCbCr", (1, 1))
        chroma = image.getextrema()[1:] if image.mode == "YCbCr" else [(0, 255)]
    return all(low >= 128 - NEUTRAL and high <= 128 + NEUTRAL for low, high in chroma)


def eight_bits(image: Any, white: float, inverted: bool) -> Pixels:
    """Grey or RGB, on a white ground."""
    if image.mode.startswith(("I", "F")):
        pixels = cv2.convertScaleAbs(np.asarray(image, np.float32), alpha=255 / white)
        return np.asarray(255 - pixels if inverted else pixels)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        drawn, image = image.convert("RGBA"), Image.new(mode, image.size, "white")
        image.paste(drawn, mask=drawn)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def white_level(brightest: float, is_float: bool) -> float:
    """The value that stands for white. Scanners put 10, 12 or 14 bits in a file of 16."""
    return 1 if is_float and brightest <= 1 else 2.0 ** math.ceil(math.log2(max(brightest, 255) + 1)) - 1


def flatten(image: Any) -> Pixels:
    """The picture in 8 bits. A huge one is converted and reduced strip by strip."""
    factor = math.ceil(math.sqrt(image.width * image.height / WORKING_PIXELS))
    rows = image.height if factor == 1 else STRIP_ROWS * factor

    def strips() -> Iterator[Any]:
        for top in range(0, image.height, rows):
            yield image if factor == 1 else image.crop((0, top, image.width, min(top + rows, image.height)))

    deep = image.mode.startswith(("I", "F"))
    inverted = deep and image.format == "TIFF" and image.tag_v2.get(Tag.PhotometricInterpretation) == 0
    brightest = max(float(np.asarray(strip).max()) for strip in strips()) if deep else 255
    white = white_level(brightest, image.mode == "F")
    parts = (eight_bits(strip, white, inverted) for strip in strips())
    return (
        next(parts)
        if factor == 1
        else np.concatenate([np.asarray(Image.fromarray(p).reduce(factor)) for p in parts])
    )


def upright(picture: Picture, orientation: object) -> Picture:
    pixels, width, height = picture
    if orientation in (5, 6, 7, 8):
        pixels, width, height = cv2.transpose(pixels), height, width
    for orientations, axis in (((2, 6), 1), ((3, 7), -1), ((4, 8), 0)):
        if orientation in orientations:
            pixels = cv2.flip(pixels, axis)
    return Picture(pixels, width, height)


def square_pixels(picture: Picture, across: float, down: float) -> Picture:
    """A fax has fewer dots to the inch down the page than across it."""
    ratio = across / down if across > 0 and down > 0 else 1
    if not 1.02 < max(ratio, 1 / ratio) < 5:
        return picture
    wider, taller = max(1 / ratio, 1), max(ratio, 1)
    pixels = cv2.resize(picture.pixels, None, fx=wider, fy=taller, interpolation=cv2.INTER_LINEAR)
    return Picture(pixels, round(picture.width * wider), round(picture.height * taller))


def read(path: Readable, page: int | None) -> Picture:
    with opened(path, directories(path, version_of(path))[page - 1][0] if page else None) as image:
        width, height = image.size
        check_size(width, height)
        if image.format in ("JPEG", "MPO"):
            reduction = 2 ** max(0, math.ceil(math.log(width * height / WORKING_PIXELS, 4)))
            grey = image.mode == "RGB" and is_neutral(path)
            image.draft("L" if grey else None, (max(1, width // reduction), max(1, height // reduction)))
        if image.format != "TIFF":
            return upright(Picture(flatten(image), width, height), image.getexif().get(Tag.Orientation))
        # Pillow turns a TIFF upright as it loads, but not its resolution.
        resolution = [float(image.tag_v2.get(tag, 0)) for tag in (Tag.XResolution, Tag.YResolution)]
        across, down = resolution[:: -1 if image.tag_v2.get(Tag.Orientation) in (5, 6, 7, 8) else 1]
        return square_pixels(Picture(flatten(image), *image.size), across, down)


def capture_time(path: Readable) -> datetime | None:
    """The camera's own clock, from EXIF."""
    try:
        with opened(path) as image:
            exif = image.getexif()
            details = exif.get_ifd(ExifTags.IFD.Exif)
            text = str(
                details.get(Tag.DateTimeOriginal) or exif.get(Tag.DateTimeOriginal) or exif.get(Tag.DateTime)
            )
            fraction = str(details.get(Tag.SubsecTimeOriginal, "")).strip("\0 ")[:6] or "0"
            return datetime.strptime(f"{text[:19]}.{fraction}", "%Y:%m:%d %H:%M:%S.%f")
    except (InputError, ValueError):
        return None
