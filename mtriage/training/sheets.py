"""The stages that teach a pack the rest of the sheet: words and units."""

import shutil

from mtriage.datasets.yolo import Labelled
from mtriage.media import ink
from mtriage.media.decode import read_picture
from mtriage.pack import architectures
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.manifest import SHEET_NETWORKS
from mtriage.pack.pack import SHIPPED, Pack
from mtriage.synth.annotations import AnnotatedPage, read_annotations
from mtriage.training.loop import Budget, Trainer
from mtriage.training.recipe import Recipe
from mtriage.training.sampler import split_overlays
from mtriage.training.units import UnitExamples, UnitObjective
from mtriage.training.words import WordExamples, WordObjective


def source_of(recipe: Recipe, catalogue: Catalogue) -> Pack | None:
    """The pack to start from, if it reads the same characters and units."""

    def classes(one: Catalogue) -> object:
        units = one.units and [
            list(names) for names in (one.units.types, one.units.frames, one.units.echelons)
        ]
        return one.writing and one.writing.alphabet, units

    packs = [Pack(recipe.start_pack), Pack(SHIPPED)] if recipe.start_pack else []
    return next(
        (pack for pack in packs if pack.reads_sheets and classes(pack.catalogue) == classes(catalogue)), None
    )


def sheet_stages(recipe: Recipe, catalogue: Catalogue) -> list[str]:
    """Both or neither. With no weights to start from, they need a share of the time."""
    has_time = recipe.shares.words and recipe.shares.units
    possible = catalogue.units and catalogue.writing and (has_time or source_of(recipe, catalogue))
    return list(SHEET_NETWORKS) if possible else []


def annotated(recipe: Recipe, overlays: list[Labelled]) -> list[AnnotatedPage]:
    files = {one.image: recipe.marks / f"{one.image.stem}.json" for one in overlays} if recipe.marks else {}
    return [
        AnnotatedPage.of(ink.coverage(read_picture(image)), read_annotations(file))
        for image, file in files.items()
        if file.exists()
    ]


def train_sheet_network(
    stage: str, recipe: Recipe, catalogue: Catalogue, trainer: Trainer, seconds: float
) -> None:
    file, source = f"{stage}.onnx", source_of(recipe, catalogue)
    if source and not seconds:
        shutil.copyfile(source.folder / file, recipe.output / file)
        return
    objective = WordObjective(catalogue) if stage == "words" else UnitObjective(catalogue)
    if source:
        architectures.restore(objective.networks[stage], source.folder / file)
    objective.rate *= recipe.rate
    load = WordExamples.load if stage == "words" else UnitExamples.load
    examples, held_out = (load(recipe, catalogue, annotated(recipe, part)) for part in split_overlays(recipe))
    trainer.train(stage, objective, examples, held_out, Budget(seconds, seconds))
