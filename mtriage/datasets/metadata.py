"""Takes a picture's metadata out of its file, and leaves its pixels exactly as they are."""

import re

from mtriage.errors import DamagedError

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_KEPT = b"IHDR", b"PLTE", b"IDAT", b"IEND", b"pHYs", b"gAMA", b"cHRM", b"sRGB", b"iCCP"
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
"""One that starts a segment or ends the picture. Those left out may stand within a scan."""
JPEG_COLOUR = b"JFIF\0", b"ICC_PROFILE\0", b"Adobe"
START_OF_SCAN, END_OF_IMAGE, FIRST_APPLICATION = 0xDA, 0xD9, 0xE0


def bare_png(content: bytes) -> bytes:
    kept, at = [PNG_SIGNATURE], len(PNG_SIGNATURE)
    while at < len(content):
        end, kind = at + 12 + int.from_bytes(content[at : at + 4]), content[at + 4 : at + 8]
        if kind in PNG_KEPT:
            kept.append(content[at:end])
        if kind == b"IEND":
            return b"".join(kept)
        at = end
    raise DamagedError("the file is truncated")


def bare_jpeg(content: bytes) -> bytes:
    """It stops at the picture's end, after which phones put further pictures and video."""
    kept, at, scanning = [content[:2]], 2, False
    while marker := JPEG_MARKER.search(content, at):
        if scanning:
            kept.append(content[at : marker.start()])
        kind, body = marker[0][1], marker.end() + 2
        if kind == END_OF_IMAGE:
            return b"".join([*kept, marker[0]])
        at, scanning = marker.end() + int.from_bytes(content[marker.end() : body]), kind == START_OF_SCAN
        if kind < FIRST_APPLICATION or content.startswith(JPEG_COLOUR, body, at):
            kept.append(content[marker.start() : at])
    raise DamagedError("the file is truncated")


def without_metadata(content: bytes) -> bytes:
    """A JPEG or PNG file with no position, owner, camera, comment or thumbnail."""
    return bare_png(content) if content.startswith(PNG_SIGNATURE) else bare_jpeg(content)
