"""What the scheduler and the workers say to each other."""

from dataclasses import dataclass, field
from typing import Protocol

from mtriage.model.state import Found, State
from mtriage.plugins.element import Place


@dataclass(slots=True)
class Task:
    """One element to take along `route`. `known` are the stored findings of its first steps."""

    number: int
    place: Place
    stamp: str
    route: tuple[int, ...]
    known: list[Found]
    state: State
    pixels: int = 0


@dataclass(slots=True)
class Outcome:
    """The findings of the steps after the known ones, as far as they got."""

    number: int
    found: list[Found] = field(default_factory=list)
    blobs: dict[str, bytes] = field(default_factory=dict)
    failure: str | None = None
    fatal: bool = False


class Executor(Protocol):
    """Where work runs."""

    def has_room(self) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self) -> list[Outcome]:
        """Wait a short while for outcomes. Every task gets one, even if its worker dies."""

    def close(self) -> None: ...


def is_final(found: Found) -> bool:
    """Whether the element goes no further: it was dropped, or its children take over."""
    return "skip" in found or "parts" in found or "children" in found


def blobs_of(found: Found) -> list[str]:
    files = [*found.get("files", {}).values(), *found.get("children", {}).values()]
    return [*files, found["preview"]] if "preview" in found else files
