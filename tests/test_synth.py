from random import Random

import numpy as np
import pytest
import yaml
from conftest import SHARED, needs_shared
from hypothesis import given
from hypothesis import strategies as st

from mtriage import SetupError
from mtriage.datasets.yolo import read_split
from mtriage.media import boxes, ink
from mtriage.pack import views
from mtriage.pack.pack import Pack, read_catalogue
from mtriage.synth.real import Overlay
from mtriage.synth.scenes import Scene
from mtriage.synth.sheet import Sheet
from mtriage.synth.strokes import compass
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
    assert project.command("synth", "a")[0] == 2


def test_a_mistake_in_a_catalogue_gives_its_line(tmp_path):
    text = "format: 1\nsymbols:\n a:\n  meaning: m\n  forms:\n  - {points: {}, strokes: [{line: o p}]}"
    (tmp_path / "c.yml").write_text(text)
    with pytest.raises(SetupError, match="line 6: there is no point p"):
        read_catalogue(tmp_path / "c.yml")
