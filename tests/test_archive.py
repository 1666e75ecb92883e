"""Search, export and corrections."""

import csv
import json
import shutil
from contextlib import closing
from xml.etree import ElementTree

import pypdfium2
import pytest
from conftest import AWKWARD, FIND, labels
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from test_selectors import put, scan

from mtriage import Detection, SetupError
from mtriage.archive.archive import Archive
from mtriage.archive.query import Query, Subject
from mtriage.archive.samples import Samples
from mtriage.archive.search import search
from mtriage.cli.browsing import export_archive
from mtriage.datasets.yolo import read_split
from mtriage.model.corrections import Correction
from mtriage.store.corrections import Corrections

LABELS = "attack", "attack_by_fire", "guard", "counterattack"
SUBJECTS = {
    "a": Subject("day1/guard post.png", {"attack": 0.9}),
    "b": Subject("day1/b.png", {"attack_by_fire": 0.8, "guard": 0.7}),
    "c": Subject("day2/c.png", {"guard": 0.9, "counterattack": 0.6}),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "attack": "a",
        "Attack by Fire": "b",
        '"attack-by-fire"': "b",
        "guard AND counter attack": "c",
        "guard, day1": "b",
        "guard not counterattack": "b",
        "attack or guard and day2": "ac",
        "(attack or guard) and not day2": "ab",
        "path:guard": "a",
        '"guard post"': "a",
    }.items(),
)
def test_queries(text, expected):
    test = Query(text, LABELS).test
    assert "".join(name for name, subject in SUBJECTS.items() if test(subject) is not None) == expected


@given(
    st.lists(
        st.sampled_from(["guard", "and", "or", "not", "(", ")", '"', ",", "path:", "x", "%'"]), max_size=7
    )
)
def test_any_query_is_answered_or_explained(tokens):
    text = " ".join(tokens)
    try:
        query = Query(text, LABELS)
    except SetupError as error:
        assert str(error).startswith("the query cannot be read")
    else:
        opposite = Query(f"not ({text})", LABELS)
        assert all((query.test(one) is None) != (opposite.test(one) is None) for one in SUBJECTS.values())


def test_search_shows_paths_best_first_and_questions_a_typo(archive):
    matches = json.loads(archive.command("search", "out", "main attack or none", "--json")[1])
    assert [(match["id"], match["score"]) for match in matches] == [
        ("day2/none.png", 1),
        ("day1/both.png", 0.5),
    ]
    assert matches[1]["path"] == str(archive.source / "day1/both.png")
    output = archive.command("search", "out", "guard", "or", "gaurd")[1]
    assert "[red]" in output and "did you mean guard?" in output and "2 found" in output
    assert archive.command("search", "in", "guard")[0] == 2


def exported(archive, tmp_path, kind):
    assert export_archive(archive.out, kind, tmp_path / kind, only_complete=False) == 0
    return tmp_path / kind


def test_an_export_of_complete_overlays_needs_some(archive, tmp_path):
    with pytest.raises(SetupError, match="is marked complete"):
        export_archive(archive.out, "yolo", tmp_path / "set", only_complete=True)
    assert not (tmp_path / "set").exists()


def test_csv_keeps_formulas_inert(archive, tmp_path):
    with exported(archive, tmp_path, "csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["id"], rows[0]["right"], rows[0]["find.note"]) == (f"'{AWKWARD}", "90", "<b>bold</b>")
    assert [row["label"] for row in rows if "both" in row["id"]] == ["guard", "main_attack"]
    with pytest.raises(SetupError, match="exists already"):
        exported(archive, tmp_path, "csv")


def test_pdf_has_a_page_for_each_overlay(archive, tmp_path):
    pages = [
        page.get_textpage().get_text_range()
        for page in pypdfium2.PdfDocument(exported(archive, tmp_path, "pdf"))
    ]
    assert len(pages) == 64
    assert "<img src=x" in pages[0] and "2. Possibly main attack" in pages[1] and "is empty" in pages[-1]


def test_coco_loads_in_pycocotools(archive, tmp_path):
    folder = exported(archive, tmp_path, "coco")
    coco = COCO(folder / "annotations.json")
    (found,) = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["main_attack"])))
    assert (found["bbox"], len(coco.imgs)) == ([300, 220, 100, 80], 63)
    assert Image.open(folder / "images" / coco.imgs[found["image_id"]]["file_name"]).size == (400, 300)


def test_the_other_formats_hold_the_same_box(archive, tmp_path):
    (voc,) = exported(archive, tmp_path, "voc").glob("Annotations/day1*")
    assert [edge.text for edge in ElementTree.parse(voc).findall("object/bndbox")[1]] == [
        "301",
        "221",
        "400",
        "300",
    ]
    (kitti,) = exported(archive, tmp_path, "kitti").glob("label_2/day1*")
    fields = kitti.read_text().splitlines()[1].split()
    assert (len(fields), fields[0], fields[4:8]) == (
        15,
        "main_attack",
        ["300.00", "220.00", "400.00", "300.00"],
    )
    (supervisely,) = exported(archive, tmp_path, "supervisely").glob("*/ann/day1*")
    assert json.loads(supervisely.read_text())["objects"][1]["points"]["exterior"] == [[300, 220], [399, 299]]
    folder = exported(archive, tmp_path, "yolo")
    (both,) = (
        one for split in ("train", "val") for one in read_split(folder, split) if "day1" in one.image.name
    )
    assert both.boxes(400, 300)[1][1] == pytest.approx((300, 220, 400, 300), abs=0.01)


def test_pages_of_one_file_never_straddle_the_split_and_a_changed_file_is_left_out(project):
    project.configure([project.plugin("look", "pass")])
    for number in range(8):
        put(project, f"{number}.tif", scan("TIFF", number, 100, 200))
    project.run()
    put(project, "7.tif", scan("TIFF", 9))
    with closing(Archive(project.out)) as archive:
        samples = Samples(archive, only_complete=False)
        sides = {(sample.name[0], sample.split) for sample in samples}
    assert (len(sides), len(samples.problems)) == (7, 3)


def test_corrections_outlive_the_cache_and_follow_a_file_that_gains_pages(project):
    project.configure(
        [project.plugin("find", FIND.replace("element.image[0, 0]", "1")), "plan-summary"],
        "inbox",
        {"settle": 0},
    )
    put(project, "scan", scan("TIFF", 10))
    project.run()
    correction = Correction(
        kept=[Detection(label="fix", score=1, box=(0, 0, 9, 9), corrected=True)], complete=True
    )
    assert Corrections(project.out).save(project.results()["scan"]["content"], correction, after=0)
    with closing(Archive(project.out)) as archive:
        assert [(match["id"], match["corrected"]) for match in search(archive, "fix not guard")[0]] == [
            ("scan", True)
        ]
    shutil.rmtree(project.out / ".mtriage")
    put(project, "scan", scan("TIFF", 10, 20))
    project.run()
    assert {name: labels(result) for name, result in project.results().items()} == {
        "scan#1": ["fix"],
        "scan#2": ["guard"],
    }
