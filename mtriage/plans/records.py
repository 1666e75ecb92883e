"""What the exports and the comparison need to know of a result's marks."""

from typing import Any

from mtriage.model.ground import Point, middle
from mtriage.model.marks import DETECTION, MarkRecord, ids_in, kind_of
from mtriage.model.results import Result, all_marks
from mtriage.plans.english import words
from mtriage.plans.scores import CERTAIN

WRITING = "text", "grid"
"""The kinds that tell of the sheet, and stand for nothing on the ground."""


def attribute(mark: MarkRecord, name: str) -> Any:
    return mark.get(name)


def on_the_ground(result: Result) -> list[MarkRecord]:
    """Its tasks, units and control measures. A unit in a table of the task organisation has no place."""
    return [mark for mark in all_marks(result) if kind_of(mark) not in WRITING and not mark.get("table")]


def side_of(mark: MarkRecord, result: Result) -> str | None:
    """Its own, or else that of its units, if they agree and the link to them is certain."""
    units = ids_in(mark.get("units")) if (attribute(mark, "units_score") or 1) >= CERTAIN else []
    sides = {attribute(unit, "side") for unit in result.get("marks", ()) if unit["id"] in units}
    side: str | None = attribute(mark, "side") or (sides.pop() if len(sides) == 1 else None)
    return side


def type_of(mark: MarkRecord, result: Result) -> str:
    """Such as "enemy attack", "infantry platoon" or "phase line". One's own side goes without saying."""
    kind, side = kind_of(mark), side_of(mark, result)
    label = None if mark["label"] == "other" and kind != DETECTION else words(mark["label"])
    noun = (attribute(mark, "echelon") if kind == "unit" else None) or (None if label else kind)
    return " ".join(filter(None, [None if side == "friendly" else side, label, noun]))


def title_of(mark: MarkRecord, result: Result) -> str:
    """Its type with its name or designation, as in "objective GOLD" or "infantry platoon 2/C"."""
    designation = attribute(mark, "designation")
    own = designation and "/".join(filter(None, [designation, attribute(mark, "parent")]))
    return " ".join(filter(None, [type_of(mark, result), attribute(mark, "name") or own]))


def position_of(mark: MarkRecord) -> Point:
    x, y = attribute(mark, "point") or middle(mark["box"])
    return x, y
