"""Lets a decoder keep its place in a file without keeping the file open, which on Windows would lock it."""

import io
import os
from pathlib import Path
from typing import Any


def version_of(path: Path) -> tuple[int, ...]:
    """What changes whenever the file does. It belongs in the key of whatever is remembered of a file."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class ReopeningFile(io.RawIOBase):
    """A file that holds a handle from its next use until the end of the `with` block around that."""

    def __init__(self, path: Path) -> None:
        self.path, self.name, self.position = path, str(path), 0
        self.handle: io.BufferedReader | None = None

    def __exit__(self, *error: object) -> None:
        if self.handle:
            self.position = self.handle.tell()
            self.handle.close()
            self.handle = None

    def held(self) -> io.BufferedReader:
        if not self.handle:
            self.handle = self.path.open("rb")
            self.handle.seek(self.position)
        return self.handle

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.held().readinto(buffer)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self.held().seek(offset, whence)
