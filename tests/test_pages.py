"""Pages that are not dark ink on plain paper, and PDFs that are not one plain scan."""

import zlib
from random import Random

import cv2
import numpy as np
import pikepdf
import psutil
import pypdfium2
import pytest
from conftest import ROOT
from pikepdf import Name
from PIL import Image, ImageDraw, ImageFont

from benchmarks.grounds import BLACK, GROUNDS, agreement, drawn_on, photographed, plain, ruled, topographic
from benchmarks.photos import photograph
from mtriage import InputError
from mtriage.media import decode, ink, pdf, pdf_layers, perspective


@pytest.fixture(scope="module")
def drawing():
    """255 for paper and 0 for ink. It is stored, so that a change to the generator moves no figure here."""
    return ink.resize(np.asarray(Image.open(ROOT / "tests/stored/plan.png").convert("L")), 0.7)


def pale(drawing, contrast, blur=0):
    soft = cv2.GaussianBlur(drawing, (0, 0), blur) if blur else drawing
    return np.random.default_rng(0).normal(245 * (1 - contrast * (1 - soft / 255)), 2).astype(np.uint8)


@pytest.mark.parametrize("name", GROUNDS)
def test_the_ink_is_that_of_plain_paper(drawing, name):
    ground, pen = GROUNDS[name]
    precision, recall = agreement(
        ink.examine(drawn_on(ground(drawing.shape), drawing, pen)).checked(), drawing
    )
    # A road or a river in the pen's own colour stays.
    assert precision > (0.5 if name.endswith(" pen") else 0.93)
    assert recall > 0.96


@pytest.mark.parametrize(
    ("name", "seed"), [("blue squares", 1), ("grey squares, pencil", 2), ("blackboard", 3)]
)
def test_the_ink_is_found_in_a_photo_too(drawing, name, seed):
    ground, pen = GROUNDS[name]
    photo, true = photographed(drawn_on(ground(drawing.shape), drawing, pen), drawing, seed)
    assert min(agreement(ink.examine(photo).checked(), true)) > 0.9


def test_ruling_goes_though_the_sheet_lies_askew_and_runs_out_of_the_frame(drawing):
    ground, pen = GROUNDS["blue squares"]
    matrix = np.array([[1, 0.2, -60], [-0.15, 1, 80], [5e-5, 4e-5, 1]])
    page, true = (
        cv2.warpPerspective(picture, matrix, drawing.shape[::-1], borderValue=table)
        for picture, table in ((drawn_on(ground(drawing.shape), drawing, pen), (90, 65, 45)), (drawing, 255))
    )
    assert min(agreement(ink.examine(page).checked(), true)) > 0.9


def test_hairline_ruling_goes_from_a_fine_scan(drawing):
    scan = ink.resize(drawing[:500], 2.5)
    page = drawn_on(ruled(scan.shape, (175, 175, 175), width=1, pitch=59), scan, BLACK)
    assert min(agreement(ink.separate(page), scan)) > 0.97


def test_a_negative_is_read_as_its_positive(drawing):
    assert min(agreement(ink.separate(255 - drawing), drawing)) > 0.99


def test_a_page_of_text_is_neither_ruling_nor_unreadable():
    page = Image.new("L", (900, 700), 255)
    text = "\n".join(["The company holds the line of the river until it is relieved. " * 2] * 30)
    ImageDraw.Draw(page).multiline_text((5, 5), text, font=ImageFont.load_default(20), spacing=6)
    assert min(agreement(ink.examine(np.asarray(page)).checked(), np.asarray(page))) > 0.99


@pytest.mark.parametrize("contrast", [0.12, 0.2, 0.3])
def test_pale_strokes_are_read_and_blurred_ones_are_show_through(drawing, contrast):
    sharp, ghost = (ink.examine(pale(drawing, contrast, blur)) for blur in (0, 1.4))
    assert min(agreement(sharp.checked(), drawing)) > 0.97
    assert (sharp.left_out, ghost.left_out, ghost.checked().min()) == (None, ink.SHOW_THROUGH, 255)


def test_a_note_on_the_back_stays_when_the_show_through_goes(drawing):
    note = cv2.circle(np.full_like(drawing, 255), (60, 60), 20, 0, 3)
    assert min(agreement(ink.separate(np.minimum(pale(drawing, 0.3, 1.5), note)), note)) > 0.95


def test_a_pale_page_that_mirrors_its_neighbour_is_its_back_however_sharp(project, drawing):
    sides = drawing, pale(np.roll(drawing[:, ::-1], 9, axis=0), 0.25), pale(drawing, 0.25)
    first, *others = map(Image.fromarray, sides)
    first.save(project.source / "a.tif", save_all=True, append_images=others)
    probe = project.plugin("probe", "return Findings(data={'ink': (element.image == 0).any()})")
    project.configure(["threshold", probe])
    project.run()
    results = project.results().values()
    assert [result["data"]["probe"]["ink"] for result in results] == [True, False, True]
    assert [result.get("summary") for result in results] == [None, [{"text": ink.SHOW_THROUGH}], None]


def test_a_page_whose_ink_cannot_be_separated_fails_as_unreadable(project, drawing):
    random = np.random.default_rng(0)
    pictures = {
        "noise": random.integers(0, 256, (400, 600, 3), np.uint8),
        "dark": random.normal(8, 4, (400, 600)).clip(0).astype(np.uint8),
        "black": flat(0, 600, 400),
        "clutter": cv2.resize(random.integers(0, 256, (40, 60, 3), np.uint8), (900, 600)),
        "grey map": ink.to_grey(drawn_on(topographic(drawing.shape), drawing, BLACK)),
    }
    for name, picture in (pictures | {"blank": plain((400, 600))}).items():
        Image.fromarray(picture).save(project.source / name, "BMP")
    project.configure(["threshold"])
    project.run()
    results = project.results()
    assert {name for name, result in results.items() if "unreadable" in result.get("reason", "")} == set(
        pictures
    )
    assert results["blank"]["status"] == "ok"
    with pytest.raises(InputError, match="unreadable"):
        ink.checked_coverage(pictures["noise"])


@pytest.mark.parametrize(
    ("left", "scale", "paper"),
    [(1150, 0.65, (245, 245, 245)), (1200, 0.5, (225, 200, 130)), (1750, 0.65, (245, 245, 245))],
    ids=["whole", "small and tinted", "partly in the frame"],
)
def test_a_photo_of_two_sheets_keeps_both(drawing, left, scale, paper):
    table, true = plain((900, 2700), (90, 65, 45)), np.full((900, 2700), 255, np.uint8)
    for x, scan, colour in (
        (80, ink.resize(drawing, 0.7), (245, 245, 245)),
        (left, ink.resize(drawing, scale), paper),
    ):
        area = np.s_[100 : 100 + scan.shape[0], x : x + scan.shape[1]]
        table[area], true[area] = drawn_on(plain(scan.shape, colour), scan, BLACK), scan
    tilt = np.array([[1, 0.05, 0], [-0.02, 1, 20], [1e-5, 6e-5, 1]])
    photo = cv2.warpPerspective(table, tilt, (2150, 900), borderValue=(90, 65, 45))
    true = cv2.warpPerspective(true, tilt, (2150, 900), borderValue=255)
    flat, matrix = perspective.flatten(photo)
    back = cv2.warpPerspective(
        ink.separate(flat), np.linalg.inv(matrix), (2150, 900), flags=cv2.INTER_NEAREST, borderValue=255
    )
    for half in (np.s_[:, :1100], np.s_[:, 1100:2110]):
        assert min(agreement(back[half], true[half])) > 0.95


def test_glare_on_the_table_is_no_second_sheet(drawing):
    photo = np.pad(photograph(drawing, Random(0))[0], ((0, 0), (0, 500), (0, 0)), "edge")
    glaring = cv2.add(photo, cv2.blur(cv2.circle(photo * 0, (2000, 500), 150, (90, 90, 90), -1), (61, 61)))
    assert perspective.flatten(glaring)[0].shape == pytest.approx(perspective.flatten(photo)[0].shape, abs=12)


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
