"""Ties each task to the units that carry it out, and to its target."""

import math
from statistics import median
from typing import Any

from mtriage.model.marks import DETECTION, Detection
from mtriage.plans.scores import LIKELY, Pair, eased, with_rivals
from mtriage.plans.shapes import Shape, led_to
from mtriage.plans.sheet import Sheet, is_settled

REACH = 4
"""In frames: a unit that is farther from a task can only be tied to it by a leader line."""
CLOSE_SECOND = 0.1
"""A further unit shares a task only if its probability is within this of the best one's."""


def post_of(task: Shape, stance: str) -> complex:
    """Where the task's unit is expected."""
    return {"tail": task.tail, "behind": task.rear, "middle": task.middle}.get(stance, task.centre)


def unit_pair(task: Shape, stance: str, unit: Shape, frame: float, leads: list[complex]) -> Pair | None:
    """`frame` is the usual size of the sheet's frames, and `leads` are the far ends of the unit's lines.

    A unit whose leader line ends at the task counts as standing at that end.
    """
    post = post_of(task, stance)
    ends = [end for end in leads if task.outside(end) < frame and abs(end - post) < abs(unit.centre - post)]
    if not ends and not task.is_within(REACH * frame, unit):
        return None
    place = min(ends, key=lambda end: abs(end - post), default=unit.centre)
    scale = math.sqrt(frame * max(frame, task.size / 2))
    away, gap = eased(abs(place - post) / scale), eased((task.to(place) if ends else task.gap(unit)) / frame)
    at_head = stance == "tail" and abs(place - task.front) < 1.5 * frame
    inside = stance == "tail" and not (ends or at_head) and task.surrounds(place, 2 * frame)
    # Units march in the rear half of an arrow. Those farther on stand on ground that it passes over.
    if inside and abs(place - post) < abs(place - task.front):
        away = 0.4
    offset = (place - post) / task.forward / scale if task.forward else 0j
    features = {
        "away": away,
        "gap": gap,
        "in_front": eased(max(offset.real, 0)) * (stance == "behind"),
        "aside": eased(abs(offset.imag)) * (stance == "behind"),
        "in_rear": (offset.real < 0) * (stance == "behind"),
        "at_head": at_head,
        "led": bool(ends),
        stance: 1.0,
    }
    return Pair(task.mark.id, unit.mark.id, away + gap + 0.4 * bool(ends), features)


def unit_pairs(sheet: Sheet) -> list[Pair]:
    units = [unit for unit in sheet.shapes_of("unit") if not unit.mark.get("table")]
    if not units:
        return []
    frame = median(unit.size for unit in units)
    leaders = [
        line for line in sheet.shapes_of("line") if line.size < 12 * frame and not line.mark.get("name")
    ]
    has_own = any(unit.mark.get("side") == "friendly" for unit in units)
    pairs = []
    for unit in units:
        leads = [end for _, end in led_to(unit, leaders, 0.35 * frame)]
        for task in sheet.shapes_of(DETECTION):
            if pair := unit_pair(task, sheet.usage(task.mark).unit, unit, frame, leads):
                # Among own forces, an enemy that is not behind a task is more often what it is aimed at.
                is_enemy = unit.mark.get("side") == "enemy"
                pair.features["opposed"] = has_own and is_enemy and not pair.features["in_rear"]
                pairs.append(pair)
    return with_rivals(pairs)


def target_pairs(sheet: Sheet) -> list[Pair]:
    pairs = []
    for task in sheet.shapes_of(DETECTION):
        usage, reach = sheet.usage(task.mark), task.size
        for place in sheet.shapes_of("area", "point") if usage.target is not None else ():
            if not task.is_within(1.5 * reach, place):
                continue
            away = eased(4 * place.outside(task.front) / reach)
            offset = (place.centre - task.front) / task.forward if task.forward else 0j
            features = {
                "away": away,
                "centre": eased(2 * abs(place.centre - task.front) / (reach + place.size)),
                "aim": offset.real / max(abs(offset), 1),
                "holds_front": place.depth(task.front) > 0,
                "holds_rear": place.depth(post_of(task, usage.unit)) > 0,
                "larger": min(abs(math.log(place.size / reach)), 3),
                "named": bool(place.mark.get("name")),
                place.mark.kind: 1.0,
                "prefixed": bool(place.mark.get("prefix")),
            }
            pairs.append(Pair(task.mark.id, place.mark.id, away + features["centre"], features))
    return with_rivals(pairs)


def likely(pairs: list[Pair], link: str) -> dict[str, dict[str, float]]:
    """For each task, the probabilities of the marks that it is likely to be tied to, best first."""
    found: dict[str, dict[str, float]] = {}
    for probability, pair in sorted(((p.probability(link), p) for p in pairs), key=lambda both: -both[0]):
        if probability >= LIKELY:
            found.setdefault(pair.source, {})[pair.target] = probability
    return found


def enemy_at(task: Detection, units: list[Detection], sheet: Sheet) -> dict[str, float]:
    """The one unit of the other side that the task's head touches, if the task's own side is known."""
    sides = {unit.get("side") for unit in units}
    front = sheet.shapes[task.id].front
    struck = [
        unit.mark.id
        for unit in sheet.shapes_of("unit")
        if len(sides) == 1
        and {*sides, unit.mark.get("side")} == {"friendly", "enemy"}
        and not unit.mark.get("table")
        and unit.outside(front) < unit.size / 2
    ]
    return {struck[0]: LIKELY} if len(struck) == 1 and sheet.usage(task).target is not None else {}


def task_links(sheet: Sheet) -> dict[str, dict[str, Any]]:
    """By a task's id, its `units` and `target`, with their probabilities."""
    doers, targets = likely(unit_pairs(sheet), "units"), likely(target_pairs(sheet), "target")
    updates: dict[str, dict[str, Any]] = {}
    for task in sheet.tasks:
        changes = updates[task.id] = {}
        units = sheet.linked(task, "units")
        if not is_settled(task, "units") and (found := doers.get(task.id)):
            best = max(found.values())
            units = [sheet.marks[name] for name in found if found[name] >= best - CLOSE_SECOND]
            units = [unit for unit in units if unit.get("side") == units[0].get("side")]
            weakest = min(found[unit.id] for unit in units)
            changes |= {"units": [unit.id for unit in units], "units_score": round(weakest, 2)}
        if not is_settled(task, "target") and (aims := targets.get(task.id) or enemy_at(task, units, sheet)):
            target, probability = next(iter(aims.items()))
            changes |= {"target": target, "target_score": round(probability, 2)}
    return {name: changes for name, changes in updates.items() if changes}
