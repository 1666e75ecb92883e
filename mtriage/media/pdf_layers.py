"""Works out how many pixels a PDF page has, from the layers that it is made of."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

import pikepdf
from pypdfium2 import raw

from mtriage.media.formats import MOST_PIXELS, WORKING_PIXELS
from mtriage.media.handles import Readable, ReopeningFile

DRAWN_DPI = 300
DRAWN_PIXELS = 12_000_000
"""Enough for lines on a photo whose page is too large for DRAWN_DPI, as it is at a point to a pixel."""
WHOLE_PAGE = 0.8
"""The share of the page that a scan covers."""
MORE_THAN_A_LOGO = 0.1
FINEST_PIECE_DPI = 600
NOT_DRAWN = raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET

Masks = dict[tuple[int, int], int]
"""The number of pixels in an image's mask, by the image's own width and height."""


def entry(holder: object, key: str) -> Any:
    return holder.get(key) if isinstance(holder, pikepdf.Dictionary | pikepdf.Stream) else None


def size_of(image: object) -> tuple[int, int]:
    width, height = entry(image, "/Width"), entry(image, "/Height")
    return (width, height) if isinstance(width, int) and isinstance(height, int) else (0, 0)


def masks_in(holder: Any, known: dict[tuple[int, int], Masks]) -> Masks:
    """Of a page or a form. Pages may share their resources, and a form may even hold itself."""
    objects = entry(resources := entry(holder, "/Resources"), "/XObject")
    if not isinstance(objects, pikepdf.Dictionary):
        return {}
    key = next((part.objgen for part in (objects, resources, holder) if part.is_indirect), (0, 0))
    if key not in known:
        found = known.setdefault(key, {})
        for _, item in objects.items():
            found |= masks_in(item, known)
            if pixels := max(math.prod(size_of(entry(item, kind))) for kind in ("/Mask", "/SMask")):
                found[size_of(item)] = max(pixels, found.get(size_of(item), 0))
    return known[key]


def masks_by_page(path: Readable) -> dict[int, Masks]:
    """A compact scan keeps its strokes in the mask of a coarse image. PDFium does not tell of masks."""
    known: dict[tuple[int, int], Masks] = {}
    try:
        # Given a path, pikepdf refuses a name that is not valid Unicode.
        with ReopeningFile(path) as file, pikepdf.open(cast(BinaryIO, file)) as document:
            return {number: masks_in(page.obj, known) for number, page in enumerate(document.pages, start=1)}
    except pikepdf.PdfError:  # Whether a PDF is too damaged to read is for PDFium to say.
        return {}


def layers(page: Any, masks: Masks) -> Iterator[tuple[float, float]]:
    """Each image's share of the page, and its pixels to a point."""
    for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        area, part = 1.0, image
        while part:
            matrix = part.get_matrix()
            area, part = area * abs(matrix.a * matrix.d - matrix.b * matrix.c), part.container
        if area:
            size = image.get_px_size()
            pixels = max(math.prod(size), masks.get(size, 0))
            yield area / math.prod(page.get_size()), math.sqrt(pixels / area)


def is_drawn_on(page: Any) -> bool:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind not in NOT_DRAWN:
            return True
    return any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM]))


def pixel_size(page: Any, masks: Masks) -> tuple[int, int]:
    """The page at the resolution of its finest layer. Lines and annotations count as DRAWN_DPI."""
    width, height = page.get_size()
    images = list(layers(page, masks))
    scales = [scale for share, scale in images if share > WHOLE_PAGE]
    pieces = [(share, scale) for share, scale in images if share <= WHOLE_PAGE]
    drawn, finest = DRAWN_DPI / 72, min(FINEST_PIECE_DPI / 72, math.sqrt(WORKING_PIXELS / (width * height)))
    if width * height * drawn**2 > (WORKING_PIXELS if scales else MOST_PIXELS):
        drawn = math.sqrt((DRAWN_PIXELS if scales else 0.99 * WORKING_PIXELS) / (width * height))
    if not scales or is_drawn_on(page):
        scales.append(drawn)
    # Some scanners store a page in strips, or each patch of strokes as an image of its own.
    covered = 0.0
    for share, scale in sorted(pieces, key=lambda piece: -piece[1]):
        covered += share
        scales.append(min(scale, finest if covered > MORE_THAN_A_LOGO else drawn))
    return max(1, round(width * max(scales))), max(1, round(height * max(scales)))
