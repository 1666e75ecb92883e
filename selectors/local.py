from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from mtriage import FolderOptions, FolderSelector, Location, SourceFile, fixed_part, hookimpl, must_exist


def must_be_there(source: Path) -> Path:
    must_exist(fixed_part(source))
    return source


class LocalOptions(FolderOptions):
    source: Annotated[Location, AfterValidator(must_be_there)]
    """A folder, read with its subfolders; one file; or a pattern such as 'scans/**/*.pdf'."""


class Local(FolderSelector):
    """Files on this machine. The results mirror the source: a file that has gone loses its result."""

    name = "local"
    options: LocalOptions

    def select(self) -> Iterator[SourceFile]:
        root = fixed_part(self.options.source)
        files = self.walk(root)
        if root != self.options.source:
            matched = set(root.glob(str(self.options.source.relative_to(root))))
            files = (file for file in files if not matched.isdisjoint((root / file.source / "_").parents))
        return self.at_least_one(files)


@hookimpl
def register_plugins() -> list[type]:
    return [Local]
