"""Renders the pages of a PDF."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw

from mtriage.errors import DamagedError, InputError
from mtriage.media.formats import WORKING_PIXELS, Part, Picture, check_pages, check_size

DRAWN_DPI = 300


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 2048))
        # PDFium would show the pages that did arrive, or an earlier revision.
        _, end, rest = file.read().rpartition(b"%%EOF")
        if not end or b" obj" in rest:
            raise DamagedError("the PDF is truncated: it does not end with its end mark")
        try:
            with pypdfium2.PdfDocument(file) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("the PDF is locked with a password") from error
            raise DamagedError(f"the PDF is damaged: {error}") from error


def pixel_size(page: Any) -> tuple[int, int]:
    """A scanned page has the pixels of its scan; any other is drawn at DRAWN_DPI."""
    width, height = page.get_size()
    scales = []
    for scan in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, right, top = scan.get_bounds()
        if (area := (right - left) * (top - bottom)) > 0.8 * width * height:
            scales.append(math.sqrt(math.prod(scan.get_px_size()) / area))
    # A coarse picture may be a mere background to lines that are drawn on it.
    drawn_on = any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM]))
    scale = max(scales + [DRAWN_DPI / 72] * (drawn_on or not scales))
    return max(1, round(width * scale)), max(1, round(height * scale))


def list_parts(path: Path) -> list[Part]:
    with opened(path) as document:
        check_pages(len(document))
        sizes = (
            math.prod(document.get_page_size(index)) * (DRAWN_DPI / 72) ** 2 for index in range(len(document))
        )
        return [Part(round(size), page) for page, size in enumerate(sizes, start=1)]


def read(path: Path, number: int) -> Picture:
    with opened(path) as document:
        page = document[number - 1]
        width, height = pixel_size(page)
        factor = math.ceil(math.sqrt(check_size(width, height) / WORKING_PIXELS))
        # The renderer rounds its size up.
        scale = min((width / factor - 0.01) / page.get_width(), (height / factor - 0.01) / page.get_height())
        return Picture(
            np.array(page.render(scale=scale, rev_byteorder=True).to_numpy()[..., :3]), width, height
        )
