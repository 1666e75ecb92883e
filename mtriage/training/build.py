"""Builds a pack, stage by stage."""

import json
import shutil
from collections.abc import Callable
from itertools import islice

import torch

from mtriage.errors import SetupError
from mtriage.pack.pack import CALIBRATION, CATALOGUE, NETWORKS, Pack, read_catalogue
from mtriage.plugins.options import nearest
from mtriage.store.files import write_lines
from mtriage.training import loop, networks
from mtriage.training.calibration import calibrate, score_on_val
from mtriage.training.card import model_card
from mtriage.training.lessons import LESSONS
from mtriage.training.material import Material
from mtriage.training.quantising import quantise
from mtriage.training.recipe import Recipe

ORDER = ("classifier", 0.3), ("detector", 1), ("classifier", 1), ("glyphs", 1)
"""Each network, and how far through its time it gets. The detector starts from the classifier's
trunk, and the classifier then learns from the detector's false alarms."""
STAGES = (*NETWORKS, "score")


def build_pack(recipe: Recipe, device: str, only: list[str], say: Callable[[str], None]) -> None:
    if unknown := set(only) - set(STAGES):
        raise SetupError(f"--only {min(unknown)}: the stages are {', '.join(STAGES)}")
    if device != "cpu" and not (device.startswith("cuda") and torch.cuda.is_available()):
        raise SetupError(f"--device {device}: this machine has no such device that torch can use")
    catalogue = read_catalogue(recipe.catalogue_file)
    for label in recipe.weights:
        if label not in catalogue.labels:
            raise SetupError(
                f"weights: the catalogue has no symbol {label}{nearest(label, catalogue.labels)}"
            )
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    wanted = [name for name in NETWORKS if name != "glyphs" or catalogue.letters]
    stages = [(name, part) for name, part in ORDER if name in wanted and name in (only or STAGES)]
    material = Material.load(recipe, catalogue) if stages else None
    for folder in (recipe.checkpoints, recipe.output):
        folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(recipe.catalogue_file, recipe.output / CATALOGUE)

    shares = {name: getattr(recipe.shares, name) for name in wanted}
    for name, part in stages:
        assert material
        checkpoint, weights = recipe.checkpoints / f"{name}.pt", recipe.output / f"{name}.onnx"
        lesson = LESSONS[name](
            material, recipe.output, fresh=recipe.start == "pretrained" and not checkpoint.exists()
        )
        if recipe.start_pack and (recipe.start_pack / weights.name).exists():
            networks.restore(lesson.network, recipe.start_pack / weights.name)
        lesson.rate *= recipe.rate
        seconds = 60 * recipe.minutes * shares[name] / (sum(shares.values()) or 1)
        loop.train(
            lesson, weights, checkpoint, loop.Budget(seconds, part * seconds), recipe.seed, device, say
        )
        if part == 1:
            examples = islice(loop.Stream(lesson, f"ranges/{recipe.seed}"), lesson.batch)
            quantise(weights, (example["image"][None] for example in examples))

    if "score" in (only or STAGES):
        old = Pack(recipe.start_pack) if recipe.start_pack else None
        old = old if old and old.catalogue.labels == catalogue.labels else None
        calibration, scores = calibrate(Pack(recipe.output), old, recipe)
        write_lines(recipe.output / CALIBRATION, [json.dumps(calibration.model_dump(), indent=2)])
        seen = {name: loop.progress_of(recipe.checkpoints / f"{name}.pt") for name in wanted}
        write_lines(recipe.output / "MODEL_CARD.md", model_card(recipe, seen, scores))
        for when, pack in {"Before": old, "After": Pack(recipe.output)}.items():
            if pack and (figures := score_on_val(pack, recipe)):
                measures = f"F1 {figures.f1:.3f}, mAP50 {figures.map50 or 0:.3f}"
                say(f"{when}: {measures}, on {figures.true} symbols of val")
        say(f"The pack is in {recipe.output}. Use it with: --set yolo.model={recipe.output}")
