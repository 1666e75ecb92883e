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


def keep_capture(folder: Path, content: bytes, provenance: dict[str, Any]) -> SourceFile:
    now = datetime.now()
    name = (
        f"{now:%Y%m%d-%H%M%S}-{hashlib.sha256(content).hexdigest()[:10]}{SUFFIXES.get(content[:2], '.image')}"
    )
    path = folder / CAPTURES / name
    facts = {"format": 1, "provenance": provenance | {"captured": now.isoformat(timespec="milliseconds")}}
    write_lines(path.with_suffix(".json"), [json.dumps(facts)])
    with replacing(path) as file:
        file.write(content)
    return capture_at(path)


def discard_capture(file: SourceFile) -> None:
    file.path.unlink(missing_ok=True)
    file.path.with_suffix(".json").unlink(missing_ok=True)
    with suppress(OSError):  # Other captures are in it.
        file.path.parent.rmdir()


def captures(folder: Path) -> Iterator[SourceFile]:
    for path in sorted((folder / CAPTURES).glob("[0-9]*-*-*.*")):
        if path.suffix != ".json":
            try:
                yield capture_at(path)
            except (OSError, ValueError, KeyError):  # The picture is worth reading without its facts.
                yield SourceFile(path, f"{CAPTURES}/{path.name}")
