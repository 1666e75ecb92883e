"""Decodes a result's picture again, from its file."""

from mtriage.archive.archive import Entry
from mtriage.errors import InputError
from mtriage.files import digest_of
from mtriage.media import decode
from mtriage.media.raster import Pixels


def picture_of(entry: Entry) -> Pixels:
    """It may be smaller than the result's width and height. Raises InputError, Skip or OSError."""
    result = entry.result
    if digest_of(entry.path) != result["content"][:64]:
        raise InputError("the file has changed since it was read; run again first")
    return decode.read_part(entry.path, result.get("page"), result.get("time")).pixels
