"""Reads the letters that tell look-alike symbols apart."""

from functools import cache
from pathlib import Path
from typing import cast

import numpy as np

from mtriage import Detection, Element, Findings
from mtriage.media import boxes, ink, tesseract
from mtriage.pack.fusion import Evidence, decide
from mtriage.pack.letters import WORTH_READING, Letters, cut_out, read_letters
from mtriage.pack.pack import Pack
from mtriage.pack.symbol import fields_of
from mtriage.pack.views import Pyramid, Strokes

WORTH_TESSERACT = 0.15
"""Below this score, no reading of its letter brings a candidate near the cut-off."""


@cache
def pack_at(folder: str, device: str = "cpu") -> Pack:
    return Pack(Path(folder) if folder else None, device)


def choices(candidate: Detection) -> list[str]:
    """The letters that would tell the candidate from its look-alikes."""
    if candidate.pack is None or candidate.score < WORTH_READING:
        return []
    return list(pack_at(candidate.pack).catalogue.look_alikes(candidate.label))


def ask_tesseract(
    page: Pyramid, pen: float, located: dict[int, tuple[Letters, Strokes]]
) -> dict[int, dict[str, float]]:
    """Each candidate's best confidence in each of its letters. Of a letter's four turns, one is upright."""
    owners, crops = [], []
    for index, (letters, strokes) in located.items():
        for box in boxes.as_boxes(letters.boxes):
            window = boxes.around(boxes.centres(box), boxes.sizes(box).clip(1) * 1.1)
            crop = cut_out(page, window, 64 / boxes.sizes(window).max(), strokes, pen)
            crops += [np.ascontiguousarray(np.rot90(crop, turn)) for turn in range(4)]
            owners += [index] * 4
    opinions: dict[int, dict[str, float]] = {index: {} for index in owners}
    for index, (letter, confidence) in zip(
        owners, tesseract.read_characters(crops) if crops else [], strict=True
    ):
        if letter in located[index][0].scores and confidence > opinions[index].get(letter, 0):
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
    located: dict[int, tuple[Letters, Strokes]] = {}
    for index, letters in lettered.items():
        box = element.to_image(candidates[index].box)
        strokes = element.strokes_to_image(candidates[index].strokes)
        pack = pack_at(candidates[index].pack or "", device)
        located[index] = read_letters(page, pen, box, strokes, letters, pack), strokes
    likely = {
        index: one
        for index, one in located.items()
        if candidates[index].score >= WORTH_TESSERACT and min(map(len, lettered[index])) == 1
    }
    opinions = ask_tesseract(page, pen, likely) if with_tesseract else {}
    for index, (found, _) in located.items():
        pack = pack_at(candidates[index].pack or "")
        evidence = cast(Evidence, candidates[index].evidence | {"glyph": found.scores})
        if index in opinions:
            evidence["tesseract"] = opinions[index]
        verdict = fields_of(decide(evidence, pack.catalogue, pack.manifest), pack)
        verdict["letter_box"] = (
            element.to_source(found.boxes[0]) if verdict["letter"] and found.boxes else None
        )
        if pack.catalogue.symbols[verdict["label"]].always_dashed:
            verdict["dashed"] = None
        candidates[index] = candidates[index].model_copy(update=verdict | {"evidence": evidence})
    return Findings(detections=sorted(candidates, key=lambda candidate: -candidate.score), replace=True)
