"""Decodes each line of writing, and says how sure that is."""

import re

import numpy as np

from mtriage.pack.cutouts import corners
from mtriage.pack.lines import Line
from mtriage.pack.page import Page, SheetMark
from mtriage.pack.recognition import NUMBERS, Reading
from mtriage.pack.spelling import Spelling
from mtriage.pack.stacking import sigmoid

LEGIBLE, CERTAIN, CERTAIN_IF_UNKNOWN = 0.12, 0.85, 0.97
"""A name outside the vocabulary is often a known one with a letter wrong, so it must be surer."""
NAME = re.compile(r"[^\W\d]{3,}")
SCALE = re.compile(r"1[:.](\d{1,3}000)$")


def word_mark(line: Line, reading: Reading, text: str, confidence: float, score: float) -> SheetMark:
    """`confidence` is the probability that the text is exact, and `score` that it is writing at all."""
    legible, strokes = confidence > LEGIBLE, line.page.points[line.members]
    scale = SCALE.search(text.replace(" ", "")) if legible else None
    evidence: dict[str, object] = {"confidence": round(confidence, 2), "mirrored": line.sheet.is_mirrored}
    if len(text) < 5 and (odds := line.kilometres(reading)).max() > 0.001:
        best = (at for at in np.argsort(-odds)[:8] if odds[at] > 1e-4)
        evidence["readings"] = [[NUMBERS[at], round(float(odds[at]), 4)] for at in best]
    return SheetMark(
        "text",
        "scale" if scale else "text",
        score,
        strokes,
        {"text": text if legible else None, "scale": int(scale[1]) if scale else None},
        uncertain=confidence < CERTAIN,
        frame=np.add(corners(strokes), np.array([-1, 1]) * (0.5 + 0.5j) * line.page.pen),
        up=-reading.axes.down,
        evidence=evidence,
    )


def as_marks(lines: list[Line], page: Page) -> dict[Line, SheetMark]:
    """A mark for each line that is writing. The ink of the others is set free."""
    sure = " ".join(line.reading.text for line in lines if line.reading.confidence > 0.75)
    spelling, marks = Spelling(page.pack.catalogue.words, sure.split()), {}
    known = set(page.pack.catalogue.words)
    for line in lines:
        reading = line.reading
        score = (page.share("text", line.members) * max(reading.quality, 0.5 * (line.length > 25))) ** 0.5
        if score < 0.45:
            page.free[line.members] = True
            continue
        text, confidence = spelling.decode(reading)
        # A text may be the best by far, and still fit the ink badly.
        confidence *= float(reading.likelihoods([text])[0]) ** 0.15 * min(
            1, 1.2 * float(sigmoid(reading.upright))
        )
        # A dash at either end is the tip of the line that the word names.
        text = text.strip("-. ") or text
        marks[line] = word_mark(line, reading, text, confidence * bool(text), score)
        if confidence < CERTAIN_IF_UNKNOWN and not known.issuperset(NAME.findall(text)):
            marks[line].uncertain = True
    return marks
