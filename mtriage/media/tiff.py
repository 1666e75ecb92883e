"""Finds the pages of a TIFF, and goes straight to one."""

import io
import itertools
import mmap
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

from PIL.ExifTags import Base as Tag

from mtriage.media.formats import check_pages


def is_cut_short(tags: Any, file_size: int) -> bool:
    """Whether a TIFF directory points past the end of the file."""
    offsets = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets) or (file_size + 1,)
    counts = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts) or (0,)
    return bool(
        max(map(sum, zip(offsets, counts, strict=False))) > file_size or (tags.next or 0) >= file_size
    )


def tiff_pages(image: Any, file_size: int) -> Iterator[int]:
    """Go to each page in turn, passing over thumbnails. Pillow only warns if later ones are cut off."""
    for frame in itertools.count():
        check_pages(frame + 1)
        tags = image.tag_v2
        if is_cut_short(tags, file_size):
            raise EOFError("the file ends before its last page does")
        if not frame or not tags.get(Tag.NewSubfileType, 0) & 1:
            yield frame
        if not tags.next:
            return
        image.seek(frame + 1)


class TiffFrom(io.RawIOBase):
    """A private view of a TIFF, whose header points at the directory of a later page.

    Pages are a linked list, which Pillow and libtiff would otherwise each follow from the start.
    """

    def __init__(self, file: BinaryIO, directory: int) -> None:
        self.position = 0
        self.content: Any = (
            file.getbuffer()
            if isinstance(file, io.BytesIO)
            else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        )
        head = bytes(self.content[:4])
        width = 8 if b"+" in head else 4  # BigTIFF has wider offsets.
        self.content[width : 2 * width] = directory.to_bytes(width, "little" if head[:2] == b"II" else "big")

    def getvalue(self) -> Any:
        """Pillow hands this to libtiff, and would otherwise copy the whole file for it."""
        return self.content

    def readinto(self, buffer: Any) -> int:
        block = self.content[self.position : self.position + len(buffer)]
        buffer[: len(block)] = block
        self.position += len(block)
        return len(block)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, len(self.content))[whence]
        return self.position

    def close(self) -> None:
        self.content = b""  # That ends the mapping, which on Windows locks the file.
        super().close()
