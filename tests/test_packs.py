"""Packs of every format load strictly, and read as they did."""

import io
import json
import shutil
import subprocess
import tarfile

import pytest
from conftest import ROOT

from mtriage import SetupError
from mtriage.pack import architectures
from mtriage.pack.pack import SHIPPED, Pack

RELEASE = "0ff913e"
# What that release read on stored/plan.png, without Tesseract.
RELEASED_READING = {
    "block": (0.975, [1033, 1008, 1485, 1393]),
    "counterattack": (0.9667, [249, 421, 692, 590]),
    "ambush": (0.9294, [17, 501, 315, 739]),
    "guard": (0.9282, [121, 827, 353, 1250]),
    "retain": (0.853, [1429, 41, 1796, 470]),
}


def released_pack(folder):
    """The format 1 pack that the first release shipped, from git's history."""
    archive = subprocess.check_output(["git", "archive", f"{RELEASE}:mtriage/pack/nato"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def test_a_format_1_pack_reads_as_it_did(project):
    shutil.copy(ROOT / "tests/stored/plan.png", project.source)
    project.configure(["threshold", "yolo", "ocr"])
    project.run(f"yolo.model={released_pack(project.root / 'old')}", "ocr.tesseract=no")
    found = {one["label"]: one for one in project.results()["plan.png"]["detections"]}
    assert list(found) == list(RELEASED_READING)
    for label, (score, box) in RELEASED_READING.items():
        assert found[label]["score"] == pytest.approx(score, abs=0.01)
        assert found[label]["box"] == pytest.approx(box, abs=2)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "pack")


def test_a_network_that_does_not_fit_the_catalogue_is_refused(copy):
    catalogue = copy / "catalogue.yml"
    catalogue.write_text(
        catalogue.read_text().replace("\nsymbols:\n", "\nsymbols:\n  extra: {meaning: more}\n")
    )
    with pytest.raises(SetupError, match=r"knows \d+ classes, and catalogue.yml calls for \d+"):
        Pack(copy).load()
    with pytest.raises(SetupError, match=r"classifier.onnx: the weight out.weight has the shape"):
        architectures.restored(copy / "classifier.onnx", Pack(copy).catalogue)


def test_weights_of_another_network_are_refused(copy):
    shutil.copy(copy / "glyphs.onnx", copy / "classifier.onnx")
    with pytest.raises(SetupError, match="is missing"):
        architectures.restored(copy / "classifier.onnx", Pack(copy).catalogue)


def test_a_newer_format_and_a_missing_network_are_named(copy):
    (copy / "classifier.onnx").unlink()
    with pytest.raises(SetupError, match=r"has no classifier\.onnx"):
        Pack(copy).files()
    (copy / "pack.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(SetupError, match="format"):
        Pack(copy).files()
