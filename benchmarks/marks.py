"""Units, names and grid marks against the labels in labels/tartu.

python -m benchmarks.marks DATA.yaml [--split val] [--model PACK]
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import mtriage
from mtriage.datasets.yolo import read_split
from mtriage.media import boxes
from mtriage.pack.pack import Pack

LABELS = Path(__file__).parents[1] / "labels" / "tartu"
NAMED = "task", "line", "area", "point", "obstacle"
"""A name is a legible word of two characters or more that belongs to a mark of these kinds."""
GRID_TOLERANCE = 12

Mark = dict[str, Any]
Tally = defaultdict[str, list[bool]]


def squeezed(text: str | None) -> str:
    """Spaces and punctuation are not compared."""
    return "".join(filter(str.isalnum, text or ""))


def of_kind(marks: Iterable[Mark], kind: str) -> list[Mark]:
    return [mark for mark in marks if mark["kind"] == kind]


def pair_off(closeness: Any, least: float) -> dict[int, int]:
    """For each row its column, the closest pairs first."""
    pairs: dict[int, int] = {}
    for row, column in sorted(np.argwhere(closeness >= least).tolist(), key=lambda at: -closeness[*at]):
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return pairs


def score_found(name: str, true: list[Mark], found: list[Mark], pairs: dict[int, int], tally: Tally) -> None:
    tally[f"{name}: recall"] += [at in pairs for at in range(len(true))]
    tally[f"{name}: precision"] += [at in pairs.values() for at in range(len(found))]


def score_field(name: str, true: Any, found: Any, tally: Tally) -> None:
    if true is not None:
        tally[f"{name}: right, where it is legible"].append(found == true)
    if found is not None:
        tally[f"{name}: right, where it is given"].append(found == true)


def score_units(true: list[Mark], found: list[Mark], tally: Tally) -> None:
    pairs = pair_off(
        boxes.iou(*(boxes.as_boxes([unit["box"] for unit in one]) for one in (true, found))), 0.5
    )
    score_found("units", true, found, pairs, tally)
    for row, column in pairs.items():
        for field in (
            "side",
            "label",
            "echelon",
            "designation",
            "parent",
            "strength",
            "dashed",
            "stacked",
            "table",
        ):
            score_field(
                f"unit {field}", true[row].get(field) or None, found[column].get(field) or None, tally
            )


def score_grids(true: list[Mark], found: list[Mark], tally: Tally) -> None:
    ours, theirs = (np.array([complex(*mark["point"]) for mark in one]) for one in (true, found))
    pairs = pair_off(-np.abs(ours[:, None] - theirs), -GRID_TOLERANCE)
    score_found("grid marks", true, found, pairs, tally)
    for row, column in pairs.items():
        for field in ("easting", "northing"):
            score_field("grid number", true[row].get(field), found[column].get(field), tally)
            if found[column].get(field) is not None and not found[column]["uncertain"]:
                tally["grid number: right, where it is certain"].append(
                    found[column][field] == true[row].get(field)
                )


def score_boundaries(true: list[Mark], found: list[Mark], tally: Tally) -> None:
    """One line may be several in the labels, so they match where one's box holds most of the other's."""
    true, found = ([line for line in lines if line.get("echelon")] for lines in (true, found))
    extents = (np.concatenate(line["strokes"]) for line in true)
    ours = boxes.as_boxes([(*points.min(axis=0), *points.max(axis=0)) for points in extents])
    theirs = boxes.as_boxes([line["box"] for line in found])
    shared = boxes.intersections(ours, theirs) / np.minimum.outer(boxes.areas(ours), boxes.areas(theirs))
    echelons = (np.array([line["echelon"] for line in lines], str) for lines in (true, found))
    same = (shared > 0.5) & np.equal.outer(*echelons)
    tally["boundaries with their echelon: recall"] += same.any(axis=1).tolist()
    tally["boundaries with their echelon: precision"] += same.any(axis=0).tolist()


def lies_on(word: Mark, found: Mark) -> bool:
    (left, top, right, bottom), (x, y) = found["box"], np.mean(word["axis"], axis=0)
    return bool(left - 3 <= x <= right + 3 and top - 3 <= y <= bottom + 3)


def names_of(sheet: Mark) -> list[Mark]:
    kinds = {mark["id"]: mark.get("kind", "task") for mark in (*sheet["tasks"], *sheet["marks"])}
    words = (word for word in of_kind(sheet["marks"], "text") if "?" not in word["text"])
    return [word for word in words if kinds.get(word.get("of")) in NAMED and len(squeezed(word["text"])) > 1]


def score_words(sheet: Mark, found: list[Mark], familiar: set[str], tally: Tally) -> None:
    for name in names_of(sheet):
        right = any(
            lies_on(name, word) and squeezed(word["text"]) == squeezed(name["text"]) for word in found
        )
        tally["names: read exactly"].append(right)
        if squeezed(name["text"]) not in familiar:
            tally["names that no train sheet has: read exactly"].append(right)
        if not set(re.findall(r"[^\W\d]{4,}", name["text"])) <= set(Pack().catalogue.words):
            tally["names outside the vocabulary: read exactly"].append(right)
    for word in (word for word in found if not word["uncertain"] and len(squeezed(word["text"])) > 1):
        under = [squeezed(one["text"]) for one in of_kind(sheet["marks"], "text") if lies_on(one, word)]
        tally["words: right, where they are certain"].append(
            squeezed(word["text"]) in [*under, "".join(under)]
        )


def score_sheet(sheet: Mark, found: list[Mark], familiar: set[str], tally: Tally) -> None:
    score_units(of_kind(sheet["marks"], "unit"), of_kind(found, "unit"), tally)
    score_words(sheet, of_kind(found, "text"), familiar, tally)
    score_grids(of_kind(sheet["marks"], "grid"), of_kind(found, "grid"), tally)
    score_boundaries(of_kind(sheet["marks"], "line"), of_kind(found, "line"), tally)
    scales = [word["scale"] for word in of_kind(found, "text") if word["scale"]]
    score_field("scale", sheet["sheet"].get("scale"), next(iter(scales), None), tally)


def report(tally: Tally) -> None:
    for name, cases in sorted(tally.items()):
        print(f"{name:<48}{np.mean(cases):6.1%} of {len(cases)}")
    for name in ("units", "grid marks"):
        precision, recall = (np.mean(tally[f"{name}: {part}"]) for part in ("precision", "recall"))
        print(f"{name + ': F1':<48}{2 * precision * recall / (precision + recall):6.3f}")


def labelled(split: str) -> dict[str, Mark]:
    return {file.stem: json.loads(file.read_bytes()) for file in sorted((LABELS / split).glob("*.json"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    options = {"model": str(arguments.model.resolve())} if arguments.model else {}
    chain = [{"name": "threshold"}, *({"name": name, "config": options} for name in ("yolo", "marks"))]
    source = read_split(arguments.data, arguments.split)[0].image.parent
    words = (word for sheet in labelled("train").values() for word in of_kind(sheet["marks"], "text"))
    familiar, sheets = {squeezed(word["text"]) for word in words}, labelled(arguments.split)
    tally: Tally = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        select = {"name": "local", "config": {"source": str(source)}}
        for result in mtriage.run({"folder": folder, "select": select, "analyse": chain}):
            score_sheet(sheets[Path(result["id"]).stem], list(map(dict, result["marks"])), familiar, tally)
    report(tally)


if __name__ == "__main__":
    main()
