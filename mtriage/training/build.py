"""Builds a pack, stage by stage."""

import json
import shutil
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import torch

from mtriage.errors import SetupError
from mtriage.files import write_lines
from mtriage.pack import architectures
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.manifest import OUTPUTS, SHEET_NETWORKS, STROKE_NETWORKS, Manifest
from mtriage.pack.pack import CATALOGUE, MANIFEST, SHIPPED, Pack, read_catalogue
from mtriage.plugins.devices import require_torch_on
from mtriage.plugins.options import nearest
from mtriage.training import loop
from mtriage.training.calibration import calibrate, score_on_val
from mtriage.training.card import model_card
from mtriage.training.classifier import ClassifierExamples, ClassifierObjective
from mtriage.training.objectives import Examples, Objective
from mtriage.training.quantising import quantise
from mtriage.training.recipe import Recipe
from mtriage.training.sampler import Sampler
from mtriage.training.sheets import sheet_stages, train_sheet_network
from mtriage.training.stroke_examples import StrokeExamples
from mtriage.training.strokes import StrokeObjective
from mtriage.training.yolo import DetectorExamples, DetectorObjective, GlyphExamples, GlyphObjective

ORDER = ("strokes", 1), ("classifier", 0.3), ("detector", 1), ("classifier", 1), ("glyphs", 1)
"""Each stage, and how far through its time it gets. The classifier learns from the stroke networks' groups,
the detector starts from the classifier's trunk, and the classifier then learns from its boxes too."""
STAGES = "strokes", "detector", "classifier", "glyphs", *SHEET_NETWORKS, "score"


def examples_for(stage: str, sampler: Sampler, pack: Path) -> Examples:
    if stage in ("strokes", "classifier"):
        return (StrokeExamples if stage == "strokes" else ClassifierExamples)(sampler, pack)
    return (DetectorExamples if stage == "detector" else GlyphExamples)(sampler)


def objective_for(stage: str, recipe: Recipe, catalogue: Catalogue) -> Objective:
    """The stage's objective, with the weights that the recipe starts from."""
    pretrained = recipe.start == "pretrained" and not (recipe.checkpoints / f"{stage}.pt").exists()
    objective: Objective
    if stage == "classifier":
        objective = ClassifierObjective(catalogue, pretrained)
    elif stage == "detector":
        trained = recipe.output / "classifier.onnx"
        trunk = architectures.Classifier(len(catalogue.labels), pretrained and not trained.exists())
        if trained.exists():
            architectures.restore(trunk, trained)
        objective = DetectorObjective(catalogue, trunk)
    else:
        objective = StrokeObjective(catalogue) if stage == "strokes" else GlyphObjective(catalogue)
    for name, network in objective.networks.items():
        # A network that the starting pack lacks starts from the shipped one.
        packs = [Pack(recipe.start_pack), Pack(SHIPPED)] if recipe.start_pack else []
        if source := next((pack for pack in packs if name in pack.listed), None):
            theirs, ours = (one.classes_of(name) for one in (source.catalogue, catalogue))
            architectures.restore(network, source.folder / f"{name}.onnx", new_classes=theirs != ours)
    objective.rate *= recipe.rate
    return objective


def train_networks(
    recipe: Recipe, catalogue: Catalogue, trainer: loop.Trainer, wanted: list[str], only: list[str]
) -> None:
    shares = {stage: getattr(recipe.shares, stage) for stage in wanted}
    budgets = {stage: 60 * recipe.minutes * shares[stage] / (sum(shares.values()) or 1) for stage in wanted}
    for stage in SHEET_NETWORKS:
        if stage in wanted and stage in only:
            train_sheet_network(stage, recipe, catalogue, trainer, budgets[stage])
    stages = [(stage, part) for stage, part in ORDER if stage in wanted and stage in only]
    if not stages:
        return
    samplers = [Sampler.load(recipe, catalogue, held_out) for held_out in (False, True)]
    for stage, part in stages:
        if stage == "classifier" and not (recipe.output / "masks.onnx").exists():
            # It learns from the stroke networks' candidates, so they must be there, trained further or not.
            trainer.export(objective_for("strokes", recipe, catalogue))
        objective = objective_for(stage, recipe, catalogue)
        if stage == "classifier" and trainer.device != "cpu":
            objective.requires_grad_()  # The early layers are frozen only to save a CPU's time.
        examples, held_out = (examples_for(stage, sampler, recipe.output) for sampler in samplers)
        trainer.train(
            stage, objective, examples, held_out, loop.Budget(budgets[stage], part * budgets[stage])
        )
        if part == 1 and stage != "strokes":
            usual = islice(loop.Stream(examples, f"ranges/{recipe.seed}"), 0, 3 * objective.batch, 3)
            images = (example["image"][None].astype("float32") for example in usual)
            quantise(recipe.output / f"{stage}.onnx", images)


def finish_pack(recipe: Recipe, catalogue: Catalogue, wanted: list[str], say: Callable[[str], None]) -> None:
    """Fit the score, and write the manifest and the model card."""
    old = Pack(recipe.start_pack) if recipe.start_pack else None
    old = old if old and old.catalogue.labels == catalogue.labels else None
    # The score's weights hardly depend on the symbols, so another pack's are a fair start.
    before = next((pack.manifest for pack in (old, Pack(SHIPPED)) if pack and pack.reads_strokes), Manifest())
    networks = {name: outputs for name, outputs in OUTPUTS.items() if name in (*wanted, *STROKE_NETWORKS)}
    new = Pack(recipe.output)
    new.manifest = Manifest.model_validate(before.model_dump() | {"format": 2, "networks": networks})
    for name in networks:
        if not (recipe.output / f"{name}.onnx").exists():
            raise SetupError(f"{recipe.output} has no {name}.onnx yet; train without --only first")
    manifest, scores = calibrate(new, recipe, is_fine_tuned=old is not None)
    write_lines(recipe.output / MANIFEST, [json.dumps(manifest.model_dump(exclude={"counts"}), indent=2)])
    seen = {stage: loop.progress_of(recipe.checkpoints / f"{stage}.pt") for stage in wanted}
    write_lines(recipe.output / "MODEL_CARD.md", model_card(recipe, seen, scores))
    for when, pack in {"Before": old, "After": new}.items():
        if pack and (figures := score_on_val(pack, recipe)):
            measures = f"F1 {figures.f1:.3f}, mAP50 {figures.map50 or 0:.3f}"
            say(f"{when}: {measures}, on {figures.true} symbols of val")
    say(f"The pack is in {recipe.output}. Use it with: --set yolo.model={recipe.output}")
    if new.reads_sheets:
        say(f"If the chain has the step marks, add: --set marks.model={recipe.output}")


def build_pack(recipe: Recipe, device: str, only: list[str], say: Callable[[str], None]) -> None:
    if unknown := set(only) - set(STAGES):
        raise SetupError(f"--only {min(unknown)}: the stages are {', '.join(STAGES)}")
    require_torch_on(device)
    catalogue = read_catalogue(recipe.catalogue_file)
    for label in recipe.weights:
        if label not in catalogue.labels:
            raise SetupError(
                f"weights: the catalogue has no symbol {label}{nearest(label, catalogue.labels)}"
            )
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    for folder in (recipe.checkpoints, recipe.output):
        folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(recipe.catalogue_file, recipe.output / CATALOGUE)
    wanted = ["strokes", "detector", "classifier", *["glyphs"] * bool(catalogue.letters)]
    wanted += sheet_stages(recipe, catalogue)
    trainer = loop.Trainer(recipe.output, recipe.checkpoints, recipe.seed, device, say)
    train_networks(recipe, catalogue, trainer, wanted, only or wanted)
    if "score" in (only or STAGES):
        finish_pack(recipe, catalogue, wanted, say)
