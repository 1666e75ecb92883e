"""The shipped pack, through the default chain."""

import json
import math
import os
import shutil
import subprocess
from random import Random

import cv2
import numpy as np
import pytest
from conftest import CHAIN, ROOT, SHARED, Project, labels, needs_shared
from mtriage_analysers.ocr import letters
from PIL import Image, ImageDraw, ImageFont

from benchmarks.photos import photograph
from mtriage.evaluation.metrics import Guess, Page, score
from mtriage.media import boxes, ink, perspective, tesseract
from mtriage.pack.fusion import decide
from mtriage.pack.pack import SHIPPED, Pack
from mtriage.synth import writing
from mtriage.synth.dataset import draw_page
from mtriage.synth.figures import Hand
from mtriage.synth.sheet import ink_strokes
from mtriage.training.calibration import predictions, scores_of

PACK = Pack()


def textbook(label, heading=0, dashed=False, side=400):
    symbol, canvas = PACK.catalogue.symbols[label], np.zeros((side, side), np.uint8)
    figure = Hand(None, side * 0.85, side / 60, dashed).figure(symbol.forms[0], heading, symbol.letter)
    ink_strokes(canvas, [stroke + complex(side, side) / 2 for stroke in figure.strokes], side / 60)
    return 255 - canvas


def read(project, pictures, *settings):
    project.configure(CHAIN)
    for name, picture in pictures.items():
        Image.fromarray(picture).save(project.source / name, "PNG")
    project.run(*settings)
    return project.results()


@pytest.fixture(scope="module")
def sheet(samples):
    return np.asarray(Image.open(samples / "withdrawal.png"))


def test_one_symbol_is_read_at_any_size(project):
    sides = {str(side): textbook("support_by_fire", side=side) for side in (100, 400, 3000)}
    assert [labels(result) for result in read(project, sides).values()] == [["support_by_fire"]] * 3


def test_heading_and_dashes_reach_the_summary(project):
    results = read(project, {str(h): textbook("attack_by_fire", h, dashed=h == 90) for h in (0, 90, 225)})
    for heading, result in results.items():
        (found,) = result["detections"]
        assert abs((found["heading"] - int(heading) + 180) % 360 - 180) < 20
        assert found["dashed"] == (heading == "90")
    assert "pointing right" in results["90"]["summary"][1]["text"]
    assert "planned or on order" in results["90"]["summary"][1]["text"]


def test_letters_tell_look_alikes_apart_and_each_reader_is_recorded(project, monkeypatch):
    monkeypatch.setattr(letters, "BEYOND_THE_RECOGNISER", math.inf)
    monkeypatch.setattr(letters, "BEYOND_TESSERACT", math.inf)
    names = "cover", "screen", "guard", "delay", "retire", "withdraw"
    agreed = 0
    for label, result in read(project, {label: textbook(label, 20) for label in names}).items():
        found, letter = result["detections"][0], PACK.catalogue.symbols[label].letter
        assert (found["label"], found["letter"]) == (label, letter)
        assert 0 < found["letter_box"][2] - found["letter_box"][0] < 100
        assert found["evidence"]["glyph"][letter] > 0.3
        agreed += letter in found["evidence"]["tesseract"]
    assert agreed >= 3


def test_tesseract_is_not_started_for_a_letter_that_is_beyond_doubt(project, monkeypatch):
    monkeypatch.delattr(tesseract, "read_characters")
    assert labels(read(project, {"a": textbook("guard", 20)})["a"]) == ["guard"]


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_the_recogniser_reads_a_letter_the_way_that_the_sheets_writing_runs(project, monkeypatch, turns):
    monkeypatch.setattr(letters, "BEYOND_THE_RECOGNISER", math.inf)
    page = np.pad(255 - textbook("guard", 20), ((0, 400), (0, 400)))
    for row, name in enumerate(["OBJ HAMMER", "PL MAPLE", "ANNEX C"]):
        ink_strokes(page, writing.word(name, complex(400, 520 + 100 * row), 1, 40, None), 6)
    (found,) = read(project, {"a": np.rot90(255 - page, turns)})["a"]["detections"]
    assert found["evidence"]["recogniser"]["G"] > 0.5


def test_fast_effort_reads_plain_letters(project):
    results = read(
        project, {label: textbook(label, 20) for label in ("guard", "withdraw")}, "yolo.effort=fast"
    )
    best = [result["detections"][0] for result in results.values()]
    assert [(found["label"], found["letter"]) for found in best] == [("guard", "G"), ("withdraw", "W")]


def test_the_word_in_an_arrow_tells_a_counterattack_from_an_attack(project):
    pictures = {label: textbook(label, 70) for label in ("attack", "counterattack")}
    results = read(project, pictures | {"dashed": textbook("counterattack", 70, dashed=True)})
    assert [(*labels(result), result["detections"][0]["letter"]) for result in results.values()] == [
        ("attack", None),
        ("counterattack", "CATK"),
        ("counterattack", "CATK"),
    ]
    assert "planned" not in str(results["dashed"]["summary"])
    assert "could not be read" not in str(results["attack"]["summary"])


def test_tesseract_reads_a_batch_in_order():
    crops = []
    for letter in "GRWD":
        crops.append(np.zeros((80, 80), np.uint8))
        ink_strokes(crops[-1], writing.word(letter, 40 + 40j, 1, 50, None), 6)
    assert [letter for letter, _ in tesseract.read_characters(crops)] == list("GRWD")


def test_tesseract_alone_never_overrules_the_networks():
    evidence = {"detector": {}, "classifier": {"guard": 0.7, "cover": 0.25}, "alone": False, "pens": 30}
    unread = decide(evidence | {"glyph": {}, "tesseract": {"C": 1}}, PACK.catalogue, PACK.manifest)
    assert (unread.label, unread.letter) == ("guard", None)
    assert unread.score(PACK.manifest) < PACK.manifest.certain
    legible = decide(evidence | {"glyph": {"C": 0.8}}, PACK.catalogue, PACK.manifest)
    assert (legible.label, legible.letter) == ("cover", "C")


def test_without_tesseract_the_run_goes_on_and_says_so_once(project):
    project.configure(CHAIN)
    for label in ("guard", "screen"):
        Image.fromarray(textbook(label)).save(project.source / f"{label}.png")
    status, output = project.command(env=os.environ | {"PATH": ""})
    assert (status, output.count("Tesseract is missing")) == (0, 1)
    assert [result["detections"][0]["letter"] for result in project.results().values()] == ["G", "S"]


def test_a_blank_sheet_and_a_page_of_text_give_nothing(project):
    page = Image.new("L", (1650, 2340), 255)
    text = "\n".join((ROOT / "LICENSE").read_text().splitlines()[:55])
    ImageDraw.Draw(page).multiline_text((120, 120), text, font=ImageFont.load_default(32), spacing=8)
    grain = np.random.default_rng(0).normal(170, 6, (900, 1200)).astype(np.uint8)
    pictures = {
        "text": np.asarray(page),
        "grain": grain,
        "dot": grain[:1, :1],
        "strip": grain[:2],
    }
    for result in read(project, pictures).values():
        assert (result["detections"], result["summary"]) == ([], [{"text": "No task symbols were found."}])


def test_a_mirrored_or_sideways_sheet_gives_the_same_tasks(project, sheet):
    results = read(project, {"clean": sheet, "mirrored": sheet[:, ::-1], "sideways": np.rot90(sheet)})
    assert labels(results["clean"]) == labels(results["mirrored"]) == labels(results["sideways"]) != []


def test_photographed_plans_are_read_above_a_floor(project):
    """The seeds are plain, so that no weights are favoured."""
    photos, truths = {}, {}
    for seed in range(8):
        random = Random(seed)
        drawn = draw_page(PACK.catalogue, random, random.choices(PACK.catalogue.labels, k=4), tidy=True)
        photos[str(seed)], matrix = photograph(255 - drawn.ink, random)
        truths[str(seed)] = [(mark.label, boxes.transformed(mark.box, matrix)) for mark in drawn.marks]
    pages = [
        Page(truths[name], [Guess(one["label"], one["score"], one["box"]) for one in result["detections"]])
        for name, result in read(project, photos).items()
    ]
    assert (figures := score(pages).overall).f1 > 0.65, figures


@pytest.mark.parametrize("seed", range(8))
def test_threshold_finds_the_ink_of_any_pen_in_any_light(sheet, seed):
    photo, matrix = photograph(sheet, Random(seed))
    flat, flattening = perspective.flatten(photo)
    found = ink.coverage(flat)
    true = cv2.warpPerspective(255 - sheet, flattening @ matrix, found.shape[::-1])
    for one, other in ((true, found), (found, true)):
        near = cv2.dilate(other, np.ones((5, 5), np.uint8)) > 0
        assert near[one > 127].mean() > 0.97


def test_a_picture_without_four_plain_corners_is_left_alone(sheet):
    framed = cv2.rectangle(sheet.copy(), (100, 100), (1900, 1300), 0, 8)
    cut_off = photograph(sheet, Random(0))[0][:, 500:]
    assert [perspective.flatten(picture) for picture in (sheet, framed, cut_off)] == [None] * 3


@pytest.mark.parametrize(
    ("method", "dark_side_is_ink"), [("auto", False), ("adaptive", False), ("otsu", True), ("fixed", True)]
)
def test_threshold_methods(project, method, dark_side_is_ink):
    shaded = np.tile(np.linspace(90, 240, 400), (300, 1)).astype(np.uint8)
    shaded[150:154] //= 4
    Image.fromarray(shaded).save(project.source / "a.png")
    probe = project.plugin(
        "probe", "return Findings(data={'at': element.image[[151, 20, 20], [200, 20, 380]]})"
    )
    project.configure([{"name": "threshold", "config": {"method": method}}, probe])
    project.run()
    assert project.results()["a.png"]["data"]["probe"]["at"] == [0, 0 if dark_side_is_ink else 255, 255]


def test_denoising_takes_out_grain_and_keeps_a_thin_line(project):
    clean = np.full((200, 300), 170)
    clean[100:102] = 20
    grainy = np.random.default_rng(0).normal(clean, 22).clip(0, 255).astype(np.uint8)
    Image.fromarray(grainy).save(project.source / "a.png")
    count = "ink = element.image == 0\nreturn Findings(data={'line': ink[100:102].sum(), 'all': ink.sum()})"
    project.configure([{"name": "threshold", "config": {"method": "fixed"}}, project.plugin("count", count)])
    counts = []
    for rounds in (0, 10):
        project.run(f"threshold.denoise={rounds}")
        counts.append(project.results()["a.png"]["data"]["count"])
    assert counts[0]["all"] > 2000
    assert 590 < counts[1]["line"] <= counts[1]["all"] < 600 + (counts[0]["all"] - 600) / 3


def test_the_cutoff_only_chooses_among_the_same_candidates(project, sheet):
    everything = read(project, {"a": sheet}, "yolo.confidence=0")["a"]["detections"]
    best = everything[0]["score"]
    strict = read(project, {}, f"yolo.confidence={best}")["a"]["detections"]
    assert strict == [found for found in everything if found["score"] == best] != everything


def test_generated_plans_are_read_above_a_floor():
    """The seeds are plain, so that no weights are favoured."""
    predicted = []
    for random in map(Random, range(12)):
        drawn = random.choices(PACK.catalogue.labels, k=7)
        predicted.append(predictions(PACK, draw_page(PACK.catalogue, random, drawn)))
    assert scores_of(predicted, PACK.manifest).overall.f1 > 0.6


def test_a_pack_elsewhere_reads_as_the_shipped_one_and_a_damaged_one_stops_the_run(project):
    copy = shutil.copytree(SHIPPED, project.root / "pack")
    assert labels(read(project, {"a": textbook("guard")}, f"yolo.model={copy}")["a"]) == ["guard"]
    (copy / "detector.int8.onnx").write_bytes(b"rot")
    status, output = project.command("run", "config.yml", "--set", "yolo.model=pack")
    assert (status, "yolo: cannot start" in output) == (2, True)


def test_the_pack_is_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40_000_000


def test_a_run_attempts_no_network_connection(project):
    """Traced at the system calls, which also catches native libraries and child processes."""
    project.configure(CHAIN)
    Image.fromarray(textbook("guard")).save(project.source / "a.png")
    trace = project.root / "trace"
    quiet = {name: value for name, value in os.environ.items() if name not in ("CI", "ORT_DISABLE_TELEMETRY")}
    command = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=%network,execve",
        "-o",
        trace,
        *project.program,
        "run",
        "config.yml",
    ]
    subprocess.run(command, cwd=project.root, env=quiet, check=True, capture_output=True)
    assert "tesseract" in trace.read_text()
    assert "AF_INET" not in trace.read_text()


@needs_shared
def test_real_overlays_are_read_well(tmp_path):
    process = Project(tmp_path).start(
        "evaluate", SHARED / "overlays/data.yaml", "--json", stderr=subprocess.DEVNULL
    )
    scores = json.loads(process.communicate()[0])
    assert (scores["images"], scores["overall"]["true"]) == (21, 127)
    assert scores["overall"]["f1"] >= 0.7


def test_a_sheet_of_a_few_large_rare_symbols_is_read_with_certainty(project):
    names = ["breach", "destroy", "retire", "seize"]
    drawings = [textbook(label, side=900) for label in names]
    (result,) = read(project, {"sheet": np.block([drawings[:2], drawings[2:]])}).values()
    assert sorted(labels(result)) == names
    assert not any(found["uncertain"] for found in result["detections"])
