"""Messages between host and container: a length, JSON, then the blocks of bytes that it lists."""

import os
import struct
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from mtriage.errors import InputError
from mtriage.media.ink import Pixels
from mtriage.plugins.element import Place, Sampling, SourceFile

MOST_JSON_BYTES = 200_000_000
MOST_BLOCK_BYTES = 1_000_000_000
MOST_ECHOED = 200

Block = bytes | memoryview


class Message(BaseModel):
    format: Literal[2] = 2
    body: Any = None
    error: tuple[Literal["setup", "failure"], str] | None = None
    sizes: list[Annotated[int, Field(ge=0)]] = []


class Description(BaseModel):
    """What a host must know of a plugin that it cannot import."""

    name: str = Field(pattern=r"^\w[\w-]*$")
    needs: tuple[str, ...] = ()
    gives: tuple[str, ...] = ()
    keeps: Literal["files", "contents"] | None = None
    network: bool
    gpu: bool
    finishes: bool
    files_by_parent: bool = False
    options: dict[str, tuple[Literal["path", "text", "list", "other"], bool]]
    """Each option's kind, and whether it is required."""


def encode(message: Message, blocks: Sequence[Block] = ()) -> list[Block]:
    message.sizes = [len(block) for block in blocks]
    head = message.model_dump_json().encode()
    return [struct.pack(">I", len(head)) + head, *blocks]


def decode(read: Callable[[int], bytes]) -> tuple[Message, list[bytes]]:
    """`read` gives exactly as many bytes as it is asked for, or raises EOFError."""
    (length,) = struct.unpack(">I", read(4))
    if length > MOST_JSON_BYTES:
        raise InputError(f"a container's message is past the limit of {MOST_JSON_BYTES:,} bytes")
    try:
        message = Message.model_validate_json(read(length))
    except ValidationError as error:
        problem = error.errors()[0]["msg"][:MOST_ECHOED]
        raise InputError(
            f"a container's message cannot be read ({problem}); is its mtriage another release?"
        ) from error
    if sum(message.sizes) > MOST_BLOCK_BYTES:
        raise InputError(f"a container's pictures and files are past the limit of {MOST_BLOCK_BYTES:,} bytes")
    return message, [read(size) for size in message.sizes]


def block_of(picture: Pixels) -> memoryview:
    return np.ascontiguousarray(picture).reshape(-1).data


def picture_of(block: bytes, shape: Sequence[int]) -> Pixels:
    return np.frombuffer(block, np.uint8).reshape(shape)


class Listed(BaseModel):
    """A SourceFile. Names go as hexadecimal bytes, since they need not be UTF-8."""

    path: str
    source: str
    provenance: dict[str, Any]
    problem: str | None
    companion: str | None
    group: str | None


def as_hex(name: str | Path) -> str:
    return os.fsencode(name).hex()


def from_hex(text: str) -> str:
    return os.fsdecode(bytes.fromhex(text))


def place_as_json(place: Place) -> list[Any]:
    return [
        place.id,
        place.source,
        as_hex(place.path),
        place.page,
        place.time,
        place.number,
        place.provenance,
    ]


def place_from_json(value: list[Any]) -> Place:
    name, source, path, page, time, number, provenance = value
    return Place(name, source, Path(from_hex(path)), Sampling(), page, time, number, provenance)


def file_as_json(file: SourceFile) -> dict[str, Any]:
    return asdict(file) | {"path": as_hex(file.path), "source": as_hex(file.source)}


def file_from_json(value: object) -> SourceFile:
    file = Listed.model_validate(value)
    return SourceFile(
        Path(from_hex(file.path)),
        from_hex(file.source),
        file.provenance,
        file.problem,
        file.companion,
        file.group,
    )
