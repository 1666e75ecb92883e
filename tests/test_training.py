import csv
import itertools
import json
import shutil
from pathlib import Path
from random import Random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import reportlab
import torch
from conftest import CHAIN
from PIL import Image
from test_reading import textbook
from torch.utils.data import default_collate

from mtriage import Detection
from mtriage.media import boxes, ink
from mtriage.model.corrections import Correction
from mtriage.pack import foreign, views
from mtriage.pack.classification import outputs_for
from mtriage.pack.cuda import TorchNetwork
from mtriage.pack.inference import Network
from mtriage.pack.pack import SHIPPED, Pack
from mtriage.pack.stacking import softmax
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.store.corrections import Corrections
from mtriage.training import loop, stroke_examples, strokes, weights
from mtriage.training.objectives import Objective
from mtriage.training.optimiser import Optimiser
from mtriage.training.recipe import Recipe
from mtriage.training.sampler import Sampler, split_overlays

CATALOGUE = """
format: 1
lettered: [flag]
symbols:
  camp: {meaning: rest here}
  rally:
    meaning: gather here
    letter: R
    family: flag
    forms: &flag
      - points: {top: [o, 0, [1, 2, 3]], fly: [top, 110, 1]}
        strokes: [{line: o top fly, letter: 0.3}]
  depot: {meaning: supplies, letter: D, family: flag, forms: *flag}
"""


@pytest.mark.parametrize("name", ["detector", "classifier", "glyphs"])
def test_the_shipped_weights_go_into_torch_and_back_unchanged(tmp_path, name):
    """Training goes on from them, and CUDA runs them, by this road."""
    pack = Pack()
    crops = (np.random.default_rng(0).random((2, 1, 96, 96)) > 0.9).astype(np.float32)
    network = TorchNetwork(SHIPPED / f"{name}.onnx", pack.catalogue, "cpu")
    weights.save(network.model, tmp_path / f"{name}.onnx")
    expected, torched, saved = (
        np.concatenate(list(one.run(images=crops).values()), axis=1)
        for one in (Network(SHIPPED / f"{name}.onnx"), network, Network(tmp_path / f"{name}.onnx"))
    )
    assert torched == pytest.approx(expected, abs=0.02)
    assert saved == pytest.approx(expected, abs=1e-4)


def test_the_8_bit_classifier_names_symbols_as_the_full_one_does():
    pack = Pack()
    drawings = [ink.resize(255 - textbook(label, 30), 96 / 400) for label in pack.catalogue.labels]
    crops = np.stack([views.tone(drawing) for drawing in drawings])[:, None]
    small, full = pack.network("classifier"), Network(SHIPPED / "classifier.onnx")
    assert small.path != full.path
    rounded, exact = (softmax(outputs_for(crops, network)[0]) for network in (small, full))
    assert np.abs(rounded - exact).max(axis=1).mean() < 0.05


def test_a_pack_for_new_symbols_is_built_resumed_and_run(project):
    (project.root / "symbols.yml").write_text(CATALOGUE)
    (project.root / "drawn/camp").mkdir(parents=True)
    tent = np.where(np.abs(np.arange(99) - 49) * 2 // 4 == np.arange(99)[:, None] // 4, 0, 255)
    Image.fromarray(tent.astype(np.uint8)).save(project.root / "drawn/camp/one-1.png")
    assert project.command("synth", "pages", "--count", 5, "--catalogue", "symbols.yml")[0] == 0
    recipe = "output: pack\nminutes: 0.05\ncatalogue: symbols.yml\n"
    recipe += "drawn: drawn\noverlays: pages\nmarks: pages/marks"
    (project.root / "recipe.yml").write_text(recipe)

    status, output = project.command("train", "recipe.yml", "--only", "glyphs")
    assert status == 0, output
    before = loop.progress_of(project.root / "pack-checkpoints/glyphs.pt")
    status, output = project.command("train", "recipe.yml", "--minutes", 0.2)
    assert status == 0, output
    assert loop.progress_of(project.root / "pack-checkpoints/glyphs.pt") >= before > (0, 0)
    assert Pack(project.root / "pack").reads_strokes
    assert len(list(project.root.glob("pack/*.int8.onnx"))) == 3
    assert "| glyphs |" in (project.root / "pack/MODEL_CARD.md").read_text()

    project.configure(CHAIN)
    shutil.copy(project.root / "pages/val/images/000001.png", project.source)
    assert project.run(f"yolo.model={project.root / 'pack'}", "yolo.confidence=0") == {"done": 1}
    found = {found["label"] for found in project.results()["000001.png"]["detections"]}
    assert set() < found <= {"camp", "rally", "depot"}


class Line(Objective):
    """One weight, which each step moves towards 100."""

    batch, rate = 1, 0.1

    def __init__(self):
        super().__init__()
        self.networks, self.weight = torch.nn.ModuleDict(), torch.nn.Parameter(torch.zeros(()))

    def forward(self, batch):
        return {"distance": (self.weight - batch["target"]).abs().mean()}


def test_training_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    def train(until):
        def examples(random):
            yield {"target": 100.0}

        objective = Line()
        trainer = loop.Trainer(tmp_path, tmp_path, 0, "cpu", print)
        trainer.train("line", objective, examples, examples, loop.Budget(10_000, until))
        return objective.weight.item()

    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    first = train(until=50)
    assert loop.progress_of(tmp_path / "line.pt") == (50, 50)
    assert first + 0.05 < train(until=51) < first + 0.1
    curve = list(csv.DictReader((tmp_path / "curve.csv").open()))
    assert [row["examples"] for row in curve] == ["50", "51"]
    assert float(curve[1]["validation_loss"]) < float(curve[0]["validation_loss"]) < 100


@pytest.mark.parametrize("mixed", [False, True])
def test_the_stroke_networks_learn_a_batch_and_run_the_same_in_onnx(tmp_path, monkeypatch, mixed):
    monkeypatch.setattr(loop, "has_bfloat16", lambda device: mixed)
    monkeypatch.setattr("mtriage.training.sampler.MOST_SEGMENTS", 400)
    monkeypatch.setattr(stroke_examples, "ROW_SEGMENTS", 400)
    torch.manual_seed(0)
    catalogue = Pack().catalogue
    sampler = Sampler.load(Recipe(output="x", minutes=0), catalogue)
    batch = default_collate([next(stroke_examples.StrokeExamples(sampler, SHIPPED)(Random(0)))])
    objective, trainer = strokes.StrokeObjective(catalogue), loop.Trainer(tmp_path, tmp_path, 0, "cpu", print)
    optimiser, losses = Optimiser(objective), []
    for _ in range(2 if mixed else 25):  # Most processors only emulate bfloat16, slowly.
        objective.zero_grad()
        losses.append(sum(trainer.losses(objective, batch).values()))
        losses[-1].backward()
        optimiser.step(2e-3)
    assert losses[-1] < losses[0] * (1 if mixed else 0.5)
    trainer.export(objective)
    inputs = {name: batch[name][0] for name in ("points", "ends", "widths", "patches")}
    inputs["neighbours"] = torch.arange(400)[:, None] + batch["steps"][0]
    exported = Network(tmp_path / "strokes.onnx").run(**{name: one.numpy() for name, one in inputs.items()})
    for ours, theirs in zip(objective.networks["strokes"](*inputs.values()), exported.values(), strict=True):
        assert np.abs(ours.detach().numpy() - theirs).max() < 0.1


def test_training_never_reads_val_and_keeps_overlays_apart_for_the_score(project):
    project.command("synth", "pages", "--count", 8)
    trained, held = split_overlays(
        Recipe(output="x", minutes=0, overlays=project.root / "pages", hold_out_every=3)
    )
    assert (len(trained), len(held)) == (4, 2)
    assert len({item.image for item in trained + held}) == 6
    assert all("train" in item.image.parts for item in trained + held)


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    """An untrained YOLO11n with its norms settled, so that its scores depend on the picture."""
    torch.manual_seed(0)
    model = import_ultralytics().YOLO("yolo11n.yaml")
    for _ in range(150):
        with torch.no_grad():
            model.model.train()(torch.rand(2, 3, 8, 8).repeat_interleave(8, 2).repeat_interleave(8, 3))
    for branch in model.model.model[-1].cv3:
        torch.nn.init.constant_(branch[-1].bias, -3)
    path = tmp_path_factory.mktemp("own") / "own.pt"
    model.save(path)
    import_ultralytics().YOLO(path).export(format="onnx", imgsz=128, simplify=False, dynamic=True)
    return path


def test_a_users_model_finds_the_same_as_onnx_and_as_pt_on_a_colour_photo(project, own_model):
    photo = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    Image.fromarray(photo).save(project.source / "photo.png")
    project.configure([{"name": "yolo", "config": {"size": 128, "confidence": 0.02}}, "ocr", "plan-summary"])
    readings = []
    for model in (own_model, own_model.with_suffix(".onnx")):
        project.run(f"yolo.model={model}")
        readings.append(project.results()["photo.png"]["detections"][:5])
    theirs, ours = readings
    assert [found["label"] for found in ours] == [found["label"] for found in theirs] != []
    assert [found["score"] for found in ours] == pytest.approx(
        [found["score"] for found in theirs], abs=0.005
    )
    assert (
        boxes.iou(*(boxes.as_boxes([found["box"] for found in r]) for r in readings)).diagonal().min() > 0.95
    )
    swapped = foreign.load(own_model.with_suffix(".onnx"), 128, "cpu").detect(photo[..., ::-1].copy(), 0.02)
    assert swapped[0][1] != pytest.approx(ours[0]["score"], abs=1e-4)


@pytest.fixture
def reviewed(project):
    """Three small overlays, read by the shipped pack. Review has put a box round each symbol's own ink."""
    project.configure(CHAIN)
    pictures = {f"{heading}.png": textbook("fix", heading) for heading in (0, 100, 200)}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(project.source / name)
    project.run()
    project.drawn = {}
    for name, result in project.results().items():
        left, top, width, height = cv2.boundingRect(255 - pictures[name])
        kept = [Detection(label="fix", score=1, box=(left, top, left + width, top + height), corrected=True)]
        Corrections(project.out).save(result["content"], Correction(kept=kept, complete=True), after=0)
        project.drawn[name] = kept[0]
    return project


def test_retraining_scores_both_packs_against_the_corrections_and_writes_a_new_pack(reviewed):
    corrections = Corrections(reviewed.out)
    for revision, result in enumerate(reviewed.results().values(), 1):
        # No pack can find a symbol on blank paper.
        unseen = Detection(label="block", score=1, box=(0, 0, 20, 20), corrected=True)
        correction = Correction(kept=[reviewed.drawn[result["id"]], unseen], complete=True)
        assert corrections.save(result["content"], correction, after=revision)
    status, output = reviewed.command("train", "out", "--minutes", 0.05)
    assert (status, "Before: F1 0.667" in output, "After: F1 0.667" in output) == (0, True, True), output
    new = Pack(reviewed.out / "packs/nato-tuned-1")
    assert new.fingerprint() != Pack().fingerprint()
    assert reviewed.run(f"yolo.model={new.folder}") == {"done": 3}


def test_the_yolo_export_trains_in_ultralytics(reviewed):
    assert reviewed.command("export", "out", "--format", "yolo", "--output", "set")[0] == 0
    ultralytics = import_ultralytics()
    # It would download this font.
    shutil.copy(
        Path(reportlab.__file__).with_name("fonts") / "Vera.ttf",
        ultralytics.utils.USER_CONFIG_DIR / "Arial.ttf",
    )
    model = ultralytics.YOLO("yolo11n.yaml")
    options = {"epochs": 1, "imgsz": 64, "workers": 0, "plots": False, "amp": False, "pretrained": False}
    model.train(data=reviewed.root / "set/data.yaml", project=reviewed.root / "runs", **options)
    targets = model.trainer.train_loader.dataset.labels
    assert {model.names[int(one["cls"].item())] for one in targets} == {"fix"}


def test_the_tuner_tries_several_settings_and_leaves_weights_for_yolo(reviewed):
    reviewed.command("export", "out", "--format", "yolo", "--output", "set")
    status, output = reviewed.command("tune", "set/data.yaml", "--iterations", 2, "--epochs", 1, "--size", 64)
    assert status == 0, output
    first, second = map(json.loads, (reviewed.root / "tuned/tune_results.ndjson").read_text().splitlines())
    assert first["hyperparameters"] != second["hyperparameters"]
    assert reviewed.run(f"yolo.model={reviewed.root / 'tuned/weights/best.pt'}") == {"done": 3}
