"""The two kinds of plugin."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal

import pluggy

from mtriage.errors import SetupError, Skip, describe
from mtriage.model.labels import LabelSet
from mtriage.model.state import Found
from mtriage.model.values import plain
from mtriage.plugins.batch import Batch, Overview
from mtriage.plugins.devices import require_cuda
from mtriage.plugins.element import Element, Sampling, SourceFile
from mtriage.plugins.findings import Findings, Verdict
from mtriage.plugins.options import Options
from mtriage.text import readable

hookimpl = pluggy.HookimplMarker("mtriage")


class Plugin:
    """Annotate `options` with your own subclass of Options. The docstring's first line is the help."""

    name: ClassVar[str]
    """Its name in a config."""
    options: Options
    """Its checked options."""
    gpu: ClassVar[bool] = False
    """Whether it can run on CUDA. With `--gpu`, its `device` is then "cuda"."""
    device: str = "cpu"
    """Where its networks should run: "cpu" or "cuda"."""
    network: ClassVar[bool] = False
    """Whether its container needs the network."""
    python_packages: ClassVar[tuple[str, ...]] = ()
    """What `mtriage build` adds to its image with pip."""
    system_packages: ClassVar[tuple[str, ...]] = ()
    """What `mtriage build` adds to its image with apt-get."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def check(self) -> list[str]:
        """Runs once, before any file is opened. Return notes for the user, or raise SetupError."""
        return []

    def writes(self) -> list[Path]:
        """The folders among its options that it changes. In a container, all else is read-only."""
        return []


class Selector(Plugin, ABC):
    """Finds the files. It runs in the main process, and only reads."""

    keeps: ClassVar[Literal["files", "contents"] | None] = None
    """None mirrors the source. Otherwise the run keeps a copy of each new file, or of each new
    content whatever its name, and its results stay when the file has gone."""

    folder: Path
    """The results folder."""
    watching: bool = False
    """Whether the run has `--watch`."""
    rehearsing: bool = False
    """With `--dry-run`, nothing may be fetched or written."""

    @property
    def downloads(self) -> Path:
        """Where a selector that fetches its files puts them."""
        return self.folder / self.name / "data"

    @property
    def sampling(self) -> Sampling:
        """Which frames of the videos among the files become elements."""
        return Sampling()

    @property
    def group(self) -> str | None:
        """A name, if all the files are one group."""
        return None

    @abstractmethod
    def select(self) -> Iterator[SourceFile]:
        """Yield the files that are there now. With `--watch` it is called again and again."""

    def facts_about(self, source: str) -> dict[str, Any]:
        """Facts that a file's name alone decides. They join its `provenance` afresh in each run.

        For a selector that keeps, this also reaches the files that have left the source.
        """
        return {}

    def stored(self, files: list[SourceFile]) -> None:
        """For a selector that keeps: these files' copies and results are safely stored."""

    def notes(self) -> list[str]:
        """What the user should know of the last selection."""
        return []


class Analyser(Plugin, ABC):
    """Looks at one element at a time, in a worker process."""

    needs: tuple[str, ...] = ("image",)
    """"image", and whatever an earlier step must give, such as "detections"."""
    gives: tuple[str, ...] = ()
    """What later steps can list in their `needs`, such as "detections" or "summary"."""
    sampling: Sampling | None = None
    """Which frames of videos the whole chain gets, in place of the selector's choice."""
    files_by_parent: ClassVar[bool] = False
    """Whether the files of all the pages or frames of a file share one folder. Their names must differ."""
    derived: str = ""
    """The folder of its files, from the results folder."""

    def label_set(self) -> LabelSet:
        """Its kinds of mark, with their labels and attributes. Runs in the main process, without `setup`."""
        return LabelSet()

    def fingerprint(self) -> str:
        """Whatever else than options and code changes the findings, such as a hash of weights."""
        return ""

    def setup(self) -> None:
        """Runs once in each worker, before its first element. Load models here."""

    @abstractmethod
    def analyse(self, element: Element) -> Findings | None:
        """Raise Skip to drop the element. Any other exception fails it, and it alone."""

    def compare(self, group: list[Element]) -> Iterable[Verdict]:
        """A verdict for each element of a group, once all have been analysed and before any goes on.

        Runs in the main process, without `setup` and without pictures.
        """
        return [None] * len(group)

    @property
    def compares(self) -> bool:
        """Whether it has a `compare` of its own."""
        return type(self).compare is not Analyser.compare

    def finish(self, batch: Batch) -> Overview | None:
        """Runs in the main process after the last element, without `setup`."""
        return None


def verdicts_of(analyser: Analyser, group: list[Element]) -> list[Found]:
    """What `compare` says, as JSON."""
    return [
        {"skip": readable(str(verdict))}
        if isinstance(verdict, Skip)
        else {"data": plain(dict(verdict or {}))}
        for _, verdict in zip(group, analyser.compare(group), strict=True)
    ]


def start_analyser(analyser: Analyser) -> None:
    try:
        if analyser.device == "cuda":
            require_cuda()
        analyser.setup()
    except Exception as error:
        raise SetupError(f"cannot start: {describe(error)}") from error
