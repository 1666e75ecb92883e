"""Pages that are not dark ink on plain paper, and PDFs that are not one plain scan."""

import zlib

import numpy as np
import pikepdf
import psutil
import pypdfium2
import pytest
from pikepdf import Name
from PIL import Image

from mtriage.media import decode, ink, pdf, pdf_layers


@pytest.fixture(scope="module")
def drawing(samples):
    """255 for paper and 0 for ink."""
    return ink.resize(np.asarray(Image.open(samples / "withdrawal.png").convert("L")), 0.7)


def layer(document, pixels, **keys):
    height, width = pixels.shape
    keys |= {"BitsPerComponent": 1 if pixels.dtype == bool else 8, "Filter": Name.FlateDecode}
    keys |= {} if "ImageMask" in keys else {"ColorSpace": Name.DeviceGray}
    data = zlib.compress((np.packbits(pixels, axis=1) if pixels.dtype == bool else pixels).tobytes(), 1)
    return document.make_stream(data, Subtype=Name.Image, Width=width, Height=height, **keys)


def add_page(document, size, content, **images):
    page = document.add_blank_page(page_size=size)
    page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(**images))
    page.Contents = document.make_stream(content.encode())
    return page


def flat(shade, width, height):
    return np.full((height, width), shade, np.uint8)


@pytest.mark.parametrize("kind", ["Mask", "SMask", "form", "strips"])
def test_a_compact_scan_has_the_resolution_of_its_strokes(tmp_path, drawing, kind):
    document, white = pikepdf.new(), drawing > 127
    back, content = layer(document, flat(245, 280, 196)), "280 0 0 196 0 0 cm /B Do /F Do"
    mask = {"Mask": layer(document, white, ImageMask=True)}
    front = layer(
        document, flat(20, 280, 196), **{"SMask": layer(document, ~white)} if kind == "SMask" else mask
    )
    images = {"B": back, "F": front}
    if kind == "form":
        form = document.make_stream(b"2 0 0 2 0 0 cm /F Do", Subtype=Name.Form, BBox=[0, 0, 2, 2])
        form.Matrix, form.Resources = [0.5, 0, 0, 0.5, 0, 0], {"/XObject": {"/F": front, "/Itself": form}}
        images["F"] = form
    if kind == "strips":
        images["F"], images["G"] = (layer(document, half, ImageMask=True) for half in np.split(white, 2))
        content = "280 0 0 196 0 0 cm /B Do 1 0 0 0.5 0 0 cm /G Do 1 0 0 1 0 1 cm /F Do"
    add_page(document, (280, 196), content, **images)
    add_page(document, (280, 196), "280 0 0 196 0 0 cm /B Do", B=back)
    document.save(tmp_path / "a.pdf")
    pixels, width, height = decode.read_part(tmp_path / "a.pdf", 1)
    assert (height, width) == white.shape
    assert ((pixels[..., 0] > 127) != white).sum() < 0.03 * (~white).sum()
    assert decode.read_part(tmp_path / "a.pdf", 2)[1:] == (280, 196)


@pytest.mark.parametrize(("kind", "width"), [("/Ink", 1200), ("/Link", 288)])
def test_pen_annotations_over_a_coarse_picture_are_drawn_finely(tmp_path, kind, width):
    document = pikepdf.new()
    page = add_page(document, (288, 144), "288 0 0 144 0 0 cm /B Do", B=layer(document, flat(245, 288, 144)))
    stroke = {"InkList": [[20, 72, 260, 72]], "C": [0, 0, 0], "Border": [0, 0, 1], "F": 4}
    page.Annots = [pikepdf.Dictionary(Subtype=Name(kind), Rect=[10, 60, 270, 80], **stroke)]
    document.save(tmp_path / "a.pdf")
    picture = decode.read_part(tmp_path / "a.pdf")
    assert picture.width == width
    assert (picture.pixels[:, width // 2, 0] < 127).sum() == (4 if kind == "/Ink" else 0)


@pytest.mark.parametrize(
    ("photo", "size"), [((8000, 6000), (8000, 6000)), ((80, 60), (4000, 3000)), (None, (9191, 6893))]
)
def test_a_path_on_a_page_of_a_point_to_a_pixel_does_not_make_it_too_large(tmp_path, photo, size):
    document = pikepdf.new()
    images = {"B": layer(document, np.ones(photo[::-1], bool))} if photo else {}
    add_page(document, (8000, 6000), "q 8000 0 0 6000 0 0 cm /B Do Q 0 0 m 90 90 l S", **images)
    document.save(tmp_path / "a.pdf")
    with pdf.opened(tmp_path / "a.pdf") as book:
        assert pdf_layers.pixel_size(book.document[0], {}) == size


def test_a_pdf_is_loaded_once_for_its_pages_and_is_never_held_open(tmp_path, monkeypatch):
    loads, load = [], pypdfium2.PdfDocument
    monkeypatch.setattr(pypdfium2, "PdfDocument", lambda file: loads.append(file) or load(file))

    def read(shades):
        pages = [Image.new("L", (32, 32), shade) for shade in shades]
        pages[0].save(path := tmp_path / "a.pdf", save_all=True, append_images=pages[1:])
        loads.clear()
        assert [
            decode.read_part(path, part.page).pixels[9, 9, 0] for part in decode.list_parts(path)
        ] == shades
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
        return len(loads)

    assert read([0, 64, 128]) == read([128, 255, 0, 64]) == 1
    monkeypatch.setattr(pdf, "MOST_KEPT_BYTES", 0)
    assert read([64, 128]) > 1
