import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import ROOT, labels
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_image
from sklearn.ensemble import AdaBoostClassifier
from sklearn.svm import SVC
from test_reading import textbook

from mtriage import SetupError
from mtriage.classifiers.bench import Bench
from mtriage.classifiers.meta_classifiers import AdaBoost, Svm
from mtriage.classifiers.winner import Winner

DRAWN = "block", "destroy", "retain", "fix"


def classify(project, name="classify", **options):
    project.configure({"name": name, "config": options}, "Local")
    project.run()
    return project.results()


@pytest.fixture
def photos(project):
    (project.source / "trip").mkdir()
    Image.fromarray(load_sample_image("flower.jpg")).save(project.source / "trip/0007.JPG")
    Image.fromarray(load_sample_image("china.jpg")).save(project.source / "trip/0012.tif")
    return project


def test_a_timm_model_labels_photos_and_labels_are_filtered(photos):
    everything = classify(photos, model="timm/resnet18.a1_in1k", confidence=0.002)
    assert "daisy" in labels(everything["trip/0007.JPG"])
    assert {"palace", "stupa", "castle", "monastery"} & set(labels(everything["trip/0012.tif"]))
    classify(photos, model="resnet18.a1_in1k", confidence=0.002, labels=["Daisy", "military uniform"])
    predictions = json.loads((photos.out / "Local/derived/classify/trip/preds.json").read_text())
    assert {label: seen["frames"] for label, seen in predictions["labels"].items()} == {"daisy": [7]}
    with pytest.raises(SetupError, match="did you mean daisy"):
        classify(photos, model="resnet18.a1_in1k", labels="daisyy")


def test_a_keras_config_runs_on_resnet50(photos):
    classify(photos, "KerasPretrained", model="ResNet50", labels=["daisy", "assault_rifle"], confidence=0)
    derived = photos.out / "Local/derived/KerasPretrained"
    assert json.loads((derived / "__META/rankings.json").read_text()) == {"daisy": ["trip"]}
    assert (derived / "trip/preds.json").exists()


class Colours(torch.nn.Module):
    def __init__(self, axes):
        super().__init__()
        self.axes = axes

    def forward(self, pictures):
        return pictures.mean(self.axes)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("shape", "axes"), [((1, 3, 16, 20), (2, 3)), ((1, 16, 20, 3), (1, 2))])
def test_an_onnx_file_with_its_channels_first_or_last(project, shape, axes):
    torch.onnx.export(Colours(axes), torch.zeros(shape), project.root / "colours.onnx", dynamo=False)
    Image.new("RGB", (50, 30), "blue").save(project.source / "a.png")
    assert labels(classify(project, model="colours.onnx", names=["red", "green", "blue"])["a.png"]) == [
        "blue"
    ]
    with pytest.raises(SetupError, match="has 3 classes"):
        classify(project, model="colours.onnx")
    with pytest.raises(SetupError, match=r"did you mean colours\.onnx"):
        classify(project, model="colors.onnx")


@pytest.fixture
def drawn(project):
    for label in DRAWN:
        (project.root / "drawn" / label).mkdir(parents=True)
        for number, heading in enumerate(range(-12, 12, 3)):
            picture = textbook(label, heading, side=120 + 10 * number)
            Image.fromarray(picture).save(project.root / f"drawn/{label}/{'abbb'[number % 4]}-{number}.png")
    return project.root / "drawn"


def test_the_bench_compares_plots_and_saves_a_winner_that_classify_loads(project, drawn):
    (drawn / "fix/b-empty.png").write_bytes(b"")
    status, output = project.command("bench", "drawn", "--test", "a")
    assert (
        status,
        "b-empty.png: the file is empty" in output,
        "trained on 24 drawings, tested on 8" in output,
    ) == (1, True, True), output
    scores = json.loads((project.root / "bench/scores.json").read_text())["scores"]
    assert len(scores) == 7
    assert min(score["accuracy"] for score in scores.values()) >= 0.75
    assert len(list(project.root.glob("bench/*.png"))) == 9
    Image.fromarray(textbook("retain", 2)).save(project.source / "a.png")
    project.picture("blank.png", 255)
    assert [labels(result) for result in classify(project, model="bench/winner.npz").values()] == [
        ["retain"],
        [],
    ]
    assert project.command("bench", "drawn")[0] == 2


@pytest.mark.parametrize("classes", [2, 4])
def test_every_kind_of_winner_says_the_same_once_it_is_saved(drawn, classes):
    bench, picture = Bench(drawn, print), textbook("destroy", 2)
    for winner in bench.train(bench.split([], 0)[0][:classes]):
        winner.save(drawn / "winner.npz", bench.backbone)
        scores = Winner.load(drawn / "winner.npz", "cpu").scores(picture)
        assert (scores.argmax(), scores) == (1, pytest.approx(winner.scores(picture))), winner.kind


def outline(name):
    picture = Image.new("L", (120, 120), 255)
    getattr(ImageDraw.Draw(picture), name)((20, 37, 100, 94), outline=0, width=3)
    return np.asarray(picture)


@pytest.mark.parametrize(
    ("kind", "ellipse", "rectangle"),
    [
        ("nearest neighbours", [0, 1, 0], [0, 0.00001, 0.99999]),
        ("wavelets, MLP", [0.00054, 0.99856, 0.0009], [0.0006, 0.00178, 0.99762]),
        ("eigen-templates", [0, 1, 0], [0, 0, 1]),
        ("SIFT, SVM", [0.00223, 0.99635, 0.00142], [0.00145, 0.0011, 0.99746]),
        ("AdaBoost over all", [0.03419, 0.94316, 0], [0, 0.03419, 0.94316]),
    ],
)
def test_a_winner_of_format_1_gives_the_scores_that_it_gave_when_it_was_written(kind, ellipse, rectangle):
    """The file was written by 0ff913e. It is a meta-classifier, so it holds its base classifiers too."""
    winner = replace(Winner.load(ROOT / "tests/stored/winner-format-1.npz", "cpu"), kind=kind)
    assert winner.names == ["cross", "ellipse", "rectangle"]
    assert winner.scores(outline("ellipse")) == pytest.approx(ellipse, abs=1e-4)
    assert winner.scores(outline("rectangle")) == pytest.approx(rectangle, abs=1e-4)


def test_the_meta_classifiers_arrays_decide_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(0, 3, (200, 5))
    right = features[:, 0] + features[:, 1] ** 2 / 4 > 1
    for meta, theirs in (
        (Svm(), SVC(gamma=Svm.gamma)),
        (AdaBoost(), AdaBoostClassifier(n_estimators=100, random_state=0)),
    ):
        margins = meta.margins(features, meta.fit_binary(features, right))
        assert np.corrcoef(margins, theirs.fit(features, right).decision_function(features))[0, 1] > 0.9999


def test_a_pickle_is_not_loaded(project):
    np.savez(project.root / "winner.npz", format=np.array([{}], object))
    project.picture("a.png")
    with pytest.raises(SetupError, match="not written by `mtriage bench`"):
        classify(project, model="winner.npz")
