"""Reads the letters that tell look-alike symbols apart."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np

from mtriage import Detection, Element, Findings
from mtriage.media import ink, tesseract
from mtriage.media.ink import Pixels
from mtriage.pack.cutouts import Axes
from mtriage.pack.fusion import Decision, Evidence, decide
from mtriage.pack.letters import WORTH_READING, Letters, letter_pictures, read_letters, recognise_letters
from mtriage.pack.pack import Pack
from mtriage.pack.sheet import way_up
from mtriage.pack.symbol import fields_of
from mtriage.pack.views import Pyramid, Strokes

WORTH_OPINIONS = 0.15
"""Below this score, no reading of its letter brings a candidate near the cut-off."""
BEYOND_THE_RECOGNISER, BEYOND_TESSERACT = 100, 10
"""The lead in odds over the next label from which each reader can hardly change the score."""


@cache
def pack_at(folder: str, device: str = "cpu") -> Pack:
    return Pack(Path(folder) if folder else None, device)


def choices(candidate: Detection) -> list[str]:
    """The letters that would tell the candidate from its look-alikes."""
    if candidate.pack is None or candidate.score < WORTH_READING:
        return []
    return list(pack_at(candidate.pack).catalogue.look_alikes(candidate.label))


def ask_tesseract(pictures: dict[int, list[Pixels]], is_upright: bool) -> dict[int, dict[str, float]]:
    """Each candidate's best confidence in each letter. If the way up is not known, four turns are read."""
    turns = range(1 if is_upright else 4)
    crops = [(index, np.rot90(one, turn)) for index, own in pictures.items() for one in own for turn in turns]
    read = tesseract.read_characters([np.ascontiguousarray(crop) for _, crop in crops]) if crops else []
    opinions: dict[int, dict[str, float]] = {index: {} for index, _ in crops}
    for (index, _), (letter, confidence) in zip(crops, read, strict=True):
        opinions[index][letter] = max(confidence, opinions[index].get(letter, 0))
    return opinions


@dataclass
class Lettered:
    """A candidate whose letter is being read."""

    candidate: Detection
    pack: Pack
    strokes: Strokes
    letters: Letters
    evidence: Evidence

    @property
    def decision(self) -> Decision:
        return decide(self.evidence, self.pack.catalogue, self.pack.manifest)

    def is_in_doubt(self, lead: float) -> bool:
        """Whether its label hangs on one letter, and has less than this lead in odds over the next."""
        first, second, *_ = self.decision.odds
        is_letter = min(map(len, self.letters.scores)) == 1
        return is_letter and self.candidate.score >= WORTH_OPINIONS and first < lead * second

    def detection(self, element: Element) -> Detection:
        verdict, found = fields_of(self.decision, self.pack), self.letters.boxes
        verdict["letter_box"] = element.to_source(found[0]) if verdict["letter"] and found else None
        if self.pack.catalogue.symbols[verdict["label"]].always_dashed:
            verdict["dashed"] = None
        return self.candidate.model_copy(update=verdict | {"evidence": self.evidence})


def add_opinions(
    doubtful: list[Lettered], page: Pyramid, pen: float, up: Axes | None, with_tesseract: bool
) -> None:
    """The recogniser reads only letters that are known to be upright. Tesseract is slow to start."""
    asked = {}
    for index, one in enumerate(doubtful):
        pictures = letter_pictures(page, pen, one.letters, one.strokes, up or Axes())
        if up:
            one.evidence["recogniser"] = recognise_letters(pictures, list(one.letters.scores), one.pack)
        if with_tesseract and one.is_in_doubt(BEYOND_TESSERACT):
            asked[index] = pictures
    for index, read in ask_tesseract(asked, up is not None).items():
        letters = doubtful[index].letters.scores
        doubtful[index].evidence["tesseract"] = {
            letter: read[letter] for letter in letters if read.get(letter)
        }


def read_symbols(element: Element, device: str, with_tesseract: bool) -> Findings | None:
    if not any(map(choices, element.candidates)):
        return None
    coverage = ink.coverage(element.image)
    page, pen, lettered = Pyramid(coverage), ink.pen_width(coverage), {}
    for candidate in filter(choices, element.candidates):
        pack, strokes = pack_at(candidate.pack or "", device), element.strokes_to_image(candidate.strokes)
        letters = read_letters(page, pen, element.to_image(candidate.box), strokes, choices(candidate), pack)
        evidence = cast(Evidence, candidate.evidence | {"glyph": letters.scores})
        lettered[candidate.id] = Lettered(candidate, pack, strokes, letters, evidence)
    if doubtful := [one for one in lettered.values() if one.is_in_doubt(BEYOND_THE_RECOGNISER)]:
        tasks = element.strokes_to_image(stroke for task in element.detections for stroke in task.strokes)
        add_opinions(doubtful, page, pen, way_up(coverage, doubtful[0].pack, tasks), with_tesseract)
    found = [lettered[one.id].detection(element) if one.id in lettered else one for one in element.candidates]
    return Findings(detections=sorted(found, key=lambda candidate: -candidate.score), replace=True)
