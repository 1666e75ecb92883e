"""What an analyser is given, and gives back, when the whole batch is done."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from mtriage.files import encoded, file_name, portable, replacing
from mtriage.model.results import Result
from mtriage.text import readable

Answer = TypeVar("Answer")


def group_name(element: str, parent: str | None, given: str | None) -> str:
    """The selector's group; else the parent; else the subfolder; else the element stands alone."""
    return given or parent or element.rpartition("/")[0] or element


@dataclass
class Batch:
    """Every current result, in order. It can be gone through more than once."""

    results: Callable[[], Iterator[Result]]
    folder: Path
    """The results folder."""
    derived: dict[str, str] = field(default_factory=dict)
    """Text files to put in the analyser's own folder, by their paths from it."""
    writer: Callable[[str, Iterable[bytes]], None] | None = None
    """What a run writes through, so that a file which is not the analyser's own is left alone."""
    mapper: Callable[[Callable[[Result], Any]], Iterator[Any]] | None = None
    """What a run maps through, so that answers are kept."""

    def __iter__(self) -> Iterator[Result]:
        return self.results()

    def map(self, function: Callable[[Result], Answer]) -> Iterator[Answer]:
        """The function's answer for each result. A watch or a server asks only for results that have changed.

        Give the same function each time. Its answer must depend on the result alone.
        """
        return self.mapper(function) if self.mapper else map(function, self)

    def groups(self) -> dict[str, list[Result]]:
        """The pages or frames of each file, and the other files of each subfolder."""
        groups: dict[str, list[Result]] = {}
        for result in self:
            name = group_name(result["id"], result.get("parent"), result.get("group"))
            groups.setdefault(name, []).append(result)
        return groups

    def write(self, name: str, lines: Iterable[str]) -> None:
        """Replace a text file in the results folder."""
        self.write_bytes(name, encoded(lines))

    def write_bytes(self, name: str, blocks: Iterable[bytes]) -> None:
        """Replace a binary file in the results folder."""
        name = file_name(name) if readable(name) == name else portable(file_name(name))
        if self.writer:
            self.writer(name, blocks)
        else:
            with replacing(self.folder / name) as file:
                file.writelines(blocks)


@dataclass
class Overview:
    """What the report says of the archive as a whole."""

    paragraphs: list[str] = field(default_factory=list)
    """Plain text for the top of the report."""
    drawings: dict[str, str] = field(default_factory=dict)
    """For a label, SVG path data within a square from 0 to 100. It takes the place of a declared icon."""
