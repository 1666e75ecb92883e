"""What a person has said of one picture."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from mtriage.model.labels import MOST_CHARACTERS, LabelSet
from mtriage.model.marks import DETECTION, Detection
from mtriage.model.values import Model

MOST_MARKS = 2000


class Correction(Model):
    """All that has been said of one picture. Its ids are its own, and outlast those of any model."""

    kept: list[Detection] = Field([], max_length=MOST_MARKS)
    """Confirmed, changed or added. Later steps may fill in the attributes that one lacks, but not a null."""
    rejected: list[Detection] = Field([], max_length=MOST_MARKS)
    anchors: list[Detection] = Field([], max_length=2 * MOST_MARKS)
    """The model's marks that it names by id, as they were. By these they are found again after a new run."""
    complete: bool = False
    """Whether there is no detection but those that are kept. It says nothing of the other kinds."""
    complete_for: list[str] = Field([], max_length=MOST_MARKS)
    """The other kinds of which there is no mark but those that are kept."""
    implied: list[str] = Field([], max_length=MOST_MARKS)
    """The ids of the marks that are kept only because their kind is complete, and no longer than it is."""
    note: str = Field("", max_length=MOST_CHARACTERS)
    size: tuple[int, int] | None = None
    """The width and height that the marks refer to. A PDF's page may later be read at another resolution."""

    @property
    def is_empty(self) -> bool:
        return not (self.kept or self.rejected or self.complete_kinds or self.note)

    @property
    def complete_kinds(self) -> set[str]:
        return {*self.complete_for, *[DETECTION] * self.complete}

    @property
    def ids(self) -> set[str]:
        return {mark.id for mark in (*self.kept, *self.rejected, *self.anchors) if mark.id}

    def with_ids(self) -> "Correction":
        """Every kept mark has an id. Format 1 gave none, and a client of the HTTP API need not."""
        taken = self.ids
        free = (name for n in range(1, len(taken) + len(self.kept) + 1) if (name := f"c{n}") not in taken)
        kept = [mark if mark.id else mark.model_copy(update={"id": next(free)}) for mark in self.kept]
        return self.model_copy(update={"kept": kept})

    def fitted(self, width: int, height: int, labels: LabelSet) -> "Correction":
        """The same for the picture at another size."""
        if self.size is None or self.size == (width, height):
            return self
        factors = width / self.size[0], height / self.size[1]

        def moved(point: Sequence[float]) -> list[int]:
            return [round(value * factor) for value, factor in zip(point, factors, strict=True)]

        def scaled(mark: Detection) -> Detection:
            changes: dict[str, Any] = {
                name: moved(mark.get(name))
                for name, attribute in labels.kind(mark.kind).attributes.items()
                if attribute.type == "point" and mark.get(name)
            }
            changes["box"] = moved(mark.box[:2]) + moved(mark.box[2:])
            changes["strokes"] = [list(map(moved, stroke)) for stroke in mark.strokes]
            return Detection.model_validate(mark.model_dump() | changes)

        marks = {name: list(map(scaled, getattr(self, name))) for name in ("kept", "rejected", "anchors")}
        return self.model_copy(update={**marks, "size": (width, height)})
