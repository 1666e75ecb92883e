import filecmp
import itertools
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from mtriage import FolderOptions, FolderSelector, Location, SetupError, SourceFile, hookimpl
from mtriage.media.completeness import why_incomplete
from mtriage.plugins.folders import with_live_photos_paired

TEMPORARY = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".lock", "~")


class InboxOptions(FolderOptions):
    settle: float = Field(2, ge=0)
    """Seconds for which a file must not have changed before it is taken."""
    patience: float = Field(24, gt=0)
    """Hours after which a file that is still half-written is listed as failed."""
    archive: Location | None = None
    """Move each file here once its copy and its result are stored. Nothing is overwritten."""


@dataclass(slots=True)
class Snapshot:
    """A file's size and times at the last poll, and the monotonic time when they were first seen."""

    state: tuple[int, int, int]
    since: float
    examined: bool = False
    unfinished: str | None = None


def state_of(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def move_without_overwriting(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        free = target if number == 1 else target.with_stem(f"{target.stem} ({number})")
        if not free.exists() or filecmp.cmp(source, free, shallow=False):
            break
    if free.exists() and free.samefile(source):
        raise shutil.SameFileError(f"by way of a link, it is the same file as {free}")
    if not free.exists():
        partial = free.with_name(f".{free.name}.partial")
        shutil.copy2(source, partial)
        partial.rename(free)
    if filecmp.cmp(source, free, shallow=False):
        source.unlink()


class Inbox(FolderSelector):
    """A folder that a scanner writes to. Takes each file once it is whole, and keeps a copy of it."""

    name = "inbox"
    keeps = "files"
    options: InboxOptions

    def __init__(self, options: InboxOptions) -> None:
        super().__init__(options)
        self.snapshots: dict[str, Snapshot] = {}
        self.waiting: list[str] = []
        self.unmoved: list[str] = []

    def check(self) -> list[str]:
        if self.options.archive == self.options.source:
            raise SetupError("the archive is the inbox itself; choose another `archive`")
        return super().check()

    def writes(self) -> list[Path]:
        return [self.options.source, self.options.archive] if self.options.archive else []

    def poll(self) -> list[SourceFile]:
        """The folder is listed each time, because change events do not cross SMB, NFS or FTP."""
        files, snapshots, now = [], {}, time.monotonic()
        for file in with_live_photos_paired(self.walk(self.options.source, avoid=self.options.archive)):
            if file.source.lower().endswith(TEMPORARY) or file.path.name.startswith("~"):
                continue
            try:
                state, last = state_of(file.path.stat()), self.snapshots.get(file.source)
            except FileNotFoundError:
                continue
            except OSError as error:
                state, last, file.problem = (0, 0, 0), None, f"it cannot be read: {error.strerror}"
            snapshots[file.source] = last if last and last.state == state else Snapshot(state, now)
            files.append(file)
        self.snapshots = snapshots
        return files

    def is_stable(self, file: SourceFile) -> bool:
        """This machine's clock is used, since a share's may be wrong. An old file needs no wait."""
        snapshot = self.snapshots[file.source]
        old = time.time() - max(snapshot.state[1:]) / 1e9 > 3600 * 26
        return old or time.monotonic() - snapshot.since >= self.options.settle

    def select(self) -> Iterator[SourceFile]:
        files = self.poll()
        if not self.watching and not all(map(self.is_stable, files)):
            time.sleep(self.options.settle)
            files = self.poll()
        self.waiting = []
        for file in files:
            snapshot = self.snapshots[file.source]
            if not file.problem and not self.is_stable(file):
                self.waiting += [] if self.watching else [f"{file.source} is still changing"]
                continue
            if not file.problem and not snapshot.examined:
                snapshot.unfinished, snapshot.examined = why_incomplete(file.path), True
            if (
                snapshot.unfinished
                and time.time() - max(snapshot.state[1:]) / 1e9 < self.options.patience * 3600
            ):
                self.waiting.append(f"{file.source} is not whole yet ({snapshot.unfinished})")
                continue
            file.problem = file.problem or snapshot.unfinished
            yield file

    def stored(self, files: list[SourceFile]) -> None:
        self.unmoved = []
        for file in files if self.options.archive else []:
            try:
                if state_of(file.path.stat()) == self.snapshots[file.source].state:
                    move_without_overwriting(file.path, Path(self.options.archive or "", file.source))
            except (OSError, KeyError) as error:
                self.unmoved.append(f"{file.source} stays in the inbox: {error}")

    def notes(self) -> list[str]:
        return self.waiting + self.unmoved + super().notes()


@hookimpl
def register_plugins() -> list[type]:
    return [Inbox]
