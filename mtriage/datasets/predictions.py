"""Detections by group and frame, in the JSON files of Forensic Architecture's mtriage."""

import json
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, FiniteFloat

from mtriage.model.results import Result
from mtriage.plugins.batch import Batch

METADATA = "title", "description", "webpage_url", "duration", "upload_date"
"""What preds.json repeats of an element's provenance."""
SURE = 0.5

Groups = dict[str, dict[str, Any]]


class Sightings(BaseModel):
    frames: list[int] = []
    scores: list[FiniteFloat] = []


class Predictions(BaseModel, extra="allow"):
    labels: dict[str, Sightings]


def frame_numbers(group: list[Result]) -> list[int]:
    """The files' names, where they are all different numbers. Otherwise places in the group, from 1."""
    stems = [PurePosixPath(result["id"]).stem for result in group if result["id"] == result["source"]]
    numbers = [int(stem) for stem in stems if stem.isdecimal()]
    return numbers if len(set(numbers)) == len(group) else list(range(1, len(group) + 1))


def predictions(batch: Batch, step: str) -> Groups:
    """For each group of which anything was read. `labels` in the step's own data count too."""
    found = {}
    for name, members in batch.groups().items():
        # What a step dropped keeps its number, and what is no picture has none.
        group = [one for one in members if "width" in one or "parent" in one or one["status"] != "skipped"]
        labels: dict[str, dict[str, list[float]]] = {}
        for frame, result in zip(frame_numbers(group), group, strict=True):
            given: list[tuple[str, dict[str, list[float]]]] = [
                (one["label"], {"frames": [frame], "scores": [one["score"]]}) for one in result["detections"]
            ]
            for label, more in (*given, *result["data"].get(step, {}).get("labels", {}).items()):
                for key, values in labels.setdefault(label, {"frames": [], "scores": []}).items():
                    values += more[key]
        if any(result["status"] == "ok" for result in group):
            facts = group[0].get("provenance", {})
            found[name] = {"labels": labels} | {key: facts[key] for key in METADATA if key in facts}
    return found


def write_predictions(batch: Batch, step: str) -> Groups:
    found = predictions(batch, step)
    batch.derived |= {f"{name}/preds.json": json.dumps(one) for name, one in found.items()}
    return found


def flattened(groups: Groups) -> str:
    rows = [
        {"element": name, "frame": frame, "score": score, "label": label}
        for name, group in groups.items()
        for label, seen in group["labels"].items()
        for frame, score in zip(seen["frames"], seen["scores"], strict=True)
    ]
    return json.dumps(rows)


def rankings(groups: Groups, threshold: float) -> str:
    """Ties go to the group with the better score, then by name."""
    merits: dict[str, list[tuple[int, float, str]]] = {}
    for name, group in groups.items():
        for label, seen in group["labels"].items():
            count = sum(score > threshold for score in seen["scores"])
            merits.setdefault(label, []).append((-count, -max(seen["scores"], default=0), name))
    return json.dumps({label: [name for *_, name in sorted(merits[label])] for label in sorted(merits)})


def write_meta(batch: Batch, step: str) -> None:
    groups = write_predictions(batch, step)
    batch.derived["__META/flattened.json"] = flattened(groups)
    batch.derived["__META/rankings.json"] = rankings(groups, SURE)
