"""Renders the pages of a PDF."""

import atexit
import math
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw

from mtriage.errors import DamagedError, InputError
from mtriage.media.formats import MOST_PIXELS, WORKING_PIXELS, Part, Picture, check_pages, check_size
from mtriage.media.handles import Readable, ReopeningFile, version_of
from mtriage.media.pdf_layers import DRAWN_DPI, Masks, masks_by_page, pixel_size

MOST_KEPT_BYTES = 64_000_000
"""PDFium keeps all that it has read of a document, so past this the document is loaded afresh."""
PDFIUM = threading.Lock()
"""PDFium is not thread-safe."""


class Book(ReopeningFile):
    """A PDF that stays loaded between pages, since loading it takes time for every page that it has."""

    document: Any = None
    kept = 0

    def readinto(self, buffer: Any) -> int:
        self.kept += len(buffer)
        return super().readinto(buffer)

    @cached_property
    def masks(self) -> dict[int, Masks]:
        return masks_by_page(self.path)

    def load(self) -> None:
        self.seek(max(0, self.seek(0, os.SEEK_END) - 2048))
        # PDFium would show the pages that did arrive, or an earlier revision.
        _, end, rest = self.held().read().rpartition(b"%%EOF")
        if not end or b" obj" in rest:
            raise DamagedError("the PDF is truncated: it does not end with its end mark")
        self.document, self.kept = pypdfium2.PdfDocument(self), 0

    def unload(self) -> None:
        if self.document is not None:
            self.document.close()
            self.document = None


class Shelf:
    """Holds the PDF that was used last."""

    book: Book | None = None
    version: tuple[int, ...] = ()

    def take(self, path: Readable) -> Book:
        version = version_of(path)
        if self.book is None or (self.book.path, self.version) != (path, version):
            self.unload()
            self.book, self.version = Book(path), version
        return self.book

    def unload(self) -> None:
        if self.book is not None:
            self.book.unload()


SHELF = Shelf()
atexit.register(SHELF.unload)  # Otherwise pypdfium2 prints a complaint as the program ends.


@contextmanager
def opened(path: Readable) -> Iterator[Book]:
    with PDFIUM, (book := SHELF.take(path)):
        try:
            if book.document is None:
                book.load()
            yield book
        except pypdfium2.PdfiumError as error:
            book.unload()
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("the PDF is locked with a password") from error
            raise DamagedError(f"the PDF is damaged: {error}") from error
        finally:
            if book.kept > MOST_KEPT_BYTES:
                book.unload()


def list_parts(path: Readable) -> list[Part]:
    with opened(path) as book:
        check_pages(count := len(book.document))
        areas = (math.prod(book.document.get_page_size(index)) for index in range(count))
        return [
            Part(min(round(area * (DRAWN_DPI / 72) ** 2), MOST_PIXELS), page)
            for page, area in enumerate(areas, start=1)
        ]


def read(path: Readable, number: int) -> Picture:
    with opened(path) as book, closing(book.document[number - 1]) as page:
        width, height = pixel_size(page, book.masks.get(number, {}))
        factor = math.ceil(math.sqrt(check_size(width, height) / WORKING_PIXELS))
        # The renderer rounds its size up.
        scale = min((width / factor - 0.01) / page.get_width(), (height / factor - 0.01) / page.get_height())
        return Picture(
            np.array(page.render(scale=scale, rev_byteorder=True).to_numpy()[..., :3]), width, height
        )
