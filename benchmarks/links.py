"""Scores the links from tasks to their units and targets, and the names of marks.

python -m benchmarks.links IMAGES LABELS [RESULTS]
python -m benchmarks.links IMAGES LABELS --fit

IMAGES is a split of a YOLO data set, and LABELS the folder of its other marks. RESULTS is the results.jsonl
of a run on those images. `--fit` writes mtriage/plans/weights.py.
"""

import cmath
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from mtriage import Detection
from mtriage.datasets.yolo import Labelled, read_split
from mtriage.media import boxes, decode, ink
from mtriage.pack import views
from mtriage.pack.classification import classify
from mtriage.pack.pack import Pack
from mtriage.plans import weights
from mtriage.plans.linking import applied, links_of
from mtriage.plans.naming import name_pairs, names
from mtriage.plans.phrases import phrases_of
from mtriage.plans.scores import CERTAIN, Pair
from mtriage.plans.sheet import MEASURES, Sheet
from mtriage.plans.tasking import target_pairs, unit_pairs

Truth = dict[str, dict[str, Any]]
"""The labelled marks of a sheet, by id."""


def headings_of(image: Path, found: list[Any], pack: Pack) -> list[float]:
    """The labels have no headings, so the classifier gives them."""
    page = views.Pyramid(ink.coverage(ink.separate(decode.read_part(image, None, None).pixels)))
    windows = views.crop_windows(boxes.as_boxes(found))
    steps = classify(page.crops(windows), windows, pack.network("classifier"), (0, 2)).headings
    return [math.degrees(math.atan2(x, -y)) % 360 for x, y in steps.tolist()]


def truth_of(sample: Labelled, labels: Path, pack: Pack) -> Truth:
    stored = json.loads((labels / f"{sample.image.stem}.json").read_text(encoding="utf-8"))
    truth = {
        mark["id"]: {name: value for name, value in mark.items() if value is not None}
        for mark in stored["tasks"] + stored["marks"]
        if mark.get("kind") != "task"
    }
    tasks = sample.boxes(*stored["size"])
    headings = headings_of(sample.image, [box for _, box in tasks], pack) if tasks else []
    for number, ((label, box), heading) in enumerate(zip(tasks, headings, strict=True), start=1):
        task = truth.setdefault(f"t{number}", {"id": f"t{number}"})
        task |= {"kind": "detection", "label": label, "box": box}
        task["heading"] = heading if pack.catalogue.symbols[label].directed else None
    for mark in truth.values():
        if axis := mark.get("axis"):
            start, end = complex(*axis[0]), complex(*axis[-1])
            up = cmath.rect(mark["height"] / 2, cmath.phase(end - start) + math.pi / 2)
            corners = start + up, end + up, end - up, start - up, start + up
            mark["strokes"] = [[(corner.real, corner.imag) for corner in corners]]
            mark["heading"] = math.degrees(cmath.phase(end - start))
        if "box" not in mark:
            points = np.concatenate(mark.get("strokes") or [[mark["point"]]])
            mark["box"] = (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
    return truth


def unlinked(truth: Truth) -> list[Detection]:
    """The true marks as a reader would give them: with no names, no links and no finer labels."""
    marks = []
    for mark in truth.values():
        kind = mark["kind"]
        seen = "id", "kind", "box", "strokes", "heading", "side", "table", "text"
        fields = {name: mark[name] for name in seen if name in mark}
        if truth.get(mark.get("of", ""), {}).get("kind") in ("unit", "grid"):
            fields["of"] = mark["of"]
        marks.append(Detection(**fields, label=mark["label"] if kind == "detection" else kind, score=1))
    return marks


def matches(marks: list[Detection], truth: Truth) -> dict[str, str]:
    """The true id of each mark that overlaps one of its kind by half."""
    true = list(truth.values())
    overlaps = boxes.iou(boxes.as_boxes([m.box for m in marks]), boxes.as_boxes([m["box"] for m in true]))
    found: dict[str, str] = {}
    for row, column in sorted(np.argwhere(overlaps >= 0.5).tolist(), key=lambda at: -overlaps[*at]):
        mark, other = marks[row], true[column]
        if mark.kind == other["kind"] and mark.id not in found and other["id"] not in found.values():
            found[mark.id] = other["id"]
    return found


def counted(marks: list[Detection], truth: Truth, true_id: dict[str, str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    ours = {true_id[mark.id]: mark for mark in marks if mark.id in true_id}
    for true in truth.values():
        mark = ours.get(true["id"])
        if true["kind"] == "detection" and true.get("plain", True):
            units = {true_id.get(name) for name in mark.linked("units")} if mark else set()
            wrong = bool(units - {*true.get("units", ())})
            certain = bool(mark and units and mark.get("units_score") >= CERTAIN)
            case = "with a unit" if true.get("units") else "with no unit"
            counts[f"Tasks {case}"] += 1
            counts[f"Tasks {case}: a wrong unit is named"] += wrong
            counts[f"Tasks {case}: a wrong unit is named without doubt"] += wrong and certain
            if mark and true.get("units"):
                counts[f"Tasks {case}: the task is right"] += mark.label == true["label"]
                counts[f"Tasks {case}: both are right"] += mark.label == true["label"] and bool(units) > wrong
        if true["kind"] == "detection":
            target = mark and mark.get("target") and true_id.get(mark.get("target"), "another")
            case = "with a target" if true.get("target") else "with no target"
            counts[f"Tasks {case}"] += 1
            counts[f"Tasks {case}: it is right"] += bool(target) and target == true.get("target")
            counts[f"Tasks {case}: another is named"] += bool(target) and target != true.get("target")
        if true["kind"] in ("detection", *MEASURES):
            name, prefix = (mark.get("name"), mark.get("prefix")) if mark else (None, None)
            said = {(text or "").replace(" ", "") for text in (name or prefix, f"{prefix}{name}")}
            right = "name" in true and true["name"].replace(" ", "") in said
            case = "with a name" if "name" in true else "with no name"
            counts[f"Marks {case}"] += 1
            counts[f"Marks {case}: it is right"] += right
            counts[f"Marks {case}: another is given"] += bool(name) and not right
    return counts


def show(title: str, counts: Counter[str]) -> None:
    print(title)
    for name, count in sorted(counts.items()):
        whole, _, part = name.partition(": ")
        if not ("with no" in whole and "right" in part):
            print(f"    {part}: {count} ({count / counts[whole]:.0%})" if part else f"  {whole}: {count}")


def measure(truths: dict[str, Truth], results: dict[str, list[Detection]]) -> None:
    given: Counter[str] = Counter()
    read: Counter[str] = Counter()
    for stem, truth in truths.items():
        found = results.get(stem, [])
        true_id = matches(found, truth)
        read.update(counted(found, truth, true_id))
        for task in (mark for mark in found if mark.id in true_id and mark.kind == "detection"):
            truth[true_id[task.id]].setdefault("strokes", task.strokes)  # The tasks of val have none.
        marks = unlinked(truth)
        given.update(counted(applied(marks, links_of(marks)), truth, {name: name for name in truth}))
    show("Given the true marks", given)
    if results:
        show("Through the chain", read)


def examples(truth: Truth, random: Random) -> Iterator[tuple[str, Pair, bool]]:
    """Pairs, and whether each is true. Marks are left out at random, as a reader misses some."""
    for missed in (0, 0.15, 0.15, 0.3):
        marks = [mark for mark in unlinked(truth) if random.random() >= missed]
        sheet = Sheet(marks)
        for pair in name_pairs(phrases_of(sheet), sheet):
            owner = truth[pair.target]
            is_named = "name" in owner or owner.get("label") in sheet.briefing.prefixes.values()
            yield "name", pair, is_named and truth[pair.source].get("of") == pair.target
        sheet = Sheet(applied(marks, names(sheet)) if "name" in weights.WEIGHTS else marks)
        for pair in unit_pairs(sheet):
            is_true = pair.target in truth[pair.source].get("units", ())
            if truth[pair.source].get("plain", True) or not is_true:
                yield "units", pair, is_true
        for pair in target_pairs(sheet):
            yield "target", pair, pair.target == truth[pair.source].get("target")


def fit(truths: dict[str, Truth]) -> None:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    lines = ['"""The weights of `scores`, as `python -m benchmarks.links --fit` writes them."""', ""]
    lines.append("WEIGHTS: dict[str, dict[str, float]] = {")
    rows = [row for stem, truth in truths.items() for row in examples(truth, Random(stem))]
    for link in ("name", "units", "target"):
        table = DictVectorizer()
        features = table.fit_transform([pair.features for name, pair, _ in rows if name == link])
        model = LogisticRegression(C=0.7, max_iter=1000)
        model.fit(features, [is_true for name, _, is_true in rows if name == link])
        fitted = [("bias", model.intercept_[0]), *zip(table.feature_names_, model.coef_[0], strict=True)]
        lines += [
            f'    "{link}": {{',
            *(f'        "{name}": {value:.2f},' for name, value in fitted),
            "    },",
        ]
    Path(weights.__file__).write_text("\n".join([*lines, "}", ""]), encoding="utf-8")


def read_results(path: Path) -> dict[str, list[Detection]]:
    return {
        Path(result["id"]).stem: [
            Detection(**mark) for mark in result["detections"] + result.get("marks", [])
        ]
        for result in map(json.loads, path.read_bytes().splitlines())
    }


def main(images: str, labels: str, last: str | None = None) -> None:
    pack = Pack()
    truths = {one.image.stem: truth_of(one, Path(labels), pack) for one in read_split(Path(images), "")}
    if last == "--fit":
        fit(truths)
    else:
        measure(truths, read_results(Path(last)) if last else {})


if __name__ == "__main__":
    main(*sys.argv[1:])
