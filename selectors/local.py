from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from mtriage import FolderOptions, FolderSelector, Location, SourceFile, fixed_part, hookimpl, must_exist
from mtriage.plugins.folders import with_live_photos_paired


def base_must_exist(source: Path) -> Path:
    must_exist(fixed_part(source))
    return source


def glob_matches(pattern: list[str], names: list[str]) -> bool:
    """Whether a path, or a folder on the way to it, matches a pattern. Both are split at their slashes."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(glob_matches(pattern[1:], names[skipped:]) for skipped in range(len(names)))
    return bool(names) and fnmatchcase(names[0], pattern[0]) and glob_matches(pattern[1:], names[1:])


class LocalOptions(FolderOptions):
    source: Annotated[Location, AfterValidator(base_must_exist)]
    """A folder, read with its subfolders; one file; or a pattern such as 'scans/**/*.pdf'."""


class Local(FolderSelector):
    """Files on this machine. The results mirror the source: a file that has gone loses its result."""

    name = "local"
    options: LocalOptions

    def select(self) -> Iterator[SourceFile]:
        root = fixed_part(self.options.source)
        files = self.walk(root)
        if root != self.options.source:
            pattern = self.options.source.relative_to(root).as_posix().lower().split("/")
            files = (file for file in files if glob_matches(pattern, file.source.lower().split("/")))
        return self.at_least_one(with_live_photos_paired(files))


@hookimpl
def register_plugins() -> list[type]:
    return [Local]
