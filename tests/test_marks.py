"""Marks of declared kinds, from a plugin through corrections, search and the exports."""

import csv
import json
import shutil
import subprocess
import sys
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from starlette.testclient import TestClient

from mtriage import Attribute, Detection, Kind, LabelSet
from mtriage.archive.archive import Archive
from mtriage.archive.search import search
from mtriage.cli.browsing import export_archive
from mtriage.media import polylines
from mtriage.model.correcting import Corrector
from mtriage.model.corrections import Correction
from mtriage.model.results import all_marks
from mtriage.plugins.code import code_in, packages_used
from mtriage.server.app import create_app
from mtriage.server.reader import Reader
from mtriage.server.review import Review

FACTS = """
from pathlib import Path
from mtriage import Selector, SourceFile

class Facts(Selector):
    name = "facts"

    def select(self):
        here = Path(__file__).parent
        for path in sorted((here / "in").iterdir()):
            yield SourceFile(path, path.name, {"owner": (here / f"{path.stem}.txt").read_text()})
"""


def with_facts(project, steps, **owners):
    (project.root / "facts.py").write_text(FACTS)
    project.config.write_text(json.dumps({"folder": "out", "select": "facts.py", "analyse": steps}))
    for name, owner in owners.items():
        (project.root / f"{name}.txt").write_text(owner)


@pytest.fixture
def garden(project):
    for name in ("Survey", "Planting"):
        (project.root / f"{name}.py").write_text(
            f"import sys\nsys.path.append({str(ROOT / 'tests')!r})\nimport garden\n"
            f"class Mine(garden.{name}): pass\n"
        )
    with_facts(project, ["Survey.py", "Planting.py"], a="Mari Tamm", b="17")
    project.picture("a.png", 1, (400, 300))
    project.picture("b.png", 0, (400, 300))
    assert project.run() == {"done": 2}
    return project


def by_label(result):
    return {mark["label"]: mark for mark in all_marks(result)}


def said(result):
    return [sentence["text"] for sentence in result["summary"]]


def correct(project, **correction):
    """As the review page does. Returns the corrected result."""
    with closing(Review(project.out, pytest.fail)) as review:
        revision = review.overlay("a.png")["revision"]
        return review.correct("a.png", revision, Correction(**correction))["result"]


def found(project, query):
    with closing(Archive(project.out)) as archive:
        return [match["id"] for match in search(archive, query)[0]]


def test_marks_have_ids_strokes_links_and_every_declared_attribute(garden):
    result = garden.results()["a.png"]
    assert [(mark["id"], mark["label"]) for mark in result["detections"]] == [("d1", "snail")]
    assert by_label(result)["oak"] == {
        "id": "p1",
        "kind": "plant",
        "label": "oak",
        "score": 0.8,
        "box": [20, 20, 40, 40],
        "uncertain": False,
        "strokes": [[[20, 20], [40, 40]]],
        "tag": "Old Ben",
        "state": None,
        "bed": "b1",
    }
    assert result["summary"][1] == {"text": "rose in the border", "marks": ["p2"]}
    assert result["placement"] == {"matrix": [[1, 0, -20], [0, 1, -20], [0, 0, 1]], "square": None}
    empty = garden.results()["b.png"]
    assert (empty["marks"], empty["placement"]["reason"]) == ([], "there is no oak")
    assert 'href="./plant%20list%20%231.txt"' in (garden.out / "report.html").read_text()


def test_kinds_labels_attributes_and_facts_are_searched(garden):
    for query in (
        "oak",
        "plant and wilted",
        '"old ben"',
        'tag:"Old Ben"',
        "state:wilted",
        "owner:mari",
        "tamm",
    ):
        assert found(garden, query) == ["a.png"], query
    for query in ("tulip", "healthy", "owner:1", "owner:tamm", '"tamm old"'):
        assert found(garden, query) == [], query
    assert found(garden, "owner:17") == found(garden, "not plant") == ["b.png"]


def test_every_kind_is_exported(garden, tmp_path):
    for kind in ("csv", "coco", "pdf"):
        assert export_archive(garden.out, kind, tmp_path / kind, only_complete=False) == 0
    with (tmp_path / "csv").open(encoding="utf-8-sig", newline="") as file:
        rose = next(row for row in csv.DictReader(file) if row["label"] == "rose")
    columns = "mark.kind", "mark.state", "mark.bed", "provenance.owner", "summary"
    assert list(map(rose.get, columns)) == ["plant", "wilted", "b2", "Mari Tamm", "rose in the border"]
    coco = json.loads((tmp_path / "coco/annotations.json").read_text())
    assert {"snail", "plant_tulip", "stake"} < {category["name"] for category in coco["categories"]}
    assert len(coco["annotations"]) == 6
    assert (
        "2. rose in the border" in pypdfium2.PdfDocument(tmp_path / "pdf")[0].get_textpage().get_text_range()
    )


def test_an_export_of_complete_overlays_has_only_the_complete_kinds(garden, tmp_path):
    kept = [Detection(kind="bed", label="lawn", score=1, box=(0, 0, 9, 9))]
    correct(garden, kept=kept, complete=True, complete_for=["bed"])
    export_archive(garden.out, "coco", tmp_path / "set", only_complete=True)
    coco = json.loads((tmp_path / "set/annotations.json").read_text())
    assert [category["name"] for category in coco["categories"]] == ["bed_lawn", "bed_border"]


def test_links_marks_placement_and_words_follow_a_correction(garden):
    oak = Detection(id="p1", kind="plant", label="rose", score=1, box=(220, 100, 240, 120))
    result = correct(garden, kept=[oak], note="Moved in spring")
    assert said(result) == ["rose in the border"] * 2
    assert [mark["holds"] for mark in result["marks"] if mark["kind"] == "stake"] == ["p1", "p2"]
    assert (result["marks"][0]["bed"], result["placement"].get("matrix")) == ("b2", None)
    assert garden.results()["a.png"] == result
    assert found(garden, "spring and not oak") == ["a.png"]
    assert said(correct(garden)) == ["oak in the lawn", "rose in the border"]


def test_a_search_of_corrected_results_runs_no_step(garden):
    correct(
        garden, rejected=[Detection(id="p2", kind="plant", label="rose", score=1, box=(300, 20, 340, 60))]
    )
    program = (
        "import sys; from pathlib import Path; from mtriage.archive.search import Archive, search;"
        "print(len(search(Archive(Path('out')), 'oak not stake')[0]), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=garden.root, text=True) == "1 False\n"


def test_a_persons_links_outlast_the_linker_and_a_model_with_other_ids(garden):
    marks = by_label(garden.results()["a.png"])
    kept = [marks["oak"] | {"bed": marks["border"]["id"]}, marks["rose"] | {"bed": None}]
    expected = ["oak in the border", "rose in the open"]
    assert said(correct(garden, kept=kept, rejected=[marks["stake"]])) == expected
    shutil.rmtree(garden.out / ".mtriage")
    garden.run("survey.backwards=true")
    result = garden.results()["a.png"]
    assert said(result) == expected
    assert sorted(mark["label"] for mark in result["marks"]) == ["border", "lawn", "oak", "rose"]
    assert by_label(result)["oak"]["bed"] == by_label(result)["border"]["id"] == "b2"


def test_complete_speaks_only_for_its_kinds(garden):
    result = correct(garden, complete=True)
    assert (result["detections"], len(result["marks"]), result["data"]["planting"]) == ([], 5, {"plants": 2})
    result = correct(garden, complete_for=["plant"])
    assert (set(by_label(result)), result["data"]["planting"]) == ({"snail", "lawn", "border"}, {"plants": 0})
    assert (result["complete"], result["complete_for"]) == (False, ["plant"])


def test_the_server_offers_what_is_declared_and_refuses_the_rest(garden, monkeypatch):
    monkeypatch.setattr(Reader, "warm_up", lambda self: None)
    with TestClient(create_app(garden.out, None, print), "http://localhost") as api:
        overview = api.get("/api/overlays").json()
        assert overview["kinds"]["plant"]["labels"]["oak"]["meaning"] == "a large tree"
        assert overview["derived"]["plant"] == ["bed"]

        def put(**changes):
            mark = {"kind": "plant", "label": "tulip", "score": 1, "box": [50, 50, 60, 60]} | changes
            return api.put(
                "/api/overlay?id=a.png", json={"revision": 0, "correction": {"kept": [mark]}}
            ).json()

        assert "cactus is not a label" in put(label="cactus")["error"]
        assert "the kind shed" in put(kind="shed")["error"]
        assert "must be one of healthy, wilted" in put(state="dead")["error"]
        assert "b9, which is no mark" in put(bed="b9")["error"]
        assert "must be a bed" in put(bed="p1")["error"]
        saved = put(bed=None)
        assert "tulip in the open" in said(saved["result"])
        assert saved["correction"]["kept"][0]["bed"] is None
        assert saved["correction"]["kept"][0]["id"] == by_label(saved["result"])["tulip"]["id"]


def test_a_released_step_replaces_only_detections_and_names_them_by_index(garden):
    body = """
    new = [Detection(label="slug", score=1, box=(0, 0, 5, 5)), *element.detections]
    return Findings(detections=new, replace=True, summary=[Sentence(text="A snail.", detection=1)])
    """
    with_facts(garden, ["Survey.py", garden.plugin("old", body, needs=("detections",))])
    garden.run()
    result = garden.results()["a.png"]
    assert (len(result["marks"]), result["summary"]) == (
        4,
        [{"text": "A snail.", "marks": ["d1"], "detection": 1}],
    )
    corrected = correct(garden, kept=[result["detections"][1] | {"label": "toad"}])
    assert [mark["label"] for mark in corrected["detections"]] == ["toad", "slug"]
    assert corrected["summary"][0]["detection"] == 0


def test_a_step_that_fails_on_corrected_marks_says_so(garden):
    picky = garden.plugin("picky", "assert element.marks or not element.detections", needs=("detections",))
    with_facts(garden, ["Survey.py", picky])
    garden.run()
    result = correct(garden, complete_for=["plant", "bed"])
    assert said(result) == ["picky failed on the corrected marks: AssertionError"]


def test_an_id_that_is_taken_is_renamed_with_its_links(project):
    body = """
    box = dict(score=1, box=(0, 0, 5, 5))
    marks = [Detection(id="a", label="from", to=["b", "c"], **box), Detection(id="b", label="to", **box)]
    weak = Detection(id="c", label="weak", score=0, cutoff=1, box=(0, 0, 1, 1))
    return Findings(detections=[*marks, weak], summary=[Sentence(text="x", marks=["b"])])
    """
    declared = """
    def label_set(self):
        return LabelSet(kinds={"detection": Kind(attributes={"to": Attribute(type="links")})})
    """
    project.configure([project.plugin("twice", body, extra=declared)] * 2)
    project.picture("a.png")
    project.run()
    result = project.results()["a.png"]
    assert [(mark["id"], mark["to"]) for mark in result["detections"]] == [
        ("a", ["b"]),
        ("b", []),
        ("d1", ["d2"]),
        ("d2", []),
    ]
    assert [sentence["detection"] for sentence in result["summary"]] == [1, 3]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ("marks=[Detection(kind='shed', label='x', score=1, box=(0, 0, 1, 1))]", "declares the kind shed"),
        ("marks=[Detection(label='x', score=1, box=(0, 0, 1, 1), uncertian=True)]", "attribute uncertian"),
        ("updates={'z9': {'score': 1}}", "z9, which is no earlier mark's id"),
    ],
)
def test_what_is_not_declared_fails_the_element(project, given, reason):
    project.configure([project.plugin("wrong", f"return Findings({given})")])
    project.picture("a.png")
    assert project.run() == {"failed": 1}
    assert reason in project.results()["a.png"]["reason"]


def test_an_attribute_cannot_hide_a_field():
    with pytest.raises(ValidationError, match="every mark has the field score"):
        Kind(attributes={"score": Attribute()})


def test_only_a_step_that_reads_the_provenance_runs_again_when_it_changes(project):
    steps = [
        project.plugin("blind", "element.id"),
        project.plugin("nosy", "return Findings(data=element.provenance)"),
    ]
    with_facts(project, steps, a="Mari", b="Jaan")
    project.picture("a.png")
    project.picture("b.png")
    project.run()
    with_facts(project, steps, b="Liis")
    assert project.run() == {"reused": 1, "done": 1}
    assert [result["data"]["nosy"]["owner"] for result in project.results().values()] == ["Mari", "Liis"]
    assert (len(project.calls("blind")), len(project.calls("nosy"))) == (2, 3)


def test_pack_code_is_in_the_key_of_only_the_steps_that_use_it():
    def uses_pack(name):
        return "pack" in [path.name for path in packages_used(code_in(ROOT / "analysers" / name))]

    assert list(map(uses_pack, ["audio.py", "threshold.py", "yolo", "ocr"])) == [False, False, True, True]


def mark(name, label, left):
    return {"id": name, "label": label, "score": 0.5, "box": [left, 0, left + 100, 100]}


def applied(marks, **correction):
    return Corrector(Correction(**correction), LabelSet()).apply(marks)[0]


def test_a_correction_overrules_only_what_it_speaks_of():
    model = [mark("a", "fix", 5), mark("b", "block", 210), mark("c", "turn", 230), mark("d", "seize", 500)]
    correction = {"kept": [mark("", "guard", 0)], "rejected": [mark("", "block", 200)]}
    assert [one["label"] for one in applied(model, **correction)] == ["guard", "turn", "seize"]
    assert len(applied(model, **correction, complete=True)) == 1


def test_a_mark_with_an_id_speaks_for_one_and_one_without_for_its_place():
    model = [mark("a", "fix", 0), mark("b", "block", 0)]
    assert [one["id"] for one in applied(model, kept=[mark("b", "fix", 0)])] == ["b", "a"]
    assert applied(model, rejected=[model[1]]) == model[:1]
    assert applied(model, rejected=[mark("", "fix", 0)]) == []


MARKS = st.lists(
    st.builds(
        mark, st.sampled_from(["a", "b", "d1", "c1"]), st.sampled_from("xy"), st.sampled_from([0, 9, 300])
    ),
    unique_by=lambda one: one["id"],
)


@given(MARKS, MARKS, MARKS, MARKS)
def test_any_correction_keeps_what_was_kept_and_leaves_ids_unique(model, kept, rejected, anchors):
    corrector = Corrector(Correction(kept=kept, rejected=rejected, anchors=anchors), LabelSet())
    marks, _ = corrector.apply(model)
    assert marks[: len(kept)] == kept
    assert len({one["id"] for one in marks}) == len(marks) >= len(model) - len(rejected)
    assert corrector.apply(marks)[0] == marks


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 6)] * 2), min_size=1, max_size=5), max_size=6))
def test_compact_strokes_cover_the_same_ink(lines):
    lines = [np.array(line, np.float32) * 10 for line in lines]
    compact = polylines.compact(lines)
    along = [
        np.linspace(*ends, 100) for line in compact for ends in zip(line, [*line[1:], line[-1]], strict=True)
    ]
    assert len(compact) <= len(lines)
    for point in (point for line in lines for point in line):
        assert np.hypot(*(np.concatenate(along) - point).T).min() < 2
