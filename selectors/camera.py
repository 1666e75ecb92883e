import os
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from mtriage import FolderOptions, FolderSelector, SourceFile, hookimpl
from mtriage.files import stamp_of
from mtriage.media.decode import capture_time
from mtriage.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, is_litter, some
from mtriage.plugins.folders import with_live_photos_paired

SIDECARS = {".aae", ".bdm", ".bnp", ".cpi", ".ctg", ".inp", ".int", ".lrv", ".mpl", ".thm", ".xml", ".xmp"}


@lru_cache(maxsize=100_000)
def captured_at(path: Path, modified: float) -> str:
    """The ISO time from the file's metadata, or else from `modified`, in seconds since the epoch."""
    return (capture_time(path) or datetime.fromtimestamp(modified)).isoformat(timespec="milliseconds")


def stamp(path: Path) -> str | None:
    try:
        return stamp_of(path.stat())
    except OSError:
        return None


def holds_files(path: Path) -> bool:
    """This is false only for a folder that is known to hold nothing but litter, at any depth."""
    errors: list[OSError] = []
    for _, folders, files in os.walk(path, onerror=errors.append):
        folders[:] = [name for name in folders if not is_litter(name)]
        if not all(map(is_litter, files)):
            return True
    return bool(errors)


class Camera(FolderSelector):
    """A memory card, or a dump of several. Keeps a verified copy of each file, so it can be wiped."""

    name = "camera"
    keeps = "contents"

    def __init__(self, options: FolderOptions) -> None:
        super().__init__(options)
        self.offered: dict[str, str | None] = {}
        self.copied: set[tuple[str, str | None]] = set()
        """The name of each file that has a verified copy, and its stamp from before it was copied."""

    def select(self) -> Iterator[SourceFile]:
        files = list(with_live_photos_paired(self.walk(self.options.source)))
        self.offered = {file.source: stamp(file.path) for file in files}
        for file in files:
            try:
                if file.path.is_file():
                    file.provenance["captured"] = captured_at(file.path, file.path.stat().st_mtime)
            except OSError as error:
                file.problem = f"it cannot be read: {error.strerror}"
        non_raw = {
            f.path.with_suffix(""): f
            for f in files
            if f.path.suffix.lower() in PHOTO_SUFFIXES and not f.problem
        }
        for file in sorted(files, key=lambda file: file.provenance.get("captured", "")):
            suffix, partner = file.path.suffix.lower(), non_raw.get(file.path.with_suffix(""))
            if suffix in SIDECARS:
                file.companion = "a camera's sidecar file"
            elif suffix in RAW_SUFFIXES and partner:
                file.companion = f"the RAW form of {partner.path.name}, which is read in its place"
            yield file

    def stored(self, files: list[SourceFile]) -> None:
        self.copied |= {(file.source, self.offered.get(file.source)) for file in files}

    def notes(self) -> list[str]:
        of_facts = self.notes_on_facts()
        return self.verdict() + of_facts

    def verdict(self) -> list[str]:
        """Say whether the card can be wiped. It is listed afresh, since it may have changed meanwhile."""
        card = self.options.source
        try:
            files = list(self.walk(card))
        except OSError as error:
            return [f"{card} is NOT safe to wipe: it can no longer be read ({error.strerror})"]
        if self.folder.is_relative_to(card):
            return [f"{card} is NOT safe to wipe: the copies are on it too, in {self.folder}"]
        uncopied = [file for file in files if (file.source, stamp(file.path)) not in self.copied]
        left = [f"{file.source} (it failed, or has changed since)" for file in uncopied]
        left += [f"{one.source} ({one.reason})" for one in self.omissions if holds_files(one.path)]
        if left:
            verdict = f"{card} is NOT safe to wipe: {len(left):,} of its files or folders were not copied"
            return [verdict, *(f"not copied: {one}" for one in left)]
        if not files:
            return [f"{card} has no files, so nothing was copied. If the card is not mounted, do NOT wipe it"]
        verdict = f"{card} is safe to wipe: each of its files ({len(files):,}) has a verified copy"
        folders = next(os.walk(card), ("", [], []))[1]
        empty = sorted(name for name in folders if name[0] != "." and not holds_files(card / name))
        doubt = f"nothing was copied from these empty folders, should one stand for a card: {some(empty)}"
        return [verdict, doubt] if empty else [verdict]


@hookimpl
def register_plugins() -> list[type]:
    return [Camera]
