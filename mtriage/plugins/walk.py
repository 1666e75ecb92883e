"""Lists the files under a folder, and keeps account of what it passes over."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

from mtriage.media.formats import MEDIA_SUFFIXES, is_litter, sniff
from mtriage.model.layout import CAPTURES, ORIGINALS, PREVIEWS, PRIVATE_FOLDER
from mtriage.plugins.element import SourceFile

SIGNS = {ORIGINALS: "index.sqlite", CAPTURES: "*.json", PRIVATE_FOLDER: "*"}
"""For folders among results, what tells each from a user's folder of the same name."""
OUTPUT_FOLDERS = PREVIEWS, *SIGNS
HIDDEN, EXCLUDED, RESULTS, ARCHIVED = "hidden", "left out by a pattern", "among results", "in the archive"


class Omission(NamedTuple):
    """A file or folder that was passed over."""

    path: Path
    source: str
    reason: str


def matcher(patterns: list[str]) -> re.Pattern[str] | None:
    """Matches a path if a pattern fits, in any letter case, its end or a folder on the way to it."""
    spelt = (
        pattern.replace("\\", "/").removeprefix("./").removeprefix("**/").rstrip("/") for pattern in patterns
    )
    literal = (form for pattern in spelt for form in {pattern, pattern.replace("[", "[[]")})
    forms = [form for p in literal for end in (p, f"{p}/*") for form in (end, f"*/{end}")]
    forms += [form.replace("/**/", "/") for form in forms if "/**/" in form]
    return re.compile("|".join(map(translate, forms)), re.IGNORECASE) if forms else None


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False


def is_media(path: Path) -> bool:
    with suppress(OSError):
        return path.suffix.lower() in MEDIA_SUFFIXES or (path.is_file() and sniff(path) is not None)
    return False


def is_output(folder: Path, results: Path) -> bool:
    """Whether runs into `results` write the folder. Whatever else is there is the user's."""
    parts = folder.relative_to(results).parts if folder.is_relative_to(results) else ()
    match parts:
        case ("previews", *_) | (_, "derived", *_):
            return True
        case (name, *_) if name in SIGNS:
            return any((results / name).glob(SIGNS[name]))
        case (selector, "data", *_):
            return any((results / selector / "data").glob("*/meta.json"))
    return False


class Walk:
    """Follows links, and enters each folder once. `results` is the run's own folder."""

    def __init__(
        self, root: Path, include: list[str], exclude: list[str], results: Path, archive: Path | None
    ) -> None:
        self.root, self.archive = root.resolve(), archive
        self.include, self.exclude = matcher(include), matcher(exclude)
        # A source among the results, such as the frames that a step saved, was asked for by name.
        self.results = set() if is_output(root, results) else {results}
        self.entered: set[Path] = set()
        self.omissions: list[Omission] = []

    def visit(self, folder: Path, prefix: str) -> Iterator[SourceFile]:
        try:
            with os.scandir(folder) as entries:
                listed = [(entry.name, is_folder(entry)) for entry in entries]
        except OSError as error:
            if not prefix:
                raise
            yield SourceFile(folder, prefix[:-1], problem=f"the folder cannot be read: {error.strerror}")
            return
        if prefix and (PRIVATE_FOLDER, True) in listed:
            self.results.add(folder)
        among_results = folder in self.results
        for name, is_directory in sorted(listed):
            if is_litter(name):
                continue
            path, source = folder / name, prefix + name
            if name[0] == "." or name.lower() == "$recycle.bin":
                self.omissions.append(Omission(path, source, HIDDEN))
            elif self.exclude and self.exclude.match(source):
                self.omissions.append(Omission(path, source, EXCLUDED))
            elif is_directory:
                yield from self.enter(path, source)
            elif self.include and not self.include.match(source):
                self.omissions.append(Omission(path, source, EXCLUDED))
            elif among_results and not is_media(path):
                self.omissions.append(Omission(path, source, RESULTS))
            else:
                yield SourceFile(path, source)

    def enter(self, path: Path, source: str) -> Iterator[SourceFile]:
        real = path.resolve()
        # A link to a folder of the source is passed over, so that files keep their real names.
        inward = real != path and (real.is_relative_to(self.root) or self.root.is_relative_to(real))
        if self.is_archived(real):
            self.omissions.append(Omission(path, source, ARCHIVED))
        elif any(is_output(real, results) for results in self.results):
            self.omissions.append(Omission(path, source, RESULTS))
        elif real not in self.entered and not inward:
            self.entered.add(real)
            yield from self.visit(real, f"{source}/")

    def is_archived(self, folder: Path) -> bool:
        """Either of the root and the archive may lie within the other, and then the inner one counts."""
        if not self.archive or not folder.is_relative_to(self.archive):
            return False
        return not (self.root.is_relative_to(self.archive) and folder.is_relative_to(self.root))
