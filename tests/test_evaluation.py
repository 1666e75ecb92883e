import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mtriage import SetupError
from mtriage.cli.scoring import score_workflow
from mtriage.datasets.yolo import parse_label, read_split, spellings
from mtriage.evaluation.metrics import NOTHING, Guess, Page, score


def random_pages(random):
    def box():
        x, y = random.uniform(0, 200), random.uniform(0, 200)
        return x, y, x + random.uniform(30, 90), y + random.uniform(30, 90)

    pages = []
    for _ in range(25):
        truth = [(random.choice("abcd"), box()) for _ in range(random.randrange(7))]
        near = [
            (label, tuple(edge + random.gauss(0, 4) for edge in true))
            for label, true in random.choices(truth, k=len(truth))
        ]
        wild = [(random.choice("abce"), box()) for _ in range(random.randrange(5))]
        pages.append(
            Page(truth, [Guess(label, random.uniform(0.02, 1), found) for label, found in near + wild])
        )
    return pages


@pytest.mark.parametrize("seed", range(5))
def test_map_agrees_with_pycocotools(seed):
    def entry(image, label, box):
        x, y, width, height = box[0], box[1], box[2] - box[0], box[3] - box[1]
        return {
            "image_id": image,
            "category_id": ord(label),
            "bbox": [x, y, width, height],
            "area": width * height,
        }

    pages = random_pages(Random(seed))
    true = [entry(image, *labelled) for image, page in enumerate(pages) for labelled in page.truth]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(pages))],
        "categories": [{"id": ord(label)} for label in "abcde"],
        "annotations": [one | {"id": number, "iscrowd": 0} for number, one in enumerate(true, 1)],
    }
    coco.createIndex()
    found = [
        entry(image, g.label, g.box) | {"score": g.score}
        for image, page in enumerate(pages)
        for g in page.guesses
    ]
    theirs = COCOeval(coco, coco.loadRes(found), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    ours = score(pages).overall
    assert 0.1 < ours.map50 < 0.9
    assert (ours.map50_95, ours.map50) == pytest.approx(theirs.stats[:2], abs=1e-9)


def test_counts_and_confusion():
    here, there, elsewhere = (0, 0, 10, 10), (20, 20, 30, 30), (50, 50, 60, 60)
    guesses = [
        Guess("a", 0.9, here),
        Guess("a", 0.8, here),
        Guess("a", 0.7, there),
        Guess("b", 0.1, elsewhere, False),
    ]
    scores = score([Page([("a", here), ("b", there), ("b", elsewhere)], guesses)])
    assert (scores.overall.precision, scores.overall.recall, scores.overall.f1) == pytest.approx([1 / 3] * 3)
    assert scores.classes["b"].map50 == pytest.approx(51 / 101)
    assert scores.confusion == {"a": {"a": 1}, "b": {"a": 1, NOTHING: 1}, NOTHING: {"a": 1}}


@pytest.fixture
def dataset(project):
    project.picture("val/images/a.png", size=(100, 100))
    (project.source / "val/labels").mkdir()
    (project.source / "data.yaml").write_text("val: val/images\nnames: [tank, truck]\nnc: 2\n")
    return project.source / "val/labels/a.txt"


def test_evaluate_scores_any_workflow(project, dataset):
    dataset.write_text("1 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.1 0.1\n")
    body = "return Findings(detections=[Detection(label='truck', score=0.9, box=(40, 40, 60, 60))])"
    project.configure([project.plugin("find", body)])
    status, output = project.command("evaluate", "in/val", "--config", "config.yml")
    rows = [line.split() for line in output.splitlines()]
    assert status == 0
    assert ["all", "2", "1", "1.000", "0.500", "0.667", "0.500", "0.500"] in rows
    assert ["1", "tank", ".", ".", "1"] in rows


def test_labels_as_people_save_them(project, dataset):
    dataset.write_bytes(b"\xef\xbb\xbf1.0\t0.5 .5  0.5 5e-1 \r\n\r\n")
    assert read_split(project.source, "val")[0].shares == [("truck", (0.25, 0.25, 0.75, 0.75))]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 0,5 0,5 0,2 0,2", "five numbers"),
        ("7 .5 .5 .2 .2", "no class 7"),
        ("1 50 50 20 20", "from 0 to 1"),
    ],
)
def test_a_wrong_label_names_its_file_and_line(project, dataset, line, cause):
    dataset.write_text(f"0 .5 .5 .2 .2\n{line}\n")
    with pytest.raises(SetupError, match=f"a.txt, line 2: .*{cause}"):
        read_split(project.source / "data.yaml", "val")


@given(st.lists(st.sampled_from(["0", "1", "-1", ".5", "nan", "inf", "1e999", "x"]), min_size=4, max_size=8))
def test_a_label_is_a_sound_box_or_an_error(words):
    try:
        _, (left, top, right, bottom) = parse_label(" ".join(words), {0: "a"})
    except ValueError as error:
        assert any(cause in str(error) for cause in ("five numbers", "no class", "from 0 to 1"))
    else:
        assert -1 < left <= right < 2 and -1 < top <= bottom < 2


@pytest.mark.parametrize(
    "paths",
    [
        "val: ../val/images",
        "val: in/val/images",
        "val: /content/in/val/images",
        r"val: val\images",
        "validation: val/images",
        "path: ../datasets/moved\nval: val/images",
        "path: C:\\sets\\in\\val\nval: images",
        "val: [val/images, val]",
        "val: val.txt",
        "val: val/list.txt",
    ],
)
def test_a_split_is_found_as_other_tools_name_it(project, dataset, paths):
    dataset.write_text("1 0.5 0.5 0.5 0.5")
    project.picture("val/images/.ipynb_checkpoints/a.png")
    (project.source / "val.txt").write_bytes(b"./val/images/a.png\r\n\r\n")
    (project.source / "val/list.txt").write_text("val/images/a.png")
    (project.source / "data.yaml").write_text(f"{paths}\nnames: [tank, truck]")
    (found,) = read_split(project.source, "val")
    assert found.image.samefile(project.source / "val/images/a.png")
    assert found.shares == [("truck", (0.25, 0.25, 0.75, 0.75))]


@pytest.mark.parametrize(
    ("paths", "cause"), [("[val/images, gone]", "gone does not exist"), ("val.txt", "line 2: .* b.png")]
)
def test_a_missing_part_of_a_split_is_not_passed_over(project, dataset, paths, cause):
    dataset.write_text("")
    (project.source / "val.txt").write_text("val/images/a.png\nb.png")
    (project.source / "data.yaml").write_text(f"val: {paths}\nnames: [tank]")
    with pytest.raises(SetupError, match=cause):
        read_split(project.source, "val")


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("0 .25 .25 .75 .25 .5 .75", ""),
        ("0 .5 .25 .75 .5 .5 .75 .25 .5", ""),
        ("0 .5 .5 .5 .5\n0 .5 .5 .5 .5", ""),
        ("0 .5 .5 .5 .5 .3 .3 2 .6 .6 2", "kpt_shape: [2, 3]"),
    ],
    ids=["polygon", "turned box", "repeated", "key points"],
)
def test_other_kinds_of_label_count_as_their_box(project, dataset, text, keys):
    dataset.write_text(text)
    (project.source / "data.yaml").write_text(f"val: val/images\nnames: [Attack by fire]\n{keys}")
    assert read_split(project.source, "val", ["attack_by_fire"])[0].shares == [
        ("attack_by_fire", (0.25, 0.25, 0.75, 0.75))
    ]


def test_spelling_matters_only_where_it_tells_classes_apart():
    assert spellings(["Counter-attack", "a", "A", "B", "tank"], ["counterattack", "a", "b", "B"]) == {
        "Counter-attack": "counterattack",
        **{name: name for name in ("a", "A", "B", "tank")},
    }


@pytest.mark.parametrize(("name", "f1"), [("Fuel Truck", 1), ("lorry", 0)])
def test_evaluate_matches_names_in_any_spelling_and_says_when_none_match(project, dataset, capsys, name, f1):
    dataset.write_text("0 0.5 0.5 0.2 0.2")
    (project.source / "data.yaml").write_text(f"val: val/images\nnames: [{name}]")
    body = "return Findings(detections=[Detection(label='fuel_truck', score=0.9, box=(40, 40, 60, 60))])"
    project.configure([project.plugin("find", body)], dev=True)
    score_workflow(project.source, "val", project.config, [], None, 1, as_json=True)
    output = capsys.readouterr()
    assert (json.loads(output.out)["overall"]["f1"], "matches none" in output.err) == (f1, not f1)


def test_evaluate_names_a_class_that_the_pack_lacks(project, dataset, capsys):
    dataset.write_text("0 0.5 0.5 0.2 0.2\n1 0.5 0.5 0.2 0.2")
    (project.source / "data.yaml").write_text("val: val/images\nnames: [Main Attack, gaurd]")
    project.configure(["yolo"], dev=True)
    score_workflow(project.source, "val", project.config, [], None, 1, as_json=True)
    output = capsys.readouterr()
    assert list(json.loads(output.out)["classes"]) == ["gaurd", "main_attack"]
    assert output.err.count("matches none") == output.err.count("did you mean guard?") == 1


@pytest.mark.parametrize("names", ["[no, 010]", "{0: no, 1: 010}", "{'0': 'no', '1': '010'}"])
def test_names_that_yaml_takes_for_numbers_keep_their_spelling(project, dataset, names):
    dataset.write_text("0 .5 .5 .2 .2\n1 .5 .5 .2 .2")
    (project.source / "data.yaml").write_text(f"val: val/images\nnames: {names}")
    assert [label for label, _ in read_split(project.source, "val")[0].shares] == ["no", "010"]
