"""Reads many pictures with one run of the Tesseract program."""

import csv
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from mtriage.media.boxes import Box
from mtriage.media.ink import Pixels

REMEDY = "install Tesseract (apt install tesseract-ocr, brew install tesseract, or its Windows installer)"
LETTER_HEIGHT = 32
TIMEOUT = 120


class Word(NamedTuple):
    text: str
    confidence: float
    box: Box
    line: tuple[str, ...]


@cache
def ask(flag: str) -> list[str]:
    """The lines that the program prints; none if it is missing."""
    try:
        done = subprocess.run(
            ["tesseract", flag], capture_output=True, text=True, check=True, timeout=TIMEOUT
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return (done.stdout or done.stderr).splitlines()


def version() -> str | None:
    return next(iter(ask("--version")), None)


def languages() -> list[str]:
    return [name for name in ask("--list-langs")[1:] if name != "osd"]


def read_words(pictures: Sequence[Pixels], language: str, settings: str) -> list[list[Word]]:
    """Starting the program costs far more than reading a letter, so all go as pages of one file."""
    import pytesseract

    first, *rest = map(Image.fromarray, pictures)
    with tempfile.TemporaryDirectory(prefix="mtriage-") as folder:
        first.save(pages := Path(folder, "pages.tif"), save_all=True, append_images=rest, dpi=(300, 300))
        table = pytesseract.image_to_data(str(pages), language, settings, timeout=TIMEOUT)
    words: list[list[Word]] = [[] for _ in pictures]
    for row in csv.DictReader(table.split("\n"), delimiter="\t", quoting=csv.QUOTE_NONE):
        if text := (row["text"] or "").strip():
            left, top, width, height = (int(row[key]) for key in ("left", "top", "width", "height"))
            line = tuple(row[key] for key in ("block_num", "par_num", "line_num"))
            confidence = max(int(float(row["conf"])), 0) / 100
            words[int(row["page_num"]) - 1].append(
                Word(text, confidence, (left, top, left + width, top + height), line)
            )
    return words


def framed(coverage: Pixels) -> Pixels:
    """A letter alone, black on white, at the size that Tesseract reads best."""
    left, top, width, height = cv2.boundingRect((coverage > 127).astype(np.uint8))
    tight = coverage[top : top + height, left : left + width] if width else coverage
    size = max(4, min(2 * LETTER_HEIGHT, round(tight.shape[1] * LETTER_HEIGHT / len(tight)))), LETTER_HEIGHT
    return 255 - np.pad(cv2.resize(tight, size, interpolation=cv2.INTER_AREA), LETTER_HEIGHT // 2)


def read_characters(crops: Sequence[Pixels]) -> list[tuple[str, float]]:
    """For each crop of ink, the capital that it shows, or "", and a confidence from 0 to 1."""
    settings = "--psm 10 -c tessedit_do_invert=0 -c load_system_dawg=0 -c load_freq_dawg=0"
    read = [("", 0.0)] * len(crops)
    for page, words in enumerate(read_words([framed(crop) for crop in crops], "eng", settings)):
        for word in words:
            # A lone letter often comes back in both cases, as "Ss".
            if len(letters := set(word.text.upper().strip(" .,'_-"))) == 1:
                read[page] = letters.pop(), word.confidence
    return read
