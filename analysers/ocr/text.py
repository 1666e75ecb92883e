"""Reads running text, and finds phrases in it in spite of misreadings."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from mtriage import Detection, Element, Findings
from mtriage.media import ink, tesseract
from mtriage.media.tesseract import Word

ALIKE = str.maketrans("015i", "olsl")
"""Characters that are often read as one another count as the same."""
SMALL_SIDE = 1000
"""A smaller picture is enlarged, since Tesseract wants letters about 30 pixels high."""
MARGIN = 12
CERTAIN = 0.9


def squeezed(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
    return plain.translate(ALIKE).replace("rn", "m")


def matches(words: list[str], phrase: str, least: float) -> list[tuple[float, range]]:
    """The runs of squeezed words that are like the phrase, best first, and none overlapping another."""
    from rapidfuzz.distance import Levenshtein

    wanted, runs = squeezed(phrase), []
    for first in (at for at, word in enumerate(words) if word):
        run = ""
        for last in range(first, len(words)):
            if len(run := run + words[last]) * least > len(wanted):
                break
            if (score := round(Levenshtein.normalized_similarity(run, wanted), 4)) >= least:
                runs.append((score, range(first, last + 1)))
    kept: list[tuple[float, range]] = []
    for score, span in sorted(runs, key=lambda one: -one[0]):
        if not any(span.start < other.stop and other.start < span.stop for _, other in kept):
            kept.append((score, span))
    return kept


def as_text(words: list[Word]) -> str:
    return "\n".join(" ".join(word.text for word in line) for _, line in groupby(words, lambda w: w.line))


def words_in(element: Element, whole: bool, language: str) -> list[list[Word]]:
    """For the page, or for each detection; with boxes on the element's image."""
    height, width = element.image.shape[:2]
    regions = [(0, 0, width, height)] if whole else [element.to_image(one.box) for one in element.detections]
    crops, placings = [], []
    for region in regions:
        left, top, right, bottom = (max(0, round(edge)) for edge in region)
        crop = element.image[min(top, height - 1) : bottom + 1, min(left, width - 1) : right + 1]
        scale = 2 if max(crop.shape) < SMALL_SIDE else 1
        crops.append(np.pad(ink.resize(ink.to_grey(crop), scale), MARGIN, "edge"))
        placings.append((scale, np.array((left, top) * 2)))
    # Text that lies scattered on a photo or a sketch has no columns for Tesseract's layout analysis to find.
    read = tesseract.read_words(crops, language, "--psm 11" if whole else "--psm 6") if crops else []
    return [
        [word._replace(box=tuple(np.subtract(word.box, MARGIN) / scale + corner)) for word in words]
        for words, (scale, corner) in zip(read, placings, strict=True)
    ]


def find_phrases(
    element: Element, words: list[Word], phrases: list[str], least: float
) -> Iterator[Detection]:
    plain = [squeezed(word.text) for word in words]
    for phrase in phrases:
        for score, span in matches(plain, phrase, least):
            edges = np.array([words[at].box for at in span])
            yield Detection(
                label=phrase,
                score=score,
                box=element.to_source((*edges[:, :2].min(axis=0), *edges[:, 2:].max(axis=0))),
                uncertain=score < CERTAIN,
                evidence={"read": " ".join(words[at].text for at in span)},
            )


def read_text(element: Element, whole: bool, language: str, phrases: list[str], least: float) -> Findings:
    regions = words_in(element, whole, language)
    texts = [as_text(words) for words in regions]
    data: dict[str, Any] = {"text": "\n".join(filter(None, texts))}
    return Findings(
        data=data if whole else data | {"boxes": texts},
        detections=[found for words in regions for found in find_phrases(element, words, phrases, least)],
    )
