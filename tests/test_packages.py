"""The pictures inside ZIP, DOCX and PPTX files."""

import io
import zipfile
from random import Random

import pytest
from test_decoding import is_open
from test_selectors import SHADE, put, scan, shades

from mtriage import InputError, Skip
from mtriage.media import decode, packages
from mtriage.media.completeness import why_incomplete

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return stream.getvalue()


def part(name, *targets):
    """An XML part that refers to the targets in order, and its relationships, which are in another."""
    folder, _, file = name.rpartition("/")
    uses = "".join(f'<use r:embed="r{at}"/>' for at in range(len(targets)))
    links = [f'<Relationship Id="r{at}" Target="{target}"/>' for at, target in enumerate(targets)]
    return {
        name: f'<root xmlns:r="{RELATIONSHIPS}">{uses}</root>',
        f"{folder}/_rels/{file}.rels": f"<Relationships>{''.join(reversed(links))}</Relationships>",
    }


def office(folder, *parts):
    members = {"[Content_Types].xml": "<Types/>", "docProps/thumbnail.jpeg": scan("JPEG", 90)}
    members |= {f"{folder}/media/image{number}.png": scan("PNG", 10 * number) for number in (1, 2, 3)}
    return zipped(members | {name: text for one in parts for name, text in one.items()})


DOCX = office(
    "word", part("word/document.xml", "media/image3.png", "/word/media/image1.png", "media/image3.png")
)
PPTX = office(
    "ppt",
    part("ppt/presentation.xml", "slideMasters/master.xml", "slides/slide2.xml", "slides/slide1.xml"),
    part("ppt/slideMasters/master.xml", "../media/image2.png"),
    part("ppt/slides/slide1.xml", "../media/image1.png"),
    part("ppt/slides/slide2.xml", "../media/image3.png"),
)


@pytest.mark.parametrize(
    ("content", "expected"),
    [(DOCX, [30, 10]), (PPTX, [30, 10]), (office("word"), [10, 20, 30])],
    ids=range(3),
)
def test_a_documents_pictures_come_in_reading_order(tmp_path, content, expected):
    path, said = tmp_path / "work", []
    path.write_bytes(content)
    parts = decode.list_parts(path, left_out=said.append)
    assert [decode.read_part(path, part.page).pixels[-1, -1] for part in parts] == expected
    assert ("image2.png" in "".join(said)) == (20 not in expected)
    assert not is_open(path)


def test_each_picture_and_page_in_a_zip_is_an_element_and_a_bad_one_fails_alone(project):
    members = {
        "10.jpg": scan("JPEG", 60),
        "2.tif": scan("TIFF", 40, 50),
        "a/../../cut.png": scan("PNG", 10)[:2000],
        "b/work.docx": DOCX,
        "c.pdf": scan("PDF", 70, 80),
        "nameless": scan("BMP", 90),
        "notes.txt": "text",
        "__MACOSX/._10.jpg": "litter",
    }
    put(project, "class.zip", zipped(members))
    put(project, "essay.zip", zipped({"essay.txt": "text"}))
    project.configure([project.plugin("shade", SHADE)])
    output = project.command()[1]
    expected = [40, 50, 60, "failed", 30, 10, 70, 80, 90]
    assert shades(project) == {"essay.zip": "skipped"} | {
        f"class.zip#{page}": shade for page, shade in enumerate(expected, start=1)
    }
    results = project.results()
    assert results["class.zip#4"]["reason"].startswith("a/../../cut.png: the picture is truncated")
    assert "b/work.docx/word/media/image3.png" in str(results["class.zip#5"]["data"])
    assert "notes.txt" in output


def test_a_zip_that_is_cut_anywhere_is_not_taken_for_whole(tmp_path):
    whole = zipped({"work.docx": DOCX, "a.png": scan("PNG", 10)}, zipfile.ZIP_STORED)
    for cut in [*range(20, len(whole), 1500), len(whole) - 1]:
        (tmp_path / f"{cut}.zip").write_bytes(whole[:cut])
        assert "truncated" in why_incomplete(tmp_path / f"{cut}.zip")


def test_a_corrupt_package_gives_only_errors_that_are_meant_for_the_user(tmp_path):
    random, refused = Random(0), 0
    for number in range(150):
        content = bytearray(PPTX)
        for _ in range(3):
            content[-random.randrange(1, 2500)] = random.randrange(256)
        path = tmp_path / f"{number}.pptx"
        path.write_bytes(content)
        try:
            assert {decode.read_part(path, part.page).width for part in decode.list_parts(path)} == {96}
        except (InputError, Skip):
            refused += 1
    assert 0 < refused < 150


def locked(content):
    flags = content.index(b"PK\1\2") + 8
    return content[:flags] + b"\1" + content[flags + 1 :]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"a.png": scan("PNG", 10)})


@pytest.mark.parametrize(
    ("content", "limits", "cause"),
    [
        (locked(nested(1)), {}, "a.png: it is locked with a password"),
        (zipped({"a.png": scan("PNG", 10)}, zipfile.ZIP_BZIP2), {}, "not packed by Deflate"),
        (nested(4), {}, "deeper than the limit of 3"),
        (DOCX, {"MOST_MEMBERS": 5}, "more files than the limit of 5"),
        (nested(1), {"MOST_MEMBER_BYTES": 1000}, "a.png: unpacked, it is past the limit of 1,000 bytes"),
        (nested(3), {"MOST_UNPACKED_BYTES": 20_000}, "past the limit of 20,000 bytes"),
    ],
    ids=["password", "method", "depth", "files", "one file", "all files"],
)
def test_what_cannot_be_unpacked_is_refused_with_its_cause(tmp_path, monkeypatch, content, limits, cause):
    for name, value in limits.items():
        monkeypatch.setattr(packages, name, value)
    (tmp_path / "a.zip").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        decode.read_part(tmp_path / "a.zip", 1)
