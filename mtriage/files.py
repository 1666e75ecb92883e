"""Writing files whole or not at all, under names that every system accepts."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from mtriage.errors import SetupError
from mtriage.text import readable

UNPORTABLE = re.compile(r'[<>:"\\|?*%\x00-\x1f]|[. ]$|^.(?=(?:on|rn|ux|ul|om\d|pt\d)(?:\.|$))', re.IGNORECASE)
LONGEST_NAME = 200
RECORD_FORMAT = 1


def put_in_place(new: Path, path: Path) -> None:
    try:
        new.replace(path)
    except PermissionError as error:
        raise PermissionError(
            error.errno, "it is open in another program, or read-only", str(path)
        ) from error


@contextmanager
def replacing(
    path: Path, durable: bool = True, put: Callable[[Path, Path], None] = put_in_place
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb", buffering=1 << 20) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        put(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def encoded(lines: Iterable[str]) -> Iterator[bytes]:
    return (f"{readable(line)}\n".encode() for line in lines)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(encoded(lines))


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_lines(path, [json.dumps({"format": RECORD_FORMAT} | record)])


def read_record(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        record = dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    if (version := record.pop("format", RECORD_FORMAT)) != RECORD_FORMAT:
        raise SetupError(f"{path} is in format {version}, from a newer mtriage; upgrade to open it")
    return record


def file_name(name: str) -> str:
    if name in ("", ".", "..") or any(character in name for character in "/\\\0"):
        raise ValueError(f"{name!r} is not a plain file name")
    return name


def portable(name: str) -> str:
    """A relative path that stays inside its folder, and differs for different names."""

    def segment(text: str) -> str:
        safe = UNPORTABLE.sub(lambda match: f"%{ord(match[0]):02X}", text) or "%"
        if len(safe.encode()) <= LONGEST_NAME:
            return safe
        return f"{safe[:40]}~{hashlib.sha256(text.encode()).hexdigest()[:16]}{Path(safe).suffix[:10]}"

    return "/".join(map(segment, readable(name).split("/")))


def digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 16):
            digest.update(block)
    return digest.hexdigest()


def stamp_of(status: os.stat_result) -> str:
    """What changes whenever a file does."""
    return f"{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}"
