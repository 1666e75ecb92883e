"""Tells a whole file from one that is still being written."""

import mmap
from pathlib import Path

from mtriage.errors import DamagedError, InputError, Skip
from mtriage.media import decode, pictures
from mtriage.media.formats import MEDIA_SUFFIXES, sniff
from mtriage.media.tiff import tiff_pages

SHORTEST_SIGNATURE = 16


def check_picture(path: Path) -> None:
    """Some writers give a file its full length first, so the end may be there and yet be zeros."""
    with (
        pictures.opened(path) as image,
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        if image.format == "PNG":
            image.verify()
            if data.rfind(b"IEND\xaeB`\x82") < 0:
                raise EOFError("it has no end mark")
        elif image.format in ("JPEG", "MPO"):
            if not any(data[-16:]) and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda"):
                raise EOFError("it has no end mark")
            image.draft(None, (1, 1))
            image.load()
        elif image.format == "TIFF":
            for _ in tiff_pages(image, len(data)):
                if image.width * image.height < 50_000_000:
                    image.load()
        else:
            image.load()


def why_incomplete(path: Path) -> str | None:
    """None if the file is whole, as far as its format lets that be seen."""
    try:
        kind = sniff(path) if path.is_file() else None
        if kind is None:
            unbegun = path.stat().st_size < SHORTEST_SIGNATURE or path.suffix.lower() in MEDIA_SUFFIXES
            return "it is empty, or begins as no picture does" if unbegun and path.is_file() else None
        decode.list_parts(path, every=10**9)
        if kind in ("picture", "heic"):
            check_picture(path)
    except DamagedError as error:
        return str(error)
    except (InputError, Skip, OSError):  # Waiting will not mend these, and reading will name them.
        return None
    return None
