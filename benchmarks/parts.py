"""What each part of the reading adds, and how well true boxes of a lettered family are named.

python -m benchmarks.parts DATA.yaml
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtriage.datasets.yolo import read_split
from mtriage.evaluation.metrics import Guess, Page, score
from mtriage.media import boxes, ink
from mtriage.media.decode import read_picture
from mtriage.pack import fusion
from mtriage.pack.letters import read_letters
from mtriage.pack.naming import name
from mtriage.pack.pack import Pack
from mtriage.pack.reading import EFFORTS, read_page
from mtriage.pack.views import Pyramid

SECURITY = {"C": "cover", "G": "guard", "S": "screen"}


def main(data: Path) -> None:
    pack, normal = Pack(), EFFORTS["normal"]
    catalogue, calibration = pack.catalogue, pack.calibration
    pages: dict[str, list[Page]] = defaultdict(list)
    named = []
    for overlay in read_split(data, "val"):
        coverage = ink.coverage(read_picture(overlay.image))
        truth, page = overlay.boxes(*coverage.shape[::-1]), Pyramid(coverage)
        rows: dict[str, list[Guess]] = {
            "Classifier's score, one look": [],
            "Three looks": [],
            "Fitted score": [],
        }
        for row, effort in zip(rows, (replace(normal, turns=()), normal), strict=False):
            for candidate in read_page(coverage, pack, effort):
                label, chance = next(iter(candidate.evidence["classifier"].items()))
                rows[row].append(Guess(label, chance, candidate.box))
                if effort is normal:
                    verdict = fusion.fuse(candidate.evidence, catalogue, calibration)
                    rows["Fitted score"].append(Guess(verdict["label"], verdict["score"], candidate.box))
        for row, guesses in rows.items():
            kept = [g._replace(reported=g.score >= calibration.cutoff) for g in guesses]
            pages[row].append(Page(truth, kept))
        for label, box in (labelled for labelled in truth if labelled[0] in SECURITY.values()):
            chances = name(page, boxes.as_boxes(box), pack.network("classifier"), (0, *normal.turns)).chances[
                0
            ]
            evidence = {
                "classifier": {one: float(chances[catalogue.labels.index(one)]) for one in SECURITY.values()},
                "glyph": read_letters(page, ink.pen_width(coverage), box, list(SECURITY), pack).scores,
            }
            named.append(
                fusion.fuse(evidence | {"detector": {}, "alone": False}, catalogue, calibration)["label"]
                == label
            )
    for row, results in pages.items():
        figures = score(results).overall
        print(f"{row}: F1 {figures.f1:.3f}, mAP50 {figures.map50:.3f}")
    print(f"True cover, screen and guard boxes, given the family: {np.sum(named)} of {len(named)} right")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
