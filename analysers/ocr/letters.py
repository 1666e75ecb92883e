"""Reads the letters that tell look-alike symbols apart."""

from functools import cache
from pathlib import Path

import numpy as np

from mtriage import Detection, Element, Findings
from mtriage.media import boxes, ink, tesseract
from mtriage.pack.fusion import fuse, weigh
from mtriage.pack.letters import Letters, read_letters
from mtriage.pack.pack import Pack
from mtriage.pack.views import Pyramid

WORTH_READING = 0.06
WORTH_TESSERACT = 0.15
"""Below this score, no reading of its letter brings a candidate near the cut-off."""


@cache
def pack_at(folder: str, device: str = "cpu") -> Pack:
    return Pack(Path(folder) if folder else None, device)


def is_hurried(candidate: Detection) -> bool:
    return bool(candidate.evidence.get("hurried"))


def is_for_tesseract(candidate: Detection, found: Letters) -> bool:
    """Whether it may add something. In a hurry, only where it could change the label."""
    if candidate.score < WORTH_TESSERACT or min(map(len, found.scores)) > 1:
        return False
    if not is_hurried(candidate):
        return True
    pack = pack_at(candidate.pack or "")
    evidence = candidate.evidence | {"glyph": found.scores}
    labels = {
        weigh(evidence | {"tesseract": {letter: 1}}, pack.catalogue, pack.calibration).label
        for letter in found.scores
    }
    return len(labels) > 1


def choices(candidate: Detection) -> list[str]:
    """The letters that would tell the candidate from its look-alikes."""
    if candidate.pack is None or candidate.score < WORTH_READING:
        return []
    return list(pack_at(candidate.pack).catalogue.look_alikes(candidate.label))


def ask_tesseract(page: Pyramid, located: dict[int, Letters]) -> dict[int, dict[str, float]]:
    """Each candidate's best confidence in each of its letters, over four turns of each glyph."""
    owners, crops = [], []
    for index, letters in located.items():
        for box in boxes.as_boxes(letters.boxes):
            window = boxes.around(boxes.centres(box), boxes.sizes(box).clip(1) * 1.1)
            width, height = np.ceil(boxes.sizes(window) * 64 / boxes.sizes(window).max()).astype(int).tolist()
            crops += [
                np.ascontiguousarray(np.rot90(page.cut(window, width, height), turn)) for turn in range(4)
            ]
            owners += [index] * 4
    opinions: dict[int, dict[str, float]] = {index: {} for index in owners}
    for index, (letter, confidence) in zip(
        owners, tesseract.read_characters(crops) if crops else [], strict=True
    ):
        if letter in located[index].scores and confidence > opinions[index].get(letter, 0):
            opinions[index][letter] = confidence
    return opinions


def read_symbols(element: Element, device: str, with_tesseract: bool) -> Findings | None:
    candidates = list(element.candidates)
    lettered = {
        index: letters for index, candidate in enumerate(candidates) if (letters := choices(candidate))
    }
    if not lettered:
        return None
    coverage = ink.coverage(element.image)
    page, pen = Pyramid(coverage), ink.pen_width(coverage)
    located = {
        index: read_letters(
            page,
            pen,
            element.to_image(candidates[index].box),
            letters,
            pack_at(candidates[index].pack or "", device),
            is_hurried(candidates[index]),
        )
        for index, letters in lettered.items()
    }
    likely = {index: found for index, found in located.items() if is_for_tesseract(candidates[index], found)}
    opinions = ask_tesseract(page, likely) if with_tesseract else {}
    for index, found in located.items():
        pack = pack_at(candidates[index].pack or "")
        evidence = candidates[index].evidence | {"glyph": found.scores}
        if index in opinions:
            evidence["tesseract"] = opinions[index]
        verdict = fuse(evidence, pack.catalogue, pack.calibration)
        verdict["letter_box"] = (
            element.to_source(found.boxes[0]) if verdict["letter"] and found.boxes else None
        )
        if pack.catalogue.symbols[verdict["label"]].always_dashed:
            verdict["dashed"] = None
        candidates[index] = candidates[index].model_copy(update=verdict | {"evidence": evidence})
    return Findings(detections=sorted(candidates, key=lambda candidate: -candidate.score), replace=True)
