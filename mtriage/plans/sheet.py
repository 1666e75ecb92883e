"""A sheet's marks, with what their pack says of them."""

from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from mtriage.errors import SetupError
from mtriage.model.marks import DETECTION, Detection
from mtriage.pack.briefing import Briefing, Usage
from mtriage.pack.pack import Pack
from mtriage.plans.shapes import Shape

MEASURES = "area", "line", "point", "obstacle"
"""The kinds of control measure."""
PLAIN = Usage()


@lru_cache(maxsize=8)
def briefing_of(pack: str) -> Briefing:
    """That of the pack which ships serves one that has none, or that has been moved."""
    with suppress(SetupError):
        if pack and (own := Pack(Path(pack)).catalogue.briefing):
            return own
    return Pack().catalogue.briefing or Briefing()


def fingerprint() -> str:
    """Of the shipped briefing. Another pack's counts towards the step that read with it."""
    return briefing_of("").model_dump_json()


def is_settled(mark: Detection, name: str) -> bool:
    """Whether an earlier step or a person has given an attribute. A person may also have emptied it."""
    return bool(mark.get(name)) or (mark.corrected and name in mark.attributes)


class Sheet:
    def __init__(self, marks: list[Detection]) -> None:
        self.marks = {mark.id: mark for mark in marks}
        self.briefing = briefing_of(next((mark.pack for mark in marks if mark.pack), ""))

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return {name: Shape(mark) for name, mark in self.marks.items()}

    def of_kind(self, *kinds: str) -> list[Detection]:
        return [mark for mark in self.marks.values() if mark.kind in kinds]

    def shapes_of(self, *kinds: str) -> list[Shape]:
        return [self.shapes[mark.id] for mark in self.of_kind(*kinds)]

    @property
    def tasks(self) -> list[Detection]:
        return self.of_kind(DETECTION)

    def usage(self, task: Detection) -> Usage:
        return self.briefing.tasks.get(task.label, PLAIN)

    def linked(self, mark: Detection, link: str) -> list[Detection]:
        return [self.marks[name] for name in mark.linked(link) if name in self.marks]
