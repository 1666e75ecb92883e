"""The common ground of selectors that read a folder."""

import os
import re
from collections.abc import Iterator
from fnmatch import translate
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from mtriage.errors import SetupError
from mtriage.plugins.base import Selector
from mtriage.plugins.element import Sampling, SourceFile
from mtriage.plugins.options import ExistingPath, Options, Rate, fixed_part
from mtriage.store.captures import CAPTURES
from mtriage.store.database import PRIVATE_FOLDER
from mtriage.store.originals import FOLDER

LITTER = {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information", "@eadir"}
"""What operating systems leave in folders, besides names that start with a dot."""


class FolderOptions(Options):
    source: ExistingPath
    """The folder to read, with its subfolders."""
    include: list[str] = []
    """Take only files that match one of these patterns, such as '*.pdf' or 'day1/*'."""
    exclude: list[str] = []
    """Leave out files and folders that match one of these patterns."""
    aggregate: bool = False
    """Make all the files one group, for steps that compare or sum up a group."""
    rate: Rate | None = None
    """Frames to take from each second of a video, such as 2 or 1/10. By default, one for each sheet."""
    every: int | None = Field(None, gt=0)
    """Take every nth frame of a video."""

    @model_validator(mode="after")
    def samples_one_way(self) -> Self:
        if self.rate and self.every:
            raise ValueError("give either rate or every, not both")
        return self


def matcher(patterns: list[str]) -> re.Pattern[str] | None:
    """Matches a path if a pattern fits, in any letter case, its end or a folder on the way to it."""
    spelt = (
        pattern.replace("\\", "/").removeprefix("./").removeprefix("**/").rstrip("/") for pattern in patterns
    )
    literal = (form for pattern in spelt for form in {pattern, pattern.replace("[", "[[]")})
    forms = [form for p in literal for end in (p, f"{p}/*") for form in (end, f"*/{end}")]
    forms += [form.replace("/**/", "/") for form in forms if "/**/" in form]
    return re.compile("|".join(map(translate, forms)), re.IGNORECASE) if forms else None


class FolderSelector(Selector):
    """A selector whose files are, or are among, those of `walk`."""

    options: FolderOptions

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.options.rate, self.options.every)

    @property
    def group(self) -> str | None:
        return fixed_part(self.options.source).name if self.options.aggregate else None

    def check(self) -> list[str]:
        if self.options.source == self.folder:
            raise SetupError("the source is also the results folder; choose another `folder`")
        if any(
            self.options.source.is_relative_to(self.folder / name) for name in ("previews", FOLDER, CAPTURES)
        ):
            raise SetupError("the source is a folder that the run writes to; choose another `folder`")
        return []

    def walk(self, root: Path, avoid: Path | None = None) -> Iterator[SourceFile]:
        """The files under `root` in order, less litter and results. Each folder is entered once."""
        include, exclude = matcher(self.options.include), matcher(self.options.exclude)
        entered = {self.folder, avoid}

        def visit(folder: Path, prefix: str) -> Iterator[SourceFile]:
            try:
                with os.scandir(folder) as entries:
                    listed = [(entry.name, is_folder(entry)) for entry in entries]
            except OSError as error:
                if not prefix:
                    raise
                yield SourceFile(folder, prefix[:-1], problem=f"the folder cannot be read: {error.strerror}")
                return
            if prefix and (PRIVATE_FOLDER, True) in listed and (folder / "results.jsonl").exists():
                return
            for name, is_directory in sorted(listed):
                source = prefix + name
                if name[0] == "." or name.lower() in LITTER or (exclude and exclude.match(source)):
                    continue
                if not is_directory:
                    if not include or include.match(source):
                        yield SourceFile(folder / name, source)
                    continue
                real = (folder / name).resolve()
                # A link to a folder of the source is passed over, so that files keep their real names.
                inward = (folder / name).is_symlink() and (
                    real.is_relative_to(root) or root.is_relative_to(real)
                )
                if real not in entered and not inward:
                    entered.add(real)
                    yield from visit(real, f"{source}/")

        return iter([SourceFile(root, root.name)]) if root.is_file() else visit(root, "")

    def at_least_one(self, files: Iterator[SourceFile], what: str = "files") -> Iterator[SourceFile]:
        """An empty source is mostly a disk that is not mounted. Mirroring it would clear the results."""
        first = next(files, None)
        if first is None:
            filtered = self.options.include or self.options.exclude
            patterns = " that `include` and `exclude` let through" if filtered else ""
            raise SetupError(f"{self.options.source} has no {what}{patterns}")
        yield first
        yield from files


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False
