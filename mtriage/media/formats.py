"""Tells what a file is from its content, and states the limits on what is read."""

import re
import struct
import warnings
from contextlib import suppress
from typing import BinaryIO, Literal, NamedTuple

from PIL import Image
from PIL.ExifTags import Base as Tag

from mtriage.errors import InputError, Skip
from mtriage.media.handles import Readable, size_of
from mtriage.media.ink import Pixels

MOST_PIXELS = 700_000_000
"""A0 at 600 dpi is 558 million."""
WORKING_PIXELS = 64_000_000
"""A larger picture is reduced by a whole factor as it is decoded. Boxes still refer to the source."""
MOST_PAGES = 5000
MOST_NAMED = 5

Kind = Literal["picture", "heic", "raw", "pdf", "video", "package"]
SIGNATURES: list[tuple[Kind, bytes]] = [
    ("raw", rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|....ftypcrx "),
    (
        "picture",
        rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|RIFF....WEBP|GIF8[79]a|....ftypavi[fs]",
    ),
    ("picture", rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51"),
    ("heic", rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)"),
    ("video", rb"....(ftyp|moov|mdat|wide)|RIFF....AVI |\x1aE\xdf\xa3|FLV\x01|\0\0\x01\xba|0&\xb2u|OggS"),
    ("video", rb"G\x40.{186}G.{187}G|....G\x40.{190}G.{191}G"),
    ("pdf", rb"(\xef\xbb\xbf)?\s*%PDF-"),
    ("package", rb"PK\x03\x04|PK\x05\x06"),
]
RAW_SUFFIXES = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".webm"}
PHOTO_SUFFIXES = {".heic", ".heif", ".jpeg", ".jpg"}
PICTURE_SUFFIXES = PHOTO_SUFFIXES | {
    ".avif",
    ".bmp",
    ".gif",
    ".j2k",
    ".jp2",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
}
PACKAGE_SUFFIXES = {".docx", ".pptx", ".zip"}
MEDIA_SUFFIXES = RAW_SUFFIXES | VIDEO_SUFFIXES | PICTURE_SUFFIXES | PACKAGE_SUFFIXES | {".pdf"}
LITTER = {"thumbs.db", "desktop.ini", "system volume information", "@eadir", ".nomedia"}
LITTER |= {"__macosx", ".ds_store", ".fseventsd", ".spotlight-v100", ".temporaryitems"}


class Part(NamedTuple):
    """A picture that a file holds: the only one, a page, or a frame."""

    pixels: int
    page: int | None = None
    time: float | None = None


class Picture(NamedTuple):
    """`width` and `height` are the source's as a viewer shows it; `pixels` may be smaller."""

    pixels: Pixels
    width: int
    height: int


def is_litter(name: str) -> bool:
    """Whether a file or folder is one that systems and Office leave behind, with nothing of the user's."""
    return name.lower() in LITTER or re.match(r"\._|~\$.*\.(doc|ppt|xls)x?$", name) is not None


def is_camera_raw(tiff: BinaryIO) -> bool:
    """Most RAW formats are TIFF files whose first picture is only a thumbnail."""
    tags = Image.Exif()
    tiff.seek(0)
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError, struct.error, OSError, ValueError):
        tags.load_from_fp(tiff)
    return Tag.DNGVersion in tags or (
        Tag.Make in tags and Tag.SubIFDs in tags and tags.get(Tag.NewSubfileType) == 1
    )


def kind_by_signature(head: bytes) -> Kind | None:
    return next((kind for kind, pattern in SIGNATURES if re.match(pattern, head, re.DOTALL)), None)


def sniff(path: Readable) -> Kind | None:
    with path.open("rb") as file:
        head = file.read(1024)
        kind = kind_by_signature(head)
        return "raw" if kind == "picture" and head[:2] in (b"II", b"MM") and is_camera_raw(file) else kind


def kind_of(path: Readable) -> Kind:
    if kind := sniff(path):
        return kind
    if not size_of(path):
        raise InputError("the file is empty")
    if path.suffix.lower() in PACKAGE_SUFFIXES:
        raise InputError(f"it is no {path.suffix} file that can be opened: it is damaged, or has a password")
    if path.suffix.lower() in MEDIA_SUFFIXES:
        raise InputError(f"the name ends in {path.suffix}, but the content is no picture, PDF or video")
    raise Skip("not a picture, PDF or video")


def check_size(width: int, height: int) -> int:
    if width * height > MOST_PIXELS:
        raise InputError(
            f"{width:,} x {height:,} pixels is past the limit of {MOST_PIXELS // 10**6} megapixels"
        )
    return width * height


def check_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise InputError(f"it has more pages than the limit of {MOST_PAGES:,}; split it")


def some(names: list[str]) -> str:
    """The first few, for a message."""
    more = f", and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(f"reading {what} needs an extra: pip install 'mtriage[{extra}]'")
