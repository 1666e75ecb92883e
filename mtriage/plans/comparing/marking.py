"""Sets an answer against a model answer: what it has, lacks, adds or has put elsewhere."""

import math
from typing import Literal, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import linear_sum_assignment

from mtriage.model.ground import Ground, Point, compass_point, extent_of, lines_of
from mtriage.model.marks import DETECTION, MarkRecord, kind_of
from mtriage.model.results import Result
from mtriage.plans.comparing.frames import moved, shift_to
from mtriage.plans.records import attribute, on_the_ground, position_of, side_of, title_of
from mtriage.plans.shapes import sampled

Verdict = Literal["has", "elsewhere", "lacks", "adds"]
NEAR = 250
"""The metres within which a mark is in the model's place, beyond the errors of the two placements."""
APART, MISNAMED = 1e12, 1e6
"""Costs in metres: of pairing marks that cannot be the same, and those whose writing differs."""


class Item(NamedTuple):
    """A task, a unit or a named control measure."""

    mark: MarkRecord
    title: str
    side: str | None
    places: list[Point]
    """In the model answer's metres: its middle, or points along a line. Empty if they are not known."""


class Difference(NamedTuple):
    verdict: Verdict
    title: str
    """As the model answer has it, if it does."""
    uncertain: bool
    metres: float | None = None
    direction: str | None = None
    """From the model's mark to the answer's."""


def along(mark: MarkRecord) -> list[Point]:
    return [(place.real, place.imag) for place in sampled(lines_of(mark)).tolist()]


def items_of(result: Result, shift: Point | None) -> list[Item]:
    ground, items = Ground.of(result.get("placement")), []
    for mark in on_the_ground(result):
        if kind_of(mark) in (DETECTION, "unit") or mark.get("name"):
            points = along(mark) if kind_of(mark) == "line" else [position_of(mark)]
            places = [moved(ground.at(point), shift) for point in points] if ground and shift else []
            items.append(Item(mark, title_of(mark, result), side_of(mark, result), places))
    return items


def step_between(model: list[Point], answer: list[Point]) -> Point:
    """Lines are drawn to any length, so the step is the median one from the shorter to the longer."""
    steps = np.array(answer)[None] - np.array(model)[:, None]
    medians = []
    for one_way in (steps, steps.swapaxes(0, 1)):
        nearest = one_way[np.arange(len(one_way)), np.linalg.norm(one_way, axis=2).argmin(axis=1)]
        medians.append(nearest[np.linalg.norm(nearest, axis=1).argsort()[len(nearest) // 2]])
    east, north = min(medians, key=lambda step: math.hypot(*step)).tolist()
    return east, north


def are_alike(first: str, second: str) -> bool:
    """One letter of a longer name may have been misread. A last character may be what tells two apart."""
    is_long = min(len(first), len(second)) > 3 and not (len(first.split()[-1]) == 1 or first[-1].isdigit())
    return Levenshtein.distance(first, second) <= is_long


def cost(model: Item, answer: Item) -> float:
    """What was not read on one sheet does not count against a pair."""

    def differ(name: str) -> bool:
        values = [attribute(item.mark, name) for item in (model, answer)]
        return all(values) and values[0] != values[1]

    kind, labels = kind_of(model.mark), {model.mark["label"], answer.mark["label"]}
    if kind != kind_of(answer.mark) or len({model.side, answer.side} - {None}) > 1:
        return APART
    if kind not in (DETECTION, "unit") and not are_alike(
        *(attribute(one.mark, "name") for one in (model, answer))
    ):
        return APART
    if len(labels if kind == DETECTION else labels - {"other"}) > 1 or differ("echelon"):
        return APART
    metres = math.hypot(*step_between(model.places, answer.places)) if model.places and answer.places else 0
    return (
        min(metres, MISNAMED / 2)
        + MISNAMED * (differ("designation") + differ("name"))
        + answer.mark["uncertain"]
    )


def paired(model: Item, answer: Item, near: float) -> Difference:
    uncertain = model.mark["uncertain"] or answer.mark["uncertain"]
    if not model.places or not answer.places:
        return Difference("has", model.title, uncertain)
    metres = math.hypot(*(step := step_between(model.places, answer.places)))
    return Difference(
        "has" if metres <= near else "elsewhere", model.title, uncertain, metres, compass_point(*step)
    )


def differences(model: Result, answer: Result) -> list[Difference]:
    """One for each of the model answer's marks, in its order, and then one for each that the answer adds."""
    home, extent = extent_of(model), extent_of(answer)
    wanted, given = items_of(model, (0, 0)), items_of(answer, home and extent and shift_to(home, extent))
    costs = np.array([[cost(one, other) for other in given] for one in wanted]).reshape(
        len(wanted), len(given)
    )
    pairs = {
        row: column
        for row, column in zip(*linear_sum_assignment(costs), strict=True)
        if costs[row, column] < APART
    }
    near = NEAR + math.hypot(*(result.get("placement", {}).get("error", 0) for result in (model, answer)))
    found = [
        paired(item, given[pairs[row]], near)
        if row in pairs
        else Difference("lacks", item.title, item.mark["uncertain"])
        for row, item in enumerate(wanted)
    ]
    added = (item for column, item in enumerate(given) if column not in pairs.values())
    return found + [Difference("adds", item.title, item.mark["uncertain"]) for item in added]
