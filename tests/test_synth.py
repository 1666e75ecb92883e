from random import Random

import cv2
import numpy as np
import pytest
import yaml
from conftest import ROOT, SHARED, needs_shared
from hypothesis import given
from hypothesis import strategies as st

from mtriage import SetupError
from mtriage.datasets.yolo import read_split
from mtriage.media import boxes, ink
from mtriage.pack import views
from mtriage.pack.pack import Pack, read_catalogue
from mtriage.synth import lettering
from mtriage.synth.annotations import Annotations, read_annotations
from mtriage.synth.dataset import draw_page
from mtriage.synth.plans import Plan
from mtriage.synth.real import Overlay
from mtriage.synth.scenes import Scene
from mtriage.synth.sheet import Sheet, ink_strokes
from mtriage.synth.strokes import compass, resample
from mtriage.synth.textbook import textbook_path
from mtriage.synth.tracing import Tracing

CATALOGUE = Pack().catalogue


def alone(label, seed, tracings=None):
    scene = Scene(CATALOGUE, Random(seed), Sheet(np.zeros((500, 600), np.uint8)), 5, tracings)
    scene.add_symbol(label, 220, crowding=0, at=280 + 230j)
    return Sheet(scene.canvas, scene.sheet.marks)


def fit(sheet):
    rows, columns = np.nonzero(sheet.ink > 60)
    inked = boxes.as_boxes([columns.min(), rows.min(), columns.max(), rows.max()])
    return boxes.iou(inked, boxes.as_boxes(sheet.marks[0].box)).item()


@given(st.sampled_from(CATALOGUE.labels), st.integers(0, 10**6))
def test_a_box_fits_its_ink_however_the_sheet_is_turned(label, seed):
    sheet = alone(label, seed)
    assert min(map(fit, (sheet, sheet.turned(), sheet.transposed()))) > 0.7


def test_heading_follows_the_sheet():
    sheet = alone("attack_by_fire", 1)
    heading = sheet.marks[0].heading
    assert compass(sheet.turned().marks[0].heading) == pytest.approx(compass(heading + 90))
    assert compass(sheet.transposed().marks[0].heading) == pytest.approx(compass(270 - heading))


@pytest.mark.parametrize("seed", range(10))
def test_a_box_follows_a_real_symbol_through_its_warp(seed):
    sheet = alone("ambush", seed)
    overlay = Overlay.of(255 - sheet.ink, [("ambush", sheet.marks[0].box)])
    assert fit(overlay.tile(Random(seed), 280 + 230j, 0.9, 576)) > 0.75


def test_a_tracing_keeps_the_shape_of_its_photo():
    drawn = alone("support_by_fire", 3).ink
    points = np.concatenate(Tracing.of(255 - drawn, dashed=False).strokes) * 3
    rows, columns = np.nonzero(drawn)
    assert np.abs(points[:, None] - (columns + 1j * rows)).min(axis=1).max() < 5
    assert np.ptp(points.real) == pytest.approx(np.ptp(columns), abs=14)


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_keeps_the_label_of_all_that_it_draws(seed):
    sheet = draw_page(CATALOGUE, Random(seed), ["attack", "guard", "support_by_fire", "block"])
    marks, labelled = sheet.marks + sheet.others, np.zeros_like(sheet.ink)
    for mark in marks:
        ink_strokes(labelled, mark.strokes, 16)
    assert labelled[sheet.ink > 0].mean() > 0.9 * 255
    kinds = {mark.id: mark.kind for mark in marks}
    assert len(kinds) == len(marks)
    assert {"task", "unit", "text", "grid"} <= set(kinds.values())
    assert {kinds[unit] for mark in sheet.marks for unit in mark.attributes.get("units", [])} <= {"unit"}
    assert all(mark.attributes["text"] for mark in marks if mark.kind == "text")
    assert all(mark.attributes["side"] for mark in marks if mark.kind == "unit")


def test_a_rough_outline_claims_its_own_ink_and_not_a_line_that_crosses_it():
    page = np.full((300, 400), 255, np.uint8)
    cv2.line(page, (40, 150), (360, 150), 0, 5)
    cv2.line(page, (200, 20), (200, 280), 0, 5)
    rough = Annotations(format=1, tasks=[{"id": "t1", "strokes": [[(42, 154), (358, 147)]]}])
    ((mark, _),) = Overlay.of(page, [("block", (35, 140, 365, 160))], rough).symbols
    points = np.concatenate(mark.strokes)
    assert (np.ptp(points.real) > 300, np.ptp(points.imag) < 8) == (True, True)


@needs_shared
@pytest.mark.parametrize("split", ["train", "val"])
def test_every_overlay_has_marks_whose_links_lead_somewhere(split):
    for overlay in read_split(SHARED / "overlays/data.yaml", split):
        marks = read_annotations(ROOT / "labels/tartu" / split / f"{overlay.image.stem}.json")
        assert [task.id for task in marks.tasks] == [f"t{n + 1}" for n in range(len(overlay.shares))]
        assert split == "val" or all(task.strokes for task in marks.tasks)
        kinds = {mark.id: mark.kind for mark in marks.marks}
        assert {kinds[unit] for task in marks.tasks for unit in task.model_extra.get("units", [])} <= {"unit"}


def test_the_pen_is_measured():
    assert ink.pen_width(alone("secure", 0).ink) == pytest.approx(5, abs=1.5)


def test_the_classifier_can_express_any_box():
    true, proposed = boxes.as_boxes([10, 20, 90, 50]), boxes.as_boxes([0, 25, 70, 45])
    window = views.crop_windows(proposed)
    assert views.boxes_from(window, views.edges_in(window, true)) == pytest.approx(true, abs=1e-3)


def test_every_symbol_has_its_own_textbook_drawing():
    assert len({textbook_path(CATALOGUE, label) for label in CATALOGUE.labels} - {""}) == 31


@needs_shared
def test_labels_are_spelt_and_ordered_as_in_the_data():
    assert CATALOGUE.labels == list(
        yaml.safe_load((SHARED / "overlays/data.yaml").read_text())["names"].values()
    )


def test_synth_is_seeded_and_writes_a_data_set(project):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert project.command("synth", name, "--count", 3, "--seed", seed)[0] == 0
    a, b, c = ((project.root / name / "contact-sheet.png").read_bytes() for name in "abc")
    assert a == b != c
    assert [len(read_split(project.root / "a", split)) for split in ("train", "val")] == [2, 1]
    assert all(item.shares for item in read_split(project.root / "a", "train"))
    assert len(read_annotations(project.root / "a/marks/000000.json").tasks) == len(
        read_split(project.root / "a", "train")[0].shares
    )
    assert project.command("synth", "a")[0] == 2


def test_a_mistake_in_a_catalogue_gives_its_line(tmp_path):
    text = "format: 1\nsymbols:\n a:\n  meaning: m\n  forms:\n  - {points: {}, strokes: [{line: o p}]}"
    (tmp_path / "c.yml").write_text(text)
    with pytest.raises(SetupError, match="line 6: there is no point p"):
        read_catalogue(tmp_path / "c.yml")


@pytest.mark.parametrize("seed", range(4))
def test_units_are_drawn_beside_tasks_and_each_other(seed):
    random = Random(seed)
    sheet = draw_page(CATALOGUE, random, random.choices(["guard", "support_by_fire", "ambush"], k=9))
    frames = boxes.as_boxes([mark.box for mark in sheet.others if mark.kind == "unit"])
    assert len(frames) > 2
    assert (boxes.iou(frames, frames) - np.eye(len(frames))).max() < 0.25


def test_a_long_arrow_breaks_off_around_the_units_that_stand_on_it():
    gaps = 0
    for seed in range(12):
        plan = Plan(CATALOGUE, Random(seed), Sheet(np.zeros((900, 900), np.uint8)), 4)
        figure = plan.figure("attack", 700)
        for gap in figure.gaps:
            assert np.abs(np.concatenate(figure.strokes) - gap).min() > 0.55 * plan.unit_size
            assert np.abs(resample(figure.spine) - gap).min() < plan.unit_size
        gaps += len(figure.gaps)
    assert gaps


def test_touching_letters_are_cut_apart_where_they_are_thinnest():
    strip = np.zeros((lettering.ROOM, 90), np.uint8)
    strip[30:33, 5:85] = 255
    for left, right in ((5, 28), (32, 42), (46, 85)):
        strip[16:48, left:right] = 255
    _, first, second, _ = lettering.letter_edges(strip, "AIM")
    assert 28 <= first <= 32
    assert 42 <= second <= 46
