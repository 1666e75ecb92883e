"""What decoders read from: files that are not held open, which on Windows locks them, and parts of ZIPs."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class Member:
    """A file from inside a ZIP. It stays in memory, so that no copy of it can be left on a disk."""

    name: str
    content: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def open(self, mode: Literal["rb"]) -> io.BytesIO:
        return io.BytesIO(self.content)


Readable = Path | Member


def size_of(path: Readable) -> int:
    return len(path.content) if isinstance(path, Member) else path.stat().st_size


def version_of(path: Readable) -> tuple[int, ...]:
    """What changes whenever the file does. It belongs in the key of whatever is remembered of a file."""
    if isinstance(path, Member):
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class ReopeningFile(io.RawIOBase):
    """A file that holds a handle from its next use until the end of the `with` block around that."""

    def __init__(self, path: Readable) -> None:
        self.path, self.name, self.position = path, path.name, 0
        self.handle: io.BufferedIOBase | None = None

    def __exit__(self, *error: object) -> None:
        if self.handle:
            self.position = self.handle.tell()
            self.handle.close()
            self.handle = None

    def held(self) -> io.BufferedIOBase:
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
