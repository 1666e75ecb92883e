"""Scores placement on labelled overlays: given their true marks, given spoilt ones, and through the chain.

python -m benchmarks.placing OVERLAYS [RESULTS_FOLDER ...]

OVERLAYS has train/ and val/, each with a JSON file of labels for each picture. A results folder is that of a
run on those pictures with the step `place`.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from mtriage.model.ground import SQUARE_METRES, Ground
from mtriage.model.marks import Detection
from mtriage.model.results import PlacementRecord
from mtriage.plans.placing import place

Labels = dict[str, Any]
CLOSE, WRONG = 50, 200
"""Metres."""
TRIALS = 5


def true_marks(labels: Labels) -> list[Detection]:
    """The grid marks, without their numbers, and the words; and the other marks as boxes."""
    marks = []
    for mark in labels["marks"]:
        ink = [point for stroke in mark.get("strokes", ()) for point in stroke] + mark.get("axis", [])
        points = np.array([*ink, *np.reshape(mark.get("box", mark.get("point", ())), (-1, 2))], float)
        fields: dict[str, Any] = {"strokes": mark.get("strokes", [])}
        margin = np.zeros(2)
        if mark["kind"] == "grid":
            fields["point"] = mark["point"]
        elif mark["kind"] == "text":
            angle = np.arctan2(*(points[-1] - points[0])[::-1])
            margin = np.abs([np.sin(angle), np.cos(angle)]) * mark["height"] / 2
            fields |= {"text": mark["text"], "heading": float(np.degrees(angle))}
            fields["scale"] = labels["sheet"].get("scale") if "1:" in mark["text"] else None
        if len(points):
            box = *(points.min(axis=0) - margin), *(points.max(axis=0) + margin)
            marks.append(
                Detection(id=mark["id"], kind=mark["kind"], label="other", score=1, box=box, **fields)
            )
    return marks


def spoilt(marks: list[Detection], size: tuple[int, int], random: Random) -> list[Detection]:
    """One grid mark or number in eight is missed, as many numbers are misread, and crosses are added."""
    kept = []
    for mark in marks:
        is_number = re.fullmatch(r"\d\d", mark.get("text") or "")
        if (is_number or mark.kind == "grid") and random.random() < 1 / 8:
            continue
        if is_number and random.random() < 1 / 8:
            digits = list(mark.get("text"))
            digits[random.randrange(2)] = str(random.randrange(10))
            mark = mark.model_copy(update={"text": "".join(digits)})
        kept.append(mark)
    for number in range(3):
        x, y = (random.uniform(50, side - 50) for side in size)
        strokes = [[(x - 30, y), (x + 30, y)], [(x, y - 30), (x, y + 30)]]
        fields: dict[str, Any] = {
            "box": (x - 30, y - 30, x + 30, y + 30),
            "strokes": strokes,
            "point": [x, y],
        }
        kept.append(Detection(id=f"false{number}", kind="grid", label="cross", score=0.5, **fields))
    return kept


def numbered(labels: Labels) -> list[dict[str, Any]]:
    return [
        mark for mark in labels["marks"] if mark["kind"] == "grid" and {"easting", "northing"} <= set(mark)
    ]


def is_placeable(labels: Labels) -> bool:
    """Whether it has two or more marks with legible numbers, and one level grid passes close by them all."""
    marks = numbered(labels)
    if len(marks) < 2:
        return False
    cells = np.array([(mark["easting"], mark["northing"]) for mark in marks])
    ground = ((cells - cells[0] + 50) % 100) @ (1000, 1000j)
    sheet = np.array([mark["point"] for mark in marks]) @ (1, -1j)
    fit = np.polyfit(sheet, ground, 1)
    is_one_square = np.abs(ground - ground[0]).max() < 1500
    is_level = abs(np.angle(fit[0], deg=True)) < 2
    return bool(
        not is_one_square and is_level and np.abs(np.polyval(fit, sheet) - ground).max() < 1.5 * CLOSE
    )


def misses(labels: Labels, ground: Ground) -> list[float]:
    """The metres by which each numbered grid point is out."""
    half = SQUARE_METRES / 2
    apart = [
        np.subtract(ground.at(mark["point"]), (1000 * mark["easting"], 1000 * mark["northing"]))
        for mark in numbered(labels)
    ]
    return [float(np.hypot(*((one + half) % SQUARE_METRES - half))) for one in apart]


def outcome(labels: Labels, placement: PlacementRecord | None) -> str:
    """Where the written numbers contradict each other, a placement is wrong if it goes against most."""
    placeable = is_placeable(labels)
    if (ground := Ground.of(placement)) is None:
        return "refused" if placeable else "other, refused"
    out = misses(labels, ground)
    if not out or (max(out) if placeable else np.median(out)) > WRONG:
        return "wrong"
    return "other, placed" if not placeable else "close" if max(out) <= CLOSE else "loose"


def report(title: str, outcomes: Iterable[str]) -> None:
    counts = Counter(outcomes)
    print(
        f"{title}: {counts['close']} within {CLOSE} m, {counts['loose']} within {WRONG} m and",
        f"{counts['refused']} refused; of the other sheets {counts['other, placed']} placed and",
        f"{counts['other, refused']} refused; of all, {counts['wrong']} placed wrongly",
    )


def main(overlays: Path, *folders: Path) -> None:
    lines = (line for folder in folders for line in (folder / "results.jsonl").read_bytes().splitlines())
    results = {Path(result["source"]).stem: result for result in map(json.loads, lines)}
    for split in ("train", "val"):
        sheets = {
            file.stem: json.loads(file.read_bytes()) for file in sorted((overlays / split).glob("*.json"))
        }
        print(f"{split}: {sum(map(is_placeable, sheets.values()))} of {len(sheets)} sheets can be placed")
        given = [(labels, true_marks(labels), labels["size"]) for labels in sheets.values()]
        report("  True marks", (outcome(one, place(marks, size)[0].record()) for one, marks, size in given))
        random = Random(0)
        trials = ((one, place(spoilt(marks, size, random), size)) for one, marks, size in given * TRIALS)
        report(f"  Spoilt, {TRIALS} times each", (outcome(one, got[0].record()) for one, got in trials))
        if read := sheets.keys() & results.keys():
            report(
                "  Through the chain",
                (outcome(sheets[name], results[name].get("placement")) for name in read),
            )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
