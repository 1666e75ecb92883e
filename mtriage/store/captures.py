"""Pictures that were kept from the capture page. Every run reads them along with its source."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from mtriage.files import replacing, write_lines
from mtriage.model.layout import CAPTURES
from mtriage.plugins.element import SourceFile

SUFFIXES = {b"\xff\xd8": ".jpg", b"\x89P": ".png", b"%P": ".pdf", b"RI": ".webp"}


def capture_at(path: Path) -> SourceFile:
    provenance = json.loads(path.with_suffix(".json").read_bytes())["provenance"]
    return SourceFile(path, f"{CAPTURES}/{path.name}", provenance)


def ending_of(content: bytes) -> str:
    return f"-{hashlib.sha256(content).hexdigest()[:10]}{SUFFIXES.get(content[:2], '.image')}"


def kept_already(folder: Path, content: bytes) -> SourceFile | None:
    same = (file for file in captures(folder, ending_of(content)) if file.path.read_bytes() == content)
    return next(same, None)


def write_facts(path: Path, provenance: dict[str, Any]) -> None:
    write_lines(path.with_suffix(".json"), [json.dumps({"format": 1, "provenance": provenance})])


def describe_capture(file: SourceFile, facts: dict[str, Any]) -> SourceFile:
    """Adds to its facts. One that is given as empty text is removed."""
    merged = {**file.provenance, **facts}
    write_facts(file.path, {name: value for name, value in merged.items() if value != ""})
    return capture_at(file.path)


def keep_capture(folder: Path, content: bytes, provenance: dict[str, Any]) -> SourceFile:
    now = datetime.now()
    path = folder / CAPTURES / f"{now:%Y%m%d-%H%M%S}{ending_of(content)}"
    write_facts(path, provenance | {"captured": now.isoformat(timespec="milliseconds")})
    with replacing(path) as file:
        file.write(content)
    return capture_at(path)


def discard_capture(file: SourceFile) -> None:
    file.path.unlink(missing_ok=True)
    file.path.with_suffix(".json").unlink(missing_ok=True)
    with suppress(OSError):  # Other captures are in it.
        file.path.parent.rmdir()


def captures(folder: Path, ending: str = "-*.*") -> Iterator[SourceFile]:
    for path in sorted((folder / CAPTURES).glob(f"[0-9]*-*{ending}")):
        if path.suffix != ".json":
            try:
                yield capture_at(path)
            except (OSError, ValueError, KeyError):  # The picture is worth reading without its facts.
                yield SourceFile(path, f"{CAPTURES}/{path.name}")
