"""The rest of the sheet: units, words, control measures and grid marks."""

import json
import shutil
from random import Random

import numpy as np
import pytest
import torch
from mtriage_analysers.marks import Marks, MarksOptions
from PIL import Image

from mtriage.errors import SetupError
from mtriage.media import ink
from mtriage.media.segments import as_xy
from mtriage.pack.cutouts import Axes, corners
from mtriage.pack.designations import TAGS, Corners, posteriors
from mtriage.pack.inference import Network
from mtriage.pack.manifest import SHEET_NETWORKS
from mtriage.pack.pack import SHIPPED, Pack
from mtriage.pack.recognition import Reading
from mtriage.pack.sheet import read_sheet
from mtriage.pack.spelling import Spelling
from mtriage.pack.stacking import softmax
from mtriage.synth import writing
from mtriage.synth.sheet import ink_strokes
from mtriage.synth.strokes import arc, path
from mtriage.synth.units import draw_unit
from mtriage.training import loop, sheets
from mtriage.training.recipe import Recipe, Shares

PACK, PEN = Pack(), 5
CHARACTERS = ["", *"ABDLOG01 "]


def drawn(strokes, size=(1600, 1200)):
    page = np.zeros(size[::-1], np.uint8)
    ink_strokes(page, strokes, PEN)
    return page


def written(text, at, along=1, height=30):
    return writing.word(text, at, along, height, None)


def polyline(*points):
    return [path(points)]


def infantry(at, dots, left, right):
    frame = np.array([-50 - 33j, 50 - 33j, 50 + 33j, -50 + 33j, -50 - 33j]) + at
    echelon = [arc(dot, dot + 2, 360) for dot in at - 50j + 20 * (np.arange(dots) - (dots - 1) / 2)]
    tags = written(left, at - 72 + 28j, height=24) + written(right, at + 72 + 28j, height=24)
    return [frame, frame[[0, 2]], frame[[1, 3]], *echelon, *tags]


@pytest.fixture(scope="module")
def plan():
    return drawn(
        [
            *written("ANNEX C", 170 + 60j),
            *written("1:50000", 170 + 130j),
            *infantry(500 + 600j, 3, "2", "B"),
            arc(1100 + 550j, 1290 + 550j, 360),
            *written("OBJ HAMMER", 1100 + 550j),
            *polyline(760 + 200j, 790 + 450j, 770 + 750j, 800 + 1000j),
            *written("PL MAPLE", 800 + 1050j),
            *polyline(120 + 1000j, 320 + 1000j),
            *polyline(220 + 900j, 220 + 1100j),
            *written("41", 220 + 865j),
            *written("16", 365 + 1000j),
            *(stroke for x in (1280, 1430) for stroke in polyline(x + 90j, x + 320j)),
            *(stroke for y in (130j, 280j) for stroke in polyline(1240 + y, 1470 + y)),
            *written("48", 1280 + 55j),
            *written("49", 1430 + 55j),
            *written("22", 1515 + 130j),
            *written("21", 1515 + 280j),
        ]
    )


def of_kind(marks, kind):
    return [mark for mark in marks if mark.kind == kind]


def texts(marks):
    return {(word.attributes["text"] or "").replace(" ", "") for word in of_kind(marks, "text")}


@pytest.mark.parametrize(("turns", "face_down"), [(0, False), (1, False), (2, False), (0, True), (3, True)])
def test_a_sheet_reads_the_same_however_it_lies(plan, turns, face_down):
    marks = read_sheet(np.rot90(plan[:, ::-1] if face_down else plan, turns).copy(), PACK)
    (unit,) = of_kind(marks, "unit")
    fields = [unit.attributes[name] for name in ("side", "echelon", "designation", "parent", "table")]
    assert [unit.label, *fields] == ["infantry", "friendly", "platoon", "2", "B", False]
    assert texts(marks) >= {"OBJHAMMER", "PLMAPLE", "ANNEXC"}
    assert {word.evidence["mirrored"] for word in of_kind(marks, "text")} == {face_down}
    grid = {
        (mark.label, mark.attributes["easting"], mark.attributes["northing"])
        for mark in of_kind(marks, "grid")
    }
    assert grid == {("cross", 41, 16), *(("square", east, north) for east in (48, 49) for north in (21, 22))}
    assert (len(of_kind(marks, "area")), len(of_kind(marks, "line"))) == (1, 1)


def test_a_run_gives_marks_in_the_pixels_of_the_source(project, plan):
    Image.fromarray(255 - ink.resize(plan, 2)).save(project.source / "plan.png")
    project.configure(["threshold", "marks"])
    assert project.run() == {"done": 1}
    marks = project.results()["plan.png"]["marks"]
    by_label = {mark["label"]: mark for mark in marks}
    assert by_label["infantry"]["box"] == pytest.approx([900, 1134, 1100, 1266], abs=16)
    assert by_label["cross"]["point"] == pytest.approx([440, 2000], abs=3)
    assert (by_label["heading"]["text"], by_label["scale"]["scale"]) == ("ANNEX C", 50000)
    assert {mark["text"] for mark in marks if mark.get("of") == by_label["infantry"]["id"]} == {"2", "B"}
    assert all(mark["strokes"] for mark in marks)


def test_generated_units_are_found_and_read():
    random, found, right = Random(0), 0, []
    for _ in range(3):
        places = [complex(x, y) for x in range(200, 1500, 300) for y in range(200, 1100, 280)]
        units = {at: draw_unit(PACK.catalogue.units, random, 105, PEN) for at in places}
        page = drawn([stroke + at for at, unit in units.items() for stroke in unit.figure.strokes])
        for mark in of_kind(read_sheet(page, PACK), "unit"):
            unit = units[min(places, key=lambda at: abs(at - mark.frame.mean()))]
            found += 1
            right.append(
                [
                    mark.label == unit.label,
                    *(mark.attributes[key] == unit.fields.get(key) for key in ("side", "echelon")),
                ]
            )
    assert 54 <= found <= 62
    assert (np.mean(right, axis=0) > (0.8, 0.9, 0.7)).all()


def test_made_up_words_are_read_at_an_angle_and_few_wrong_ones_are_certain():
    random, right, misread = Random(0), 0, 0
    for _ in range(3):
        names = {
            complex(x, y): writing.invent("?", random)
            for x in range(250, 1500, 370)
            for y in range(150, 1100, 220)
        }
        ways = np.exp(1j * np.array([random.choice([0, 0, 0.5, -0.9]) for _ in names]))
        page = drawn(
            [
                s
                for (at, name), way in zip(names.items(), ways, strict=True)
                for s in writing.word(name, at, way, 36, random)
            ]
        )
        for word in of_kind(read_sheet(page, PACK), "text"):
            name = names[min(names, key=lambda at: abs(at - word.strokes.mean()))]
            is_right = (word.attributes["text"] or "").replace(" ", "") == name
            right, misread = right + is_right, misread + (not is_right and not word.uncertain)
    assert right >= 40
    assert misread <= 8


@pytest.mark.parametrize(
    ("glyphs", "echelon"),
    [
        ([[-16j, 16j]], "company"),
        ([[-9 - 16j, -9 + 16j], [9 - 16j, 9 + 16j]], "battalion"),
        ([arc(x, x + 2, 360) for x in (-18, 0, 18)], "platoon"),
        ([], None),
    ],
)
def test_an_echelon_mark_in_a_gap_makes_a_line_a_boundary(project, glyphs, echelon):
    lines = [[-600 - 90j, -300 + 20j, -38], [38, 300 - 20j, 600 + 60j], *glyphs]
    Image.fromarray(255 - drawn([path(line) * (0.8 + 0.6j) + 800 + 600j for line in lines])).save(
        project.source / "line.png"
    )
    project.configure(["threshold", "yolo", "marks", "link", "plan-summary"])
    project.run()
    marks = project.results()["line.png"]["marks"]
    boundaries = [mark["echelon"] for mark in marks if mark["label"] == "boundary"]
    assert (boundaries, [mark for mark in marks if mark["kind"] == "text"]) == ([echelon] * bool(echelon), [])
    summary = (project.out / "summary.md").read_text(encoding="utf-8")
    assert (f"Boundary: {echelon} level (in the centre)." in summary) == bool(echelon)


def test_the_ink_of_a_task_is_no_other_mark(plan):
    ring = as_xy(arc(1100 + 550j, 1290 + 550j, 360))
    marks = read_sheet(plan, PACK, [ring])
    assert not of_kind(marks, "area")
    assert "OBJHAMMER" in texts(marks)


def test_the_numbers_of_a_small_square_are_not_one_word():
    rules = [
        s
        for at in (0, 85)
        for s in polyline(300 + at + 270j, 300 + at + 420j)
        + polyline(270 + (300 + at) * 1j, 420 + (300 + at) * 1j)
    ]
    numbers = {"29": 300 + 240j, "30": 385 + 240j, "17": 465 + 300j, "16": 465 + 385j}
    page = drawn(
        [*rules, *(stroke for text, at in numbers.items() for stroke in written(text, at))], (800, 700)
    )
    grid = of_kind(read_sheet(page, PACK), "grid")
    assert {(mark.attributes["easting"], mark.attributes["northing"]) for mark in grid} == {
        (29, 16),
        (29, 17),
        (30, 16),
        (30, 17),
    }


def test_units_under_a_title_are_a_table():
    table = [
        stroke for at, tag in enumerate("123") for stroke in infantry(200 + 230 * at + 300j, 3, tag, "A")
    ]
    marks = read_sheet(
        drawn([*table, *written("TASKORG", 430 + 160j), *infantry(1300 + 900j, 3, "1", "A")]), PACK
    )
    units = sorted(of_kind(marks, "unit"), key=lambda unit: corners(unit.frame)[0].real)
    assert [unit.attributes["table"] for unit in units] == [True, True, True, False]


@pytest.mark.parametrize(
    "page",
    [
        np.zeros((300, 400), np.uint8),
        np.full((300, 400), 255, np.uint8),
        np.full((1, 1), 255, np.uint8),
        drawn(polyline(10 + 4j, 390 + 4j), (400, 9)),
        drawn(polyline(200 + 150j, 201 + 150j), (400, 300)),
        (np.random.default_rng(0).random((150, 200)) > 0.9).astype(np.uint8) * 255,
    ],
)
def test_a_page_with_no_plan_has_no_unit_or_grid_mark(page):
    assert not {mark.kind for mark in read_sheet(page, PACK)} & {"unit", "grid"}


def likely(tag):
    return tag and (np.array(TAGS) == tag).astype(float)


def fields_of(*units):
    read = ([one.field(0), one.field(1)] for one in posteriors(units, PACK.catalogue.units))
    return [[text if odds > 0.6 else None for text, odds in fields] for fields in read]


@pytest.mark.parametrize(
    ("left", "right", "echelon", "meant"),
    [
        ("2", "B", "platoon", ["2", "B"]),
        ("B", "2", "platoon", ["2", "B"]),
        ("B", None, "platoon", [None, "B"]),
        ("B", "24", "company", ["B", "24"]),
        ("1", "3", "squad", ["1", "3"]),
        ("1", "3", "platoon", ["1", "3"]),
        (None, "3", "squad", [None, "3"]),
        ("52", "B", "platoon", [None, "B"]),
    ],
)
def test_a_designation_and_its_parent_go_by_meaning(left, right, echelon, meant):
    assert fields_of(Corners("friendly", echelon, likely(left), likely(right))) == [meant]


def test_the_other_units_of_a_sheet_settle_a_doubtful_parent_and_its_side():
    others = [Corners("enemy", "platoon", likely("B"), likely(own)) for own in "13"]
    doubtful = Corners("enemy", "platoon", likely("D") * 0.55 + likely("B") * 0.45, likely("2"))
    assert fields_of(doubtful) == [["2", None]]
    assert fields_of(*others, doubtful) == [["1", "B"], ["3", "B"], ["2", "B"]]


def test_names_in_one_row_are_apart_and_a_speck_does_not_spoil_one():
    words = [
        *written("PL MAPLE", 250 + 200j),
        *written("OBJ HAMMER", 590 + 200j),
        *polyline(600 + 150j, 602 + 150j),
    ]
    assert texts(read_sheet(drawn(words, (1000, 400)), PACK)) == {"PLMAPLE", "OBJHAMMER"}


def test_likelihoods_are_those_of_ctc():
    columns = softmax(
        np.random.default_rng(0).normal(size=(9, len(CHARACTERS))) - 99 * (np.array(CHARACTERS) == " ")
    )
    candidates = ["A", "AA", "GOLD", "BALL0"]
    losses = [
        torch.nn.functional.ctc_loss(
            torch.tensor(columns).log()[:, None],
            torch.tensor([list(map(CHARACTERS.index, text))]),
            [9],
            [len(text)],
            reduction="sum",
        )
        for text in candidates
    ]
    assert Reading(columns, CHARACTERS, 0, Axes()).likelihoods(candidates) == pytest.approx(
        np.exp(-np.array(losses)), rel=1e-4
    )


def test_the_vocabulary_settles_doubt_and_overrules_no_clear_letter():
    def decoded(*columns):
        odds = np.array([[column.get(one, 0) for one in CHARACTERS] for column in columns])
        return Spelling(["GOLD", "%"]).decode(Reading(odds, CHARACTERS, 0, Axes()))[0]

    assert decoded({"G": 1}, {"0": 0.6, "O": 0.4}, {"L": 1}, {"D": 1}) == "GOLD"
    assert decoded({"B": 0.99, "G": 0.01}, {"O": 1}, {"L": 1}, {"D": 1}) == "BOLD"
    assert decoded({"G": 1}, {"O": 1}, {"L": 1}, {"D": 1}, {"0": 0.7, "": 0.3}) == "GOLD0"


def test_a_pack_without_the_networks_says_so_and_gives_no_marks(project, plan):
    folder = shutil.copytree(
        SHIPPED, project.root / "pack", ignore=shutil.ignore_patterns("words.*", "units.*")
    )
    manifest = json.loads((folder / "pack.json").read_text())
    manifest["networks"] = {
        name: one for name, one in manifest["networks"].items() if name not in SHEET_NETWORKS
    }
    (folder / "pack.json").write_text(json.dumps(manifest))
    (note,) = Marks(MarksOptions(model=folder)).check()
    assert "no networks for words and units" in note
    Image.fromarray(255 - plan).save(project.source / "plan.png")
    project.configure([{"name": "marks", "config": {"model": "pack"}}])
    assert project.run() == {"done": 1}
    assert not project.results()["plan.png"].get("marks")


def test_a_catalogue_that_does_not_fit_the_unit_classifier_is_refused():
    pack = Pack()
    units = pack.catalogue.units.model_copy(update={"echelons": {"squad": "44"}})
    pack.catalogue = pack.catalogue.model_copy(update={"units": units})
    with pytest.raises(SetupError, match="other frames or echelons"):
        pack.load_for_sheets()


def test_the_stages_keep_or_go_on_from_the_shipped_weights(tmp_path):
    recipe, trainer = Recipe(output=tmp_path, minutes=0), loop.Trainer(tmp_path, tmp_path, 0, "cpu", print)
    assert sheets.sheet_stages(recipe, PACK.catalogue) == ["words", "units"]
    from_nothing = recipe.model_copy(update={"start": "nothing"})
    assert sheets.sheet_stages(from_nothing, PACK.catalogue) == []
    assert sheets.sheet_stages(
        from_nothing.model_copy(update={"shares": Shares(words=1, units=1)}), PACK.catalogue
    )
    for stage, shape, batch in [("words", (24, 80), 8), ("units", (64, 64), 48)]:
        file, images = tmp_path / f"{stage}.onnx", np.random.default_rng(0).random((1, 1, *shape), np.float32)
        sheets.train_sheet_network(stage, recipe, PACK.catalogue, trainer, 0)
        assert file.read_bytes() == (SHIPPED / file.name).read_bytes()
        sheets.train_sheet_network(stage, recipe, PACK.catalogue, trainer, 1e-6)
        assert loop.progress_of(tmp_path / f"{stage}.pt")[0] == batch
        before, after = PACK.network(stage)(images), Network(file)(images)
        assert 0 < np.abs(after - before).mean() < 0.3 * before.std()


def test_a_cross_of_faint_dots_is_found_from_its_numbers():
    page = drawn([*written("41", 300 + 170j), *written("16", 185 + 300j)], (800, 600))
    page[300, 220:380:4] = page[210:390:4, 303] = 255
    (cross,) = of_kind(read_sheet(page, PACK), "grid")
    assert (cross.attributes["easting"], cross.attributes["northing"]) == (41, 16)
    assert abs(cross.point - (303 + 300j)) < 4
    page[300] = page[:, 303] = 0
    assert not of_kind(read_sheet(page, PACK), "grid")


def test_a_digit_that_touches_its_rule_makes_no_second_crossing():
    cross = [*polyline(300 + 500j, 560 + 500j), *polyline(420 + 380j, 420 + 620j), *written("41", 420 + 340j)]
    number = [*polyline(556 + 482j, 556 + 518j), *written("4", 580 + 500j, height=36)]
    marks = of_kind(read_sheet(drawn([*cross, *number]), Pack()), "grid")
    assert [(mark.point, mark.attributes["easting"]) for mark in marks] == [
        (pytest.approx(420 + 500j, abs=4), 41)
    ]


def test_a_grid_number_may_lack_its_leading_zero():
    rules = polyline(200 + 300j, 400 + 300j) + polyline(300 + 200j, 300 + 400j)
    page = drawn([*rules, *written("52", 300 + 165j), *written("8", 430 + 300j)], (800, 600))
    (cross,) = of_kind(read_sheet(page, PACK), "grid")
    assert cross.attributes == {"easting": 52, "northing": 8}
