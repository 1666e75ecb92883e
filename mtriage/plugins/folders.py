"""The base class and options of selectors that read a folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from mtriage.errors import SetupError
from mtriage.media.formats import MEDIA_SUFFIXES, PHOTO_SUFFIXES, is_litter, some
from mtriage.plugins.base import Selector
from mtriage.plugins.element import Sampling, SourceFile
from mtriage.plugins.facts import FactFinder
from mtriage.plugins.options import ExistingPath, Options, Rate, fixed_part
from mtriage.plugins.patterns import checked_pattern
from mtriage.plugins.walk import ARCHIVED, EXCLUDED, OUTPUT_FOLDERS, RESULTS, Omission, Walk

CLIP_SUFFIXES = {".mov", ".mp4"}


class FolderOptions(Options):
    """The options that every selector of a folder has."""

    source: ExistingPath
    """The folder to read, with its subfolders."""
    include: list[str] = []
    """Take only files that match one of these patterns, such as '*.pdf' or 'day1/*'."""
    exclude: list[str] = []
    """Leave out files and folders that match one of these patterns."""
    facts_pattern: list[Annotated[str, AfterValidator(checked_pattern)]] = []
    """Take facts from each file's path, as in '{exercise}/{author}.*'. Of several, the first that fits."""
    facts_csv: ExistingPath | None = None
    """Take facts from a spreadsheet's CSV, with a column named `file` and a column for each fact."""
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


class FolderSelector(Selector):
    """A selector whose files are, or are among, those of `walk`."""

    options: FolderOptions
    """Annotate this with a subclass of FolderOptions to add options of your own."""
    omissions: Sequence[Omission] = ()
    """What the last walk passed over, litter aside."""

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.options.rate, self.options.every)

    @property
    def group(self) -> str | None:
        return fixed_part(self.options.source).name if self.options.aggregate else None

    def check(self) -> list[str]:
        if self.options.source == self.folder:
            raise SetupError("the source is also the results folder; choose another `folder`")
        if any(self.options.source.is_relative_to(self.folder / name) for name in OUTPUT_FOLDERS):
            raise SetupError("the source is a folder that the run writes to; choose another `folder`")
        self._facts.restart()
        return []

    @cached_property
    def _facts(self) -> FactFinder:
        source = fixed_part(self.options.source)
        root = source.parent if source.is_file() else source
        return FactFinder(root, self.options.facts_pattern, self.options.facts_csv)

    def facts_about(self, source: str) -> dict[str, Any]:
        return self._facts.about(source)

    def notes_on_facts(self) -> list[str]:
        """Notes on the files that got no facts, and on the rows of the CSV that no file has."""
        return self._facts.notes(with_unused_rows=not self.keeps)

    def walk(self, root: Path, avoid: Path | None = None) -> Iterator[SourceFile]:
        """The files under `root` in order, without litter, hidden files, results and the folder `avoid`."""
        self._facts.restart()
        options = self.options
        walk = Walk(root, options.include, options.exclude, self.folder, avoid)
        self.omissions = walk.omissions

        def is_wanted(file: SourceFile) -> bool:
            """The table of facts may lie among the files. It must not be read, moved or kept as one."""
            if is_table := file.path == options.facts_csv:
                walk.omissions.append(Omission(file.path, file.source, "the table of facts"))
            return not is_table

        return filter(
            is_wanted, [SourceFile(root, root.name)] if root.is_file() else walk.visit(walk.root, "")
        )

    def notes(self) -> list[str]:
        named = [f"{one.source} ({one.reason})" for one in self.omissions if self.may_be_missed(one)]
        return [f"not read: {some(named)}"] * bool(named) + self.notes_on_facts()

    def may_be_missed(self, omission: Omission) -> bool:
        """Whether it may hold pictures, and the config does not plainly leave it out."""
        path, _, reason = omission
        if reason == ARCHIVED:
            return path.is_symlink()
        is_own = reason == RESULTS and path.is_relative_to(self.folder)
        return reason != EXCLUDED and not is_own and shows_media(path)

    def at_least_one(self, files: Iterator[SourceFile], what: str = "files") -> Iterator[SourceFile]:
        """Raise SetupError if there are no files, since an unmounted disk would clear the results."""
        first = next(files, None)
        if first is None:
            filtered = self.options.include or self.options.exclude
            patterns = " that `include` and `exclude` let through" if filtered else ""
            raise SetupError(f"{self.options.source} has no {what}{patterns}")
        yield first
        yield from files


def shows_media(path: Path) -> bool:
    """Whether it is named as media, or is a folder with such a file directly in it."""
    names = next(os.walk(path), ("", [], [path.name]))[2]
    return any(Path(name).suffix.lower() in MEDIA_SUFFIXES and not is_litter(name) for name in names)


def with_live_photos_paired(files: Iterable[SourceFile]) -> Iterator[SourceFile]:
    """Makes the clip of each Live Photo a companion of its still. The files must be in a walk's order."""

    def up_to_the_first_dot(file: SourceFile) -> tuple[str, str]:
        folder, _, name = file.source.rpartition("/")
        return folder, name.partition(".")[0]

    for _, group in groupby(files, up_to_the_first_dot):
        alike = list(group)
        for clip in alike if len(alike) > 1 else ():
            if clip.path.suffix.lower() in CLIP_SUFFIXES and not clip.problem:
                clip.companion = clip.companion or as_live_clip(clip, alike)
        yield from alike


def as_live_clip(clip: SourceFile, others: list[SourceFile]) -> str | None:
    from mtriage.media.live import is_live_photo

    for still in others:
        named_alike = still.path.stem == clip.path.stem and still.path.suffix.lower() in PHOTO_SUFFIXES
        if named_alike and is_live_photo(still.path, clip.path):
            return f"the clip of the Live Photo {still.path.name}, which is read in its place"
    return None
