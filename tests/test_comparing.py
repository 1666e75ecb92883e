"""The exports to a GIS, `similar`, `compare` and the handout, on answers to one exercise."""

import csv
import io
import json
import re
import shutil
import subprocess
import unicodedata
from xml.etree import ElementTree
from zipfile import ZipFile

import cv2
import exercise
import numpy as np
import pypdfium2
import pytest
from conftest import Project
from exercise import Sheet
from mgrs import MGRS

from mtriage import SetupError
from mtriage.archive.handout_figure import RADIUS, number_places
from mtriage.cli.answers import compare_answers, show_similar
from mtriage.cli.browsing import export_archive
from mtriage.model.ground import Extent
from mtriage.pack.pack import Pack
from mtriage.plans.comparing.frames import shift_to
from mtriage.plans.comparing.marking import are_alike
from mtriage.plans.gis.codes import codes_of

HOSTILE = "<b>=1+1&\x01"


def model_answer(sheet):
    gold, unit = sheet.area("GOLD", 95, 9), sheet.unit(92, 9, "1")
    sheet.task("seize", 93.5, 9, units=[unit], target=gold)
    sheet.task("block", 93, 11, dashed=True, uncertain=True)
    sheet.task("attack", 95, 7, units=[sheet.unit(94, 7, None, "enemy")])
    sheet.unit(89.2, 12, "9", table=True)
    sheet.add("line", "phase_line", [(92.5, 6.5), (92.5, 12)], name="ANNA")
    return sheet


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("exercise"))
    model_answer(Sheet().usual_grid()).save(project, "ex/model.png")
    face_down = [[0, 0.7, 20], [0.7, 0, 10], [0, 0, 1]]
    model_answer(Sheet(onto=face_down).grid([90, 91], [7, 8], [""] * 4)).save(project, "scans/again.png")
    sheet = Sheet(corner=(89, 13), spacing=180).grid([90], [11]).grid([96, 97], [7, 8])
    gold, unit = sheet.area("GOLD", 95.05, 9), sheet.unit(92, 9.1, "1")
    sheet.task("seize", 93.5, 10, units=[unit], target=gold)
    sheet.task("attack", 95, 7, units=[sheet.unit(94, 7, "2")])
    sheet.add("line", "phase_line", [(92.5, 10), (92.5, 12.5)], name="ANNA")
    sheet.area(HOSTILE, 91, 8)
    sheet.save(project, "ex/17.png")
    sheet = Sheet(corner=(40.5, 20.5)).grid([42], [15]).grid([48], [19])
    sheet.task("block", 45, 17)
    sheet.save(project, "other/far.png")
    Sheet().save(project, "other/blank.png")
    exercise.configure(project, square="35VME")
    assert project.run() == {"done": 5}
    return project


def ogrinfo(path):
    return subprocess.run(["ogrinfo", "-ro", "-al", path], capture_output=True, text=True, check=True).stdout


def degrees(reference):
    return MGRS().toLatLon(f"35VME{reference}")[::-1]


def test_geojson_has_the_plan_and_names_what_is_left_out(answers, tmp_path, capsys):
    path = tmp_path / "all.geojson"
    assert export_archive(answers.out, "geojson", path, False) == 1
    assert re.findall(r"Left out: (\S+): it is not placed", capsys.readouterr().err) == [
        "other/blank.png",
        "scans/again.png",
    ]
    features = json.loads(path.read_bytes())["features"]
    own = {
        one["properties"]["title"]: one for one in features if one["properties"]["overlay"] == "ex/model.png"
    }
    assert {title: (one["geometry"]["type"], one["properties"]["sidc"]) for title, one in own.items()} == {
        "seize": ("MultiLineString", "10032500003423000000"),
        "block": ("MultiLineString", "10012510003401000000"),
        "enemy attack": ("MultiLineString", "10062500001514040000"),
        "infantry platoon 1": ("Point", "10031000141211000000"),
        "enemy infantry platoon": ("Point", "10061000141211000000"),
        "objective GOLD": ("Polygon", "10012500001517000000"),
        "phase line ANNA": ("MultiLineString", "10012500001403000000"),
    }
    seize, unit = own["seize"]["properties"], own["infantry platoon 1"]
    assert (seize["units"], seize["target_title"]) == (unit["properties"]["mark"], "objective GOLD")
    assert (seize["uncertain"], own["block"]["properties"]["uncertain"]) == (False, True)
    assert np.allclose(unit["geometry"]["coordinates"], degrees("9200009000"), atol=1e-4)
    ring = np.array(own["objective GOLD"]["geometry"]["coordinates"][0])
    assert (ring[0] == ring[-1]).all() and cv2.contourArea(np.float32(ring - ring[0]), oriented=True) > 0
    assert np.allclose(ring[ring[:, 0].argmax(), 0], degrees("9540009000")[0], atol=3e-4)
    listing = ogrinfo(path)
    assert f"Feature Count: {len(features)}" in listing and "name (String) = GOLD" in listing


def test_kmz_has_the_ink_where_the_features_are(answers, tmp_path):
    path = tmp_path / "ex.kmz"
    assert export_archive(answers.out, "kmz", path, False, "path:ex/") == 0
    listing = ogrinfo(path)
    assert re.findall(r"Layer name: (.*)", listing) == ["ex/17.png", "ex/model.png"]
    assert "Name (String) = objective <b>=1+1&" in listing and "10031000141211000000" in listing
    with ZipFile(path) as kmz:
        overlay = ElementTree.fromstring(kmz.read("doc.kml")).findall(".//{*}GroundOverlay")[1]
        image = cv2.imdecode(np.frombuffer(kmz.read(overlay.findtext(".//{*}href")), np.uint8), -1)
    north, south, east, west = (float(edge.text) for edge in overlay.find("{*}LatLonBox"))

    def opacity(reference):
        longitude, latitude = degrees(reference)
        shares = (north - latitude) / (north - south), (longitude - west) / (east - west)
        return image[*(np.multiply(shares, image.shape[:2])).astype(int), 3]

    assert (opacity("9600011000"), opacity("9000007000"), opacity("9605011050")) == (255, 255, 0)


def test_an_export_of_nothing_is_refused(answers, tmp_path):
    with pytest.raises(SetupError, match="nothing to write"):
        export_archive(answers.out, "kmz", tmp_path / "a", False, "blank")
    with pytest.raises(SetupError, match=r"no overlay in .* matches guard"):
        export_archive(answers.out, "csv", tmp_path / "a", False, "guard")
    assert not list(tmp_path.iterdir())


def test_a_query_serves_every_format(answers, tmp_path):
    for kind in ("csv", "pdf", "coco"):
        assert export_archive(answers.out, kind, tmp_path / kind, False, "block and not seize") == 0
    assert {row["id"] for row in csv.DictReader(io.StringIO((tmp_path / "csv").read_text("utf-8-sig")))} == {
        "other/far.png"
    }
    assert (
        len(pypdfium2.PdfDocument(tmp_path / "pdf")) == len(list((tmp_path / "coco/images").iterdir())) == 1
    )


def test_every_task_and_type_of_unit_has_a_code():
    catalogue, entities = Pack().catalogue, codes_of("").entities
    assert set(catalogue.labels) == set(entities["detection"]) and set(catalogue.units.types) <= set(
        entities["unit"]
    )
    for some in entities.values():
        assert len({entity.code for entity in some.values()}) == len(some)


def test_a_second_scan_comes_first_and_then_other_answers(answers, capsys):
    show_similar(answers.out, "ex/model.png", as_json=True)
    others = json.loads(capsys.readouterr().out)
    assert [one["id"] for one in others] == [
        "scans/again.png",
        "ex/17.png",
        "other/far.png",
        "other/blank.png",
    ]
    assert others[0]["shared"]["drawing"] > 0.6 and {"id", "source", "path", "tasks", "score"} < set(
        others[0]
    )
    shared = others[1]["shared"]
    assert shared.pop("ground") > 30
    assert shared == {
        "names": ["ANNA", "GOLD"],
        "tasks": ["attack", "seize"],
        "units": ["infantry", "platoon"],
    }
    show_similar(answers.out, "ex/model.png", as_json=False)
    assert "the same drawing" in capsys.readouterr().out
    with pytest.raises(SetupError, match=r"did you mean ex/17\.png"):
        show_similar(answers.out, "ex/17", as_json=False)


def test_neighbouring_squares_share_metres():
    home, other = Extent("35VME", 95_000, 0, 104_000, 5000), Extent(None, -2000, 0, 6000, 5000)
    shifts = [shift_to(home, other._replace(square=name)) for name in (None, "35VNE", "35VLF", "34VFK")]
    assert shifts == [(100_000, 0), (100_000, 0), (-100_000, 100_000), None]


def test_answers_are_set_against_the_model(answers, tmp_path):
    compare_answers(answers.out, "seize", "ex/model.png", tmp_path / "page.html", tmp_path / "table.csv")
    model, answer, again = csv.DictReader(io.StringIO((tmp_path / "table.csv").read_text("utf-8-sig")))
    assert (model["unit: infantry platoon"], model["task: enemy attack"], model["uncertain"]) == (
        "1",
        "1",
        "block (1)",
    )
    assert (
        answer["has"]
        == "objective GOLD (50 m away); infantry platoon 1 (100 m away); phase line ANNA (10 m away)"
    )
    assert answer["elsewhere"] == "seize (1.0 km north)"
    assert answer["lacks"] == "possibly block; enemy attack; enemy infantry platoon"
    assert answer["adds"] == f"attack; infantry platoon 2; objective {HOSTILE}"
    assert (again["placed"], again["lacks"], again["has"].count("place unknown")) == ("False", "", 7)


def test_a_name_may_be_misread_by_one_letter():
    pairs = (
        ("SILVER", "S1LVER"),
        ("GOLD", "GOLO"),
        ("BEAR 1", "BEAR 2"),
        ("CANCER N", "CANCER S"),
        ("RED", "RAD"),
    )
    assert [are_alike(*pair) for pair in pairs] == [True, True, False, False, False]


def test_the_page_switches_layers_and_replaces_only_itself(answers, browser, tmp_path):
    for _ in range(2):
        compare_answers(answers.out, "png", "ex/model.png", path := tmp_path / "page.html", None)
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", asked.append)
    page.goto(path.as_uri())
    assert page.locator(".map").count() == 2 and page.locator("#unplaced li").count() == 2
    boxes = [
        page.locator(".layer path", has_text=f"{name}: objective GOLD").bounding_box()
        for name in ("model.png", "17.png")
    ]
    assert max(abs(boxes[0][key] - boxes[1][key]) for key in boxes[0]) < 0.1 * boxes[0]["width"]
    layer = page.locator(".layer", has_text="ex/17.png")
    assert layer.is_visible() and page.locator("#against", has_text="<b>=1+1&").count() == 1
    page.get_by_label("ex/17.png").uncheck()
    assert not layer.is_visible() and page.locator(".layer.model").is_visible()
    with page.expect_download() as download:
        page.get_by_text("Save as CSV").click()
    assert "seize (1.0 km north)" in download.value.path().read_text("utf-8-sig") and asked == [path.as_uri()]
    with pytest.raises(SetupError, match="exists already"):
        compare_answers(answers.out, "png", None, shutil.copy(answers.config, tmp_path / "mine.html"), None)


def test_the_handout_crops_repeats_the_name_and_keeps_accents(project):
    body = """
    block = {"label": "block", "score": 1, "meaning": "stop them"}
    marks = [Detection(id=f"d{n}", box=(900 + n, 700, 1000, 800), **block) for n in range(40)]
    summary = [Sentence(text=f"Block {n}.", marks=[f"d{n}"]) for n in range(40)]
    return Findings(detections=marks, summary=summary)
    """
    project.configure([project.plugin("find", body)])
    name = "Bērziņš Ķēniņš Šõõr Žanna Öö.png"
    picture = np.full((1500, 2000), 255, np.uint8)
    picture[100:400, 100:400] = 0
    project.picture(unicodedata.normalize("NFD", name)).write_bytes(
        cv2.imencode(".png", picture)[1].tobytes()
    )
    project.run()
    export_archive(project.out, "pdf", project.root / "a.pdf", False)
    first, second = pypdfium2.PdfDocument(project.root / "a.pdf")
    texts = [page.get_textpage().get_text_range() for page in (first, second)]
    assert texts[0].startswith(name) and f"{name} (continued)" in texts[1]
    assert "40. Block 39." in texts[1] and texts[1].count("Block: stop them.") == 1
    (image,) = first.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    assert image.get_px_size() == (420, 420) and image.get_bitmap().to_numpy().min() > 200


def test_numbers_hide_neither_ink_nor_each_other():
    random, inked = np.random.default_rng(0), np.zeros((300, 400), np.uint8)
    outlines = [[random.uniform(120, 200, (3, 2)).astype(np.float32)] for _ in range(30)]
    cv2.polylines(inked, [lines[0].astype(np.int32) for lines in outlines], False, 1)
    middles = np.array([middle for middle, _ in number_places(inked, outlines)])
    apart = np.linalg.norm(middles[:, None] - middles, axis=2) + 99 * np.eye(30)
    from_ink = np.linalg.norm(middles[:, None] - np.argwhere(inked)[:, ::-1], axis=2)
    assert apart.min() >= 2 * RADIUS and from_ink.min() >= RADIUS - 0.5
