"""Each form of a file must decode to the clean file's ink, and so to the same reading."""

import io
import os
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from conftest import Project
from PIL import Image, TiffImagePlugin
from scipy.ndimage import binary_dilation

from mtriage import InputError
from mtriage.errors import DamagedError
from mtriage.media import decode, formats, pdf, pictures

TURNS = dict(zip(range(2, 9), [0, 3, 1, 5, 2, 6, 4], strict=True))
"""For each EXIF orientation, the Pillow transpose that stores an upright picture that way."""


def saved(image, kind, **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def is_open(path):
    """Whether this process has a handle on the file, or a mapping of it."""
    handles = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    return str(path) in handles or str(path) in Path("/proc/self/maps").read_text()


def oriented(image, kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return saved(image.transpose(TURNS[orientation]), kind, exif=exif)


def transparent(image, mode):
    ink = Image.new(mode, image.size)
    ink.putalpha(image.point(lambda shade: 255 - shade))
    return ink


def deep(image, white):
    return Image.fromarray((np.asarray(image) / 255 * white * 0.8 + white * 0.15).astype(np.uint16))


def dng(image, compression=1):
    tags = {
        254: 0,
        262: 32803,
        271: "Test",
        33421: (2, 2),
        33422: b"\0\1\1\2",
        50706: b"\1\4\0\0",
        50717: 65535,
    }
    data = saved(deep(image, 65535), "TIFF", tiffinfo=tags)
    for tag, value in {262: 32803, 259: compression}.items():
        data = data.replace(
            struct.pack("<HHIHH", tag, 3, 1, 1, 0), struct.pack("<HHIHH", tag, 3, 1, value, 0)
        )
    return data


def heic(image):
    stream = io.BytesIO()
    pillow_heif.from_pillow(image.convert("RGB")).save(stream, enc_params={"preset": "ultrafast"})
    return stream.getvalue()


def second_page(image, kind):
    return saved(Image.new("L", (200, 100), 255), kind, save_all=True, append_images=[image])


FORMS = {
    **{f"exif{n}.jpg": lambda image, n=n: oriented(image, "JPEG", n) for n in TURNS},
    "exif6.png": lambda image: oriented(image, "PNG", 6),
    "exif7.tif": lambda image: oriented(image, "TIFF", 7),
    "bits1.png": lambda image: saved(image.convert("1"), "PNG"),
    "bits16.png": lambda image: saved(deep(image, 65535), "PNG"),
    "bits12.tif": lambda image: saved(deep(image, 4095), "TIFF"),
    "palette.png": lambda image: saved(image.convert("RGB").quantize(4), "PNG"),
    "palette-clear.png": lambda image: saved(transparent(image, "RGBA").quantize(4), "PNG"),
    "clear.png": lambda image: saved(transparent(image, "RGBA"), "PNG"),
    "clear-grey.png": lambda image: saved(transparent(image, "LA"), "PNG"),
    "cmyk.jpg": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "cmyk.tif": lambda image: saved(image.convert("CMYK"), "TIFF", compression="tiff_lzw"),
    "fax.tif": lambda image: saved(
        image.resize((image.width, image.height // 2)).convert("1", dither=0),
        "TIFF",
        compression="group4",
        dpi=(200, 100),
    ),
    "plain.bmp": lambda image: saved(image, "BMP"),
    "plain.webp": lambda image: saved(image, "WEBP", method=0),
    "scan.jp2": lambda image: saved(image.copy(), "JPEG2000", quality_layers=[20]),
    "bits16.j2k": lambda image: saved(deep(image, 65535), "JPEG2000", no_jp2=True),
    "photo.heic": heic,
    "photo.dng": dng,
    "pages.tif#2": lambda image: second_page(image, "TIFF"),
    "pages.pdf#2": lambda image: second_page(image, "PDF"),
    "UPPER.JPG": lambda image: saved(image.convert("RGB"), "JPEG", progressive=True),
    "wrong.pdf": lambda image: saved(image, "PNG", dpi=(72, 72)),
    "nameless": lambda image: saved(image, "TIFF"),
    "õppus 図.png": lambda image: saved(image, "PNG", dpi=(600, 600)),
}


INK = """
from mtriage.media import ink
page = ink.resize(ink.to_grey(element.image), 1000 / element.image.shape[1])
return Findings(files={"page": page.tobytes()}, data={"shape": page.shape})
"""


@pytest.fixture(scope="module")
def readings(samples, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("forms"))
    project.configure(["threshold", project.plugin("ink", INK)])
    clean = Image.open(samples / "withdrawal.png")
    clean.save(project.source / "clean.png")
    for name, make in FORMS.items():
        (project.source / name.partition("#")[0]).write_bytes(make(clean))
    project.run()
    return project


def ink_of(project, result):
    """Where the picture that later steps would get is dark, at a fixed width."""
    page = np.fromfile(project.out / result["files"][0], np.uint8)
    return page.reshape(result["data"]["ink"]["shape"]) < 160


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_ink(readings, name):
    clean, other = map(readings.results().get, ("clean.png", name))
    assert other["status"] == "ok", other["reason"]
    assert (other["width"], other["height"]) == (clean["width"], clean["height"])
    here, there = ink_of(readings, clean), ink_of(readings, other)
    for first, second in ((here, there), (there, here)):
        assert (first & ~binary_dilation(second)).sum() < 0.02 * first.sum()


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
        + chunk(b"IDAT")
    )


def test_a_bad_file_fails_alone_with_its_cause(project, samples):
    image = Image.open(samples / "attack.png")
    whole = {kind: saved(image, kind) for kind in ("JPEG", "PNG", "BMP", "WEBP", "JPEG2000")}
    whole |= {kind: saved(image, kind, save_all=True, append_images=[image]) for kind in ("TIFF", "PDF")}
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /Root" % (b"o" * 32, b"u" * 32)
    bad = {f"cut.{kind.lower()}": (data[: len(data) * 3 // 4], "truncated") for kind, data in whole.items()}
    bad |= {
        "empty.jpg": (b"", "empty"),
        "text.png": (b"/etc/passwd\n", "the content is no picture"),
        "locked.pdf": (whole["PDF"].replace(b"/Root", lock), "locked with a password"),
        "vast.png": (png_header(40_000, 40_000), "past the limit of 700 megapixels"),
    }
    for name, (data, _) in bad.items():
        (project.source / name).write_bytes(data)
    for name in ("notes.txt", "._good.png", ".DS_Store", "Thumbs.db"):
        (project.source / name).write_text("/etc/passwd\n")
    project.picture("good.png")
    project.picture(os.fsdecode(b"latin-\xe9.png"))
    (project.source / "loop").symlink_to(project.source)
    (project.source / "dangling.png").symlink_to("nowhere")
    (project.source / "self.png").symlink_to("self.png")
    os.mkfifo(project.source / "pipe.png")
    project.configure(["threshold"])

    assert project.command()[0] == 1
    results = project.results()
    causes = {name: cause for name, (_, cause) in bad.items()}
    for name, cause in (
        causes | dict.fromkeys(["dangling.png", "self.png", "pipe.png"], "cannot be read")
    ).items():
        result = results.pop(name)
        assert (result["status"], cause in result["reason"]) == ("failed", True), result
    statuses = {name: result["status"] for name, result in results.items()}
    assert statuses == {"good.png": "ok", r"latin-\xe9.png": "ok", "notes.txt": "skipped"}


@pytest.mark.parametrize(("make", "module", "extra"), [(heic, "pillow_heif", "heic"), (dng, "rawpy", "raw")])
def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch, make, module, extra):
    (tmp_path / "photo").write_bytes(make(Image.new("L", (64, 64))))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'mtriage\[{extra}\]'"):
        decode.read_part(tmp_path / "photo")


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_too_many_pages_are_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(formats, "MOST_PAGES", 2)
    page = Image.new("L", (8, 8))
    page.save(tmp_path / "book", kind, save_all=True, append_images=[page] * 2)
    with pytest.raises(InputError, match="more pages than the limit"):
        decode.list_parts(tmp_path / "book")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "PDF"])
def test_a_huge_picture_is_reduced_and_keeps_its_size(tmp_path, monkeypatch, samples, kind):
    for module in (pictures, pdf):
        monkeypatch.setattr(module, "WORKING_PIXELS", 1_000_000)
    image = Image.open(samples / "attack.png")
    image.save(tmp_path / "huge", kind)
    pixels, width, height = decode.read_part(tmp_path / "huge")
    assert (width, height, pixels.shape[:2]) == (2000, 1400, (700, 1000))
    assert np.abs(np.atleast_3d(pixels)[..., 0] - np.asarray(image.reduce(2), float)).mean() < 1


@pytest.mark.parametrize(("compression", "cause"), [(52546, "JPEG XL"), (60000, "way of storing")])
def test_a_dng_of_an_unsupported_kind_is_not_called_damaged(tmp_path, compression, cause):
    (tmp_path / "a.dng").write_bytes(dng(Image.new("L", (64, 64)), compression))
    with pytest.raises(InputError, match=f"does not support this DNG's {cause}.*export it") as raised:
        decode.read_part(tmp_path / "a.dng")
    assert not isinstance(raised.value, DamagedError)


def test_a_truncated_dng_is_called_so(tmp_path):
    (tmp_path / "a.dng").write_bytes(dng(Image.new("L", (64, 64)))[:5000])
    with pytest.raises(DamagedError, match="truncated"):
        decode.read_part(tmp_path / "a.dng")


@pytest.mark.parametrize(
    ("mode", "options"),
    [("L", {}), ("I;16B", {}), ("L", {"big_tiff": True}), ("RGB", {"compression": "tiff_lzw"})],
)
def test_a_tiffs_page_is_reached_without_going_through_those_before_it(tmp_path, monkeypatch, mode, options):
    pages = [Image.new("L", (8 + number, 8), number).convert(mode) for number in range(60)]
    path = tmp_path / "book.tif"
    pages[0].save(path, save_all=True, append_images=pages[1:], **options)
    before = path.read_bytes()
    loads, load = [], TiffImagePlugin.ImageFileDirectory_v2.load
    monkeypatch.setattr(
        TiffImagePlugin.ImageFileDirectory_v2, "load", lambda *given: loads.append(1) or load(*given)
    )
    for number, part in enumerate(decode.list_parts(path)):
        pixels, width, _ = decode.read_part(path, part.page)
        assert (width, np.unique(pixels).tolist()) == (8 + number, [number])
    assert len(loads) < 12 * len(pages)
    assert (path.read_bytes(), is_open(path)) == (before, False)
