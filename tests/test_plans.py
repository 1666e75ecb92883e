"""Links, names and the plan in words, from marks whose answers are known."""

import json
import math
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mtriage import Detection, Placement
from mtriage.archive.archive import Archive
from mtriage.archive.query import misread
from mtriage.archive.samples import Samples
from mtriage.archive.search import search
from mtriage.cli.scoring import score_workflow
from mtriage.datasets.writers import write_dataset
from mtriage.model.corrections import Correction
from mtriage.plans.english import third_person
from mtriage.plans.linking import applied, links_of
from mtriage.plans.phrases import parted
from mtriage.plans.sheet import Sheet, briefing_of
from mtriage.plans.wording import Wording
from mtriage.server.review import Review
from mtriage.synth.annotations import read_annotations
from mtriage.training.reviewed import annotated


def mark(id, kind, label, strokes, **fields):
    points = np.concatenate(strokes)
    box = (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
    return Detection(id=id, kind=kind, label=label, box=box, strokes=strokes, **{"score": 0.95} | fields)


def frame(x, y, width, height):
    corners = (-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)
    return [[(x + across * width // 2, y + down * height // 2) for across, down in corners]]


def unit(id, x, y, designation=None, **fields):
    usual = {"side": "friendly", "echelon": "platoon", "designation": designation, "parent": "C"}
    return mark(id, "unit", "infantry", frame(x, y, 90, 60), **usual | fields)


def word(id, text, x, y, **fields):
    return mark(id, "text", "text", frame(x, y, 26 * len(text), 30), text=text, heading=0, **fields)


def arrow(id, label, x, y, length=500, **fields):
    """A broad arrow from x, y to the right."""
    neck, tip = x + length - 80, x + length
    outline = [
        (x, y - 40),
        (neck, y - 40),
        (neck, y - 80),
        (tip, y),
        (neck, y + 80),
        (neck, y + 40),
        (x, y + 40),
    ]
    return mark(id, "detection", label, [outline], heading=90, **fields)


def fire(id, x, y, **fields):
    strokes = [[(x - 25, y - 70), (x, y - 45), (x, y + 45), (x - 25, y + 70)], [(x, y), (x + 130, y)]]
    return mark(id, "detection", "attack_by_fire", strokes, heading=90, **fields)


def ring(id, x, y, radius=170):
    turns = np.linspace(0, 2 * math.pi, 24)
    outline = np.column_stack([x + radius * np.cos(turns), y + radius * np.sin(turns)])
    return mark(id, "area", "other", [outline.tolist()])


PLAN = [
    arrow("t1", "advance_to_contact", 300, 300, meaning="find the enemy"),
    unit("u1", 240, 300, "2"),
    word("w1", "SHARK", 500, 300),
    ring("a1", 990, 300),
    word("w2", "OBJ", 990, 275),
    word("w3", "GOLD", 990, 320),
    fire("t2", 1500, 1200),
    unit("u2", 1430, 1200, side="enemy", parent=None),
    unit("u3", 200, 1300, "1"),
    unit("u4", 330, 1300, "3"),
    mark("l1", "line", "other", [[(100, 800), (1700, 800)]]),
    word("w4", "PL ANNA", 190, 770),
    word("w5", "H+2", 190, 835),
]


def linked(marks):
    return {one.id: one for one in applied(marks, links_of(marks))}


def briefed(marks, placement=None):
    return [line.text for line in Wording(Sheet(list(linked(marks).values())), 1800, 1500, placement).lines()]


def changed(id, **fields):
    return [one.model_copy(update=fields) if one.id == id else one for one in PLAN]


def test_a_plan_is_briefed_by_own_forces_then_the_enemy_then_control_measures():
    assert briefed(PLAN) == [
        "The plan shows 2 tasks: advance to contact and attack by fire. The enemy appears to hold 1 task.",
        "Own forces:",
        "2 Platoon, C Company (infantry) advances to contact along SHARK towards OBJ GOLD "
        "(at the top left, pointing right).",
        "No task was found for 1 and 3 Platoon, C Company (infantry).",
        "Enemy:",
        "An enemy platoon (infantry) attacks by fire (at the bottom right, pointing right).",
        "Control measures:",
        "Objective: OBJ GOLD.",
        "Phase line: PL ANNA.",
    ]


@settings(max_examples=12)
@given(st.sampled_from([1, 1j, -1, -1j]), st.floats(0.5, 3), st.permutations(PLAN))
def test_links_do_not_depend_on_the_turn_the_scale_or_the_order(turn, scale, marks):
    def moved(one):
        strokes = [[(complex(*point) * turn * scale) for point in stroke] for stroke in one.strokes]
        heading = None if one.heading is None else one.heading + math.degrees(np.angle(turn))
        strokes = [[(point.real, point.imag) for point in stroke] for stroke in strokes]
        return mark(one.id, one.kind, one.label, strokes, heading=heading, **one.attributes)

    found = linked(list(map(moved, marks)))
    assert [found["t1"].get(name) for name in ("units", "target", "name")] == [["u1"], "a1", "SHARK"]
    assert (found["t2"].get("units"), found["t2"].get("target")) == (["u2"], None)
    assert (found["a1"].label, found["a1"].get("name"), found["w3"].get("of")) == ("objective", "GOLD", "a1")
    assert (found["l1"].label, found["l1"].get("name"), found["w5"].get("of")) == ("phase_line", "ANNA", None)


@pytest.mark.parametrize(
    ("others", "units"),
    [
        ([unit("u1", 430, 500), unit("u2", 430, 640)], ["u1"]),
        ([unit("u1", 430, 500, table=True)], []),
        ([unit("u1", 720, 500)], []),
        ([unit("u1", 300, 800)], []),
        ([unit("u1", 300, 800), mark("l1", "line", "other", [[(330, 768), (490, 520)]])], ["u1"]),
        ([unit("u1", 430, 640), fire("t2", 500, 640)], []),
    ],
    ids=["behind", "in a table", "in front", "far", "at the end of a leader line", "another task's"],
)
def test_a_task_names_its_own_unit_or_none(others, units):
    assert linked([fire("t1", 500, 500), *others])["t1"].linked("units") == units


def test_a_unit_inside_an_arrow_moves_along_it():
    marks = [arrow("t1", "attack", 300, 300, 900), unit("u1", 750, 300), unit("u2", 750, 450)]
    assert linked(marks)["t1"].get("units") == ["u1"]


def test_a_column_in_an_arrow_holds_it_and_units_that_it_passes_over_do_not():
    column = [unit(f"u{number}", 300 + 130 * number, 300) for number in (1, 2, 3)]
    marks = [arrow("t1", "attack", 300, 300, 1500), *column, unit("u4", 1450, 300)]
    assert sorted(linked(marks)["t1"].get("units")) == ["u1", "u2", "u3"]


def test_a_unit_between_the_arms_guards():
    arms = [
        [(440, 500), (380, 470), (390, 500), (280, 450)],
        [(560, 500), (620, 470), (610, 500), (720, 450)],
    ]
    marks = [mark("t1", "detection", "guard", arms), unit("u1", 500, 500), unit("u2", 280, 560)]
    assert linked(marks)["t1"].get("units") == ["u1"]


def test_doubt_stays_visible():
    assert "(infantry) possibly advances" in briefed(changed("t1", uncertain=True))[2]
    assert briefed(changed("u1", uncertain=True))[2].endswith(
        "pointing right. It probably belongs to 2 Platoon, C Company (infantry)."
    )
    assert "(infantry, size in doubt) advances" in briefed(changed("u1", evidence={"echelon": 0.6}))[2]
    assert "towards OBJ GOLD(?)" in briefed(changed("w3", evidence={"confidence": 0.5}))[2]
    assert briefed([*PLAN, word("w9", "2", 170, 320, of="u1", uncertain=True)])[2].startswith("2(?) Platoon")
    assert "No task was found for 1 Platoon, C Company (infantry). There may be 1 more unit." in briefed(
        changed("u4", uncertain=True)
    )


def test_a_name_in_a_tight_box_is_not_stated_to_be_an_area():
    tag, name = mark("a1", "area", "other", frame(500, 500, 130, 55)), word("w1", "AUDI", 500, 500)
    assert "Named area: AUDI(?)." in briefed([tag, name])
    assert "Named area: AUDI." in briefed([ring("a1", 500, 500, 90), name])


def test_an_enemys_course_of_action_is_not_called_our_own():
    lines = briefed([fire("t1", 500, 500), unit("u1", 430, 500, side="enemy")])
    assert lines[0].endswith("It appears to be the enemy's course of action.") and "Own forces:" not in lines


def test_what_a_person_has_said_stands():
    assert linked(changed("t1", corrected=True, units=[]))["t1"].get("units") == []
    lines = briefed(changed("t1", corrected=True, units=["u3", "u4"], name="PIKE"))
    assert lines[2].startswith("1 and 3 Platoon, C Company (infantry) advance to contact along PIKE towards")


def test_a_name_whose_shape_was_missed_is_still_briefed():
    assert "Objective: OBJ GOLD." in briefed([one for one in PLAN if one.id != "a1"])


def test_a_placed_sheet_is_briefed_by_grid_and_compass():
    lines = briefed(PLAN, Placement(matrix=[[2, 0, 40000], [0, -2, 20000], [0, 0, 1]], error=6))
    assert lines[1] == "Placed on the grid to within about 6 m."
    assert "(near grid 411 194, pointing east, " in lines[3] and "m from tail to head)" in lines[3]


def test_a_pack_without_a_briefing_is_still_worded(tmp_path):
    (tmp_path / "catalogue.yml").write_text("{format: 1, symbols: {ferry: {meaning: cross water}}}")
    marks = [arrow("t1", "ferry", 300, 300, 200, pack=str(tmp_path)), unit("u1", 250, 300, "2")]
    assert briefed(marks)[2].startswith("2 Platoon, C Company (infantry) has the task ferry (")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("OBJ GOLD", ("OBJ", "GOLD")),
        ("OBJGOLD", ("OBJ", "GOLD")),
        ("FCL1", ("FCL", "1")),
        ("RL URMAS H+2", ("RL", "URMAS")),
        ("PLVADIM", ("PL", "VADIM")),
        ("PLATINUM", (None, "PLATINUM")),
        ("LD", ("LD", None)),
        ("OPEL", (None, "OPEL")),
        ("EA1003", (None, "EA1003")),
        ("POSEIDON", (None, "POSEIDON")),
    ],
)
def test_a_prefix_is_parted_from_its_name(text, parts):
    assert parted(text, briefing_of("")) == parts


def test_verbs_agree():
    verbs = "ambush", "deny", "delay", "fix", "attack by fire"
    assert list(map(third_person, verbs)) == ["ambushes", "denies", "delays", "fixes", "attacks by fire"]


@pytest.mark.parametrize(
    ("word", "writing", "is_found"),
    [
        *(("obj gold", read, True) for read in ("obj g0ld", "obj gld", "obj golld", "objgold", "0bj gold")),
        ("obj gold", "obj bald", False),
        ("koer 1", "koer 2", False),
        ("koer 1", "koer 12", False),
        ("silver n", "silver s", False),
        ("tin", "tan", False),
    ],
)
def test_one_misread_letter_is_forgiven(word, writing, is_found):
    assert bool((near := misread(word)) and near.search(writing)) == is_found


READER = """
import sys
sys.path.append({tests!r})
from mtriage import *
from test_plans import PLAN, changed

class Reader(Analyser):
    name = "reader"
    gives = ("detections",)

    def label_set(self):
        def choice(*choices):
            return Attribute(type="choice", choices=list(choices))
        def labels(*names):
            return dict.fromkeys(names, Label())
        text = Attribute()
        unit = dict(side=choice("friendly", "enemy"), echelon=choice("platoon"))
        unit |= dict(designation=text, parent=text)
        tasks = labels("advance_to_contact", "attack_by_fire", "support_by_fire", "disrupt")
        return LabelSet(kinds=dict(
            detection=Kind(labels=tasks, noun="task"),
            unit=Kind(labels=labels("infantry"), attributes=unit),
            text=Kind(labels=labels("text"), attributes=dict(text=text)),
            area=Kind(labels=labels("other")),
            line=Kind(labels=labels("other")),
        ))

    def analyse(self, element):
        return Findings(marks=[PLAN, changed("w3", text="G0LD"), PLAN[:3]][element.image[0, 0]])
"""


@pytest.fixture
def exercise(project, request):
    (project.root / "reader.py").write_text(READER.format(tests=str(request.path.parent)))
    project.configure(["reader.py", "link", "plan-summary"])
    for shade, name in enumerate(["ex1/a.png", "ex1/misread.png", "ex2/bare.png"]):
        project.picture(name, shade, (1800, 1500))
    assert project.run() == {"done": 3}
    return project


def correct(project, name, **correction):
    with closing(Review(project.out, pytest.fail)) as review:
        review.correct(name, 0, Correction(**correction))


def test_search_finds_names_and_who_does_what(exercise):
    with closing(Archive(exercise.out)) as archive:

        def found(query):
            return [match["id"][4:-4] for match in search(archive, query)[0]]

        assert [match["score"] for match in search(archive, '"OBJ GOLD"')[0]] == [1, 0.5]
        assert found('"OBJ GOLD"') == found("enemy and attack by fire") == ["a", "misread"]
        assert found("enemy:attack by fire") == ["a", "misread"]
        assert search(archive, "enemy:advance to contact") == ([], [])
        assert found("platoon:advance_to_contact and not anna") == ["bare"]
        for query, meant in {"suport by fire": "support_by_fire", '"pl hannah"': '"pl anna"'}.items():
            assert search(archive, query)[1] == [
                f"{query} is no task, and is in no path or text; did you mean {meant}?"
            ]


def test_the_summary_has_totals_for_each_folder_and_one_glossary(exercise):
    text = (exercise.out / "summary.md").read_text()
    assert "| ex1 | 2 | 4 | 0 | 6 | 2 | advance to contact (2) and attack by fire (2) |" in text
    assert MarkdownIt().enable("table").render(text).count("<tr>") == 3
    assert text.count("find the enemy") == 1 and text.endswith("**Advance to contact**: find the enemy.\n")


def test_links_follow_a_correction_and_reviewed_marks_reach_training(exercise, tmp_path):
    kept = [PLAN[0], PLAN[1], word("w1", "PIKE", 500, 300)]
    kept = [one.model_copy(update={"corrected": True}) for one in kept]
    correct(exercise, "ex1/a.png", kept=kept, complete=True)
    with closing(Archive(exercise.out)) as archive:
        assert "advances to contact along PIKE towards" in next(archive.results())["summary"][2]["text"]
        (sample,) = annotated(Samples(archive, only_complete=True, kinds=["detection"]), tmp_path / "marks")
    annotations = read_annotations(tmp_path / "marks" / f"{sample.stem}.json")
    assert [(task.id, task.strokes) for task in annotations.tasks] == [("t1", PLAN[0].strokes)]
    frame, name = annotations.marks
    assert (frame.box, frame.side, frame.echelon) == (PLAN[1].box, "friendly", "platoon")
    assert name.text == "PIKE"
    assert np.allclose([*name.axis[0], *name.axis[1], name.height], [448, 300, 552, 300, 30])


def test_data_sets_and_evaluation_carry_every_kind(exercise, tmp_path, capsys):
    with closing(Archive(exercise.out)) as archive:
        for form, kinds in ("coco", None), ("yolo", ["detection", "unit"]):
            samples = Samples(archive, only_complete=False, kinds=kinds)
            write_dataset(form, tmp_path / form, samples.labels, samples)
    task = json.loads((tmp_path / "coco" / "annotations.json").read_text())["annotations"][0]
    assert task["attributes"].items() >= {"units": ["u1"], "name": "SHARK"}.items() and task["strokes"]
    capsys.readouterr()
    assert score_workflow(tmp_path / "yolo", "train", exercise.config, [], None, 1, as_json=True) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["classes"]["unit_infantry"]["f1"] == scores["overall"]["f1"] == 1
