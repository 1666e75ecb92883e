"""Putting a sheet on its grid."""

import json
from contextlib import closing
from random import Random

import cv2
import exercise
import numpy as np
import pytest
from conftest import ROOT
from exercise import SIZE, Sheet
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import placing as benchmark
from mtriage import Detection, SetupError
from mtriage.archive.archive import Archive
from mtriage.model.corrections import Correction
from mtriage.model.ground import Ground, spoken
from mtriage.model.squares import square_named
from mtriage.plans.placing import place


def miss(placement, sheet, east=93, north=9):
    """The metres by which a point is out."""
    at = Ground.of(placement).at(sheet.pixels([(east, north)])[0])
    return np.hypot(at[0] - 1000 * east, at[1] - 1000 * north)


def placed(sheet):
    return place(sheet.marks, SIZE).placement


def added(sheet, east, north, **values):
    x, y = sheet.pixels([(east, north)])[0].tolist()
    fields = {"point": [x, y], "easting": east % 100, "northing": north % 100, "corrected": True} | values
    return Detection(
        id=f"c{len(sheet.marks)}-{round(east)}-{round(north)}",
        kind="grid",
        label="cross",
        score=1,
        box=(x - 9, y - 9, x + 9, y + 9),
        **fields,
    )


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 3, 40, 90, 180, 268])
def test_a_sheet_is_placed_however_it_lies(degrees, mirrored):
    turn = np.vstack([cv2.getRotationMatrix2D((900, 650), degrees, 1), (0, 0, 1)])
    sheet = Sheet(onto=turn @ ([[-1, 0, 1800], [0, 1, 0], [0, 0, 1]] if mirrored else np.eye(3))).usual_grid()
    placement, numbers = place(sheet.marks, SIZE)
    assert miss(placement, sheet) < 5 and 0 < placement.error < 50
    assert [tuple(one.values()) for one in numbers.values()] == [(90, 7), (90, 8), (91, 7), (91, 8), (96, 11)]


def test_two_crosses_are_enough():
    sheet = Sheet().grid([90], [7]).grid([96], [11])
    assert miss(placed(sheet), sheet) < 5


def test_numbers_run_on_from_99_and_the_middle_names_the_square():
    sheet = Sheet(corner=(94.5, 3.5)).grid([96], [-1]).grid([99, 100], [2, 3])
    ground = Ground.of(placed(sheet))._replace(square="35VME")
    inside, beyond = sheet.pixels([(97.55, 0.45), (100.25, -1.55)])
    assert np.allclose([ground.at(inside), ground.at(beyond)], [(97_550, 450), (100_250, -1550)], atol=5)
    assert (ground.reference(inside), ground.reference(beyond)) == ("35VME 975 004", "002 984")


def test_a_second_reading_is_taken_where_the_rest_agrees_with_it():
    sheet = Sheet().grid([90, 91], [7, 8], [[["40", 0.7], ["90", 0.3]], "91", "O7", "08"]).grid([96], [11])
    assert miss(placed(sheet), sheet) < 5


def test_two_numbers_that_were_read_as_one_word_each_go_to_their_line():
    sheet = Sheet().grid([90, 91], [7, 8], ["", "", "07", "08"]).grid([96], [11])
    sheet.add("text", "text", sheet.ring(90.5, 6.6, 0.9, 0.1, 4), text="9091")
    assert miss(placed(sheet), sheet) < 5


@pytest.mark.parametrize("words", [[("90", 7.3), ("07", 7.12)], [("9000 0700", 7.1)]])
def test_numbers_that_stand_together_in_a_corner_are_its_easting_and_northing(words):
    sheet = Sheet().grid([90, 91], [7, 8], [""] * 4).grid([96], [11])
    for text, north in words:
        sheet.add("text", "text", sheet.ring(90.15, north, 0.06 * len(text), 0.1, 4), text=text)
    assert miss(placed(sheet), sheet) < 5


def test_a_number_that_was_written_wrongly_is_outvoted():
    sheet = Sheet().grid([90, 91], [7, 8]).grid([96], [11], ["96", "17"]).grid([96], [7])
    placement, numbers = place(sheet.marks, SIZE)
    assert miss(placement, sheet) < 5 and {"easting": 96, "northing": 11} in numbers.values()


def lone_square():
    sheet = Sheet(corner=(88, 10), spacing=70).grid([90, 91], [7, 8])
    sheet.task("block", 112, -6)
    return sheet


@pytest.mark.parametrize(
    ("sheet", "reason"),
    [
        (Sheet(), "no grid marks"),
        (Sheet().grid([90], [7]), "only one grid point"),
        (Sheet().grid([90, 91], [7, 8], ["", "", "", ""]), "none of its grid numbers"),
        (Sheet().grid([90], [7], ["90", ""]).grid([96], [11], ["", "11"]), "too few"),
        (Sheet().grid([90], [7]).grid([96], [11], ["46", "11"]), "do not agree"),
        (Sheet().grid([90], [7]).grid([96], [11], ["96", "12"]), "do not agree"),
        (Sheet().grid([90, 91], [7, 8], ["40", "41", "07", "08"]).grid([96], [11]), "do not agree"),
        (lone_square(), "too close together"),
    ],
)
def test_too_little_agreement_gives_a_reason_and_no_placement(sheet, reason):
    placement = placed(sheet)
    assert placement.matrix is None and reason in placement.reason


def test_the_written_scale_counts_for_the_spacing_that_fits_the_paper():
    def sheet_with(*scales):
        sheet = Sheet().grid([90], [7])
        sheet.grid([96], [11], [[["96", 0.87], ["93", 0.13]], [["11", 0.87], ["09", 0.13]]])
        for scale in scales:
            sheet.word("1:", 93, 10, scale=scale)
        return sheet

    assert miss(placed(sheet_with(30_000)), sheet_with()) < 5
    assert placed(sheet_with(15_000)).matrix is placed(sheet_with()).matrix is None


@pytest.mark.parametrize("degrees", [0, 25, 90])
def test_two_points_from_a_person_place_a_sheet_that_has_no_marks(degrees):
    sheet = Sheet(onto=np.vstack([cv2.getRotationMatrix2D((900, 650), degrees, 1), (0, 0, 1)]))
    sheet.marks += [added(sheet, 90, 7), added(sheet, 96, 11)]
    assert miss(placed(sheet), sheet) < 5
    sheet.marks.append(added(sheet, 95, 8, easting=93))
    assert "given in review" in placed(sheet).reason


def test_loose_points_from_a_person_give_a_placement_with_a_larger_error():
    sheet = Sheet(onto=[[1, 0.03, 0], [0, 0.95, 0], [2e-5, 0, 1]])
    sheet.marks += [added(sheet, east, north) for east in (90, 96) for north in (7, 11)]
    assert miss(placed(sheet), sheet) < 100 and placed(sheet).error > 30


def test_a_slip_in_review_that_goes_against_the_drawn_lines_places_nothing():
    sheet = Sheet().grid([90], [7], ["", ""]).grid([96], [11], ["", ""])
    values = {"easting": 90, "northing": 7}, {"easting": 69, "northing": 11}
    sheet.marks = [
        Detection(**m.record(), **v, corrected=True) for m, v in zip(sheet.marks, values, strict=True)
    ]
    assert placed(sheet).matrix is None


def test_a_whole_numbered_grid_is_placed():
    sheet = Sheet().grid(range(90, 97), range(7, 13))
    assert miss(placed(sheet), sheet) < 5


PLACES = st.tuples(st.sampled_from([90, 90.01, 91, 93.4, 400]), st.sampled_from([7, 8, 11, -300]))


@given(
    st.lists(
        st.tuples(PLACES, st.sampled_from(["90", "07", "?", "9007", "", "1e9", "²³"]), st.booleans()),
        max_size=6,
    )
)
@settings(max_examples=25)
@pytest.mark.filterwarnings("error")
def test_any_marks_give_a_placement_or_a_reason(marks):
    sheet = Sheet()
    for (east, north), text, by_hand in marks:
        if by_hand:
            sheet.marks.append(added(sheet, east, north, easting=len(text), northing=None if text else 7))
        else:
            sheet.grid([east], [north], [text, text])
    placement = placed(sheet)
    assert placement.reason or np.isfinite(placement.matrix).all()


def test_spoilt_labels_never_place_a_real_sheet_wrongly():
    random, outcomes = Random(1), []
    for file in sorted((ROOT / "labels/tartu/train").glob("*.json"))[::2]:
        labels = json.loads(file.read_bytes())
        marks = benchmark.true_marks(labels)
        for tried in (marks, benchmark.spoilt(marks, labels["size"], random)):
            outcomes.append(benchmark.outcome(labels, place(tried, labels["size"]).placement.record()))
    assert "wrong" not in outcomes
    assert outcomes[::2].count("close") >= 0.9 * sum(not one.startswith("other") for one in outcomes[::2])


def test_a_photo_is_placed_through_its_perspective(project):
    paper = np.array([(0, 0), (1800, 0), (1800, 1300), (0, 1300)], np.float32)
    onto = cv2.getPerspectiveTransform(
        paper, np.array([(330, 210), (1560, 130), (1720, 1150), (110, 1080)], np.float32)
    )
    page = cv2.warpPerspective(Sheet().usual_grid().save(project, "a.png"), onto, SIZE, borderValue=70)
    cv2.imwrite(str(project.source / "a.png"), page)
    (sheet := Sheet(onto=onto).usual_grid()).label(project, "a.png")
    exercise.configure(project, ["threshold"])
    assert project.run() == {"done": 1}
    placement = project.results()["a.png"]["placement"]
    assert max(miss(placement, sheet, east, north) for east in (89, 97) for north in (7, 12)) < 50


def test_the_placement_follows_a_correction(project):
    sheet = Sheet().grid([90], [7]).grid([96], [11], ["46", "11"])
    sheet.save(project, "a.png")
    exercise.configure(project, square="35v me")
    project.run()
    result = project.results()["a.png"]
    assert "matrix" not in result["placement"]
    (wrong,) = (mark for mark in sheet.marks if mark.kind == "grid" and mark.box[0] > 1000)
    kept = [Detection(**wrong.record(), easting=96, corrected=True)]
    with closing(Archive(project.out)) as archive:
        archive.corrections.save(result["content"], Correction(kept=kept), after=0)
        (result,) = archive.pictures(["a.png"])
    assert miss(result["placement"], sheet) < 5 and result["placement"]["square"] == "35VME"
    assert [(m["easting"], m["northing"]) for m in result["marks"] if m["kind"] == "grid"] == [
        (96, 11),
        (90, 7),
    ]


def test_the_square_comes_from_the_config_or_from_a_fact(project):
    for name in ("35VLF/a.png", "nowhere/b.png"):
        Sheet().usual_grid().save(project, name)
    exercise.configure(project)
    project.run()
    assert [one["placement"]["square"] for one in project.results().values()] == [None, None]
    with pytest.raises(SetupError, match="'35VMO' is no 100 km square"):
        project.run("place.square=35VMO")
    project.configure(["known.py", "place"], options={"facts_pattern": ["{square}/*"]})
    project.run("place.square=35VME")
    first, second = project.results().values()
    assert (first["placement"]["square"], second["placement"]["square"]) == ("35VLF", None)
    assert "'nowhere' is no 100 km square" in second["summary"][0]["text"]


@pytest.mark.parametrize("name", ["35VME", "56HLH", "4QFJ"])
def test_degrees_agree_with_geotrans(name):
    from mgrs import MGRS

    ((longitude, latitude),) = square_named(name).degrees([(52_345.5, 61_234.5)])
    assert np.allclose(MGRS().toLatLon(f"{name}5234561234"), (latitude, longitude), atol=2e-5)


def test_directions_and_distances_are_those_on_the_ground():
    ground = Ground([[0, 2, 40_000], [2, 0, 20_000], [0, 0, 1]], None)
    assert [ground.compass((5, 5), heading) for heading in (0, 90, 135)] == ["west", "north", "north-east"]
    assert [spoken(ground.length([(0, 0), (x, 0), (x, 3)])) for x in (170, 496, 600)] == [
        "350 m",
        "1.0 km",
        "1.2 km",
    ]
