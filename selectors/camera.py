from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from mtriage import FolderSelector, SourceFile, hookimpl
from mtriage.media.decode import capture_time
from mtriage.media.formats import RAW_SUFFIXES

DEVELOPED = {".jpg", ".jpeg", ".heic", ".heif"}
SIDECARS = {".aae", ".bdm", ".bnp", ".cpi", ".ctg", ".inp", ".int", ".lrv", ".mpl", ".thm", ".xml", ".xmp"}


@lru_cache(maxsize=100_000)
def taken(path: Path, modified: float) -> str:
    return (capture_time(path) or datetime.fromtimestamp(modified)).isoformat(timespec="milliseconds")


class Camera(FolderSelector):
    """A memory card, or a dump of several. Keeps a verified copy of each file, so it can be wiped."""

    name = "camera"
    keeps = "contents"

    def select(self) -> Iterator[SourceFile]:
        files = list(self.walk(self.options.source))
        for file in files:
            try:
                if file.path.is_file():
                    file.provenance["captured"] = taken(file.path, file.path.stat().st_mtime)
            except OSError as error:
                file.problem = f"it cannot be read: {error.strerror}"
        developed = {
            f.path.with_suffix(""): f for f in files if f.path.suffix.lower() in DEVELOPED and not f.problem
        }
        for file in sorted(files, key=lambda file: file.provenance.get("captured", "")):
            suffix, partner = file.path.suffix.lower(), developed.get(file.path.with_suffix(""))
            if suffix in SIDECARS:
                file.companion = "a camera's sidecar file"
            elif suffix in RAW_SUFFIXES and partner:
                file.companion = f"the RAW form of {partner.path.name}, which is read in its place"
            yield file


@hookimpl
def register_plugins() -> list[type]:
    return [Camera]
