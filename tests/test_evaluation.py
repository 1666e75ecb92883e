from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mtriage import SetupError
from mtriage.datasets.yolo import parse_label, read_split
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


@given(st.lists(st.sampled_from(["0", "1", "-1", ".5", "nan", "inf", "1e999", "x"]), min_size=4, max_size=6))
def test_a_label_is_a_sound_box_or_an_error(words):
    try:
        _, (left, top, right, bottom) = parse_label(" ".join(words), {0: "a"})
    except ValueError as error:
        assert any(cause in str(error) for cause in ("five numbers", "no class", "from 0 to 1"))
    else:
        assert -1 < left <= right < 2 and -1 < top <= bottom < 2
