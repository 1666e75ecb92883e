"""Reads many small pictures with one run of the Tesseract program."""

import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mtriage.media.ink import Pixels

REMEDY = "install Tesseract (apt install tesseract-ocr, brew install tesseract, or its Windows installer)"
LETTER_HEIGHT = 32
TIMEOUT = 120


@cache
def version() -> str | None:
    """None if the program is missing, or cannot read English."""
    try:
        about, languages = (
            subprocess.run(["tesseract", flag], capture_output=True, text=True, check=True, timeout=TIMEOUT)
            for flag in ("--version", "--list-langs")
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return (about.stdout or about.stderr).partition("\n")[0] if "eng" in languages.stdout.split() else None


def framed(coverage: Pixels) -> Image.Image:
    """A letter alone, black on white, at the size that Tesseract reads best."""
    left, top, width, height = cv2.boundingRect((coverage > 127).astype(np.uint8))
    tight = coverage[top : top + height, left : left + width] if width else coverage
    size = max(4, min(2 * LETTER_HEIGHT, round(tight.shape[1] * LETTER_HEIGHT / len(tight)))), LETTER_HEIGHT
    return Image.fromarray(
        255 - np.pad(cv2.resize(tight, size, interpolation=cv2.INTER_AREA), LETTER_HEIGHT // 2)
    )


def read_characters(crops: Sequence[Pixels]) -> list[tuple[str, float]]:
    """For each crop of ink, the capital that it shows, or "", and a confidence from 0 to 1."""
    import pytesseract

    first, *rest = map(framed, crops)
    with tempfile.TemporaryDirectory(prefix="mtriage-") as folder:
        # Starting the program costs far more than reading a letter, so they go as pages of one file.
        first.save(pages := Path(folder, "letters.tif"), save_all=True, append_images=rest, dpi=(300, 300))
        settings = "--psm 10 -c tessedit_do_invert=0 -c load_system_dawg=0 -c load_freq_dawg=0"
        words = pytesseract.image_to_data(str(pages), config=settings, output_type="dict", timeout=TIMEOUT)
    read = [("", 0.0)] * len(crops)
    for page, text, confidence in zip(
        *(words.get(key, []) for key in ("page_num", "text", "conf")), strict=True
    ):
        # A lone letter often comes back in both cases, as "Ss".
        if len(letters := set(str(text).upper().strip(" .,'_-"))) == 1:
            read[page - 1] = letters.pop(), max(confidence, 0) / 100
    return read
