"""Scores the default chain on photos of single symbols, one folder a class.

python -m benchmarks.drawn FOLDER SET
"""

import json
import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.timing import CONFIG, seconds

SECURITY = "cover", "screen", "guard"


def read(source: Path, include: str) -> dict[str, dict[str, Any]]:
    """The best detection on each photo; empty where there is none."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--source", str(source), "--folder", folder, "--set", f"local.include={include}"]
        seconds("mtriage", "run", CONFIG, *options)
        results = map(json.loads, Path(folder, "results.jsonl").read_text().splitlines())
        return {r["id"]: max(r["detections"], key=lambda found: found["score"], default={}) for r in results}


def accuracy(best: dict[str, dict[str, Any]]) -> str:
    right = sum(found.get("label") == name.split("/")[0] for name, found in best.items())
    return f"{right} of {len(best)} ({right / len(best):.1%})"


def main(folder: Path, drawn_set: str) -> None:
    upright = read(folder, f"{drawn_set}-*")
    print("As photographed:", accuracy(upright))
    chosen = [name for name, found in upright.items() if "heading" in found or name.startswith(SECURITY)]
    angles = {name: Random(name).uniform(0, 360) for name in chosen}
    with tempfile.TemporaryDirectory() as scratch:
        for name, angle in angles.items():
            photo = Image.open(folder / name).convert("RGB")
            paper = tuple(np.median(np.asarray(photo), axis=(0, 1)).astype(int).tolist())
            Path(scratch, name).parent.mkdir(exist_ok=True)
            photo.rotate(-angle, Image.Resampling.BICUBIC, expand=True, fillcolor=paper).save(
                Path(scratch, name), quality=95
            )
        turned = read(Path(scratch), "*")
    print(
        "Cover, screen and guard, turned:",
        accuracy({n: f for n, f in turned.items() if n.startswith(SECURITY)}),
    )
    errors = [
        abs((found["heading"] - upright[name]["heading"] - angles[name] + 180) % 360 - 180)
        if "heading" in found
        else 180
        for name, found in turned.items()
        if "heading" in upright[name]
    ]
    print(f"Median error of the change of heading: {median(errors):.1f} degrees, over {len(errors)} photos")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
