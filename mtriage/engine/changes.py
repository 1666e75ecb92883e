"""What a pass adds to the results and removes from them, and what it must not take for removed."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from mtriage.config.workflow import Workflow
from mtriage.files import write_lines
from mtriage.media.formats import is_litter
from mtriage.model.layout import PRIVATE_FOLDER
from mtriage.store.cache import Cache
from mtriage.store.corrections import Corrections

CHANGES = f"{PRIVATE_FOLDER}/changes.txt"


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    out_of_reach: dict[str, list[str]] = field(default_factory=dict)
    """By subfolder, the files whose results stay although they cannot be seen."""
    unmatched: list[str] = field(default_factory=list)
    """The overlays whose corrections fit no current picture."""

    def listed(self) -> list[tuple[str, list[str]]]:
        lists = [("Added", self.added), ("Removed", self.removed)]
        lists += [
            (f"{folder} is empty or cannot be read, as if not mounted. Kept until you remove it", files)
            for folder, files in self.out_of_reach.items()
        ]
        lists.append(("Corrections that are stored, but match no picture now", self.unmatched))
        return [(heading, names) for heading, names in lists if names]


def is_out_of_reach(folder: Path) -> bool:
    """A disk that is not mounted leaves an empty folder, or a link that leads nowhere."""
    try:
        return all(path.name[0] == "." or is_litter(path.name) for path in folder.iterdir())
    except NotADirectoryError:
        return False
    except OSError:
        return os.path.lexists(folder)


class Tracker:
    """One for a whole run. Make it before the first pass changes the results."""

    def __init__(self, workflow: Workflow, cache: Cache, replaces: bool) -> None:
        self.cache, self.corrections = cache, Corrections(cache.folder)
        self.root = None if workflow.selector.keeps or replaces else workflow.root
        self.files, self.contents = cache.files(), set[str]()
        self.changes, self.unmatched = Changes(), set[str]()
        if self.corrections.path.exists():
            self.corrections.link(pictures := cache.pictures())
            self.contents = {picture.content for picture in pictures}

    def keep_out_of_reach(self, touched: set[str] | None) -> None:
        """Before the sweep, renew the results in subfolders that seem not to be mounted."""
        root, kept = self.root, self.changes.out_of_reach
        if root is None:
            return
        is_hidden = cache(lambda folder: is_out_of_reach(root / folder))
        for file in sorted(self.cache.stale() if touched is None else self.cache.stale() & touched):
            if folder := next(filter(is_hidden, PurePosixPath(file).parents[:-1]), None):
                kept.setdefault(str(folder), []).append(file)
        if kept:
            self.cache.renew({file for files in kept.values() for file in files})

    def end(self) -> Changes:
        """After the sweep, let corrections follow their pixels, and say what has changed."""
        changes, self.changes = self.changes, Changes()
        before, self.files = self.files, self.cache.files()
        changes.added, changes.removed = named(self.files - before), named(before - self.files)
        if self.corrections.path.exists() and (pictures := self.cache.pictures()):
            unmatched = self.corrections.follow(pictures, self.contents)
            changes.unmatched = [name for name in unmatched if name not in self.unmatched]
            self.contents, self.unmatched = {picture.content for picture in pictures}, set(unmatched)
        lines = (f"{heading}: {name}" for heading, names in changes.listed() for name in names)
        write_lines(self.cache.folder / CHANGES, lines)
        return changes


def named(files: set[str]) -> list[str]:
    """Less the rows of files that could not be copied, which are listed as failures."""
    return sorted(file for file in files if not file.endswith("~0"))
