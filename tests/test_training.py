import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import reportlab
import torch
from conftest import CHAIN
from PIL import Image
from test_reading import textbook

from mtriage import Detection
from mtriage.media import boxes, ink
from mtriage.pack import foreign, views
from mtriage.pack.cuda import TorchNetwork
from mtriage.pack.inference import Network
from mtriage.pack.pack import NETWORKS, SHIPPED, Pack
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.store.corrections import Correction, Corrections
from mtriage.training import loop, networks
from mtriage.training.material import split_overlays
from mtriage.training.recipe import Recipe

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


@pytest.mark.parametrize("name", NETWORKS)
def test_the_shipped_weights_go_into_torch_and_back_unchanged(tmp_path, name):
    """Training goes on from them, and CUDA runs them, by this road."""
    pack = Pack()
    crops = (np.random.default_rng(0).random((2, 1, 96, 96)) > 0.9).astype(np.float32)
    network = TorchNetwork(SHIPPED / f"{name}.onnx", pack.catalogue, "cpu")
    networks.save(network.model, tmp_path / f"{name}.onnx")
    expected = Network(SHIPPED / f"{name}.onnx")(crops)
    assert network(crops) == pytest.approx(expected, abs=0.02)
    assert Pack(tmp_path).network(name)(crops) == pytest.approx(expected, abs=1e-4)


def test_the_8_bit_classifier_names_symbols_as_the_full_one_does():
    pack = Pack()
    drawings = [ink.resize(255 - textbook(label, 30), 96 / 400) for label in pack.catalogue.labels]
    crops = np.stack([views.tone(drawing) for drawing in drawings])[:, None]
    small, full = pack.network("classifier"), Network(SHIPPED / "classifier.onnx")
    assert small.path != full.path
    chances = [torch.tensor(network(crops)[:, :-7]).softmax(dim=1) for network in (small, full)]
    assert (chances[0] - chances[1]).abs().max(dim=1).values.mean() < 0.05


def test_a_pack_for_new_symbols_is_built_resumed_and_run(project):
    (project.root / "symbols.yml").write_text(CATALOGUE)
    (project.root / "drawn/camp").mkdir(parents=True)
    tent = np.where(np.abs(np.arange(99) - 49) * 2 // 4 == np.arange(99)[:, None] // 4, 0, 255)
    Image.fromarray(tent.astype(np.uint8)).save(project.root / "drawn/camp/one-1.png")
    assert project.command("synth", "pages", "--count", 5, "--catalogue", "symbols.yml")[0] == 0
    recipe = "{output: pack, minutes: 0.05, catalogue: symbols.yml, drawn: drawn, overlays: pages}"
    (project.root / "recipe.yml").write_text(recipe)

    status, output = project.command("train", "recipe.yml", "--only", "glyphs")
    assert status == 0, output
    before = loop.progress_of(project.root / "pack-checkpoints/glyphs.pt")
    status, output = project.command("train", "recipe.yml", "--minutes", 0.2)
    assert status == 0, output
    assert loop.progress_of(project.root / "pack-checkpoints/glyphs.pt") >= before > (0, 0)
    assert len(list(project.root.glob("pack/*.int8.onnx"))) == 3
    assert "| glyphs |" in (project.root / "pack/MODEL_CARD.md").read_text()

    project.configure(CHAIN)
    shutil.copy(project.root / "pages/val/images/000001.png", project.source)
    assert project.run(f"yolo.model={project.root / 'pack'}", "yolo.confidence=0") == {"done": 1}
    assert {found["label"] for found in project.results()["000001.png"]["detections"]} <= {
        "camp",
        "rally",
        "depot",
    }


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
    """Three small overlays, read by the shipped pack and marked complete."""
    project.configure(CHAIN)
    for heading in (0, 100, 200):
        Image.fromarray(textbook("fix", heading)).save(project.source / f"{heading}.png")
    project.run()
    for result in project.results().values():
        kept = [Detection(label="fix", score=1, box=result["detections"][0]["box"], corrected=True)]
        Corrections(project.out).save(result["content"], Correction(kept=kept, complete=True), after=0)
    return project


def test_retraining_prints_before_and_after_and_writes_a_new_pack(reviewed):
    status, output = reviewed.command("train", "out", "--minutes", 0.05)
    assert (status, "Before: F1 1.000" in output, "After: F1 1.000" in output) == (0, True, True), output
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
