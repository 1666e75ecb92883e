"""Develops camera RAW files."""

import io
import struct
import warnings
from typing import BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from mtriage.errors import DamagedError, InputError
from mtriage.media.formats import Picture, check_size, missing_extra
from mtriage.media.handles import Readable
from mtriage.media.tiff import is_cut_short

JPEG_XL = 52546
MOST_DIRECTORIES = 32


def directory_at(file: BinaryIO, offset: int | None) -> ImageFileDirectory_v2:
    file.seek(0)
    tags = ImageFileDirectory_v2(file.read(8))
    file.seek(offset or tags.next or 0)
    tags.load(file)
    return tags


def why_refused(file: BinaryIO) -> InputError:
    """LibRaw gives the same errors for a damaged file and for a sound one of a kind that it lacks."""
    advice = "export it as TIFF or JPEG"
    size = file.seek(0, io.SEEK_END)
    try:
        with warnings.catch_warnings(action="ignore"):
            first = directory_at(file, None)
            others = first.get(Tag.SubIFDs, ())[:MOST_DIRECTORIES]
            directories = [first, *(directory_at(file, offset) for offset in others)]
            if Tag.DNGVersion in first:
                if any(is_cut_short(tags, size) for tags in directories):
                    return DamagedError("the DNG is truncated: the file ends before its picture does")
                jpeg_xl = any(tags.get(Tag.Compression) == JPEG_XL for tags in directories)
                kind = "JPEG XL compression" if jpeg_xl else "way of storing its picture"
                return InputError(f"LibRaw does not support this DNG's {kind}; {advice}")
    except (SyntaxError, struct.error, ValueError, TypeError):  # It is not laid out as a TIFF.
        pass
    return DamagedError(f"the RAW file is incomplete, or from a camera that LibRaw does not know; {advice}")


def read(path: Readable) -> Picture:
    try:
        import rawpy
    except ModuleNotFoundError as error:
        raise missing_extra("camera RAW files", "raw") from error
    with path.open("rb") as file:
        try:
            with rawpy.imread(file) as raw:
                check_size(raw.sizes.width, raw.sizes.height)
                pixels = raw.postprocess(use_camera_wb=True)
        except (rawpy.LibRawError, rawpy.NotSupportedError) as error:
            raise why_refused(file) from error
    return Picture(pixels, pixels.shape[1], pixels.shape[0])
