"""What an analyser is given, and gives back, when the whole batch is done."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from mtriage.plugins.findings import file_name
from mtriage.store.files import write_lines

Result = dict[str, Any]
"""One line of results.jsonl."""


@dataclass
class Batch:
    """Every current result, in order. It can be gone through more than once."""

    results: Callable[[], Iterator[Result]]
    folder: Path

    def __iter__(self) -> Iterator[Result]:
        return self.results()

    def groups(self) -> Iterator[list[Result]]:
        """The children of each parent, such as the pages of a PDF. Any other element is alone."""
        for _, group in groupby(self, lambda result: result.get("parent", result["id"])):
            yield list(group)

    def write(self, name: str, lines: Iterable[str]) -> None:
        """Replace a text file in the results folder."""
        write_lines(self.folder / file_name(name), lines)


@dataclass
class Overview:
    """What the report says of the archive as a whole."""

    paragraphs: list[str] = field(default_factory=list)
    drawings: dict[str, str] = field(default_factory=dict)
    """For a label, SVG path data within a square from 0 to 100."""
